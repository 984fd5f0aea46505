"""The survey's tables in plain words: the verdict, and the terminal's summary."""

from collections.abc import Iterator

import polars as pl

from burstcal.errors import Cure, counted, listed
from burstcal.report import estimate_rows as rows
from burstcal.report.numbers import aligned, percent, spelled, spelled_ratio
from burstcal.report.trust import ENOUGH_ANSWERS, QUESTION, Trust, answer_of, trust_in
from burstcal.report.verdict import in_lines
from burstcal.results.estimate.curves import FEWEST_EVENTS
from burstcal.results.estimate.estimating import Estimated
from burstcal.results.fitted import Basis
from burstcal.results.summary import Verdict

_SHOWN, _NAMED = 10, 5
# A class is known well where its interval is no wider than this share of its events.
_NARROW = 0.5
_CLASS = pl.col("class")


def verdict(found: Estimated) -> Verdict:
    sections = {
        QUESTION: _trust(found),
        "Which species?": _species(found),
        "What differs?": _differences(found),
        "What next?": _next_steps(found),
    }
    return {title: lines for title, each in sections.items() if (lines := list(each))}


def for_terminal(found: Estimated) -> str:
    summary, effort = found.summary, found.summary.effort
    sizes = [counted(effort.sequences, "burst"), counted(effort.sites, "site")]
    sizes += [counted(round(effort.trap_days), "trap-day")] if effort.trap_days else []
    heading = f"{'Simulated survey: ' if summary.simulated else ''}{', '.join(sizes)}."
    some = pl.max_horizontal("events", "events_lower") > 0
    lines = [
        [row["class"], *spelled(row, "events"), spelled(row, "rate")[0]]
        for row in found.tables["rates"].filter(some, by="survey").head(_SHOWN).to_dicts()
    ]
    table = [["", "events", f"{percent(summary.settings.level)} interval", "per 100 trap-days"]]
    table += lines
    if not any(line[2] for line in lines):
        table = [[*line[:2], line[3]] for line in table]
    return "\n\n".join([heading, *in_lines(summary.verdict), *([aligned(table)] if lines else [])])


def _with(found: Estimated, **values: str) -> list[str]:
    return found.classes.filter(**values)["class"].to_list()


def _is_usable(found: Estimated) -> bool:
    return trust_in(found.result) >= Trust.WITH_CARE


def _trust(found: Estimated) -> Iterator[str]:
    effort = found.summary.effort
    yield from answer_of(found.result, found.summary.doubts)
    if contradicted := _with(found, basis=Basis.CONTRADICTED):
        yield (
            f"The random answers contradict the model for {listed(contradicted, _NAMED)}, so only "
            "what people saw is given there."
        )
    if len(_with(found, basis=Basis.WITHHELD)) == len(found.classes):
        yield "Only the list of what people saw is given."
    elif not found.tables["rates"].filter(by="survey")["events"].count():
        yield "There are no events or rates for the survey as a whole. The warnings say why."
    elif effort.source == "images" and effort.has_times:
        yield (
            "The rates rest on each site's first and last image, not on field dates, so they are "
            "too high where a camera ran for longer."
        )
    if len(found.summary.warnings) > len(found.summary.doubts):
        yield "Read the warnings before you rely on them."


def _species(found: Estimated) -> Iterator[str]:
    whole, animals = found.tables["richness"].row(0, named=True), rows.animals(found)
    seen = [name for name in _with(found, status="confirmed") if name in animals]
    species = _with(found, kind="species")
    if seen:
        # A wider group, such as `animal`, is named only where no species was seen.
        named = [name for name in seen if name in species] or seen
        yield (
            f"People confirmed {counted(whole['confirmed'], 'species', 'species')}. The most often "
            f"recorded: {', '.join(named[:_NAMED])}."
        )
    waiting = found.classes.filter(pl.col("waiting") > 0, pl.col("confirmed") == 0)["class"]
    if len(waiting):
        yield f"Named by a person, and waiting for a second look: {listed(waiting.to_list())}."
    likely = [n for n in _with(found, status="likely") if n in animals and n not in waiting]
    if likely:
        how = "Likely" if _is_usable(found) else "Suggested by the classifier"
        yield f"{how}, but nobody has seen them: {listed(likely, 8)}."
    if narrow := _by_width(found, narrow=True):
        yield f"The rates are known to within about 25% for {listed(narrow, _NAMED)}."
    if wide := _by_width(found, narrow=False):
        yield f"The rates are rough for {listed(wide, _NAMED)}."
    if missed := [n for n in rows.at_least(found) if n in seen and n in species]:
        yield f"Counted only where a person saw them, so too few: {listed(missed, _NAMED)}."


def _by_width(found: Estimated, *, narrow: bool) -> list[str]:
    if not _is_usable(found) or trust_in(found.result) == Trust.COUNTED:
        return []
    events = pl.col("events")
    is_narrow = pl.col("events_upper") - pl.col("events_lower") <= _NARROW * events
    rates = found.tables["rates"].filter(_CLASS.is_in(rows.animals(found)), by="survey")
    return rates.filter(events >= FEWEST_EVENTS, is_narrow == narrow)["class"].to_list()


def _differences(found: Estimated) -> Iterator[str]:
    for by in found.summary.settings.by if _is_usable(found) else ():
        for pair in rows.ratios(found, by).partition_by("group", "against")[:1]:
            group, against, shared = pair.select("group", "against", "shared_sites").row(0)
            title = rows.title_of(by, group, against)
            if shared:
                title += f", on the {counted(shared, 'site')} that ran in both"
            tested = pair.filter(pl.any_horizontal(pl.col("lower", "upper").is_not_null()))
            clear = tested.filter((pl.col("lower") > 1) | (pl.col("upper") < 1)).to_dicts()
            if not len(tested):
                why = "no site that ran in both" if shared == 0 else "too few sites or events"
                yield f"{title}: cannot be compared, with {why}."
                continue
            among = counted(len(tested), "species", "species")
            if ratios := [f"{row['class']} ({spelled_ratio(row)[0]} times)" for row in clear]:
                # A manager reads each name as a finding, so say when chance could give as many.
                by_chance = round(len(tested) * (1 - found.summary.settings.level))
                caution = f" Chance alone would give about {by_chance}." if by_chance else ""
                yield f"{title}: of {among}, the rate differs for {listed(ratios, 3)}.{caution}"
            else:
                yield f"{title}: no clear difference for the {among} compared."


def _next_steps(found: Estimated) -> Iterator[str]:
    trust, effort = trust_in(found.result), found.summary.effort
    if any(each.kind != "misfit" for each in found.summary.doubts):
        yield "Mend what is named above, and run again."
        return
    if trust == Trust.UNCHECKED:
        yield str(Cure("For intervals, label a random sample of these images", command="sample"))
    elif trust == Trust.NOT_YET and found.result.work.labelled < ENOUGH_ANSWERS:
        yield f"Go on labelling, to {ENOUGH_ANSWERS} answers at the least."
    elif trust < Trust.CHECKED:
        yield "Label more bursts at random, since only those can check the model."
    if _is_usable(found) and set(_with(found, status="likely")) & set(rows.animals(found)):
        yield "Before you report a species that is only likely, have someone see it."
    if effort.source == "images" and effort.has_times:
        command = "add" if found.result.ledger else None
        yield str(Cure("Give the cameras' field dates", option="deployments", command=command))
