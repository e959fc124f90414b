"""The shared fixtures: workspaces, compiled target programs, and the browser."""

import functools
import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
import browser  # noqa: E402
from harness import (BUILD_DIRECTORY, PERFDBG, ROOT, RUNS_LONG_TESTS,  # noqa: E402
                     TARGETS_DIRECTORY, Workspace)

COMPILE_COMMANDS = {
    ".c": "cc -O1 -g -fno-builtin -pthread -I{root}/include {src} -o {out}",
    ".cpp": "c++ -O1 -g -pthread -I{root}/include {src} -o {out}",
    ".rs": "rustc -g {src} -o {out}",
    ".f90": "gfortran -O1 -g {src} -o {out}",
}


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not RUNS_LONG_TESTS:
        pytest.skip("runs under scripts/test --long")


@contextmanager
def create_public_directory():
    """Yield a temporary directory that, unlike pytest's `tmp_path`, other users can access."""
    with tempfile.TemporaryDirectory(prefix="perfdbg-test-") as directory_path:
        os.chmod(directory_path, 0o755)
        yield Path(directory_path)


@contextmanager
def create_workspace(executable=PERFDBG, user=None):
    with create_public_directory() as directory:
        if user:
            os.chown(directory, user.pw_uid, user.pw_gid)
        workspace = Workspace(directory, executable, user)
        yield workspace
        sanitizer_logs = workspace.close()
    assert not sanitizer_logs, f"a sanitizer reported errors:\n{sanitizer_logs}"


@pytest.fixture(scope="session")
def programs_directory():
    with create_public_directory() as directory:
        yield directory


@pytest.fixture(scope="session")
def build_program(programs_directory):
    """A function that compiles `source` in test/targets with `flags`, and returns the executable.

    Results are cached. `command` replaces the entry of COMPILE_COMMANDS; {src}, {out} and {root}
    are substituted in it.
    """

    @functools.cache
    def compile_program_once(source, *flags, command=None):
        source = TARGETS_DIRECTORY / source
        directory = Path(tempfile.mkdtemp(dir=programs_directory))
        directory.chmod(0o755)
        executable_path = directory / source.stem
        arguments = [argument.format(src=source, out=executable_path, root=ROOT)
                     for argument in shlex.split(command or COMPILE_COMMANDS[source.suffix])]
        subprocess.run([*arguments, *flags], cwd=directory, check=True, umask=0o022)
        return executable_path

    return compile_program_once


@pytest.fixture
def workspace():
    with create_workspace() as new_workspace:
        yield new_workspace


@pytest.fixture(scope="session")
def public_perfdbg_path(programs_directory):
    return Path(shutil.copy(PERFDBG, programs_directory))


@pytest.fixture(scope="session")
def install_prefix(programs_directory):
    """The prefix into which the build is installed."""
    subprocess.run(["cmake", "--install", BUILD_DIRECTORY, "--prefix",
                    programs_directory / "prefix"], check=True)
    return programs_directory / "prefix"


@pytest.fixture
def unprivileged_workspace(public_perfdbg_path):
    """A workspace that runs programs as `nobody` if the tests run as root."""
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    with create_workspace(public_perfdbg_path, user) as new_workspace:
        yield new_workspace


@pytest.fixture(params=["workspace", "unprivileged_workspace"] if os.geteuid() == 0
                else ["workspace"])
def any_user_workspace(request):
    """Runs the test as the current user, and again as `nobody` if that user is root."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def web_driver():
    with browser.start_chromium() as driver:
        yield driver


@pytest.fixture
def page(web_driver, workspace):
    """A browser page, which is closed before the servers that `workspace` started."""
    browser_page = browser.Page(web_driver)
    yield browser_page
    console_messages = browser_page.close()
    assert not console_messages, f"the web UI wrote to the browser console: {console_messages}"
