"""What programs may rely on. A line leaves `stored/surface.txt` only with an upgrade step.

`python -m tests.test_public_surface` writes the present surface there.
"""

import inspect
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

import burstcal
from burstcal.cli import COMMANDS
from burstcal.exports.options import Exporting
from burstcal.options import Generator, Reading
from tools import reference

PINNED = Path(__file__).with_name("stored") / "surface.txt"
MANUAL = Path(__file__).parents[1] / "docs" / "python.md"
KEYWORDS = {"reading": Reading, "generator": Generator, "options": Exporting}


def of_function(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield from (
                f"{name}(*, {field.name}={field.default!r})"
                for field in fields(KEYWORDS[each.name])
            )
        else:
            default = "" if each.default is each.empty else f"={each.default!r}"
            yield (
                f"{name}({'*' if each.kind is each.KEYWORD_ONLY else position}, "
                f"{each.name}{default})"
            )


def of_module(module):
    for name in module.__all__:
        item, full = getattr(module, name), f"{module.__name__}.{name}"
        yield full
        if inspect.isfunction(item):
            yield from of_function(full, item)
        elif inspect.isclass(item):
            members = [
                *vars(item),
                *(field.name for field in (fields(item) if is_dataclass(item) else ())),
            ]
            yield from (f"{full}.{member}" for member in members if not member.startswith("_"))


def command(name):
    return getattr(import_module(f"burstcal.cli.{name}"), name)


def of_command(name):
    return (
        f"burstcal {name} {flag}" for each in reference.arguments_of(name) for flag in each.names
    )


def surface():
    lines = [*of_module(burstcal), *of_module(burstcal.stats)]
    return {*lines, *(line for name in COMMANDS for line in of_command(name))}


def test_nothing_is_removed_and_nothing_added_by_accident():
    pinned = set(PINNED.read_text(encoding="utf-8").splitlines())
    # A required argument may get a default.
    still_valid = surface() | {re.sub(r"=.*\)$", ")", line) for line in surface()}
    assert sorted(pinned - still_valid) == [], "this would break users' programs"
    assert sorted(surface() - pinned) == [], "pin these, if they are meant to be public for good"


def documented():
    """A row of the tables names functions, the class that they give, and its members."""
    module = "burstcal"
    for line in MANUAL.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            module = "burstcal.stats" if "stats" in line else "burstcal"
        if line.startswith("|"):
            functions, classes, members = (
                re.findall(r"`(\w+)`", cell) for cell in line.split("|")[1:4]
            )
            yield from (f"{module}.{name}" for name in (*functions, *classes))
            yield from (f"{module}.{name}.{member}" for name in classes for member in members)


def test_the_manual_names_the_whole_surface_and_nothing_else():
    names = {line for line in surface() if re.fullmatch(r"[\w.]+", line)} - {"burstcal.stats"}
    assert set(documented()) == names


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_explained(name):
    assert [each.name for each in reference.arguments_of(name) if not each.parameter.help] == []


def test_the_reference_of_flags_is_current():
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.page(), "run: python tools/reference.py"


def test_only_to_pandas_needs_the_pandas_extra(tmp_path):
    program = """
import sys
sys.modules["pyarrow"] = sys.modules["pandas"] = None
import burstcal
survey = burstcal.simulate(sequences=200)
survey.labels.write_excel("labels.xlsx")
survey.scores.write_parquet("scores.parquet")
result = burstcal.run("scores.parquet", "labels.xlsx", model="platt")
burstcal.export(result, "tables", to="parquet")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert (tmp_path / "tables/probabilities.parquet").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_flag_has_the_default_of_its_keyword(name):
    flags = inspect.signature(command(name)).parameters
    keywords = inspect.signature(getattr(burstcal, name)).parameters
    for shared in flags.keys() & keywords.keys() - {"output", *KEYWORDS}:
        flag, keyword = flags[shared], keywords[shared]
        if flag.default is not flag.empty:
            # A repeatable flag's one default may stand alone as a keyword.
            assert flag.default in (keyword.default, (keyword.default,)), shared


def test_every_command_has_help(cli):
    overview = cli("--help").out
    for name in COMMANDS:
        assert f"  {name} " in overview
        assert f"Usage: burstcal {name}" in cli(name, "--help").out
    assert cli("--version").out.strip() == burstcal.__version__


if __name__ == "__main__":
    PINNED.write_text("\n".join([*sorted(surface()), ""]), encoding="utf-8", newline="\n")
