"""The installation and the Debian package work without the source tree."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import reference
from harness import BUILD_DIRECTORY, IS_SANITIZED, ROOT, TOOLCHAIN_DIRECTORIES

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer build is not packaged")

EXPECTED_LEAKS = "700 bytes in 3 leaks"
BUILD_TIMEOUT_SECONDS = 3000
NETWORK_ENVIRONMENT = {name: value for name, value in os.environ.items()
                       if name.endswith("_proxy") or name == "NODE_EXTRA_CA_CERTS"}


def assert_finds_leaks(workspace, prefix):
    workspace.run_program("cc", "-g", "-include", prefix / "include/perfdbg.h", "-o", "mem",
                          prefix / "share/doc/perfdbg/examples/mem.c")
    workspace.run_program(prefix / "bin/perfdbg", "collect", "-H", "on", "-o", "mem.er", "./mem")
    assert EXPECTED_LEAKS in workspace.run_program(prefix / "bin/perfdbg", "print", "-leaks",
                                                   "-html", "mem.html", "mem.er").stdout
    assert (workspace.directory / "mem.html").stat().st_size > 100_000


def test_installed_program_finds_the_leaks(workspace, install_prefix):
    assert_finds_leaks(workspace, install_prefix)


def test_man_page_has_no_warnings_and_lists_every_command(workspace, install_prefix):
    groff_result = workspace.run_program("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=1000n",
                                         install_prefix / "share/man/man1/perfdbg.1")
    assert groff_result.stderr == ""
    usages = re.findall(r"^\| `(.*?)` \|", reference.render_reference(workspace.executable), re.M)
    assert len(usages) > 100
    for usage in usages:
        assert "\n       " + usage.replace(r"\|", "|") in groff_result.stdout


@pytest.fixture
def deb_path(workspace):
    workspace.run_program("cpack", "--config", BUILD_DIRECTORY / "CPackConfig.cmake", "-B",
                          workspace.directory)
    return next(workspace.directory.glob("perfdbg_*_amd64.deb"))


def test_debian_package_contains_the_files_and_declares_its_dependencies(workspace, deb_path):
    workspace.run_program("dpkg-deb", "--extract", deb_path, "root")
    prefix = workspace.directory / "root/usr"
    for path in ("man/man1/perfdbg.1.gz", "zsh/vendor-completions/_perfdbg",
                 "bash-completion/completions/perfdbg"):
        assert (prefix / "share" / path).is_file()
    assert_finds_leaks(workspace, prefix)

    depends_field = workspace.run_program("dpkg-deb", "--field", deb_path, "Depends").stdout
    headers = workspace.run_program("objdump", "-p", prefix / "bin/perfdbg").stdout
    libraries = re.findall(r"NEEDED +(\S+)", headers)
    assert "libreadline.so.8" in libraries
    # The compiler's own runtime libraries can be newer than the system's.
    assert not re.search(r"RPATH|RUNPATH|NEEDED +lib(gcc_s|atomic|stdc\+\+)", headers)
    for library in libraries:
        owner_package = workspace.run_program("dpkg", "--search",
                                              f"*/x86_64-linux-gnu/{library}").stdout
        assert owner_package.partition(":")[0] in re.split(r"[ ,\n]", depends_field)


@pytest.mark.long
@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_clone_builds_installs_and_can_be_deleted(workspace, compiler):
    prefix = workspace.directory / "prefix"
    workspace.run_program("git", "clone", ROOT.as_uri(), "clone")
    workspace.run_program("cmake", "-S", "clone", "-B", "clone/build", "-G", "Ninja",
                          "-DBUILD_TESTING=OFF", "-DPERFDBG_WERROR=ON",
                          env=NETWORK_ENVIRONMENT | {"CC": compiler})
    workspace.run_program("cmake", "--build", "clone/build", timeout=BUILD_TIMEOUT_SECONDS)
    workspace.run_program("cmake", "--install", "clone/build", "--prefix", prefix)
    shutil.rmtree(workspace.directory / "clone")
    assert_finds_leaks(workspace, prefix)


@pytest.fixture
def run_in_minimal_debian(workspace):
    """A function that runs a script in the chroot ./debian, then kills its remaining processes."""
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    unshare_command = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    workspace.run_program(*unshare_command, "debootstrap", "--variant=minbase", "bookworm",
                          "debian", env=NETWORK_ENVIRONMENT, timeout=BUILD_TIMEOUT_SECONDS)

    def run_script(script, shared_paths=()):
        """Each of `shared_paths` is mounted read-only at the same path in the chroot."""
        mount_commands = ["mount -t proc proc debian/proc", "mount --rbind /dev debian/dev"]
        for path in shared_paths:
            mount_point = workspace.directory / "debian" / path.relative_to("/")
            mount_point.parent.mkdir(parents=True, exist_ok=True)
            mount_point.mkdir(exist_ok=True) if path.is_dir() else mount_point.touch()
            mount_commands.append(shlex.join(["mount", "--bind", "-o", "ro", str(path),
                                              str(mount_point)]))
        chroot_script = "; ".join([*mount_commands, 'chroot debian "$@"'])
        return workspace.run_program(*unshare_command, "sh", "-ec", chroot_script, "-", "sh", "-ec",
                                     script, env=NETWORK_ENVIRONMENT | {"HOME": "/root"},
                                     timeout=BUILD_TIMEOUT_SECONDS).stdout

    return run_script


def list_toolchain_paths(workspace):
    """The installations of GCC, CMake and Node.js, which Debian 12 lacks in these versions."""
    libgcc_path = Path(workspace.run_program("cc",
                                             "-print-libgcc-file-name").stdout.strip()).resolve()
    prefixes = [Path(shutil.which(tool)).resolve().parents[1] for tool in ("cmake", "node")]
    return sorted({libgcc_path.parents[4], *prefixes, *map(Path, TOOLCHAIN_DIRECTORIES)})


@pytest.mark.long
def test_scripts_run_needs_only_the_toolchain_and_a_minimal_debian(workspace,
                                                                   run_in_minimal_debian):
    workspace.run_program("git", "clone", ROOT.as_uri(), "debian/perfdbg")
    certificates_path = os.environ.get("NODE_EXTRA_CA_CERTS")
    shared_paths = list_toolchain_paths(workspace) + ([Path(certificates_path)] if certificates_path
                                                      else [])
    assert EXPECTED_LEAKS in run_in_minimal_debian("""
        apt-get update; apt-get install --yes libatomic1  # which the Node.js binary links
        cd /perfdbg; scripts/run""", shared_paths)


@pytest.mark.long
def test_debian_package_needs_only_a_minimal_debian(workspace, deb_path, run_in_minimal_debian):
    shutil.copy(deb_path, workspace.directory / "debian/perfdbg.deb")
    workspace.run_program("cc", "-g", "-o", "debian/mem", ROOT / "examples/mem.c")
    assert EXPECTED_LEAKS in run_in_minimal_debian("""
        apt-get update; apt-get install --yes --no-install-recommends /perfdbg.deb
        for tool in cc cmake node; do test -z "$(command -v $tool)"; done
        perfdbg collect -H on -o mem.er /mem; perfdbg print -leaks -html mem.html mem.er""")
    assert (workspace.directory / "debian/mem.html").stat().st_size > 100_000
