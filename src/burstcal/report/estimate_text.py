"""The survey's tables in plain words: the verdict, the methods and the terminal's summary."""

from collections.abc import Iterator

from burstcal.errors import counted, listed
from burstcal.fitting.checks.metrics import OFF, TOO_FEW, Row
from burstcal.posterior.chances import Basis
from burstcal.report.numbers import NONE, aligned, percent, whole
from burstcal.report.verdict import in_lines
from burstcal.results.estimate.activity import FEWEST_EVENTS
from burstcal.results.estimate.summary import EstimateSummary
from burstcal.results.summary import LEDGER_ROLE, Verdict

_SHOWN = 10
# A class is known well where its interval is no wider than this share of its events.
_NARROW = 0.5
_CARE = {
    OFF: "The random labels find the model's probabilities off as a whole, so it may mislead here.",
    TOO_FEW: "There are too few random labels to check the model on which the intervals rely.",
}
_ENOUGH_LABELS = 300
_FEW_LABELS = (
    f"With under {_ENOUGH_LABELS} labels the intervals can be too narrow. On a real survey they "
    "then held the true events of 85 to 90 species in 100, not 95."
)


def figure(value: float | None) -> str:
    """A rate or a ratio, to the digits that mean something.

    >>> figure(0.04321), figure(4.321), figure(12.57), figure(1234.5), figure(0)
    ('0.043', '4.32', '12.6', '1,234', '0')
    """
    if value is None:
        return NONE
    if value >= 99.95 or not value:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 0.995 else f"{value:#.2g}"


def spelled(row: Row, name: str) -> tuple[str, str]:
    """A figure of `rates.csv`, and its interval if it has one."""
    value, lower, upper = (row[name + end] for end in ("", "_lower", "_upper"))
    spell = figure if name == "rate" else whole
    if value is None:
        return (NONE if lower is None else f"at least {spell(lower)}"), ""
    return spell(value), "" if lower is None else f"{spell(lower)} to {spell(upper)}"


def of_whole_survey(summary: EstimateSummary) -> list[Row]:
    return [row for row in summary.tables.rates if row["by"] == "survey"]


def verdict(summary: EstimateSummary) -> Verdict:
    sections = {
        "Can I use these numbers?": _trust(summary),
        "Which species?": _species(summary),
        "What next?": _next_steps(summary),
    }
    return {title: lines for title, found in sections.items() if (lines := list(found))}


def for_terminal(summary: EstimateSummary) -> str:
    effort = summary.effort
    sizes = [counted(summary.survey.sequences, "sequence"), counted(effort.sites, "site")]
    sizes += [counted(round(effort.trap_days), "trap-day")] if effort.trap_days else []
    heading = "Simulated survey: " * summary.simulated + ", ".join(sizes) + "."
    rows = [
        [row["class"], *spelled(row, "events"), spelled(row, "rate")[0]]
        for row in of_whole_survey(summary)
        if row["events"] or row["events_lower"]
    ]
    titles = ["", "events", f"{percent(summary.settings.level)} interval", "per 100 trap-days"]
    table = [titles, *rows[:_SHOWN]]
    if summary.labels.labelled == summary.survey.sequences or not any(row[2] for row in rows):
        table = [[*row[:2], row[3]] for row in table]
    return "\n\n".join([heading, *in_lines(summary.verdict), *[aligned(table)] * bool(rows)])


def methods(summary: EstimateSummary) -> str:
    return " ".join(_methods(summary))


def _with(summary: EstimateSummary, key: str, value: str) -> list[str]:
    return [row["class"] for row in summary.tables.species if row[key] == value]


def _trust(summary: EstimateSummary) -> Iterator[str]:
    withheld = _with(summary, "basis", Basis.WITHHELD)
    contradicted = _with(summary, "basis", Basis.CONTRADICTED)
    reasons = [str(each) for each in summary.doubts]
    if len(withheld) == len(summary.tables.species):
        yield "No. The result is in doubt, so only the list of what people saw is given."
        yield from reasons
        return
    if withheld:
        yield f"Not all of them. The numbers for {listed(withheld)} are in doubt, and withheld."
        yield from reasons
    elif contradicted:
        yield "Not all of them."
    yield _resting_on(summary, with_answer=not (withheld or contradicted))
    if contradicted:
        yield (
            f"The random labels contradict the model for {listed(contradicted)}. For those, only "
            "what people saw is counted, beside the range that the random labels allow."
        )
    yield from _cares(summary)
    if not any(row["events"] is not None for row in of_whole_survey(summary)):
        yield "There are no events or rates for the survey as a whole. The warnings say why."
    elif summary.effort.source == "images" and summary.effort.has_times:
        yield "The rates rest on each site's first and last image, not on field dates."


