"""No slip leaves a wrong number under a "Yes". The survey is simulated."""

import json

import polars as pl
import pytest
from surveys import simulated_survey, some

import burstcal
from benchmarks import slips

CLASS = pl.col("class")
QUESTION = "Can I use these numbers?"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    made = simulated_survey(tmp_path_factory.mktemp("slips"), sites=10, species=6, sequences=2500)
    return slips.Books(made.scores.with_columns(pl.col("timestamp").cast(str)), made.truth)


def run(books, **given):
    return burstcal.run(**{"scores": books.scores} | given)


def answer(result):
    return result.summary["verdict"][QUESTION][0]


def kinds(result):
    return [each["kind"] for each in result.summary.get("doubts", ())]


def total(result, name):
    return result.counts.filter(name == CLASS).row(0, named=True)


def covers(result, books, name):
    return total(result, name)["lower"] <= books.totals[name] <= total(result, name)["upper"]


def test_clean_labels_get_a_plain_yes(books):
    for each in (books.sheet(1), books.random(1), books.labels):
        result = run(books, labels=each)
        assert answer(result).startswith("Yes")
        assert result.warnings == ()


@pytest.mark.parametrize(
    ("slip", "kind", "words"),
    [
        (slips.few_sites, "not-random", "sites have no label"),
        (slips.start_of_each_card, "not-random", "in the survey"),
        (slips.high_scores, "not-random", "in the survey"),
        (slips.high_scores_with_weights, "not-random", "in the survey"),
        (slips.no_empties, "not-random", "None of them is labelled empty"),
        (slips.empty_rows_left_blank, "rows-passed-over", "passed over"),
        (slips.unreviewed_sites, "unreviewed", "Long runs"),
        (slips.unreviewed_rows, "unreviewed", "highest scores"),
        (slips.new_cards_unsampled, "unsampled-part", "further round"),
        (slips.word_for_nothing, "word-for-empty", "`lege,empty`"),
        (slips.columns_for_a_few_species, "many-unsettled", "a row of zeros"),
        (slips.corrections_as_scores, "corrected-scores", "exactly 1"),
    ],
)
def test_a_slip_is_named_and_its_numbers_are_withdrawn(books, slip, kind, words):
    result = run(books, **slip(books, 1))
    assert kinds(result) == [kind]
    assert words in result.warnings[0]
    assert answer(result).startswith("No.")
    assert result.counts.select("estimate", "lower", "upper").count().row(0) == (0, 0, 0)
    assert not result.site_counts["expected"].count()
    assert result.summary["work"]["accepted"] == result.summary["work"]["skipped_images"] == 0


def test_the_terminal_the_summary_and_the_report_agree(books, cli, tmp_path):
    books.scores.write_csv(tmp_path / "scores.csv")
    slips.few_sites(books, 1)["labels"].write_csv(tmp_path / "labels.csv")
    done = cli(
        "run", tmp_path / "scores.csv", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "r"
    )
    summary = json.loads((tmp_path / "r/summary.json").read_text(encoding="utf-8"))
    opening = summary["verdict"][QUESTION][0]
    assert opening.startswith("No. Do not trust the probabilities, totals and promises.")
    assert opening in " ".join(done.out.split())
    assert opening in (tmp_path / "r/report.html").read_text(encoding="utf-8")
    assert summary["methods"].startswith("Not for publication")
    assert cli("sample", "--audit", tmp_path / "r", "-n", 60, "-o", tmp_path / "a.csv").err.count(
        "Mend this"
    )


def test_a_note_is_no_warning(books, cli, tmp_path):
    books.scores.write_csv(tmp_path / "scores.csv")
    labels = slips.renamed(books.random(1), {"empty": "moth"}, pl.int_range(pl.len()) < 20)
    labels.write_csv(tmp_path / "labels.csv")
    done = cli(
        "run", tmp_path / "scores.csv", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "r"
    )
    assert done.err.startswith("Note: Labelled but never scored by the classifier: moth.")
    assert "Warning" not in done.err
    assert "- Yes." in done.out
    assert "warnings" not in done.out


def test_labels_that_were_not_drawn_at_random_can_stand_beside_a_sample(books):
    chosen = slips.few_sites(books, 1)["labels"].with_columns(origin=pl.lit("queue"))
    assert answer(run(books, labels=[books.sheet(1), chosen])).startswith("Yes")


def test_a_person_can_vouch_for_empties(books):
    assert not kinds(run(books, **slips.unreviewed_rows(books, 1), all_reviewed=True))


def test_a_sheet_may_be_labelled_from_either_end(books):
    sheet = books.sheet(2, 600)
    middle = pl.col("order").is_between(200, 400)
    assert not kinds(run(books, labels=sheet.with_columns(pl.when(~middle).then(CLASS))))


