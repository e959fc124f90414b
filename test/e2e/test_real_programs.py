"""The benchmark programs, with valgrind as the oracle."""

import re

import pytest
from measure import ENVIRONMENT
from programs import REAL_PROGRAMS


@pytest.mark.parametrize("program_name", [
    "python3", "lua5.4", *(pytest.param(program_name, marks=pytest.mark.long)
                           for program_name in ("sqlite3", "cc1plus"))])
def test_allocations_agree_with_valgrind(workspace, program_name):
    command = REAL_PROGRAMS[program_name](workspace.directory)
    valgrind_result = workspace.run_program("valgrind", "--undef-value-errors=no",
                                            "--leak-check=no", "--keep-stacktraces=none", *command,
                                            env=ENVIRONMENT, timeout=900)
    expected_count = int(re.search(r"([\d,]+) allocs", valgrind_result.stderr)[1].replace(",", ""))
    assert expected_count >= 1_000_000

    assert workspace.run_collect("-H", "on", *command,
                                 env=ENVIRONMENT).stdout == valgrind_result.stdout
    total_row = workspace.get_functions("i.alloc")["<Total>"]
    assert total_row["i.alloc"] == pytest.approx(expected_count, rel=0.001)