def _cares(summary: EstimateSummary) -> list[str]:
    labels = summary.labels
    if labels.calibration is None or labels.labelled == summary.survey.sequences:
        return []
    cares = [_CARE[labels.calibration]] if labels.calibration in _CARE else []
    return cares + [_FEW_LABELS] * (labels.labelled < _ENOUGH_LABELS)


def _resting_on(summary: EstimateSummary, *, with_answer: bool) -> str:
    labels = summary.labels
    if labels.labelled == summary.survey.sequences:
        answer, reason = "Yes.", "Every sequence is labelled, so these are plain counts."
    elif labels.calibration is None:
        answer = "Only as a first look."
        reason = "No random labels of these images checked the model, so there are no intervals."
    else:
        answer = "With care." if _cares(summary) else "Yes, with their intervals."
        random = "all" if labels.random == labels.labelled else f"{labels.random:,}"
        reason = (
            "They estimate what a full review would find, from the classifier's scores and "
            f"{counted(labels.labelled, 'labelled sequence')}, {random} of them random."
        )
    return f"{answer} {reason}" if with_answer else reason


def _species(summary: EstimateSummary) -> Iterator[str]:
    if seen := _with(summary, "status", "confirmed"):
        yield f"People saw {counted(len(seen), 'class', 'classes')}: {listed(seen)}."
    if likely := _with(summary, "status", "likely"):
        yield f"Likely, but nobody has seen them: {listed(likely)}."
    narrow = _by_width(summary, narrow=True)
    if narrow and summary.labels.labelled < summary.survey.sequences:
        yield f"Events are known to within about 25% for {listed(narrow)}."


def _by_width(summary: EstimateSummary, *, narrow: bool) -> list[str]:
    return [
        row["class"]
        for row in of_whole_survey(summary)
        if row["events_upper"] is not None and row["events"] >= FEWEST_EVENTS
        if (row["events_upper"] - row["events_lower"] <= _NARROW * row["events"]) == narrow
    ]


def _next_steps(summary: EstimateSummary) -> Iterator[str]:
    if _with(summary, "basis", Basis.WITHHELD):
        yield "Mend what is named above, and run again."
        return
    if _with(summary, "basis", Basis.UNCHECKED):
        yield "For intervals, label a random sample of these images (`burstcal sample`)."
    if _with(summary, "status", "likely"):
        yield "Before you report a species that is only likely, have someone see it."
    if wide := [*_with(summary, "basis", Basis.CONTRADICTED), *_by_width(summary, narrow=False)]:
        yield f"More labels would help most for {listed(wide, 6)}."
    if summary.effort.source == "images" and summary.effort.has_times:
        is_project = any(each.role == LEDGER_ROLE for each in summary.inputs)
        way = "burstcal add PROJECT --deployments TABLE" if is_project else "--deployments"
        yield f"Give the cameras' field dates: `{way}`."


def _methods(summary: EstimateSummary) -> Iterator[str]:
    survey, labels, settings = summary.survey, summary.labels, summary.settings
    is_complete, level = labels.labelled == survey.sequences, percent(settings.level)
    if summary.simulated:
        yield "This survey is simulated."
    yield (
        f"The survey has {counted(survey.images, 'image')} in "
        f"{counted(survey.sequences, 'sequence')} from {counted(summary.effort.sites, 'site')}."
    )
    if is_complete:
        yield f"Every sequence was labelled, and tables were made with burstcal {summary.burstcal}."
    else:
        yield (
            f"Of these sequences {labels.labelled:,} were labelled, {labels.random:,} as a random "
            f"sample. With burstcal {summary.burstcal}, the scores of "
            f"{survey.classifier or 'the classifier'} were calibrated, and {settings.surveys} "
            "complete surveys were drawn from the probabilities (multiple imputation), with errors "
            "shared within species, sites and visits. Estimates are medians over those surveys"
            + (f", and intervals hold their central {level}." if labels.calibration else ".")
        )
    if not summary.effort.has_times:
        return
    yield (
        "An event is a record that began at least "
        f"{settings.independence_minutes:g} minutes after the last one kept of its species at its "
        "site."
    )
    yield {
        "deployments": "Trap-days come from the deployment dates, less any problem periods.",
        "images": "Trap-days run from each site's first image to its last.",
    }[summary.effort.source]
    if summary.tables.contrasts:
        yield "Intervals of rate ratios add the jackknife error between sites."
    if summary.tables.activity:
        yield (
            "Activity is a von Mises kernel density of the events' clock times, and overlap is Δ1 "
            "below 50 events and otherwise Δ4 (Ridout and Linkie 2009); their intervals add a "
            "bootstrap of the events."
        )
