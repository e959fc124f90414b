"""The installed completion scripts, driven by Tab in bash and zsh."""

import pytest

# Ctrl-T prints the line being edited.
SHELLS = {
    "bash": ("bash --norc", "source {share}/bash-completion/completions/perfdbg; "
             r"""bind -x '"\C-t": echo "line=$READLINE_LINE."'"""),
    "zsh": ("zsh -f", "fpath=({share}/zsh/site-functions $fpath); autoload compinit; "
            "compinit -uD; print_line() {{ echo line=$BUFFER. }}; zle -N print_line; "
            "bindkey '^T' print_line"),
}


@pytest.mark.parametrize("shell_name", SHELLS)
def test_tab_completes_commands_flags_and_paths(workspace, install_prefix, shell_name):
    (workspace.directory / "my-script").touch()
    (workspace.directory / "my-directory").mkdir()
    (workspace.directory / "run.erg").touch()
    command, setup_script = SHELLS[shell_name]
    terminal = workspace.spawn_on_terminal(*command.split())
    terminal.send_keys(setup_script.format(share=install_prefix / "share") + "; echo re''ady\r")
    terminal.expect_text("ready")
    for prefix, completion in [
        ("colle", "ct "),
        ("--vers", "ion "),
        ("-x my-s", "cript "),
        ("gui --no", "-open "),
        ("collect --fail", "-on-leak "),
        ("collect -H of", "f "),
        ("collect --tree --breakpoints tr", "ap "),
        ("collect --allocator get:put --dur", "ing "),
        ("collect -d my-", "directory/"),
        ("collect -H on debootst", "rap "),
        ("collect true --fail", ""),
        ("collect true my-s", "cript "),
        ("print -callers", "-callees "),
        ("print -limit 3 -printmode j", "son "),
        ("print -export fol", "ded "),
        ("print -functions ru", "n.erg "),
    ]:
        terminal.send_keys(f"perfdbg {prefix}\t\x14")
        line = terminal.expect_pattern(r"line=(perfdbg.*)\.\r\n")[1]
        assert line.rstrip(" /") == f"perfdbg {prefix}{completion}".rstrip(" /")
        terminal.send_keys("\x15")
