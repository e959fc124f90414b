/* Fuzzes the address queries on an ELF file, which can come from an archive or from a target. */
#include "support/fuzz.h"

#include "symbols/code/disasm.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/types.h"
#include "symbols/elf/symtab.h"

constexpr int MAX_FUNCTIONS = 16;
constexpr int MAX_INSTRUCTIONS = 64;

static void append_address(const Symbol *symbol, void *addresses) {
    g_array_append_vals(addresses, &symbol->address, 1);
}

static void ignore_file(const char *, int, void *) {}

static void query_function(Module *module, uint64_t address) {
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(Instruction));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    disasm_decode_function(module, address, instructions);
    for (unsigned i = 0; i < MIN(instructions->len, MAX_INSTRUCTIONS); i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        lines_get_frames(module, instruction->address, g_array_set_size(frames, 0));
        g_assert(frames->len > 0);
        g_free(disasm_format_target(module, instruction->target));
        types_get_vtable_class(module, instruction->target);
        if (instruction->is_branch)
            types_infer_allocated_type(
                &(CallSite){module, instruction->address + instruction->size}, 1, 24);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(Module) module = module_new_from_memory(data, size, "/fuzz", nullptr);
    if (!module)
        return 0;
    module_for_each_file(module, ignore_file, nullptr);
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    symtab_for_each_own_function(module, append_address, addresses);
    lines_find_function(module, "main", addresses);
    lines_find_line(module, "typed.c", 1, addresses);
    for (unsigned i = 0; i < MIN(addresses->len, MAX_FUNCTIONS); i++)
        query_function(module, g_array_index(addresses, uint64_t, i));
    return 0;
}
