/* Tests opening modules and locating their debug files. */
#include "support/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "experiment/archive.h"
#include "support/programs.h"
#include "symbols/code/function_bounds.h"
#include "symbols/elf/symtab.h"

#define SOURCE_PATH " '" PROGRAMS_DIRECTORY "/inlines.c' "
#define STRIP_PROGRAM "objcopy --only-keep-debug program program.debug; strip program;"
#define ADD_DEBUG_LINK "objcopy --add-gnu-debuglink=program.debug program;"
#define READ_BUILD_ID "id=$(readelf -n program | awk '/Build ID/ {print $3}');"

static bool has_inlined_frames(Module *module) {
    g_autofree char *listing = programs_list_frames(module);
    return strstr(listing, "|triple_value|" PROGRAMS_DIRECTORY "/inlines.c:7|sum_triples|") !=
           nullptr;
}

static void add_file_to_archive(const char *name, int fd, void *archive) {
    archive_add_file(archive, name, fd);
}

static void test_archive_contains_all_debug_files(void **) {
    const char *build_commands[] = {
        "gcc -O2 -g -Wl,--build-id=none" SOURCE_PATH "-o program",
        "gcc -O2 -g -Wl,--build-id" SOURCE_PATH "-o program;" STRIP_PROGRAM ADD_DEBUG_LINK,
        "gcc-12 -O2 -g -gsplit-dwarf" SOURCE_PATH "-o \"$PWD/program\"",
        "gcc -O2 -g -Wl,--build-id=none" SOURCE_PATH "-o program;" STRIP_PROGRAM ADD_DEBUG_LINK
        "mkdir .debug; mv *.debug .debug",
        "gcc -O2 -g -gsplit-dwarf" SOURCE_PATH "-o \"$PWD/program\"",
        "mkdir o; clang -O2 -gdwarf-4 -gsplit-dwarf -c" SOURCE_PATH
        "-o o/a.o; clang o/a.o -o program;" STRIP_PROGRAM ADD_DEBUG_LINK,
        "gcc -O2 -g" SOURCE_PATH "-o program; gcc -O1 -g" SOURCE_PATH "-o other; mkdir dwz;"
        "dwz -m dwz/shared -r program other;" STRIP_PROGRAM ADD_DEBUG_LINK,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(build_commands); i++) {
        unit_run_shell("rm -rf archive; mkdir build; cd build; %s", build_commands[i]);
        g_autoptr(Module) recorded_module = programs_open("build/program");
        assert_true(has_inlined_frames(recorded_module));
        g_autofree char *expected_listing = programs_list_frames(recorded_module);
        Archive *archive = archive_open(".");
        module_for_each_file(recorded_module, add_file_to_archive, archive);
        assert_true(archive_close(archive, nullptr));

        unit_run_shell("rm -r build");
        g_autoptr(Module) archived_module =
            module_find_recorded(module_get_path(recorded_module),
                                 module_get_identity(recorded_module), "archive", nullptr);
        assert_non_null(archived_module);
        g_autofree char *actual_listing = programs_list_frames(archived_module);
        assert_true(strcmp(expected_listing, actual_listing) == 0);
    }
}

static void test_mismatched_build_is_rejected(void **) {
    const char *compilers[] = {"gcc -g -Wl,--build-id", "gcc -g -Wl,--build-id=none"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        unit_run_shell("%s -O2" SOURCE_PATH "-o program;" STRIP_PROGRAM ADD_DEBUG_LINK
                       "%s -O1" SOURCE_PATH "-o program.debug",
                       compilers[i], compilers[i]);
        g_autoptr(Module) module = programs_open("program");
        assert_null(module_get_dwarf(module));
        g_autoptr(Module) unchanged_module =
            module_find_recorded("program", module_get_identity(module), nullptr, nullptr);
        assert_non_null(unchanged_module);

        unit_run_shell("mv program.debug program");
        GError *error = nullptr;
        assert_null(
            module_find_recorded("program", module_get_identity(module), "archive", &error));
        unit_expect_error(&error, "program has changed");
    }
}

static void test_archive_lookup_accepts_xxh3_and_sha1(void **) {
    unit_run_shell("gcc -O2 -g -Wl,--build-id=none" SOURCE_PATH
                   "-o program;" STRIP_PROGRAM ADD_DEBUG_LINK "mkdir archive");
    g_autofree char *xxh3_digest = unit_capture_shell_output("xxh128sum program | head -c 32");
    g_autofree char *sha1_digest = unit_capture_shell_output("sha1sum program | head -c 40");
    g_autoptr(Module) recorded_module = programs_open("program");
    assert_string_equal(module_get_identity(recorded_module), xxh3_digest);

    const char *identities[] = {xxh3_digest, sha1_digest};
    for (size_t i = 0; i < G_N_ELEMENTS(identities); i++) {
        unit_run_shell("rm -f archive/*; cp program archive/%s; cp program.debug archive/%s.debug",
                       identities[i], identities[i]);
        g_autoptr(Module) archived_module =
            module_find_recorded("deleted/program", identities[i], "archive", nullptr);
        assert_non_null(archived_module);
        assert_true(has_inlined_frames(archived_module));
    }
}

