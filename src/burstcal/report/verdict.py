"""A survey's result in plain words: can I use it, for which species, and what comes next?"""

import textwrap
from collections.abc import Iterator

from burstcal.errors import counted, listed
from burstcal.fitting.checks.assessment import FITTED
from burstcal.fitting.checks.metrics import HOLDS, OFF, TOO_FEW, UNCLEAR
from burstcal.fitting.checks.records import Metrics, UpdateGains
from burstcal.report.numbers import aligned, estimate, percent, spelled_total, whole
from burstcal.report.promise_text import of_promises, random_labels_wanted
from burstcal.report.trust import ANSWERS as ANSWERS
from burstcal.report.trust import QUESTION, Trust, answer_of, has_sound_check, trust_in
from burstcal.results.summary import Summary, Verdict

_TOTALS_SHOWN = 10
_MOVES = {
    "intercept": (
        "These labels show no need for more than a shift (--update intercept).",
        "Move the model with --update intercept.",
    ),
    "platt": (
        "A shift alone is not enough: use --update platt.",
        "Move the model with --update platt.",
    ),
    "refit": (
        "Moving the model does not clearly mend it: refit it.",
        "Refit the model on these labels with `burstcal run`.",
    ),
}


def of_survey(summary: Summary) -> Verdict:
    sections = {
        QUESTION: _trust(summary),
        "For which species?": _species(summary),
        "What is decided?": _decisions(summary),
        "What next?": _next_steps(summary),
    }
    return {title: lines for title, found in sections.items() if (lines := list(found))}


def in_lines(verdict: Verdict) -> list[str]:
    bullet = textwrap.TextWrapper(96, initial_indent="- ", subsequent_indent="  ")
    return ["\n".join([title, *map(bullet.fill, lines)]) for title, lines in verdict.items()]


def for_terminal(summary: Summary) -> str:
    survey = summary.survey
    sizes = [counted(survey.images, "image"), counted(survey.sequences, "burst")]
    sizes.append(counted(survey.sites, "site"))
    heading = ", ".join([*sizes, counted(survey.classes, "class", "classes")]) + "."
    if summary.simulated:
        heading = f"Simulated survey: {heading}"
    counts = sorted(summary.tables.counts, key=lambda row: -row.size)[:_TOTALS_SHOWN]
    level = percent(summary.policy.targets.confidence)
    rows = [["Bursts with", "estimate", f"{level} interval", "scores from 0.8"]]
    for row in counts:
        total, interval = spelled_total(row)
        why = row.basis.partition(":")[0] if row.lower is None else ""
        rows.append([row.name, total, interval or why, whole(row.from_0_8)])
    return "\n\n".join([heading, *in_lines(summary.verdict), aligned(rows)])


def _trust(summary: Summary) -> Iterator[str]:
    yield from answer_of(summary)
    if summary.metrics and has_sound_check(summary):
        yield from _figures(summary, summary.metrics)
    if left_out := summary.work.unread:
        yield f"The totals leave out {counted(left_out, 'burst')} in which every image failed."
    if len(summary.warnings) > len(summary.doubts):
        yield f"Read the {'other ' if summary.doubts else ''}warnings before you rely on them."


def _is_misfit(summary: Summary) -> bool:
    """The held-out figures are sound, and are themselves the only reason for doubt."""
    return {each.kind for each in summary.doubts} == {"misfit"}


def _figures(summary: Summary, metrics: Metrics) -> Iterator[str]:
    is_enough = trust_in(summary) != Trust.NOT_YET
    if is_enough and metrics.slope is not None:
        yield (
            f"Calibration slope {estimate(metrics, 'slope')}, ideally 1. Calibration in the large "
            f"{estimate(metrics, 'in_the_large')}, ideally 0."
        )
    raw = [row for row in summary.tables.comparison or () if row.model == "max_prob"]
    if is_enough and raw and metrics.brier is not None:
        yield (
            f"The squared error (Brier score) is {metrics.brier:.3f}, against "
            f"{raw[0].brier:.3f} for taking each burst's largest score."
        )
    if summary.update:
        yield _update(summary.update, metrics)


def _update(update: UpdateGains, metrics: Metrics) -> str:
    shift, slope = (f"{estimate(update, name, 4)}" for name in ("gain_of_shift", "gain_of_slope"))
    gains = (
        f"Held out, a shift lowers the Brier score by {shift}, and a new slope by a further "
        f"{slope}."
    )
    if metrics.calibration == TOO_FEW:
        return "There are not enough labels to tell whether a shift alone is enough."
    return f"{_MOVES[_move(update, metrics)][0]} {gains}"


