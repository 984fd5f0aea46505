"""The one answer to "Can I use these numbers?", which every report and the page give."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from burstcal.errors import counted, listed
from burstcal.fitting.checks.metrics import HOLDS, OFF, TOO_FEW, UNCLEAR
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.results.summary import Summary

QUESTION = "Can I use these numbers?"
# Below this many answers, the intervals have not been shown to hold.
ENOUGH_ANSWERS = 100
ANSWERS = {
    HOLDS: "Yes. The probabilities agree with what was found",
    OFF: "Not as they are. The probabilities disagree with what was found",
    UNCLEAR: "With care. The probabilities are neither confirmed nor ruled out by what was found",
    TOO_FEW: "Not yet. There are not enough labels to check the probabilities",
}


class Trust(IntEnum):
    """What the answers can bear, apart from any doubt."""

    UNCHECKED = 0
    NOT_YET = 1
    MISFIT = 2
    WITH_CARE = 3
    CHECKED = 4
    COUNTED = 5  # every sequence has a label that is taken as true


def trust_in(summary: Summary) -> Trust:
    if summary.work.labelled == summary.survey.sequences and summary.labellers is None:
        return Trust.COUNTED
    if summary.metrics is None:
        return Trust.UNCHECKED
    judged = summary.metrics.calibration
    if judged == OFF:
        return Trust.MISFIT
    is_few = summary.work.labelled < min(ENOUGH_ANSWERS, summary.survey.sequences)
    if judged == TOO_FEW or (is_few and summary.command == "run"):
        return Trust.NOT_YET
    return Trust.CHECKED if judged == HOLDS else Trust.WITH_CARE


def answer_of(summary: Summary, doubts: Sequence[Notice] = ()) -> Iterator[str]:
    """The first line begins with the answer. `doubts` are any beyond the result's own."""
    trust, doubts = trust_in(summary), list(dict.fromkeys([*summary.doubts, *doubts]))
    answer, _, reason = _judged(summary, trust).partition(". ")
    if not doubts:
        yield f"{answer}. {reason}"
        return
    yield _of_doubts(doubts, trust)
    yield from map(str, doubts)
    if has_sound_check(summary):
        yield reason


def has_sound_check(summary: Summary) -> bool:
    """No doubt voids the held-out figures, though they may be its reason."""
    is_void = any("probabilities" in each.doubts and not each.classes for each in summary.doubts)
    return not is_void or {each.kind for each in summary.doubts} == {"misfit"}


def _judged(summary: Summary, trust: Trust) -> str:
    answered = summary.work.labelled
    if trust == Trust.COUNTED:
        return "Yes. Every burst is labelled, so these are plain counts."
    if trust == Trust.UNCHECKED or summary.metrics is None:
        return (
            "Only as a first look. They are unchecked here: no random labels of these images "
            "tested the model, so there are no intervals."
        )
    if trust == Trust.NOT_YET:
        return (
            f"Not yet. With {counted(answered, 'burst')} answered there are not enough labels to "
            "check the model, so the figures and their intervals are only a first look."
        )
    random = min(summary.labels.sample, answered)
    of_all = "" if random == answered else f" ({answered:,} were answered in all)"
    checked = counted(random, "burst")
    return f"{ANSWERS[summary.metrics.calibration]} in {checked} chosen at random{of_all}."


def _of_doubts(doubts: Sequence[Notice], trust: Trust) -> str:
    everywhere = [n for n in ALL_NUMBERS if any(n in d.doubts and not d.classes for d in doubts)]
    by_class = [
        n for n in ALL_NUMBERS if any(n in d.doubts for d in doubts) and n not in everywhere
    ]
    classes = list(dict.fromkeys(name for each in doubts for name in each.classes))
    which = [f"the {_and(everywhere)}"] if everywhere else []
    which += [f"the {_and(by_class)} for {listed(classes)}"] if by_class else []
    if len(everywhere) == len(ALL_NUMBERS):
        answer = "No."
    else:
        others = {Trust.MISFIT: "Not as they are.", Trust.NOT_YET: "Not yet."}
        answer = others.get(trust, "Not all of them.")
    gone = [n for n in ("totals", "promises") if n in (*everywhere, *by_class)]
    withdrawn = f" Those {_and(gone)} are withdrawn from the tables." if gone else ""
    return f"{answer} Do not trust {', nor '.join(which)}.{withdrawn}"


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
