"""The `burstcal` command: one small module per command, each a shell over a Python function."""

import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from burstcal.errors import InputError

# Each command's module loads only when it is called, so its one-line help stands here.
COMMANDS = {
    "demo": "Try the whole job on a simulated survey.",
    "budget": "Work out how many sequences to label.",
    "sample": "Choose which sequences to label.",
    "review": "Label sequences in a browser.",
    "run": "Calibrate a survey: probabilities, decisions, totals and a report.",
    "apply": "Use a saved model on new images.",
    "export": "Write a result in another tool's format.",
    "check": "Diagnose and repair any column of probabilities.",
    "thresholds": "Find AUTO and REVIEW thresholds from reviewed detections.",
    "simulate": "Write a simulated survey with known truth.",
}

app = App(
    name="burstcal",
    help="Calibrated probabilities, decisions and totals for camera-trap sequences.",
    help_format="plaintext",
    version=lambda: version("burstcal"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for position, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"burstcal.cli.{name}:{name}", name=name, help=summary, sort_key=position)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit status: 0 done, 1 bad input, 2 bad usage, 130 interrupted."""
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=True)
    except CycloptsError:
        sys.exit(2)
    from burstcal.cli.terminal import attached_terminal

    try:
        with attached_terminal():
            command(*bound.args, **bound.kwargs)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
