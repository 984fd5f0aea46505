import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from surveys import contents, some

import burstcal
from burstcal.api.result import record_of
from burstcal.stats.bursts import RULES
from burstcal.stored.result_folder import read_result


def unlabelled_brier(result, survey):
    rows = result.probabilities.filter(pl.col("label").is_null())
    rows = rows.join(survey.truth.with_columns(y=1), ["sequence", "class"], how="left")
    return ((rows["probability"] - rows["y"].fill_null(0)) ** 2).sum() / 1100


def test_the_folder_has_the_promised_files_and_columns(result, survey):
    headers = {
        "probabilities": "sequence,class,probability,label,decision",
        "sequences": (
            "sequence,site,start,end,n_images,top_class,top_probability,p_not_empty,decision"
        ),
        "images": "image,sequence,site,timestamp,keep",
        "counts": "class,estimate,lower,upper,confirmed,over_half,basis,from_0_8,design_lower,"
        "design_upper",
        "site_counts": "site,class,expected",
    }
    files, stored = contents(survey.folder / "result"), read_result(survey.folder / "result")
    for name, header in headers.items():
        assert files[f"{name}.csv"].decode().startswith(header + "\n")
        assert_frame_equal(
            stored.tables[name].collect(),
            getattr(result, name),
            check_dtypes=False,
            check_exact=True,
        )
    assert sorted(files) == json.loads(files["summary.json"])["files"]
    assert set(result.figures) == {"reliability", "reliability_logit", "gap"}


def test_the_default_beats_the_raw_rules_on_unlabelled_sequences(result, survey):
    raw = burstcal.run(survey.scores, survey.labels, model="none", rule="max_prob")
    assert unlabelled_brier(result, survey) < 0.8 * unlabelled_brier(raw, survey)
    assert set(RULES) < set(result.tables["comparison"]["model"])


def test_the_order_of_rows_and_the_split_into_files_change_nothing(result, survey, tmp_path):
    shuffled = survey.scores.sample(fraction=1, shuffle=True, seed=1)
    shuffled.head(2000).write_csv(tmp_path / "a.csv")
    shuffled.tail(-2000).write_parquet(tmp_path / "b.parquet")
    labels = pd.DataFrame(
        pl.concat([survey.labels.reverse(), survey.labels.head(5)]).to_dict(as_series=False)
    )
    burstcal.run(str(tmp_path / "?.*"), labels, tmp_path / "out")
    ours, theirs = contents(tmp_path / "out"), contents(survey.folder / "result")
    assert [name for name in ours if ours[name] != theirs[name]] == ["summary.json"]


@pytest.mark.parametrize("model", ["pooled", "platt"])
def test_a_labelled_sequence_never_sees_its_own_label(survey, model):
    scored = survey.labels.join(survey.scores.drop_nulls("score"), "sequence", how="semi")
    first = scored.filter(pl.col("class") == "empty")["sequence"][0]
    changed = survey.labels.with_columns(
        pl.when(sequence=first).then(pl.lit("deer")).otherwise("class").alias("class")
    )
    results = [
        burstcal.run(survey.scores, each, model=model).probabilities
        for each in (survey.labels, changed)
    ]
    both = results[0].join(results[1], ["sequence", "class"])
    own = both.filter(sequence=first)
    assert len(own)
    assert own["probability"].to_list() == pytest.approx(own["probability_right"], rel=1e-5)
    assert not both["probability"].equals(both["probability_right"])


@pytest.mark.parametrize("model", ["none", "intercept", "platt", "isotonic"])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_and_repair_applies_as_it_was_fitted(survey, tmp_path, model, rule):
    fitted = burstcal.run(survey.scores, some(survey.labels, 60), model=model, rule=rule)
    applied = burstcal.apply(fitted, survey.scores)
    expected = fitted.probabilities.filter(pl.col("label").is_null())
    assert expected["probability"].is_between(0, 1).all()
    assert_frame_equal(
        applied.probabilities.join(expected, "sequence", how="semi", maintain_order="left"),
        expected,
    )


