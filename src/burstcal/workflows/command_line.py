"""The command that repeats a call, so that a page can tell its user what to run next."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from itertools import chain
from typing import Any

from burstcal.options import Reading, TableSource


def paths_of(given: TableSource) -> list[str]:
    """As typed, wildcards and all. A frame has no path."""
    items = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(each) for each in items if isinstance(each, str | os.PathLike)]


def flags_of(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [flag] * value
        elif isinstance(value, int | float):
            words += [flag, str(value).removesuffix(".0")] * (value != defaults.get(name))
        else:
            words += [
                w for each in paths_of(value) if each != defaults.get(name) for w in (flag, each)
            ]
    return words


def command_line(
    name: str, arguments: list[TableSource], flags: list[str], reading: Reading
) -> list[str]:
    """Empty where an argument came from Python, and has no path."""
    paths = [paths_of(each) for each in arguments]
    flags = [*flags, *flags_of(vars(reading), vars(Reading()))]
    return ["burstcal", name, *chain.from_iterable(paths), *flags] if all(paths) else []


def as_typed(words: list[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
