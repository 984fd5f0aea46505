"""The long work behind a project's page: its batches, its results and its exports."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from burstcal.api.estimate import estimate
from burstcal.api.export import export
from burstcal.api.projects import current_result
from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.page.jobs import Drawn, Estimating, Exporting, Jobs, Published
from burstcal.project.batches import next_for_the_page
from burstcal.project.folder import Project, open_project
from burstcal.project.headway import Headway, headway_of
from burstcal.project.standing import standing_of
from burstcal.reading.deployments import read_deployments
from burstcal.report.project_text import of_headway
from burstcal.results.summary import Summary
from burstcal.stored.result_deployments import deployments_source
from burstcal.stored.result_folder import read_summary
from burstcal.survey.names import EMPTY, name_key
from burstcal.tabular.publishing import publish_file

ESTIMATE = "estimate"
_PLAUSIBLE_SURVEYS, _MOST_GROUPS = 20, 12
_ALIKE = 0.82  # two swapped letters in six, but not `bear` and `boar`
_SUFFIXES = {"megadetector": ".json", "camtrap-dp": "", "detection-history": "", "parquet": ""}


def draw(folder: Path, n: int, random_only: bool) -> Drawn:
    project = open_project(folder)
    batch = next_for_the_page(project, n, None if random_only else project.settings.own.aim)
    headway = headway_of(standing_of(project))
    state = headway.now.state if headway.now else None
    advice = " ".join(of_headway(headway))
    return Drawn(batch["number"].to_list(), state.entries_unsettled if state else None, advice)


def publish(folder: Path, options: Estimating) -> Published:
    """Where `estimate` refuses, the result's own verdict and tables are still given."""
    project = open_project(folder)
    try:
        result = current_result(project)
    except InputError:
        if len(standing_of(project).answers):
            raise
        return Published({"unlabelled": True}, {})
    summary = read_summary(result)
    files = {f"result/{name}": result / name for name in summary.files}
    facts: dict[str, Any] = {"verdict": summary.verdict, "warnings": summary.warnings}
    try:
        minutes, by = options.independence_minutes, options.by or ()
        tables = estimate(result, result / ESTIMATE, by=by, independence_minutes=minutes)
        facts = {"verdict": tables.summary["verdict"], "warnings": tables.warnings}
        ours = sorted((result / ESTIMATE).glob("[!.]*"))
        files |= {f"{ESTIMATE}/{path.name}": path for path in ours}
    except InputError as error:
        facts["no_estimate"] = str(error)
    doubted, headway = [str(each) for each in summary.doubts], headway_of(standing_of(project))
    doubts = [_doubt(each) for each in summary.doubts]
    questioned = {each.get("name") for each in doubts}
    doubts += [each for each in _misspellings(project, headway) if each["name"] not in questioned]
    return Published(
        facts
        | {
            "warnings": [text for text in facts["warnings"] if text not in doubted],
            "doubts": doubts,
            **_bought(headway),
            "merges": [m for m in project.survey.class_map.items() if m[0] != name_key(m[1])],
            "has_field_dates": project.reading.deployments is not None,
            "groups": _groups(project, summary),
            "files": list(files),
            "folder": str(result.resolve()),
        },
        files,
    )


def _bought(headway: Headway) -> dict[str, Any]:
    figures = [
        (headway.answers, "bursts answered"),
        (headway.random, "of them at random"),
        (len(headway.species), "species confirmed"),
        (headway.entries, "site-list entries"),
    ]
    # The first line says the same as those.
    return {"figures": figures, "so_far": list(of_headway(headway))[1:]}


def write_export(folder: Path, options: Exporting) -> Published:
    """Into the cache, as one file: a folder is zipped."""
    project, name = open_project(folder), options.to + _SUFFIXES.get(options.to, ".csv")
    with tempfile.TemporaryDirectory(dir=project.cache) as scratch:
        made = Path(scratch, name)
        done = export(folder, made, to=options.to, **_flags(options))
        advice, written = done.advice.replace(str(made), name), list(Path(scratch).glob("[!.]*"))
        if written != [made] or made.is_dir():
            root, name = made if made.is_dir() else scratch, f"{options.to}.zip"
            archive = project.cache / f"{Path(scratch).name}-zip"
            made = Path(shutil.make_archive(str(archive), "zip", root))
        with publish_file(kept := project.cache / "exports" / name) as draft:
            made.replace(draft)
    facts = {"file": f"exports/{name}", "advice": advice, "warnings": done.warnings}
    return Published(facts, {f"exports/{name}": kept})


def _flags(options: Exporting) -> dict[str, Any]:
    return {
        "surveys": _PLAUSIBLE_SURVEYS if options.records == "surveys" else 0,
        "likely": options.records == "likely",
        "occasion_days": options.occasion_days,
        "independence_minutes": options.independence_minutes,
        "utc_offset": options.utc_offset,
        "sampling_design": options.sampling_design,
        "title": options.title,
        "contributor": (options.contributor,) if options.contributor else (),
    }


def _doubt(notice: Notice) -> dict[str, Any]:
    """With the class that it questions, and those that this may stand for."""
    doubt: dict[str, Any] = {"kind": notice.kind, "text": notice.text, "classes": notice.classes}
    seen = {"seen": notice.text.partition(" If it means")[0]}  # buttons stand for the advice
    if notice.kind == "other-name":
        return doubt | seen | {"name": notice.classes[-1], "meanings": notice.classes[:-1]}
    if notice.kind == "word-for-empty" and (named := re.search("`(.+?)`", notice.text)):
        return doubt | seen | {"name": named[1], "meanings": [EMPTY]}
    return doubt


def _misspellings(project: Project, headway: Headway) -> Iterator[dict[str, Any]]:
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
            yield {"kind": "spelling", "text": text, "name": name, "meanings": near}
        known.append(name)


def _groups(project: Project, summary: Summary) -> list[str]:
    """The columns of the deployments that part the sites into a few groups."""
    reading = project.reading
    with suppress(InputError):
        if source := deployments_source(summary, None, reading.encoding, reading.date_order):
            table = read_deployments(source, None).table
            sizes = {name: table.text(name).n_unique() for name in table.header if name}
            most = min(_MOST_GROUPS, len(table.rows) // 2)
            return [name for name, size in sizes.items() if 1 < size <= most]
    return []


JOBS = Jobs(draw, publish, write_export)
