"""A project's results as the page shows them. Each function runs in the background."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from burstcal.errors import Cure, counted
from burstcal.notices import Notice
from burstcal.page.bursts import Facts
from burstcal.page.commands import Commands
from burstcal.page.faults import fault_of, without_flags
from burstcal.project.folder import RESULT, Project, open_project
from burstcal.project.headway import Headway, headway_of
from burstcal.project.results import ESTIMATE
from burstcal.project.standing import standing_of
from burstcal.reading.effort_table import group_columns
from burstcal.report.estimate_files import names_of
from burstcal.report.project_text import of_headway
from burstcal.report.trust import Trust, trust_in
from burstcal.results.estimate.estimating import Estimated
from burstcal.stored.page_settings import PAGE_SETTINGS, read_page_settings
from burstcal.survey.classes import is_species

CALIBRATION = "calibration/"  # before the names of the files of the fit
_ALIKE = 0.82  # two swapped letters in six, but not `bear` and `boar`


@dataclass(frozen=True)
class Results:
    estimated: Estimated
    facts: Facts


def groupings_of(project: Project) -> list[str]:
    return [*group_columns(project.survey.effort), "year", "month"]


def options_of(project: Project) -> Facts:
    own, kept = project.settings.own, read_page_settings(project.folder / PAGE_SETTINGS)
    return {
        "by": own.by,
        "independence_minutes": own.independence_minutes,
        "from_": kept.from_,
        "until": kept.until,
    }


def results_of(folder: Path, commands: Commands) -> Results:
    """The tables are written, and no report, workbook or figure is made."""
    project = open_project(folder)
    found = commands.estimate_of(folder, **options_of(project))
    commands.write_estimate(found, folder / RESULT / ESTIMATE, tables_only=True)
    headway, taxa = headway_of(standing_of(project)), project.survey.taxa
    questioned = {each.cure.name for each in found.notices if each.cure}
    spellings = [each for each in _misspellings(project, headway) if each[0] not in questioned]
    species = list(filter(is_species, found.tables["species"]["class"]))
    deployments = project.survey.effort.deployments
    blank = [f"{name}.csv" for name, table in found.tables.items() if table.is_empty()]
    blank += [] if found.tables["group_sizes"]["counted"].sum() else ["group_sizes.csv"]
    facts = {
        **_verdict(found),
        **_bought(headway),
        "doubts": [fault_of(each) for each in found.notices if each.doubts]
        + [fault_of(notice) for _, notice in spellings],
        "warnings": [fault_of(each) for each in _warnings(found)],
        "options": options_of(project),
        "files": [
            *(name for name in names_of(found) if name not in blank),
            *(CALIBRATION + name for name in found.result.files),
        ],
        "has_field_dates": project.survey.effort.source is not None,
        "species": species,
        "unnamed": [name for name in species if not taxa.of(name).scientific_name],
        "needs_offset": deployments["offset"].has_nulls(),
    }
    return Results(_for_the_report(found), facts)


def _warnings(found: Estimated) -> list[Notice]:
    known = set(map(str, found.notices))
    of_the_fit = [Notice("", without_flags(w)) for w in found.summary.warnings if w not in known]
    return [each for each in found.notices if not (each.doubts or each.harmless)] + of_the_fit


def _for_the_report(found: Estimated) -> Estimated:
    def plain(lines: Iterable[str]) -> list[str]:
        return list(map(without_flags, lines))

    summary = found.summary
    summary.verdict = {title: plain(lines) for title, lines in summary.verdict.items()}
    summary.warnings, summary.notes = plain(summary.warnings), plain(summary.notes)
    return found


def _verdict(found: Estimated) -> Facts:
    question, (answer, *reasons) = next(iter(found.summary.verdict.items()))
    headline, _, why = answer.partition(". ")
    shown = {text for each in found.notices for text in (each.text, str(each))}
    return {
        "question": question,
        "headline": headline.removesuffix(".") + ".",
        "is_sound": trust_in(found.result) >= Trust.CHECKED and not found.summary.doubts,
        "reasons": [line for line in (why, *reasons) if line and line not in shown],
    }


def _bought(headway: Headway) -> Facts:
    figures = [
        (headway.answers, "bursts answered"),
        (headway.random, "of them at random"),
        (len(headway.species), "species seen"),
        (headway.entries, "site-list entries seen"),
    ]
    # The first line says the same as those.
    return {"figures": figures, "so_far": list(of_headway(headway))[1:]}


def _misspellings(project: Project, headway: Headway) -> Iterator[tuple[str, Notice]]:
    """Too few answers to raise a doubt still add a species to the list, so the page asks."""
    survey, uses = project.survey, Counter(headway.found["class"])
    known, meant = list(survey.classes), set(survey.class_map.values())
    for name, count in uses.most_common():
        if name in known:
            continue
        if name not in meant and (near := get_close_matches(name, known, 1, _ALIKE)):
            text = (
                f"`{name}`, in {counted(count, 'answer')}, counts as a species of its own, but is "
                f"spelt much like `{near[0]}`."
            )
            cure = Cure("Say what it means", "class_map", tuple(near), name=name)
            yield name, Notice("spelling", text, cure=cure)
        known.append(name)
