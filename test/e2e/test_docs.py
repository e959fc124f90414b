"""The command reference matches perfdbg's help, and the docs' transcripts match its output."""

import re

import pytest
import reference
from harness import ROOT

SHELL_PROMPT = "$ "
DOC_PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXACT_MARKER = "<!-- The figures here are the same in every run. -->"


def test_reference_is_up_to_date(workspace):
    text = reference.render_reference(workspace.executable)
    assert reference.REFERENCE_PATH.read_text() == text, (
        "docs/commands.md differs from perfdbg's help; run scripts/reference.py")
    for entry in "-H on", "collector sample record", "attach ", "functions", "open_exp":
        assert f"\n| `{entry}" in text


def list_transcripts():
    """Yield each section's console blocks, which share a directory, and whether they are exact."""
    for doc_path in DOC_PATHS:
        for section in doc_path.read_text().split("\n## "):
            if blocks := re.findall(r"^```console\n(.*?)^```", section, re.M | re.S):
                yield pytest.param("".join(blocks), EXACT_MARKER in section,
                                   id=section.splitlines()[0].strip("# "))


def normalize_line(line, is_exact):
    """Return the words of `line`. Unless `is_exact`, omit numbers, units and plural suffixes."""
    if is_exact and not line.startswith("perfdbg: "):
        return line.split()
    words = re.findall(r"[A-Za-z_]{3,}", re.sub(r"[KMG]iB", "", line))
    return [word.removesuffix("s") for word in words]


def convert_transcript_to_script(transcript):
    """Lines at perfdbg's prompt become a here-document for the preceding command."""
    commands = []
    for line in transcript.splitlines():
        if line.startswith(SHELL_PROMPT):
            commands.append([line.removeprefix(SHELL_PROMPT)])
        elif line.startswith("(perfdbg) "):
            commands[-1].append(line.removeprefix("(perfdbg) "))
    return "\n".join("\n".join([f"{command} <<'END'", *input_lines, "END"])
                     if input_lines else command for command, *input_lines in commands)


@pytest.mark.parametrize("transcript, is_exact", list_transcripts())
def test_transcript_matches_the_actual_output(unprivileged_workspace, transcript, is_exact):
    workspace = unprivileged_workspace
    (workspace.directory / "examples").mkdir()
    for example in (ROOT / "examples").iterdir():
        (workspace.directory / "examples" / example.name).write_bytes(example.read_bytes())
    search_path = f"{workspace.executable.parent}:{workspace.environment['PATH']}"
    script = ("exec 2>&1; trap 'jobs -p | xargs -r kill 2>&- || true' EXIT\n" +
              convert_transcript_to_script(transcript))
    output = workspace.run_program("bash", "-ec", script, env={"PATH": search_path}).stdout
    output_lines = (normalize_line(line, is_exact) for line in output.splitlines())
    for line in transcript.splitlines():
        if line.strip(" .") and not line.startswith((SHELL_PROMPT, "(perfdbg) ")):
            # `in` consumes the generator, so the lines must also be in order.
            assert normalize_line(line, is_exact) in output_lines, f"{line!r} is not in:\n{output}"


@pytest.mark.parametrize("doc_path", DOC_PATHS, ids=lambda doc_path: doc_path.name)
def test_link_targets_and_anchors_exist(doc_path):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", doc_path.read_text()):
        target = doc_path.parent / path if path else doc_path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
