"""Making a project."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from burstcal.api.command_line import as_typed
from burstcal.errors import listed
from burstcal.notices import Notice, announce
from burstcal.options import SEED, PathLike, Reading, TableSource, checks_options
from burstcal.project.changing import new_project
from burstcal.project.folder import Project
from burstcal.project.idle_options import idle_options
from burstcal.project.overview import overview_lines, overview_of
from burstcal.project.settings import OF_LABELS


@dataclass(frozen=True)
class ProjectResult:
    """What `start` found, or what `add` did; `print` it for the next steps.

    It can stand for the project's folder in any other call.

    Attributes:
        output: The project's folder.
        summary: The numbers that are printed.
        warnings: As they were logged.
    """

    output: Path
    summary: dict[str, Any]
    warnings: tuple[str, ...]
    _text: str = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.output)

    def __str__(self) -> str:
        return self._text


@checks_options
def start(
    scores: TableSource, output: PathLike, *, seed: int = SEED, **reading: Any
) -> ProjectResult:
    """Make a project: a folder that keeps the inputs, the options and every answer.

    Args:
        scores: The classifier's output: one file or many.
        output: Folder for the project.
        seed: For the random order in which bursts are asked for.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        What the survey holds.
    """
    Reading(**reading)
    project = new_project(Path(output), scores, reading | {"seed": seed})
    summary, lines, notices = described(project)
    notices += idle_options(reading, project.survey, project.settings.plan.recipe)
    if unused := [f"--{name.replace('_', '-')}" for name in OF_LABELS if reading.get(name)]:
        text = f"`start` reads no labels. Give {listed(unused)} to `add`, beside their file."
        notices.append(Notice("unused-options", text))
    return reported(project, summary, [f"Made the project {project.folder}.", *lines], notices)


def described(project: Project) -> tuple[dict[str, Any], list[str], list[Notice]]:
    overview = overview_of(project)
    notices = list(overview.questions)
    lines = list(overview_lines(overview))
    if any(each.doubts for each in notices):
        lines.append(
            "Some numbers would be in doubt. Mend what the warnings name before you label."
        )
    return msgspec.to_builtins(overview), lines, notices


def reported(
    project: Project, summary: dict[str, Any], lines: Sequence[str], notices: Sequence[Notice]
) -> ProjectResult:
    def command(name: str, *words: str) -> str:
        return as_typed(["burstcal", name, str(project.folder), *words])

    steps = {
        "Label in the browser": command("review"),
        "Or on a sheet, in Excel": command("sample", "-n", "100", "-o", "sheet.csv"),
    }
    if project.reading.images is None:
        steps = {"Say where the pictures are": command("add", "--images", "FOLDER")} | steps
    if summary.get("answers"):
        steps["For the tables and the report"] = command("estimate", "-o", "tables")
    told = "\n".join(
        textwrap.fill(line, 96, break_on_hyphens=False, break_long_words=False) for line in lines
    )
    advice = "\n".join(f"  {what}: {typed}" for what, typed in steps.items())
    warnings = announce([*project.notices, *notices])
    return ProjectResult(project.folder, summary, warnings, f"{told}\n\nNext:\n{advice}")
