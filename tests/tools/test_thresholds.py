import json
import shlex

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from surveys import contents

import burstcal

CASES = (
    "aliases_mixed_case confidence_level_zero custom_columns no_positives override_rounding "
    "target_not_met ties"
)


def rows(scores, correct, **more):
    return pl.DataFrame(
        {"class_name": "fox", "conf": scores, "verdict": np.array(correct, int), **more}
    )


def fox(table, **options):
    return burstcal.thresholds(table, **options).classes.row(0, named=True)


@pytest.mark.parametrize("case", CASES.split())
def test_matches_the_original(shared, cli, tmp_path, case):
    folder = shared / "thresholds/cases" / case
    flags = shlex.split((folder / "args.txt").read_text(encoding="utf-8"))
    assert cli("thresholds", folder / "input.csv", "--output-dir", tmp_path, *flags).status == 0
    ours, theirs = (
        json.loads((each / "calibration.json").read_bytes()) for each in (tmp_path, folder)
    )
    assert list(ours) == list(theirs)
    assert [ours[key] for key in ("source", "policy", "threshold_overrides")] == [
        theirs[key] for key in ("source", "policy", "threshold_overrides")
    ]
    assert [(name, *facts) for name, facts in ours["classes"].items()] == [
        (name, *facts) for name, facts in theirs["classes"].items()
    ]
    for name, facts in theirs["classes"].items():
        assert ours["classes"][name] == pytest.approx(facts, abs=1e-12)
    assert_frame_equal(
        *(pl.read_csv(each / "threshold_curve.csv") for each in (tmp_path, folder)),
        abs_tol=1e-12,
        rel_tol=0,
    )
    assert (tmp_path / "threshold_curve.csv").read_bytes().endswith(b"\r\n")


def test_says_how_many_more_rows_might_do():
    assert "about 9 more" in fox(rows([0.9] * 180, [1] * 180))["advice"]
    assert fox(rows([0.9] * 189, [1] * 189))["auto_threshold"] == 0.9
    assert "unlikely to help" in fox(rows([0.9] * 100, [1, 0] * 50))["advice"]
    few = fox(rows([0.9] * 58, [1] * 58), method="exact")
    assert (few["review_threshold"], few["review_queue_samples"]) == (None, 58)
    assert "59 accepted rows" in few["advice"]


def test_review_is_the_order_statistic():
    scores = np.arange(1, 301) / 1000
    found = fox(rows([*scores, *[0.95] * 50], [1] * 300 + [0] * 50), method="exact")
    assert found["review_threshold"] == scores[8]


def test_a_rounded_override_is_warned_of():
    found = burstcal.thresholds(rows([0.8004] * 200 + [0.8001] * 200, [1] * 200 + [0] * 200))
    assert "admits 200 rows" in found.warnings[0]


@pytest.mark.parametrize(("burst", "digits"), [(1, 6), (1, 1), (5, 6)])
def test_exact_keeps_its_confidence_just_under_the_target(burst, digits):
    random, draws = np.random.default_rng(burst + digits), 400
    passes, loses = 0, 0
    for _ in range(draws):
        columns = random.random(400).round(digits), random.random(400) < 0.949, np.arange(400)
        scores, correct, group = (np.repeat(each, burst) for each in columns)
        found = fox(
            rows(scores, correct, group=group),
            method="exact",
            target_auto_precision=0.95,
            group_column="group",
        )
        passes, loses = (
            passes + (found["auto_threshold"] is not None),
            loses + (found["review_threshold"] > 0.05),
        )
    assert max(passes, loses) / draws <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / draws)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('a,0.5,yes,"open', "quotation mark"),
        ("a,0,1,reject,x", "more cells"),
        ("a,0.1_5,yes,", "not a number"),
        ("a\0,0.5,yes,", "NUL"),
        ("a,0.5,unsure,", "not a verdict"),
        (",0.5,yes,", "is empty"),
    ],
)
def test_the_originals_silent_misreads_are_refused(cli, tmp_path, line, words):
    (tmp_path / "t.csv").write_text(f"class_name,conf,verdict,note\n{line}\na,0.9,no,\n")
    done = cli("thresholds", tmp_path / "t.csv", "-o", tmp_path / "out")
    assert done.status == 1
    assert "row 2" in done.err
    assert words in done.err


def test_the_page_is_small_and_names_no_folder(tmp_path):
    random, size = np.random.default_rng(0), 100_000
    scores = random.random(size)
    table = rows(scores, scores > 0.3).with_columns(
        class_name=pl.Series(random.integers(0, 10, size)).cast(str)
    )
    (tmp_path / "private").mkdir()
    table.write_csv(tmp_path / "private/t.csv")
    burstcal.thresholds(tmp_path / "private/t.csv", tmp_path / "private/out", redact_paths=True)
    files = contents(tmp_path / "private/out")
    assert len(files["calibration.html"]) < 1_000_000
    assert (
        files["calibration.html"].count(b">AUTO</text>")
        == files["calibration.html"].count(b">REVIEW</text>")
        == 10
    )
    assert not any(b"private" in content for content in files.values())