def test_arrays_logits_and_exact_ends():
    random = np.random.default_rng(0)
    y = random.random(200) < 0.4
    scores = 1 / (1 + np.exp(-random.normal(2.0 * y[:, None] - 1, 1, (200, 4))))
    scores[0], scores[1], scores[2, 1:] = 0, 1, np.nan
    labels = np.where(np.arange(200) < 100, y, np.nan)
    raw = burstcal.run(scores, labels, model="none", rule="mean_prob").probabilities
    assert raw["probability"].to_numpy() == pytest.approx(np.nanmean(scores, axis=1), abs=1e-12)
    with np.errstate(divide="ignore"):
        as_logits = burstcal.run(np.log(scores) - np.log1p(-scores), labels, score_scale="logit")
    assert_frame_equal(as_logits.probabilities, burstcal.run(scores, labels).probabilities)


def test_a_wide_table_equals_the_long_one(result, survey):
    wide = survey.scores.pivot("class", values="score").drop("null")
    assert_frame_equal(burstcal.run(wide, survey.labels).probabilities, result.probabilities)


def test_a_failed_sequence_is_unknown_and_a_runaway_one_is_ordinary(survey):
    extra = pl.DataFrame(
        {
            "image": [f"x/{n}.jpg" for n in range(11_000)],
            "sequence": "long",
            "class": "deer",
            "score": 1.0,
        }
    )
    failed = pl.DataFrame({"image": ["x/bad.jpg"], "sequence": "bad", "failed": True})
    found = burstcal.run(pl.concat([survey.scores, extra, failed], how="diagonal"), survey.labels)
    assert found.sequences.filter(sequence="bad").select("p_not_empty", "decision").row(0) == (
        None,
        "review",
    )
    assert found.images.filter(sequence="bad")["keep"].item()
    assert found.sequences.filter(sequence="long")["top_probability"].item() > 0.9
    assert found.review_queue["sequence"][-1] == "bad"


def test_a_class_that_is_never_scored_is_reported_and_not_empty(survey):
    empty = survey.labels.filter(pl.col("class") == "empty")["sequence"].head(8)
    labels = survey.labels.with_columns(
        pl.when(pl.col("sequence").is_in(empty.implode()))
        .then(pl.lit("dear"))
        .otherwise("class")
        .alias("class")
    )
    found = burstcal.run(survey.scores, labels)
    assert found.summary["labels"]["never_scored"] == ("dear",)
    assert found.images.filter(pl.col("sequence").is_in(empty.implode()))["keep"].all()
    assert found.counts.filter(pl.col("class") == "dear").select("estimate", "basis").row(0) == (
        pytest.approx(30),
        "labels alone",
    )


def test_some_images_prove_presence_and_only_all_prove_absence(survey):
    sizes = survey.scores.group_by("sequence").agg(pl.col("image").unique().sort()).sort("sequence")
    free = sizes.join(survey.labels, "sequence", how="anti").filter(pl.col("image").list.len() == 3)
    (a, first), (b, second), (c, third) = free.head(3).rows()
    by_image = pl.DataFrame(
        {"image": [first[0], second[0], *third], "class": ["fox", *["blank"] * 4]}
    )
    labels = burstcal.run(survey.scores, [survey.labels, by_image]).probabilities.drop_nulls(
        "label"
    )
    assert labels.filter(sequence=a).select("class", "label").rows() == [("fox", 1)]
    assert not len(labels.filter(sequence=b))
    assert set(labels.filter(sequence=c)["label"]) == {0}


def test_image_labels_show_what_pooling_does_to_calibrated_images():
    made = burstcal.simulate(sequences=1500, s=0.5)
    labels = [made.labels, made.image_labels]
    found = burstcal.run(made.scores, labels, model="none", calibrate_images=True)
    bursts = found.summary["bursts"]
    assert (bursts["s"], bursts["pf"]) == pytest.approx((0.5, 1), abs=0.05)
    assert (
        found.summary["metrics"]["slope_lower"]
        < bursts["mean_logit_slope"]
        < found.summary["metrics"]["slope_upper"]
    )
    assert found.tables["image_level"]["slope"].to_list() == pytest.approx([1, 1], abs=0.1)
    assert "image_reliability" in found.figures


