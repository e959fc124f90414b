"""`--address-space on` counts the pages that were accessed in each sample interval."""

import os
import sys

import pytest
from harness import read_proc_status

KERNEL_VERSION = tuple(int(version_field)
                       for version_field in os.uname().release.split("-")[0].split(".")[:2])

requires_write_tracking = pytest.mark.skipif(
    KERNEL_VERSION < (6, 7) or read_proc_status("self", "Seccomp") != "0",
    reason="modified pages need Linux 6.7 and no seccomp filter")


def record_pages(workspace, build_program, *arguments):
    return workspace.run_collect("-S", "off", "--address-space", "on", build_program("pages.c"),
                                 *arguments)


def get_segments(workspace, sample_label):
    rows = workspace.get_report("-sample_select", sample_label, "-address_space")["rows"]
    return {row["start"]: row for row in rows}


@requires_write_tracking
def test_modified_pages_are_exact(any_user_workspace, build_program):
    private_address, shared_address, new_address = record_pages(any_user_workspace,
                                                                build_program).stdout.split()
    first_sample, read_sample, rewrite_sample = (get_segments(any_user_workspace, sample_label)
                                                 for sample_label in ("first", "read", "again"))
    assert first_sample[private_address]["size"] == 64 << 20
    assert [first_sample[private_address][key]
            for key in ("resident", "referenced", "modified")] == [1000] * 3
    assert first_sample[private_address]["pages"] == [
        {"first": 7 * i, "count": 1} for i in range(1000)]
    assert [sample[private_address]["modified"]
            for sample in (read_sample, rewrite_sample)] == [0, 300]
    assert read_sample[private_address]["referenced"] > 0
    assert rewrite_sample[private_address]["referenced"] == 300
    assert [sample[shared_address]["modified"]
            for sample in (first_sample, read_sample, rewrite_sample)] == [200, 0, 0]
    assert rewrite_sample[new_address]["modified"] == 50
    assert not [row for row in first_sample.values() if "memfd:perfdbg" in row["name"]]


def test_modified_pages_are_not_tracked_under_seccomp(workspace, build_program):
    result = record_pages(workspace, build_program, "seccomp")
    assert "seccomp" in result.stderr
    private_segment = get_segments(workspace, "first")[result.stdout.split()[0]]
    assert (private_segment["referenced"], private_segment["modified"]) == (1000, None)


def test_sample_points_do_not_wake_a_process_with_no_new_mappings(workspace):
    python_code = (
        "import resource, time; time.sleep(0.3); before = resource.getrusage(0).ru_nvcsw;"
        "time.sleep(0.5); print(resource.getrusage(0).ru_nvcsw - before)")
    result = workspace.run_collect("-p", "off", "-S", "0.02", "--address-space", "on",
                                   sys.executable, "-c", python_code)
    assert int(result.stdout) < 5
