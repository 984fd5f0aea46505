"""The command that repeats a call, so that a page can tell its user what to run next."""

import inspect
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping
from itertools import chain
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
            is_negated = not value and defaults.get(name, False) is None
            words += [flag] * value + [f"--no-{flag[2:]}"] * is_negated
        elif isinstance(value, int | float):
            words += [flag, str(value).removesuffix(".0")] * (value != defaults.get(name))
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
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