@pytest.mark.parametrize("model", ["pooled", "platt", "isotonic"])
def test_few_labels_give_no_figures(survey, tmp_path, model):
    found = burstcal.run(survey.scores, some(survey.labels, 3), tmp_path, model=model)
    assert found.summary["metrics"]["slope"] is None
    assert "not enough labels" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not (found.probabilities.filter(pl.col("label").is_null())["decision"] == "accept").any()


@pytest.mark.parametrize("holdout", ["site", "sequence"])
def test_a_site_that_is_held_out_never_sees_its_labels(survey, holdout):
    own = survey.scores.filter(site="site01")["sequence"].unique().implode()
    swapped = pl.col("class").replace({"deer": "boar", "boar": "deer"})
    changed = survey.labels.with_columns(
        pl.when(pl.col("sequence").is_in(own)).then(swapped).otherwise("class")
    )
    runs = [
        burstcal.run(survey.scores, each, context=True, holdout=holdout)
        for each in (survey.labels, changed)
    ]
    held = [record_of(each).tables["held_out"].collect() for each in runs]
    there = [each.filter(pl.col("sequence").is_in(own))["probability"] for each in held]
    assert ((there[0] - there[1]).abs().max() < 1e-5) == (holdout == "site")
    assert (
        f"cross-validation by {holdout.replace('sequence', 'burst')}" in runs[0].summary["methods"]
    )


def test_context_helps_where_sites_differ():
    made = burstcal.simulate(sequences=3000, species=3, sites=10, site_spread=2.5, signal=2.5)
    alone, helped = (
        burstcal.run(made.scores, some(made.labels, 600), context=each) for each in (False, True)
    )
    assert helped.summary["metrics"]["brier"] < 0.95 * alone.summary["metrics"]["brier"]
    default = burstcal.run(made.scores, some(made.labels, 600))
    assert_frame_equal(default.probabilities, helped.probabilities)
    assert (alone.summary["settings"]["context"], default.summary["settings"]["context"]) == (0, 1)


def test_the_labels_used_give_the_result_again(result, survey):
    again = burstcal.run(survey.scores, survey.folder / "result/labels_used.csv")
    assert_frame_equal(again.probabilities, result.probabilities)


def test_the_demo_is_marked_as_simulated(cli, tmp_path):
    assert "Simulated survey" in cli("demo", "-o", tmp_path).out
    assert "simulated survey" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["malawi-census", "malawi-megadetector", "malawi-large", "donana", "alberta-birds"]
)
def test_the_public_surveys(shared, tmp_path, name):
    scores, labels = (
        next((shared / "data" / name).glob(f"{kind}.csv*")) for kind in ("scores", "labels")
    )
    found = burstcal.run(scores, some(pl.read_csv(labels, infer_schema=False), 300), tmp_path)
    briers = dict(found.tables["comparison"].select("model", "brier").rows())
    assert briers["fitted"] < briers["mean_prob"]
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


def test_a_detector_works_with_species_labels(shared):
    labels = some(pl.read_csv(shared / "data/malawi-census/labels.csv"), 1200)
    found = burstcal.run(shared / "data/malawi-megadetector/scores.csv", labels, empty_recall=0.9)
    worst = found.tables["losses"].filter(pl.col("class") == "other_animal").row(0, named=True)
    assert worst["lost"] > worst["labelled"] / 3
    assert found.summary["metrics"]["auc"] > 0.97


@pytest.mark.parametrize("origin", ["aimed", "queue", "chosen"])
def test_an_origin_decides_what_its_answers_may_do(result, survey, origin, tmp_path):
    more = some(survey.truth.join(survey.labels, "sequence", how="anti"), 100)
    labels = [survey.labels, more.with_columns(origin=pl.lit(origin), batch=2)]
    found = burstcal.run(survey.scores, labels, tmp_path)
    assert (found.summary["labels"]["sample"], found.summary["labels"][origin]) == (400, 100)
    assert found.counts["confirmed"].sum() > result.counts["confirmed"].sum()
    trains = record_of(found).model.calibrator != record_of(result).model.calibrator
    assert trains == (origin != "chosen")
    again = burstcal.run(survey.scores, tmp_path / "labels_used.csv")
    assert_frame_equal(again.probabilities, found.probabilities)
