#!/usr/bin/python3
"""Generates the tables of docs/commands.md from perfdbg's help. Rerun after changing a command."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REFERENCE_PATH = ROOT / "docs" / "commands.md"

# A name with its arguments, then its summary on the same line or the next, possibly wrapped.
ROW_PATTERN = re.compile(r"^  (\S.*?)(?:  +|\n {3,})(.*(?:\n {3,}.*)*)", re.M)
TABLE_PATTERN = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.S)
SHELL_GROUPS = {"Process", "Breakpoints", "Recording", "Shell"}


def run_perfdbg(perfdbg: Path, *arguments: str) -> str:
    return subprocess.run([perfdbg, *arguments], check=True, capture_output=True, text=True).stdout


def format_table(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"| {heading} | Description |", "|---|---|"]
    for usage, text in rows:
        description = re.sub(r"([<*])", r"\\\1", " ".join(text.split()))
        cells = (cell.replace("|", r"\|") for cell in (f"`{usage}`", description))
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines) + "\n"


def get_help_text(perfdbg: Path, usage: str) -> str:
    help_text = run_perfdbg(perfdbg, "-c", f"help {usage.split()[0]}").split("\n\n")[0]
    return re.sub(r"^ {4}(.*)", r"`\1`", help_text.partition("\n")[2], flags=re.M)


def format_command_tables(perfdbg: Path, is_shell: bool) -> str:
    rows_by_group: dict[str, list[tuple[str, str]]] = {}
    for block in run_perfdbg(perfdbg, "-c", "help").split("\n\n")[1:]:
        group_name = block.partition("\n")[0]
        if (group_name in SHELL_GROUPS) == is_shell:
            rows_by_group.setdefault(group_name, []).extend(
                (usage, get_help_text(perfdbg, usage)) for usage, _ in ROW_PATTERN.findall(block))
    return "\n".join(f"### {group_name}\n\n{format_table('Command', rows)}"
                     for group_name, rows in rows_by_group.items())


def render_reference(perfdbg: Path) -> str:
    collector_help = run_perfdbg(perfdbg, "-c", "help collector").split("\n\n")[1]
    flags_help = run_perfdbg(perfdbg, "collect", "--help")
    tables = {
        "flags": format_table("Flag", ROW_PATTERN.findall(flags_help)),
        "collector": format_table("Command", ROW_PATTERN.findall(collector_help)),
        "shell": format_command_tables(perfdbg, is_shell=True),
        "reports": format_command_tables(perfdbg, is_shell=False),
    }
    return TABLE_PATTERN.sub(lambda match: match[1] + tables[match[2]] + match[3],
                             REFERENCE_PATH.read_text())


if __name__ == "__main__":
    REFERENCE_PATH.write_text(render_reference(ROOT / "build" / "perfdbg"))
