/* Executes relocated instructions and compares their results with those of the original code. */
#include "support/unit.h"

#include <string.h>
#include <sys/mman.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/page.h"
#include "arch/x86_64/relocate.h"

constexpr int DATA_OFFSET = 128;
constexpr int TRAMPOLINE_OFFSET = 2 * PAGE_BYTES;

typedef struct {
    const char *bytes;
    size_t size;
} MachineCode;
#define MACHINE_CODE(bytes) {bytes, sizeof(bytes) - 1}

/* Each function has the type int (int). The value at DATA_OFFSET is 7. */
static const MachineCode functions[] = {
    /* push rbx; lea eax, [rdi + 1]; pop rbx; ret */
    MACHINE_CODE("\x53\x8d\x47\x01\x5b\xc3"),
    /* cmp byte [rip + data], 7; sete al; movzx eax, al; add eax, edi; ret */
    MACHINE_CODE("\x80\x3d\x79\x00\x00\x00\x07\x0f\x94\xc0\x0f\xb6\xc0\x01\xf8\xc3"),
    /* test edi, edi; je +4; lea eax, [rdi + rdi]; ret; mov eax, 9; ret */
    MACHINE_CODE("\x85\xff\x74\x04\x8d\x04\x3f\xc3\xb8\x09\x00\x00\x00\xc3"),
    /* The previous function with a 32-bit branch displacement. */
    MACHINE_CODE("\x85\xff\x0f\x84\x04\x00\x00\x00\x8d\x04\x3f\xc3\xb8\x09\x00\x00\x00\xc3"),
    /* push rbx; call +4; pop rbx; inc eax; ret; mov eax, edi; ret */
    MACHINE_CODE("\x53\xe8\x04\x00\x00\x00\x5b\xff\xc0\xc3\x89\xf8\xc3"),
    /* endbr64; jmp +1; int3; mov eax, [rip + data]; ret */
    MACHINE_CODE("\xf3\x0f\x1e\xfa\xe9\x01\x00\x00\x00\xcc\x8b\x05\x70\x00\x00\x00\xc3"),
};

static int call_function(const uint8_t *code, int argument) {
    return ((int (*)(int))(uintptr_t)code)(argument);
}

static void test_relocated_code_returns_same_results(void **) {
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): the test runs the code that it writes
    uint8_t *memory = mmap(nullptr, TRAMPOLINE_OFFSET + PAGE_BYTES,
                           PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(functions); i++) {
        const MachineCode *code = &functions[i / 2];
        size_t patch_size = i % 2 ? JUMP_BYTES : 1;
        memset(memory, 0, PAGE_BYTES);
        memcpy(memory, code->bytes, code->size);
        memory[DATA_OFFSET] = 7;
        int expected_results[] = {call_function(memory, 0), call_function(memory, 21)};
        Relocation relocation;
        assert_true(relocate_check_entry(memory, DATA_OFFSET, code->size, nullptr));
        assert_true(relocate_instructions(memory, DATA_OFFSET, patch_size, (Address)memory,
                                          (Address)memory + TRAMPOLINE_OFFSET, &relocation,
                                          nullptr));
        assert_true(relocation.original_size >= patch_size);
        memcpy(memory + TRAMPOLINE_OFFSET, relocation.code, relocation.size);
        memset(memory, BREAKPOINT_OPCODE, relocation.original_size);
        assert_int_equal(call_function(memory + TRAMPOLINE_OFFSET, 0), expected_results[0]);
        assert_int_equal(call_function(memory + TRAMPOLINE_OFFSET, 21), expected_results[1]);
    }
    munmap(memory, TRAMPOLINE_OFFSET + PAGE_BYTES);
}

static void test_unsafe_entries_are_rejected(void **) {
    static const MachineCode unsafe_functions[] = {
        /* nop; dec edi; jnz back to the dec; ret */
        MACHINE_CODE("\x90\xff\xcf\x75\xfc\xc3"),
        /* xor eax, eax; ret, directly followed by the next function */
        {"\x31\xc0\xc3\x55\x48\x89\xe5\x5d\xc3", 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe_functions); i++) {
        g_autoptr(GError) error = nullptr;
        const uint8_t *bytes = (const uint8_t *)unsafe_functions[i].bytes;
        assert_false(relocate_check_entry(bytes, strlen(unsafe_functions[i].bytes),
                                          unsafe_functions[i].size, &error));
        assert_non_null(error);
    }
}

static void test_unreachable_operand_is_rejected(void **) {
    const MachineCode *code = &functions[1];
    Relocation relocation;
    assert_false(relocate_instructions((const uint8_t *)code->bytes, code->size, JUMP_BYTES,
                                       0x10000, UINT64_C(1) << 40, &relocation, nullptr));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_relocated_code_returns_same_results),
        cmocka_unit_test(test_unsafe_entries_are_rejected),
        cmocka_unit_test(test_unreachable_operand_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
