"""The benchmark programs. A Program prepares its files in a directory, and returns its argv."""

from collections.abc import Callable
from pathlib import Path

from measure import Command, time_command

WORKLOADS_DIRECTORY = Path(__file__).resolve().parent / "workloads"

Program = Callable[[Path], list[str]]


def define_installed_program(*argv: str) -> Program:
    """Return a Program with no files to prepare. {} in `argv` expands to WORKLOADS_DIRECTORY."""
    return lambda _: [argument.format(WORKLOADS_DIRECTORY) for argument in argv]


def define_compiled_program(compiler: str, source_name: str, *arguments: str) -> Program:
    def compile_program(directory: Path) -> list[str]:
        program = str(directory / Path(source_name).stem)
        time_command(Command([*compiler.split(), str(WORKLOADS_DIRECTORY / source_name), "-o",
                              program]), directory)
        return [program, *arguments]

    return compile_program


def prepare_cc1plus(directory: Path) -> list[str]:
    time_command(Command(["c++", "-E", str(WORKLOADS_DIRECTORY / "patterns.cpp"), "-o",
                          "patterns.ii"]), directory)
    compiler = time_command(Command(["c++", "-print-prog-name=cc1plus"]),
                            directory).output.decode().strip()
    return [compiler, "-quiet", "-fpreprocessed", "-frandom-seed=1", "patterns.ii", "-o", "-"]


def prepare_git(directory: Path) -> list[str]:
    """Create a repository of 12,000 commits, and return a command that prints their patches."""
    import_commands = []
    for commit_index in range(12_000):
        file_content = "".join(
            f"line {line_index} of version {(commit_index + line_index * 50) // 400}\n"
            for line_index in range(40))
        import_commands.append(
            f"commit refs/heads/main\ncommitter A <a@example.org> {commit_index} +0000\n"
            f"data 6\nchange\nM 644 inline part{commit_index % 7}/file{commit_index % 50}\n"
            f"data {len(file_content)}\n{file_content}\n")
    time_command(Command(["git", "init", "-q", "--bare", "-b", "main", "history"]), directory)
    time_command(Command(["git", "-C", "history", "fast-import", "--quiet"]), directory,
                 "".join(import_commands).encode())
    return ["git", "-C", "history", "log", "--patch", "--stat"]


def prepare_xmllint(directory: Path) -> list[str]:
    """Write an XML file of 100,000 entries, and return a command that queries it."""
    entries = (
        f'<item id="i{entry_index}" shelf="{entry_index % 97}"><name>thing {entry_index}</name>'
        f"<price>{entry_index % 500}</price></item>\n" for entry_index in range(100_000))
    (directory / "catalogue.xml").write_text(f"<catalogue>{''.join(entries)}</catalogue>")
    return ["xmllint", "--xpath", "count(//item[price > 250 and contains(name, '7')])",
            "catalogue.xml"]


CC = "cc -O2 -g -fno-builtin -pthread"

# Each program makes a million allocations or more.
REAL_PROGRAMS: dict[str, Program] = {
    "python3": define_installed_program("python3", "{}/records.py"),
    "lua5.4": define_installed_program("lua5.4", "{}/trees.lua"),
    "sqlite3": define_installed_program("sqlite3", ":memory:", ".read '{}/orders.sql'"),
    "cc1plus": prepare_cc1plus,
    "perl": define_installed_program("perl", "{}/words.pl"),
    "jq": define_installed_program("jq", "-n", "-f", "{}/groups.jq"),
    "git": prepare_git,
    "rust": define_compiled_program("rustc -O -g", "index.rs"),
    "gawk": define_installed_program("gawk", "-f", "{}/fields.awk"),
    "cmake": define_installed_program("cmake", "-P", "{}/lists.cmake"),
    "xmllint": prepare_xmllint,
}
THREADED_PROGRAMS: dict[str, Program] = {
    "2-threads": define_compiled_program(CC, "threads.c", "2"),
    "16-threads": define_compiled_program(CC, "threads.c", "16"),
}
IDLE_PROGRAMS: dict[str, Program] = {"true": define_installed_program("/bin/true")}
CPU_BOUND_PROGRAMS: dict[str, Program] = {
    "busy": define_compiled_program(CC, "spin.c"),
    "busy-1000-sleeping": define_compiled_program(CC, "spin.c", "1000"),
}
