"""Checks of the labels, on rows that are made up to lie on either side of a limit."""

import polars as pl
import pytest

from burstcal.fitting.doubts.label_faults import unscored_names
from burstcal.fitting.doubts.unreviewed import unreviewed
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.classes import Catalogue

CLASSES = ("deer", "genet", "galago")


def doubted_classes(*groups):
    """A group is a number of sequences, their high score's class, their label, and if aimed."""
    rows = pl.DataFrame(
        [(named, [label], aimed) for size, named, label, aimed in groups for _ in range(size)],
        ["named", "found", "aimed"],
        orient="row",
    ).with_columns(complete=True, not_empty=True, detected=0.9)
    vocabulary = Vocabulary(Catalogue(CLASSES, {}, {}), CLASSES, {})
    return [name for each in unscored_names(rows, ["other"], vocabulary) for name in each.classes]


@pytest.mark.parametrize(("aimed", "doubted"), [(True, []), (False, ["galago", "other"])])
def test_aimed_answers_do_not_make_a_mixed_bag_look_like_another_name(aimed, doubted):
    right = [(900, "deer", "deer", False), (60, "genet", "genet", False)]
    right += [(24, "galago", "galago", False)]
    mixed = [(10, "galago", "other", aimed), (6, "genet", "other", aimed)]
    assert doubted_classes(*right, *mixed, (9, "deer", "other", aimed)) == doubted


def test_another_name_shows_in_aimed_answers_alone():
    right = [(900, "deer", "deer", False), (24, "galago", "galago", True)]
    assert doubted_classes(*right, (10, "galago", "other", True)) == ["galago", "other"]


@pytest.mark.parametrize(("scored", "blamed"), [(CLASSES * 2, True), (("deer",) * 6, False)])
def test_a_small_card_with_no_entry_was_not_reviewed_unless_a_rock_explains_it(scored, blamed):
    seen = [("A", "deer", 0.99, True)] * 300
    rows = pl.DataFrame(
        [*seen, *(("B", name, 0.85, False) for name in scored)],
        ["site", "named", "score", "not_empty"],
        orient="row",
    ).with_columns(complete=True, start=pl.int_range(pl.len()), sequence=pl.int_range(pl.len()))
    texts = [each.text for each in unreviewed(rows, True, True)]
    assert any("No row of B is filled in" in text for text in texts) == blamed
    assert len(texts) == blamed
