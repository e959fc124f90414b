"""Experiment groups, which combine several recordings."""

import pytest

GROUP_HEADER = "#analyzer experiment group"


def test_mpi_ranks_load_as_one_group(unprivileged_workspace, build_program):
    workspace = unprivileged_workspace
    program = build_program("mpi_ranks.c", command="mpicc -g -fno-builtin {src} -o {out}")
    result = workspace.run_program(
        "mpirun", "--oversubscribe", "--mca", "btl", "self,vader", "-np", "4", workspace.executable,
        "collect", "-H", "on", "-g", "run.erg", "-o", "run.%q{OMPI_COMM_WORLD_RANK}.er", program)
    assert result.stdout == "10000\n"
    for rank in range(4):
        rows = workspace.get_functions("i.balloc", experiment=f"run.{rank}.er")
        assert rows["allocate_for_rank"]["i.balloc"] == 1000 * (rank + 1)
    rows = workspace.get_functions("i.balloc", experiment="run.erg")
    assert rows["allocate_for_rank"]["i.balloc"] == 10000


def test_concurrent_writers_lose_no_line(workspace):
    writers = [workspace.start_perfdbg("collect", "-A", "off", "-g", "all.erg", "true")
               for _ in range(24)]
    assert [writer.wait() for writer in writers] == [0] * 24
    header, *member_names = (workspace.directory / "all.erg").read_text().splitlines()
    assert header == GROUP_HEADER
    assert sorted(member_names) == sorted(f"test.{experiment_number}.er"
                                          for experiment_number in range(1, 25))


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_group_file_accepts_any_line_ending(workspace, line_ending):
    for name in "one.er", "two.er":
        workspace.run_collect("true", experiment=name)
    lines = [GROUP_HEADER, "one.er", "two.er"]
    (workspace.directory / "both.erg").write_bytes(line_ending.join(lines).encode())
    assert len(workspace.get_report("-processes", experiment="both.erg")["rows"]) == 2
