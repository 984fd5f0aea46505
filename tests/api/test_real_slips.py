"""Slips on `malawi-census`, whose true totals are known."""

import polars as pl
import pytest

import burstcal
from benchmarks import slips

CLASS = pl.col("class")


@pytest.fixture(scope="module")
def books(shared):
    folder = shared / "data/malawi-census"
    return slips.Books(pl.read_csv(folder / "scores.csv"), pl.read_csv(folder / "labels.csv"))


@pytest.fixture(scope="module")
def sheet(books):
    return books.sheet(1)


def total(result, name):
    return result.counts.filter(name == CLASS).row(0, named=True)


def test_clean_labels_get_no_warning(books, sheet):
    for labels in (sheet, books.labels):
        result = burstcal.run(books.scores, labels)
        assert result.summary["verdict"]["Can I use these numbers?"][0].startswith("Yes")
        assert result.warnings == ()


@pytest.mark.parametrize(
    "word",
    ["unidentified antelope", "antelope", "unknown animal", "sable?", "Sable antelope", "unknown"],
)
def test_a_coarse_label_is_not_taken_as_no_sable(books, sheet, word):
    result = burstcal.run(books.scores, slips.renamed(sheet, {"sable": word}))
    assert total(result, "sable")["estimate"] is None
    assert total(result, "bushpig")["lower"] <= 215 <= total(result, "bushpig")["upper"]


def test_a_second_spelling_is_the_same_class(books, sheet):
    labels = slips.renamed(sheet, {"bushpig": "bush pig"}, pl.col("order") > 200)
    bushpig = total(burstcal.run(books.scores, labels), "bushpig")
    assert bushpig["lower"] <= 215 <= bushpig["upper"]


def test_labels_from_four_sites(books):
    few = books.sequences.filter(pl.col("site").is_in(["E11-B", "O24-B", "R14-A", "R23-B"]))
    result = burstcal.run(books.scores, few.select("sequence", "class"))
    assert "15 of 19 sites have no label" in result.warnings[0]


@pytest.mark.parametrize("unfilled_is_empty", [True, False])
def test_timelapse_rows_that_nobody_has_reviewed(books, shared, unfilled_is_empty):
    images = pl.read_csv(shared / "data/malawi-census/image_labels.csv")
    images = images.rename({"human_classes": "class"})
    seen = (pl.col("sequence").rank("dense") <= 1100) & (CLASS != "empty")
    rows = images.select(File="image", RelativePath=pl.lit(""), Species=pl.when(seen).then(CLASS))
    options = {"species_column": "Species", "unfilled_is_empty": unfilled_is_empty}
    assert not burstcal.run(books.scores, rows, **options).counts["estimate"].count()


def test_new_cards_after_the_first_round(books):
    misses = []
    for seed in range(4):
        first = books.sheet(seed, scores=books.scores.filter(pl.col("site") >= "Q21-A"))
        result = burstcal.run(books.scores, [first, books.sheet(seed, 100, labels=first)])
        for name in (name for name, size in books.totals.items() if size >= 30):
            found = total(result, name)
            misses.append(not found["lower"] <= books.totals[name] <= found["upper"])
    assert sum(misses) <= 0.1 * len(misses)


def test_weights_that_depend_on_the_outcome(books):
    rows, has_it = books.sequences.sort("sequence"), CLASS.str.contains("bushbuck")
    parts = rows.filter(has_it).with_columns(weight=1), rows.filter(~has_it).gather_every(10)
    labels = pl.concat([parts[0], parts[1].with_columns(weight=10)])
    result = burstcal.run(books.scores, labels.select("sequence", "class", "weight"))
    found = result.probabilities.filter(CLASS == "bushbuck")["probability"].sum()
    assert found == pytest.approx(108, abs=8)
