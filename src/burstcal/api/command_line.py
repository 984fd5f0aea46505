"""The command that repeats a call, so that a page can tell its user what to run next."""

import inspect
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from itertools import chain, pairwise
from typing import Any

from burstcal.options import Reading, TableSource


def paths_of(given: TableSource) -> list[str]:
    """As typed, wildcards and all. A frame has no path."""
    items = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(each) for each in items if isinstance(each, str | os.PathLike)]


def _flags_of(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            if value or defaults.get(name, False) is None:
                words.append(flag if value else f"--no-{flag[2:]}")
        elif isinstance(value, int | float):
            if value != defaults.get(name):
                words += [flag, str(value).removesuffix(".0")]
        else:
            words += [
                w for each in paths_of(value) if each != defaults.get(name) for w in (flag, each)
            ]
    return words


def command_line(
    function: Callable[..., object],
    arguments: list[TableSource],
    options: Mapping[str, Any],
    reading: Reading,
) -> list[str]:
    """Empty where an argument came from Python, and has no path."""
    paths = [paths_of(each) for each in arguments]
    keywords = inspect.signature(function).parameters
    defaults = {name: each.default for name, each in keywords.items()} | vars(Reading())
    name, flags = function.__name__, _flags_of({**options, **vars(reading)}, defaults)
    return ["burstcal", name, *chain.from_iterable(paths), *flags] if all(paths) else []


def as_typed(words: list[str]) -> str:
    """Quoted for this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # cmd sets PROMPT, and PowerShell does not.
    return " ".join(quoted_for_windows(word, cmd="PROMPT" in os.environ) for word in words)


def quoted_for_windows(word: str, *, cmd: bool) -> str:
    r"""Double quotes serve both shells, except around each one's sign for a variable.

    >>> print(quoted_for_windows(r"D:\R&D\md.json", cmd=True))
    "D:\R&D\md.json"
    """
    if re.fullmatch(r"[\w.:/\\*?+-]+", word):
        return word
    if not cmd and re.search('[$`"“”„]', word):
        return "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"
    # A backslash before a quote would escape it.
    parts = (
        re.sub(r'(\\*)("|$)', r"\1\1\2\2", part) for part in (word.split("%") if cmd else [word])
    )
    # cmd takes %"OS"% for a variable with quotes in its name, finds none, and leaves it.
    return "%".join(f'"{part}"' if part else "" for part in parts) or '""'


def images_in(words: list[str]) -> str | None:
    """The folder of pictures that a command names."""
    return dict(pairwise(words)).get("--images")