@pytest.mark.parametrize("word", ["none", "Nothing", "no animal", "False trigger", "0"])
def test_a_common_word_for_nothing_is_empty(books, word):
    plain = books.random(1)
    ours, theirs = (
        run(books, labels=each) for each in (plain, slips.renamed(plain, {"empty": word}))
    )
    assert ours.counts.equals(theirs.counts)


@pytest.mark.parametrize("word", ["ungulate", "wild boar", "boars"])
def test_another_name_for_a_class_is_named_with_the_line_that_mends_it(books, word):
    labels = slips.renamed(books.random(1), {"boar": word}, pl.int_range(pl.len()) >= 200)
    result = run(books, labels=labels)
    assert answer(result).startswith("Not all of them.")
    assert f"`{word},boar`" in result.warnings[0]
    assert total(result, "boar")["estimate"] is None
    assert covers(result, books, "deer")
    assert result.site_counts.filter(pl.col("expected").is_null())["class"].unique().to_list() == [
        "boar"
    ]
    mended = run(books, labels=labels, class_map=pl.DataFrame({"from": word, "to": "boar"}))
    assert mended.counts.equals(run(books, labels=books.random(1)).counts)
    assert not kinds(run(books, labels=labels, class_map=pl.DataFrame({"from": word, "to": word})))


@pytest.mark.parametrize("word", ["boar?", "unknown", "unidentified pig", "boar or deer"])
def test_a_class_that_nobody_could_name_is_in_doubt(books, word):
    result = run(books, labels=slips.renamed(books.random(1), {"boar": word}))
    assert kinds(result) == ["class-unsettled"]
    assert total(result, "boar")["estimate"] is None


def test_scattered_unknowns_widen_the_check(books):
    labels = books.random(1)
    unknown = labels.with_columns(
        pl.when(pl.int_range(pl.len()) < 380).then(CLASS).otherwise(pl.lit("cannot tell"))
    )
    dropped, widened = (run(books, labels=each) for each in (labels.head(380), unknown))
    assert answer(widened).startswith("Yes")
    assert total(widened, "deer")["estimate"] == pytest.approx(total(dropped, "deer")["estimate"])
    assert total(widened, "deer")["design_lower"] < total(dropped, "deer")["design_lower"] - 5
    assert total(widened, "deer")["design_upper"] > total(dropped, "deer")["design_upper"] + 5
    assert covers(widened, books, "deer")


def test_failed_cards_withdraw_the_totals_until_they_are_labelled(books):
    given = slips.failed_cards(books, 1)
    result, failed = run(books, **given), books.sequences.filter(books.sites(1, 0.1))
    assert f"leave out {len(failed)} bursts" in " ".join(result.summary["verdict"][QUESTION])
    assert not result.counts["estimate"].count()
    answers = failed.select("sequence", "class", origin=pl.lit("queue"))
    mended = run(books, scores=given["scores"], labels=[given["labels"], answers])
    assert answer(mended).startswith("Yes")
    assert covers(mended, books, "deer")


def test_weights_that_depend_on_the_outcome_give_unbiased_probabilities(books):
    has_it = CLASS.str.contains("boar")
    rows = books.sequences.select("sequence", "class")
    others = rows.filter(~has_it).sample(fraction=0.1, seed=1).with_columns(weight=10.0)
    result = run(books, labels=pl.concat([rows.filter(has_it).with_columns(weight=1.0), others]))
    found = result.probabilities.filter(CLASS == "boar")["probability"].sum()
    assert found == pytest.approx(books.totals["boar"], rel=0.06)


def test_labels_win_in_every_table(books, tmp_path):
    result = run(books, labels=books.labels)
    truth = books.labels.join(books.sequences.select("sequence", "site"), "sequence")
    counts = result.site_counts.join(
        truth.group_by("site", "class").len(), ["site", "class"], how="left"
    )
    assert counts["expected"].to_list() == counts["len"].fill_null(0).to_list()
    rows = result.sequences.join(books.sequences, "sequence")
    named = CLASS.str.split("|").list.contains(pl.col("top_class").fill_null("empty"))
    assert rows.select(named.all()).item()
    assert rows["p_not_empty"].to_list() == (rows["class"] != "empty").to_list()
    burstcal.export(result, tmp_path / "md.json", to="megadetector")
    images = json.loads((tmp_path / "md.json").read_text(encoding="utf-8"))["images"]
    boxes = [box for image in images for box in image["detections"]]
    assert {p for box in boxes for _, p in box["classifications"]} == {1.0}


def test_labels_win_in_the_totals_of_an_unchecked_model(books):
    fitted = run(books, labels=some(books.labels, 200))
    answers = books.labels.with_columns(origin=pl.lit("queue"))
    applied = burstcal.apply(fitted, books.scores, labels=answers)
    assert dict(applied.counts.select("class", "estimate").rows()) == books.totals
