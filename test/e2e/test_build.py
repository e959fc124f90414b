"""The build rejects unsupported toolchains and stub code that cannot run in a target."""

import json
import shutil

import pytest
from harness import ROOT


def link_stub(workspace, source_code):
    (workspace.directory / "stub.c").write_text(source_code)
    return workspace.run_program("cc", "-O2", "-fPIE", "-nostdlib", "-static-pie", "-Wl,--build-id",
                                 f"-Wl,-T,{ROOT}/src/stub/stub.ld", "stub.c", expected_status=None)


# stub_plain is the entry symbol that stub.ld requires.
def test_stub_with_constants_links(workspace):
    result = link_stub(workspace, 'char stub_plain(int index) { return "constant"[index]; }')
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("source_code", [
    "static int count; int stub_plain(void) { return count++; }",
    "static int count = 1; int stub_plain(void) { return count++; }",
    "static thread_local int count; int stub_plain(void) { return count++; }",
    'static const char *const names[] = {"a", "b"}; char stub_plain(int i) { return *names[i]; }',
    "[[gnu::constructor]] void stub_plain(void) { __builtin_trap(); }",
], ids=["bss", "data", "tls", "pointer-table", "constructor"])
def test_stub_with_variables_or_relocations_is_rejected(workspace, source_code):
    result = link_stub(workspace, source_code)
    assert result.returncode != 0
    assert "the stub may have no variables and no relocations" in result.stderr


@pytest.mark.parametrize("compiler, expected_version",
                         [("gcc-12", "GNU 12"), ("clang", "Clang 14")])
def test_old_compiler_is_rejected(workspace, compiler, expected_version):
    result = workspace.run_program("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja",
                                   env={"CC": compiler}, expected_status=1)
    message = " ".join(result.stderr.split())
    assert "requires GCC 16" in message and expected_version in message


def test_missing_tool_is_named_in_the_error(workspace):
    for tool_name in "basename", "dirname", "cc", "cmake":
        (workspace.directory / tool_name).symlink_to(shutil.which(tool_name))
    result = workspace.run_program("/bin/bash", "-c", 'source "$0"; require_toolchain',
                                   ROOT / "scripts/common.sh", expected_status=1,
                                   env={"PATH": str(workspace.directory)})
    assert "'node' is not in PATH" in result.stderr and "Node.js 26" in result.stderr


def test_lock_file_has_checksums_and_no_download_urls():
    packages = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    assert packages.pop("")["engines"] == {"node": ">=26"} and "node_modules/react" in packages
    assert [name for name, package in packages.items()
            if "resolved" in package or "integrity" not in package] == []
