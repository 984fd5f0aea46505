"""Labels that do not mean what they would be taken for, as the scores show it.

Each function takes the labelled sequences with their traits and answers. `found` lists the
classes that a person found there.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.fitting.doubts.chance import at_least
from burstcal.fitting.doubts.traits import NAMED_FROM
from burstcal.notices import ALL_NUMBERS, Notice, Numbers
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.classes import is_species
from burstcal.survey.names import ANIMAL, EMPTY

_BEYOND_CHANCE = 1e-3
# The share of a class's high scores, or of a sample, that may be in question and only widen the
# intervals.
_TOLERATED = 0.2
_MERGE = Cure("To merge classes", "class_map")
_FOUND, _NAMED = pl.col("found"), pl.col("named")


def unscored_names(
    rows: pl.DataFrame, unscored: Sequence[str], vocabulary: Vocabulary
) -> Iterator[Notice]:
    """Names with no score that stand for `empty`, or for a class that has one."""
    rows, has_species = rows.filter("complete"), any(map(is_species, vocabulary.classes))
    high = rows.drop_nulls("named")
    blank = rows.filter(pl.col("detected") < NAMED_FROM)
    sizes = dict(high["named"].value_counts().rows())
    by_name = rows.with_columns(name=_FOUND).explode("name", empty_as_null=True)
    for (name,), own in (
        by_name.filter(pl.col("name").is_in(unscored))
        .sort("name")
        .group_by("name", maintain_order=True)
    ):
        if vocabulary.is_confirmed(name):
            continue
        alone = own.filter(pl.col("detected") < NAMED_FROM, _FOUND.list.len() == 1)
        empties = (~blank["not_empty"]).sum()
        if len(alone) >= max(4, _TOLERATED * len(blank), empties / 2, len(own) / 2):
            yield _stands_for_empty(name, len(alone), len(blank))
        elif has_species and (meant := _meant_by(name, own, rows, vocabulary)):
            yield _stands_for_classes(name, meant, sizes)


def _meant_by(
    name: str, own: pl.DataFrame, rows: pl.DataFrame, vocabulary: Vocabulary
) -> dict[str, int]:
    """The classes whose high scores the name falls on in their place, and how often it does."""
    in_its_place = _FOUND.list.contains(name) & ~_FOUND.list.contains(_NAMED)
    counts = (
        rows.drop_nulls("named")
        .group_by("named")
        .agg(
            size=pl.len(),
            hits=in_its_place.sum(),
            unaimed=in_its_place.filter(~pl.col("aimed")).mean().fill_null(0),
        )
    )
    near, meant = vocabulary.catalogue.suggestions(name), {}
    for named, size, hits, unaimed in counts.filter(pl.col("hits") > 0).sort("named").rows():
        is_its_main_use = 2 * hits >= len(own)
        # Aimed answers seek out the classifier's mistakes, so they overstate every confusion.
        share = hits / size if is_its_main_use else min(hits / size, unaimed)
        takes_over = (hits >= 5 and share >= _TOLERATED) or (hits >= 3 and 2 * hits > size)
        # A species that the classifier does not know is mostly missed, or scattered.
        takes_over &= 2 * counts["hits"].to_numpy().sum().item() >= len(own)
        takes_over &= bool(at_least(hits, size, len(own), len(rows)) < _BEYOND_CHANCE)
        if takes_over or (named in near and is_its_main_use):
            meant[named] = hits
    return meant


def _stands_for_empty(name: str, count: int, among: int) -> Notice:
    return Notice(
        "word-for-empty",
        f"`{name}` is no class of the classifier, yet it labels {count:,} of the {among:,} "
        "bursts in which it sees nothing. It may mean that nothing is there, or be a class of "
        "its own.",
        ALL_NUMBERS,
        cure=_meaning(name, EMPTY, name),
    )


def _stands_for_classes(name: str, meant: dict[str, int], sizes: dict[str, int]) -> Notice:
    seen = " and ".join(f"{hits:,} of the {sizes[n]:,} for {n}" for n, hits in meant.items())
    return Notice(
        "other-name",
        f"`{name}` is no class of the classifier, yet it labels bursts that score high: {seen}. "
        f"It may mean {' or '.join(meant)}, be a class of its own, or be an animal that you could "
        "not name.",
        ALL_NUMBERS,
        (*meant, name),
        cure=_meaning(name, " or ".join(meant), name, ANIMAL),
    )


def _meaning(name: str, *choices: str) -> Cure:
    return Cure("Say which", "class_map", choices, name=name)


def unsettled(drawn: pl.DataFrame) -> Iterator[Notice]:
    """Answers in the random sample that cannot serve the fit, if they are many or not scattered."""
    left = drawn.filter(~pl.col("settled"))
    if len(left) > _TOLERATED * len(drawn):
        unsure = int(left["unsure"].sum())
        reasons = []
        if unsure:
            reasons.append(
                f'{unsure:,} are vague or "cannot tell": name what you can, or merge the classes '
                "that you cannot tell apart."
            )
        if unsure < len(left):
            reasons.append(
                f"{len(left) - unsure:,} cover only some images or some classes, as a row of zeros "
                "does: say what each whole burst holds, if only `empty` or `other`."
            )
        yield Notice(
            "many-unsettled",
            f"{len(left):,} of the {len(drawn):,} labels do not say which classes are absent, so "
            f"the rest is no random sample. {' '.join(reasons)}",
            ALL_NUMBERS,
            cure=_MERGE if unsure else None,
        )
        return
    high = drawn.drop_nulls("named")
    counts = high.group_by("named").agg(size=pl.len(), open=(~pl.col("settled")).sum())
    n_open = int(counts["open"].sum())
    for name, size, count in counts.filter(pl.col("open") > 1).sort("named").rows():
        is_most = count >= 3 and 2 * count > size
        stands_out = at_least(count, size, n_open, len(high)) < _BEYOND_CHANCE
        if is_most or (count > _TOLERATED * size and stands_out):
            # A promise allows for this share of errors, whatever the class.
            numbers: tuple[Numbers, ...] = (
                ALL_NUMBERS if count > 0.05 * len(high) else ALL_NUMBERS[:2]
            )
            yield Notice(
                "class-unsettled",
                f"{count:,} of the {size:,} labelled bursts that score high for {name} have a "
                'vague or partial label, or "cannot tell". Look at them again, or merge it with '
                "the classes that it resembles.",
                numbers,
                (name,),
                cure=_MERGE,
            )


def corrected_scores(rows: pl.DataFrame, n_certain: int, among: int) -> Iterator[Notice]:
    """Scores of exactly 1 that a person's corrections left. The survey has `n_certain` of them."""
    rows = rows.filter("complete")
    high = rows.drop_nulls("named").with_columns(wrong=~_FOUND.list.contains(_NAMED))
    ones, close = high.filter("certain"), high.filter(~pl.col("certain"), pl.col("score") >= 0.9)
    if len(ones) < 5 or ones["wrong"].sum() > 0.02 * len(ones):
        return
    fault = (
        f"{counted(len(ones), 'labelled burst')} score exactly 1 and are right, unlike the "
        "rest. Some tools write a person's corrections as a score of 1, and those are no test of "
        "the classifier."
    )
    advice = "the classifier's output from before anyone corrected it."
    wrong = int(close["wrong"].sum())
    if at_least(len(ones), n_certain, len(rows), among) < _BEYOND_CHANCE:
        yield Notice("corrected-scores", f"{fault} Use {advice}", ALL_NUMBERS)
    elif (
        wrong > 0.1 * len(close)
        and at_least(wrong, len(close), wrong, len(close) + len(ones)) < _BEYOND_CHANCE
    ):
        # They are as common outside the sample, so this survey's numbers stand.
        yield Notice("corrected-scores", f"{fault} If yours does, use {advice}")
