"""A program relinked with its mapfile packs its hot code into few pages, with each linker."""

import shlex

FUNCTION_COUNT = 2000
HOT_FUNCTIONS = [f"f{function_index}" for function_index in range(7, FUNCTION_COUNT, 40)]


def generate_scattered_program():
    body_template = "{ __asm__(\".skip 100, 0x90\"); for (int i = 0; i < 100000; i++) sink += %d; }"
    source_lines = ["#include <time.h>", "static volatile long sink;"]
    source_lines += [
        f"__attribute__((noinline)) void f{function_index}(void) {body_template % function_index}"
        for function_index in range(FUNCTION_COUNT)]
    call_statements = "".join(f"{name}();" for name in HOT_FUNCTIONS)
    source_lines.append(
        "int main(void) { while (clock() < CLOCKS_PER_SEC) {%s} }" % call_statements)
    return "\n".join(source_lines)


def count_hot_pages(workspace, program):
    page_numbers = set()
    symbols = [line.split()
               for line in workspace.run_program("nm", "-S", program).stdout.splitlines()]
    hot_symbols = [fields for fields in symbols if fields[-1] in [*HOT_FUNCTIONS, "main"]]
    assert len(hot_symbols) == len(HOT_FUNCTIONS) + 1
    for start_address, size, *_ in hot_symbols:
        page_numbers |= {int(start_address, 16) // 4096,
                         (int(start_address, 16) + int(size, 16) - 1) // 4096}
    return len(page_numbers)


def test_relinked_hot_code_occupies_at_most_a_quarter_of_the_pages(workspace):
    (workspace.directory / "many.c").write_text(generate_scattered_program())
    workspace.run_program("cc", "-O1", "-freorder-functions", "-ffunction-sections", "-c", "many.c")
    workspace.run_program("cc", "many.o", "-o", "many")
    workspace.run_collect("-p", "hi", "./many")
    original_page_count = count_hot_pages(workspace, "many")
    assert original_page_count >= len(HOT_FUNCTIONS)

    for linker in "ld", "gold", "lld":
        [row] = workspace.get_report("-mapfile", "many", f"my {linker}.map", linker)["rows"]
        assert row["pages"] >= 4 * row["packed_pages"]
        link_result = workspace.run_program("cc", "many.o", *shlex.split(row["link_flags"]), "-o",
                                            linker)
        assert link_result.stderr == ""
        assert count_hot_pages(workspace, linker) <= original_page_count / 4, linker
    workspace.run_program("./ld")
    assert "cc -ffunction-sections" in workspace.get_report_text("-mapfile", "many", "many.map")
