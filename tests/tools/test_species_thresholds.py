import json
from functools import partial

import numpy as np
import polars as pl
import pytest

import burstcal
from burstcal import InputError
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.stored.review_store import record, store_path
from burstcal.stored.sheet import read_sheet
from burstcal.tabular.source import Source

# The scientific name, the number of detections, and the score from which they are right.
BIRDS = {
    "Wren": ("Troglodytes troglodytes", 800, 0),
    "Robin": ("Erithacus rubecula", 900, 0.6),
    "Bittern": ("Botaurus stellaris", 12, 0.4),
    "<Hoopoe>": ("Upupa epops", 300, 2),
}
sample = partial(burstcal.sample, precision=0.9)
SCORES = "BirdNET_CombinedTable.csv"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        (5.0 * (at % 12), 5.0 * (at % 12) + 5, latin, name, score, f"marsh/{at // 12}.wav")
        for name, (latin, count, _) in BIRDS.items()
        for at, score in enumerate(np.linspace(0.25, 0.99, count).round(4).tolist())
    ]
    titles = ["Start (s)", "End (s)", "Scientific name", "Common name", "Confidence", "File"]
    table = pl.DataFrame(rows, titles, orient="row")
    table.write_csv(SCORES)
    return table


def answered(path):
    sheet = pl.read_csv(path, infer_schema=False)
    drawn = map(json.loads, sheet["drawn"])
    answers = ["Yes" if each["score"] >= BIRDS[each["species"]][2] else "no" for each in drawn]
    sheet = sheet.with_columns(pl.Series("class", answers))
    sheet.write_csv(path)
    return sheet


def thresholds_in(sheet, **options):
    return dict(burstcal.thresholds(sheet, **options).classes.select("class", "threshold").rows())


def test_two_sheets_give_thresholds_on_the_classifiers_own_scale(cli, table, tmp_path):
    names = ["wren", "Erithacus rubecula", "Botaurus stellaris_Great Bittern", "<Hoopoe>"]
    flags = [word for name in names for word in ("--species", name)] + ["--precision", 0.9]
    assert "thresholds one.csv" in cli("sample", SCORES, *flags, "-n", 50, "-o", "one.csv").out
    first = answered("one.csv")
    assert first["question"].value_counts()["count"].sort().to_list() == [12, 50, 50, 50]
    assert first.row(0, named=True)["seconds"] == "5.0"
    # Of the 12 bitterns the lowest three are wrong, and one error in ten is allowed.
    expected = {"Wren": 0.25, "Robin": None, "Bittern": 0.3845, "<Hoopoe>": None}
    assert thresholds_in("one.csv") == expected

    second = sample(SCORES, 60, "two.csv", labels="one.csv", species=list(BIRDS))
    assert "unlikely to give a new threshold for <Hoopoe>" in second.warnings[0]
    new = second.sheet.filter(pl.col("class").is_null())["question"].to_list()
    assert (second.sheet["class"].count(), new.count("Robin"), new.count("Wren")) == (162, 60, 0)
    answered("two.csv")
    printed = cli("thresholds", "two.csv", "-o", "out").out
    robin = pl.read_csv("out/thresholds.csv").row(1, named=True)
    kept = table.filter(
        pl.col("Common name") == "Robin", pl.col("Confidence") >= robin["threshold"]
    )
    assert robin["threshold"] in kept["Confidence"]
    assert robin["kept"] == len(kept) > robin["from_0_8"] == 231
    assert (kept["Confidence"] >= 0.6).mean() >= 0.9
    assert f" {robin['threshold']} " in printed
    assert "<Hoopoe>" not in (tmp_path / "out/thresholds.html").read_text(encoding="utf-8")


def test_the_draw_ignores_the_order_of_the_rows(table):
    sheets = [sample(each, 20, species="Wren").sheet for each in (table, table.reverse())]
    assert sheets[0].equals(sheets[1])
    assert not sheets[0].equals(sample(table, 20, species="Wren", seed=1).sheet)


def test_a_project_draws_from_its_own_scores(cli):
    assert cli("start", SCORES, "-o", "marsh").status == 0
    done = cli("sample", "marsh", "--species", "Wren", "--precision", 0.9, "-n", 40, "-o", "s.csv")
    assert done.status == 0, done.err
    answered("s.csv")
    assert thresholds_in("s.csv") == {"Wren": 0.25}
    assert "burstcal thresholds" in cli("add", "marsh", "--labels", "s.csv").err


def test_answers_from_the_page_and_from_excel(tmp_path):
    sample(SCORES, 50, "s.csv", species="Wren")
    assert "no answer for 50" in burstcal.thresholds("s.csv", "out").warnings[0]
    rows = read_sheet(Source("s.csv")).rows.head(25)
    replies = [Reply(sequence, ["Wren"]) for sequence in rows["sequence"]]
    record(store_path(tmp_path / "s.csv"), rows, replies, Manner.BLIND, "")
    assert thresholds_in("s.csv") == {"Wren": None}
    sheet = pl.read_csv("s.csv", infer_schema=False)
    typed = pl.Series("class", ["no"] * 25 + ["1", "Robin|wren", "Y ", "TRUE", "yes"] * 5)
    sheet.with_columns(typed).sort("images").write_csv("s.csv", separator=";")
    assert thresholds_in("s.csv") == {"Wren": 0.25}


@pytest.mark.parametrize("answer", [None, "cannot tell", "wern", "empty"])
def test_what_is_not_confirmed_counts_as_wrong(answer):
    sheet = sample(SCORES, 50, species="Wren").sheet
    sheet = sheet.with_columns(pl.Series("class", ["yes"] * 40 + [answer] * 10))
    result = burstcal.thresholds(sheet)
    assert result.classes.select("threshold", "right").row(0) == (None, 40)
    assert len(result.warnings) == (answer in (None, "wern"))


def test_what_would_void_the_promise_is_refused(table):
    sample(SCORES, 30, "s.csv", species="Robin")
    sheet = answered("s.csv")
    other = sample(SCORES, 30, species="Robin", seed=1).sheet.cast(pl.String)
    refused = {
        "rows of Robin are missing": lambda: burstcal.thresholds(
            sheet.filter(pl.col("class") != "no")
        ),
        "do not belong together": lambda: burstcal.thresholds(
            pl.concat([sheet, other], how="diagonal")
        ),
        "is damaged": lambda: burstcal.thresholds(sheet.with_columns(drawn=pl.lit("{}"))),
        "chosen before": lambda: burstcal.thresholds(sheet, target_auto_precision=0.8),
        "Keep to that": lambda: sample(SCORES, labels=sheet, precision=0.8),
        "same scores": lambda: sample(table[:1500], labels=sheet, species="Robin"),
        "to `burstcal thresholds`": lambda: burstcal.run(SCORES, "s.csv"),
        "such as Robin": lambda: sample(SCORES, species="Robbin"),
        "are Robin, Wren": lambda: sample(SCORES),
        "such as 0.9": lambda: sample(SCORES, species="Wren", precision=90),
    }
    for message, call in refused.items():
        with pytest.raises(InputError, match=message):
            call()


def test_many_classes_without_a_threshold_take_a_few_lines():
    rows = pl.DataFrame({"class_name": [f"bird {at % 60}" for at in range(120)]})
    text = str(burstcal.thresholds(rows.with_columns(conf=0.5, verdict=pl.lit("accept"))))
    assert "0 of 60 classes have an AUTO" in text
    assert len(text.splitlines()) < 25