def _move(update: UpdateGains, metrics: Metrics) -> str:
    """The one piece of advice on a model in a new place: a key of `_MOVES`."""
    slope, is_off = metrics.estimate("slope"), metrics.calibration == OFF
    if is_off and update.method == "platt":
        return "refit"
    if (update.gain_of_slope_lower or 0) > 0:
        return "platt"
    if not is_off:
        return "intercept"
    is_level = slope.lower is not None and slope.lower <= 1 <= (slope.upper or 0)
    helps = update.method is None and (update.gain_of_shift_lower or 0) > 0
    return "intercept" if is_level and helps else "refit"


def _fitted_classes(summary: Summary) -> list[Metrics]:
    return [row for row in summary.tables.classes or () if row.model == FITTED]


def _species(summary: Summary) -> Iterator[str]:
    if not has_sound_check(summary):
        return
    named = dict.fromkeys(name for each in summary.doubts for name in each.classes)
    if named:
        yield f"Not to be trusted: {listed(list(named))}."
    rows = [row for row in _fitted_classes(summary) if row.name not in named]
    rows.sort(key=lambda row: -row.positives)
    titles = {
        HOLDS: "Checked, and they hold",
        OFF: "Checked, and they are off",
        UNCLEAR: "Checked, with no clear outcome",
        TOO_FEW: "Not enough labels to check on their own",
    }
    if trust_in(summary) == Trust.NOT_YET:
        rows = []
    for judged, title in titles.items():
        if names := [str(row.name) for row in rows if row.calibration == judged]:
            yield f"{title}: {listed(names)}."
    if unscored := summary.labels.never_scored:
        yield f"Labelled, but never scored by the classifier: {listed(unscored)}."


def _decisions(summary: Summary) -> Iterator[str]:
    work, total = summary.work, summary.survey.sequences
    decided, unlabelled = work.accepted + work.rejected, total - work.labelled
    if not unlabelled:
        yield "Every burst is labelled, so the labels decide."
        return
    saving = f" That saves {decided / unlabelled:.0%} of the work."
    yield (
        f"Of {counted(unlabelled, 'unlabelled burst')}, {work.accepted:,} are accepted, "
        f"{work.rejected:,} rejected and {work.to_review:,} left to review."
        f"{saving if trust_in(summary) >= Trust.WITH_CARE else ''}"
    )
    yield from of_promises(summary)


def _next_steps(summary: Summary) -> Iterator[str]:
    if summary.doubts and not _is_misfit(summary):
        yield "Mend what is named above, and run again."
        return
    if summary.work.labelled == summary.survey.sequences:
        yield "Use the model on new images with `burstcal apply`."
        return
    judged = summary.metrics.calibration if summary.metrics else None
    accept = summary.policy.accept
    promised = [each for each in accept if each.threshold is not None]
    if judged is None:
        yield "Label a random sample of these images (`burstcal sample`), and pass it as --labels."
    elif judged == OFF and summary.update and summary.metrics:
        yield _MOVES[_move(summary.update, summary.metrics)][1]
    elif judged == OFF and summary.asked.model != "pooled":
        yield "Try the default model: leave out --model."
    elif summary.ledger:
        yield from _more_for_a_project(summary, judged == HOLDS)
    elif judged != HOLDS or not promised or _has_unclear_classes(summary):
        yield "Label more: `burstcal budget` says how many, and `burstcal sample` which."
    if judged != OFF and any(row.calibration == OFF for row in _fitted_classes(summary)):
        yield (
            "Before you use the figures of a class that is off, label more of it: "
            "`burstcal sample --favour CLASS`."
        )
    if any(each.evidence == "audited" and each.threshold is None for each in accept):
        yield "To repeat a failed audit, draw a new sample. Topping it up voids the guarantee."
    if any(each.evidence != "audited" for each in promised):
        where = "the project" if summary.ledger else "this result"
        yield f"For an exact precision, label an audit: `burstcal sample --audit` on {where}."
    if summary.work.to_review and not summary.ledger:
        yield "Work through review_queue.csv with `burstcal review`, and add it as --labels."
    yield "For species lists, detection rates and activity patterns, use `burstcal estimate`."


def _has_unclear_classes(summary: Summary) -> bool:
    return any(row.calibration == UNCLEAR for row in _fitted_classes(summary))


def _more_for_a_project(summary: Summary, holds: bool) -> Iterator[str]:
    if holds and (wanted := random_labels_wanted(summary)):
        yield (
            "To accept or reject bursts unseen at the precision and recall asked for, label about "
            f"{wanted:,} more at random: `burstcal sample PROJECT --aim random -n {wanted}`. The "
            "survey's tables do not need that."
        )
    elif not holds:
        yield (
            "Label more at random, since only those labels can check the probabilities: "
            "`burstcal sample PROJECT --aim random`."
        )
    yield "`burstcal review` and `burstcal sample` say what the next 100 answers would buy."
