#include "support/programs.h"

#include <fcntl.h>
#include <inttypes.h>

#include "support/unit.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/elf_file.h"

Module *programs_open(const char *path) {
    g_autofree char *absolute_path = g_canonicalize_filename(path, nullptr);
    Module *module = module_open(open(path, O_RDONLY | O_CLOEXEC), absolute_path, "", nullptr);
    assert_non_null(module);
    return module;
}

Module *programs_build(const char *compiler, const char *source_name) {
    unit_run_shell("rm -f program *.dwo; %s '%s/%s' -o \"$PWD/program\"", compiler,
                   PROGRAMS_DIRECTORY, source_name);
    return programs_open("program");
}

uint64_t programs_find_function(Module *module, const char *name) {
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    lines_find_function(module, name, addresses);
    if (addresses->len != 1)
        fail_msg("expected 1 function named '%s', found %u", name, addresses->len);
    return g_array_index(addresses, uint64_t, 0);
}

unsigned programs_find_line(const char *source_name, const char *text) {
    g_autofree char *grep_output = unit_capture_shell_output("grep -nF -m1 '%s' '%s/%s'", text,
                                                             PROGRAMS_DIRECTORY, source_name);
    return g_ascii_strtoull(grep_output, nullptr, 10);
}

char *programs_list_frames(Module *module) {
    const Elf64_Shdr *text_section =
        elf64_getshdr(elf_file_find_section(module_get_elf(module), ".text"));
    GString *listing = g_string_new(nullptr);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    for (uint64_t address = text_section->sh_addr;
         address < text_section->sh_addr + text_section->sh_size; address++) {
        lines_get_frames(module, address, g_array_set_size(frames, 0));
        g_string_append_printf(listing, "0x%" PRIx64, address);
        for (unsigned i = 0; i < frames->len; i++) {
            const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
            assert_int_equal(frame->is_inlined, i + 1 < frames->len);
            g_string_append_printf(listing, "|%s|%s:%u",
                                   frame->function_name ? frame->function_name : "??",
                                   frame->file_path ? frame->file_path : "??", frame->line);
        }
        g_string_append_c(listing, '\n');
    }
    return g_string_free(listing, false);
}
