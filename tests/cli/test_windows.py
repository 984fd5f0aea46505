import json
import os
import subprocess
import sys

import pytest

from burstcal.api.command_line import as_typed, quoted_for_windows

WORDS = [r"D:\R&D\md.json", "my photos\\", "a^b", "(2024);x,y=z", "50%OS%", "a$b", "O'Hare", ""]


@pytest.mark.parametrize(
    ("word", "in_cmd", "in_powershell"),
    [
        (r"D:\Käfer\*.json", r"D:\Käfer\*.json", r"D:\Käfer\*.json"),
        (r"D:\R&D\md.json", r'"D:\R&D\md.json"', r'"D:\R&D\md.json"'),
        ("@ridge,2", '"@ridge,2"', '"@ridge,2"'),
        ("my photos\\", r'"my photos\\"', r'"my photos\\"'),
        ("a%OS%", '"a"%"OS"%', '"a%OS%"'),
        (r"\\nas\d$\O'Hare", r'''"\\nas\d$\O'Hare"''', r"'\\nas\d$\O''Hare'"),
    ],
)
def test_words_are_quoted_for_each_shell(word, in_cmd, in_powershell):
    assert quoted_for_windows(word, cmd=True) == in_cmd
    assert quoted_for_windows(word, cmd=False) == in_powershell


def test_this_systems_shell_gives_the_words_back(monkeypatch, tmp_path):
    monkeypatch.setenv("PROMPT", "$P$G")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = as_typed([sys.executable, os.fspath(tmp_path / "echo.py"), *WORDS])
    assert json.loads(subprocess.check_output(line, shell=True)) == WORDS


def test_a_backslash_before_a_closing_quote(cli, monkeypatch):
    import burstcal.cli.terminal  # noqa: F401

    monkeypatch.setattr(sys, "platform", "win32")
    done = cli("review", "sheet.csv", "--images", r'D:\my photos" --port 8000')
    assert done.status == 1
    assert r'"D:\my photos" without the last backslash' in done.err
