#include "collector/recording/function_scope.h"

#include "collector/recording/control.h"
#include "collector/recording/trap_purpose.h"

static void begin_call(RecordedThread *recorded_thread) {
    Process *process = recorded_thread->image->process;
    Recording *recording = recorded_thread->image->recording;
    Address sp = registers_get_sp(&recorded_thread->thread->registers), return_address = 0;
    g_autoptr(GError) error = nullptr;
    if (!memory_read(&process->space->memory, sp, &return_address, sizeof return_address))
        return;
    if (!breakpoint_add_trap(process, return_address, TRAP_SCOPE_RETURN, &error))
        recorded_process_add_note(
            recorded_thread->image, NOTE_WARNING,
            "cannot insert a breakpoint at the return address of the --during function; its return "
            "is detected only at the next clock tick");
    recorded_thread->scope_sp = sp;
    recorded_thread->scope_return_address = return_address;
    if (recording->scope_thread_count++ == 0)
        recording_set_pause(recording, PAUSE_OUTSIDE_SCOPE, false);
}

void function_scope_handle_trap(RecordedThread *recorded_thread, const Breakpoint *breakpoint) {
    Address sp = registers_get_sp(&recorded_thread->thread->registers);
    /* An entry with the same sp as the current call implies that the current call has ended. */
    function_scope_check_stack_pointer(
        recorded_thread, sp + (breakpoint->trap_purposes & TRAP_SCOPE_ENTRY ? sizeof(Address) : 0));
    if ((breakpoint->trap_purposes & TRAP_SCOPE_ENTRY) && !recorded_thread->scope_sp)
        begin_call(recorded_thread);
}

void function_scope_check_stack_pointer(RecordedThread *recorded_thread, Address sp) {
    /* An `sp` that is MAX_STACK_BYTES or more above `scope_sp` is on another stack, of a fiber or a
     * signal handler. */
    constexpr int MAX_STACK_BYTES = 8 << 20;
    if (recorded_thread->scope_sp && sp > recorded_thread->scope_sp &&
        sp - recorded_thread->scope_sp < MAX_STACK_BYTES)
        function_scope_end_call(recorded_thread);
}

void function_scope_end_call(RecordedThread *recorded_thread) {
    Recording *recording = recorded_thread->image->recording;
    if (!recorded_thread->scope_sp)
        return;
    recorded_thread->scope_sp = 0;
    bool is_trap_shared = false;
    FOR_EACH_RECORDED_THREAD(other_thread, recorded_thread->image) {
        is_trap_shared |= other_thread->scope_sp && other_thread->scope_return_address ==
                                                        recorded_thread->scope_return_address;
    }
    if (!is_trap_shared)
        breakpoint_remove_trap(recorded_thread->image->process,
                               recorded_thread->scope_return_address, TRAP_SCOPE_RETURN);
    if (--recording->scope_thread_count == 0 && !recording->is_closing)
        recording_set_pause(recording, PAUSE_OUTSIDE_SCOPE, true);
}
