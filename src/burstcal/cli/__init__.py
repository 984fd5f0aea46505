"""The `burstcal` command: one small module per command, each a shell over a Python function."""

import os
import sys
from collections.abc import Callable, Sequence
from inspect import BoundArguments
from typing import TYPE_CHECKING

from burstcal.errors import InputError
from burstcal.own_process import tune_process

if TYPE_CHECKING:
    from cyclopts import CycloptsError

# Each command's module loads only when it is called, so its one-line help stands here.
COMMANDS = {
    "demo": "Try the whole job on a simulated survey.",
    "start": "Make a project from a classifier's scores.",
    "add": "Add new cards or labels to a project.",
    "budget": "Work out how many bursts to label.",
    "sample": "Choose which bursts to label.",
    "review": "Label bursts in a browser.",
    "run": "Calibrate a survey: probabilities, decisions, totals and a report.",
    "estimate": "Species lists, rates and activity, as a full review would give them.",
    "apply": "Use a saved model on new images.",
    "export": "Write a result in another tool's format.",
    "check": "Diagnose and repair any column of probabilities.",
    "thresholds": "Find AUTO and REVIEW thresholds from reviewed detections.",
    "simulate": "Write a simulated survey with known truth.",
}

_ABOUT = "Species lists, rates and activity from a camera-trap classifier and a few hundred labels."


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit status: 0 done, 1 bad input, 2 bad usage, 130 interrupted."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words in ([], ["--help"], ["-h"]):  # loading the parser takes longer than all of this
        listed = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
        print(f"Usage: burstcal COMMAND\n\n{_ABOUT}\n\n{listed}\n")
        print("`burstcal COMMAND --help` lists its options, and `burstcal --version` the version.")
        return
    if arguments is None:  # the process is ours
        tune_process()
    try:
        from burstcal.cli.terminal import attached_terminal

        _refuse_swallowed_quote(words)
        command, bound = _parsed(words)
        with attached_terminal():
            command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def _refuse_swallowed_quote(words: list[str]) -> None:
    r"""Windows reads "D:\my photos\" as an open quotation, and tab completion writes just that."""
    for word in words if sys.platform == "win32" else ():
        path, quote, rest = word.partition('"')
        if quote and "\\" in path and rest[:1] in ("", " "):
            raise InputError(
                f"Windows misreads a backslash before a closing quotation mark. Write "
                f'"{path}" without the last backslash.'
            )


def _parsed(words: list[str]) -> tuple[Callable[..., object], BoundArguments]:
    from importlib.metadata import version

    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="burstcal",
        help=_ABOUT,
        help_format="plaintext",
        version=lambda: version("burstcal"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"burstcal.cli.{name}:{name}", name=name, help=summary, sort_key=position)
    try:
        return app.parse_args(words, exit_on_error=False, print_error=False)[:2]
    except CycloptsError as error:
        print(f"Error: {_misuse(error, words[0])}", file=sys.stderr)
        sys.exit(2)


def _misuse(error: "CycloptsError", command: str) -> str:
    from cyclopts import MissingArgumentError, UnusedCliTokensError

    text = str(error)
    if isinstance(error, UnusedCliTokensError):
        text = (
            f"`burstcal {command}` cannot place {' '.join(error.unused_tokens or ())}. A name with "
            "spaces needs quotation marks, and an option its flag before it, such as --labels."
        )
    elif isinstance(error, MissingArgumentError) and error.argument and not error.keyword:
        text = f"{' or '.join(error.argument.names)} is missing."
    return (
        f"{text}\n`burstcal {command} --help` lists its options." if command in COMMANDS else text
    )