static void test_invalid_files_are_rejected(void **) {
    unit_run_shell("mkdir archive; mkfifo pipe; echo text > text; cp /bin/true outside");
    GError *error = nullptr;
    assert_null(module_find_recorded("deleted", "../outside", "archive", &error));
    unit_expect_error(&error, "deleted is missing");
    assert_null(module_find_recorded("pipe", "00ff", "archive", nullptr));
    int fd = open("text", O_RDONLY);
    assert_null(module_open(fd, "text", "", &error));
    unit_expect_error(&error, "text is not a 64-bit x86 ELF file");
    assert_int_equal(close(fd), -1);
}

static void test_debug_files_are_found_under_target_root(void **) {
    unit_run_shell("gcc -O2 -g -Wl,--build-id" SOURCE_PATH "-o program;" STRIP_PROGRAM READ_BUILD_ID
                   "d=root/usr/lib/debug/.build-id/$(echo $id | cut -c-2); mkdir -p $d;"
                   "mv program.debug $d/$(echo $id | cut -c3-).debug");
    g_autoptr(Module) module =
        module_open(open("program", O_RDONLY), "/bin/program", "root", nullptr);
    assert_true(has_inlined_frames(module));
    unit_run_shell("! ls -l /proc/self/fd/ | grep -E 'program|debug'");
}

static void test_debuginfod_is_used_only_if_enabled(void **) {
    unit_run_shell("gcc -O2 -g -Wl,--build-id" SOURCE_PATH "-o program;" STRIP_PROGRAM READ_BUILD_ID
                   "mkdir -p server/buildid/$id; mv program.debug server/buildid/$id/debuginfo");
    g_autofree char *current_directory = g_get_current_dir();
    g_autofree char *server_url = g_strdup_printf("file://%s/server", current_directory);
    g_autofree char *cache_directory = g_strdup_printf("%s/cache", current_directory);
    g_setenv("DEBUGINFOD_URLS", server_url, true);
    g_setenv("DEBUGINFOD_CACHE_PATH", cache_directory, true);
    g_autoptr(Module) offline_module = programs_open("program");
    assert_null(module_get_dwarf(offline_module));

    g_setenv("PERFDBG_DEBUGINFOD", "1", true);
    g_autoptr(Module) debuginfod_module = programs_open("program");
    Archive *archive = archive_open(".");
    module_for_each_file(debuginfod_module, add_file_to_archive, archive);
    assert_true(archive_close(archive, nullptr));
    unit_run_shell("test ! -e cache");
    assert_true(has_inlined_frames(debuginfod_module));
    g_unsetenv("PERFDBG_DEBUGINFOD");
}

static void test_stripped_file_has_bounds_and_mini_debug_info(void **) {
    g_autoptr(Module) unstripped_module = programs_build("gcc -O2", "inlines.c");
    const Symbol *symbol = symtab_find_symbol(
        unstripped_module, programs_find_function(unstripped_module, "compute_total"));
    unit_run_shell("strip program -o stripped; objcopy --only-keep-debug program mini; xz mini;"
                   "objcopy --add-section .gnu_debugdata=mini.xz stripped with_mini");
    g_autoptr(Module) stripped_module = programs_open("stripped");
    assert_null(symtab_find_symbol(stripped_module, symbol->address));
    uint64_t start, end;
    assert_true(function_bounds_find(stripped_module, symbol->address + 3, &start, &end));
    assert_int_equal(start, symbol->address);
    assert_int_equal(end - start, symbol->size);
    assert_false(function_bounds_find(stripped_module, 1 << 30, &start, &end));

    g_autoptr(Module) mini_debug_module = programs_open("with_mini");
    assert_string_equal(symtab_find_symbol(mini_debug_module, symbol->address + 3)->name,
                        "compute_total");
}

static void test_vdso_is_read_from_memory(void **) {
    const Elf64_Ehdr *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    g_autoptr(Module) vdso = module_new_from_memory(image, size, "[vdso]", nullptr);
    uint64_t address = programs_find_function(vdso, "__vdso_clock_gettime");
    assert_string_equal(symtab_find_symbol(vdso, address)->name, "clock_gettime");
}

int main(void) {
    g_unsetenv("PERFDBG_DEBUGINFOD");
    const struct CMUnitTest tests[] = {
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_archive_contains_all_debug_files),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_mismatched_build_is_rejected),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_archive_lookup_accepts_xxh3_and_sha1),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_invalid_files_are_rejected),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_debug_files_are_found_under_target_root),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_debuginfod_is_used_only_if_enabled),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_stripped_file_has_bounds_and_mini_debug_info),
        cmocka_unit_test(test_vdso_is_read_from_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
