"""Writes the flags of every command into docs/commands.md: python tools/reference.py"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from cyclopts import App, Argument, Parameter

from burstcal.cli import COMMANDS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
MARK = "<!-- From here on, written by tools/reference.py. -->\n"
SHARED = "Reading the survey"


def arguments_of(name: str) -> list[Argument]:
    app = App(
        default_command=getattr(import_module(f"burstcal.cli.{name}"), name),
        default_parameter=Parameter(negative=()),
    )
    return [
        each for each in app.assemble_argument_collection(parse_docstring=True) if not each.children
    ]


def page() -> str:
    return PAGE.read_text(encoding="utf-8").split(MARK)[0] + MARK + "\n".join(_lines())


def _lines() -> Iterator[str]:
    shared: dict[str, None] = {}
    for name, summary in COMMANDS.items():
        arguments = arguments_of(name)
        reading = dict.fromkeys(_line(each) for each in arguments if _is_shared(each))
        shared |= reading
        more = " Also takes [the reading flags](#reading-flags)." if reading else ""
        yield f"\n## {name}\n\n{summary}{more}\n"
        yield from (_line(each) for each in arguments if not _is_shared(each))
    yield from ("\n## Reading flags\n", *shared, "")


def _is_shared(argument: Argument) -> bool:
    return any(getattr(group, "name", group) == SHARED for group in argument.parameter.group or ())


def _line(argument: Argument) -> str:
    default = argument.field_info.default
    values = [f"**{each}**" if each == default else each for each in argument.get_choices() or ()]
    if not values and type(default) in (int, float, str):
        values = [f"**{default}**"]
    names = "/".join(f"`{name}`" for name in argument.names)
    stated = f" ({', '.join(values)})" if values else ""
    return f"- {names}{stated}: {' '.join((argument.parameter.help or '').split())}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
