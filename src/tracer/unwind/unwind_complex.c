#include "tracer/unwind/unwind_complex.h"

#include <dwarf.h>
#include <gelf.h>
#include <libunwind-ptrace.h>
#include <string.h>

#include "arch/x86_64/tracer/libunwind_registers.h"
#include "tracer/unwind/unwind.h"

/* libunwind exports dwarf_search_unwind_table() for custom find_proc_info callbacks, but no header
 * declares it. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *,
                                       unw_proc_info_t *, int, void *);

typedef struct {
    const AddressSpace *space;
    Registers registers;
    MemoryWindow *stack_window;
    MemoryWindow table_window;
} AccessorContext;

/* libunwind-ptrace's own lookup opens files by name, and therefore fails on deleted files, on the
 * vdso and on files linked by lld. find_proc_info() reads the .eh_frame_hdr search table from
 * memory. */
static int find_proc_info(unw_addr_space_t libunwind_space, unw_word_t pc, unw_proc_info_t *info,
                          int need_unwind_info, void *data) {
    static const uint8_t expected_encodings[] = {
        1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const AccessorContext *context = data;
    const LoadObject *object = module_map_find_object(context->space->modules, pc);
    GElf_Phdr segment;
    for (int i = 0; object && gelf_getphdr(module_get_elf(object->module), i, &segment); i++) {
        struct {
            uint8_t encodings[4];
            int32_t eh_frame_offset;
            uint32_t fde_count;
        } header;
        Address header_address = segment.p_vaddr + object->bias;
        if (segment.p_type != PT_GNU_EH_FRAME ||
            !memory_read(&context->space->memory, header_address, &header, sizeof header) ||
            memcmp(header.encodings, expected_encodings, sizeof expected_encodings) != 0)
            continue;
        unw_dyn_info_t table = {
            .start_ip = object->start,
            .end_ip = object->end,
            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
            .u.rti = {0, header_address, header.fde_count, header_address + sizeof header}};
        return UNW_OBJ(dwarf_search_unwind_table)(libunwind_space, pc, &table, info,
                                                  need_unwind_info, data);
    }
    return -UNW_ENOINFO;
}

static void put_unwind_info(unw_addr_space_t, unw_proc_info_t *, void *) {}

static int get_dynamic_info_list(unw_addr_space_t, unw_word_t *, void *) {
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t *word, int is_write,
                         void *data) {
    AccessorContext *context = data;
    MemoryWindow *window = module_map_find_object(context->space->modules, address)
                               ? &context->table_window
                               : context->stack_window;
    return !is_write && memory_window_read_word(window, address, word) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t, unw_regnum_t register_number, unw_word_t *word,
                           int is_write, void *data) {
    const AccessorContext *context = data;
    return !is_write && libunwind_get_register(&context->registers, register_number, word)
               ? 0
               : -UNW_EBADREG;
}

static unw_addr_space_t get_libunwind_space(void) {
    static unw_addr_space_t libunwind_space;
    if (!libunwind_space) {
        unw_accessors_t accessors = _UPT_accessors;
        accessors.find_proc_info = find_proc_info;
        accessors.put_unwind_info = put_unwind_info;
        accessors.get_dyn_info_list_addr = get_dynamic_info_list;
        accessors.access_mem = access_memory;
        accessors.access_reg = access_register;
        /* Caching is disabled so that `libunwind_space` is valid for every process. The simple
         * rules handle most frames. */
        libunwind_space = unw_create_addr_space(&accessors, 0);
    }
    return libunwind_space;
}

static bool read_frame(unw_cursor_t *cursor, FrameRegisters *frame) {
    return unw_get_reg(cursor, UNW_REG_IP, &frame->pc) == 0 &&
           unw_get_reg(cursor, UNW_REG_SP, &frame->sp) == 0 &&
           unw_get_reg(cursor, LIBUNWIND_FRAME_POINTER, &frame->bp) == 0;
}

bool unwind_complex_step_frame(const AddressSpace *space, const Registers *registers,
                               MemoryWindow *window, FrameRegisters *frame) {
    AccessorContext context = {space, *registers, window};
    memory_window_init(&context.table_window, &space->memory);
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, get_libunwind_space(), &context) != 0)
        return false;
    for (unsigned depth = 0; depth < UNWIND_MAX_FRAMES; depth++) {
        FrameRegisters current_frame;
        if (!read_frame(&cursor, &current_frame) || unw_step(&cursor) <= 0)
            return false;
        if (current_frame.sp == frame->sp && current_frame.pc == frame->pc)
            return read_frame(&cursor, frame) && frame->sp != current_frame.sp;
    }
    return false;
}
