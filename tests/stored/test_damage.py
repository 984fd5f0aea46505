"""A changed or damaged result or review store is named as such."""

import json
import shutil
from pathlib import Path

import msgspec
import polars as pl
import pytest

import burstcal
from burstcal import InputError
from burstcal.notices import Notice
from burstcal.stored import integrity, review_store
from burstcal.stored.result_folder import TABLES, read_result, read_saved_model

RELEASED = Path(__file__).with_name("v1")
DECISION = pl.col("decision")


@pytest.fixture
def folder(result, survey, tmp_path):
    return shutil.copytree(survey.folder / "result", tmp_path / "result")


@pytest.fixture(params=["with checksums", "first release"])
def any_folder(request, tmp_path):
    if request.param == "with checksums":
        return request.getfixturevalue("folder")
    return shutil.copytree(RELEASED / "result", tmp_path / "result")


def edit(path, change):
    change(pl.read_csv(path, infer_schema=False)).write_csv(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.filter(pl.col("class") == pl.first("class")),
        lambda rows: rows.with_columns(DECISION.replace("review", "accept")),
        lambda rows: rows.with_columns(DECISION.replace("reject", "accept")),
    ],
    ids=["filtered", "queue accepted", "rejections accepted"],
)
def test_edited_probabilities_are_refused_by_name(any_folder, tmp_path, change):
    edit(any_folder / "probabilities.csv", change)
    with pytest.raises(InputError, match=r"probabilities\.csv was changed"):
        burstcal.export(any_folder, tmp_path / "records.csv", to="camtrapr")
    with pytest.raises(InputError, match=r"probabilities\.csv was changed"):
        burstcal.sample(audit=any_folder, n=10)


@pytest.mark.parametrize("name", TABLES)
def test_any_table_that_lost_half_its_rows_is_refused(any_folder, name):
    edit(any_folder / f"{name}.csv", lambda rows: rows.head(len(rows) // 2))
    with pytest.raises(InputError, match=rf"{name}\.csv was changed"):
        read_result(any_folder)


def test_other_line_endings_and_a_filled_queue_are_no_change(any_folder):
    before = read_result(any_folder).tables["probabilities"].collect()
    edit(
        any_folder / "review_queue.csv", lambda rows: rows.with_columns(pl.lit("x").alias("class"))
    )
    for path in [*any_folder.glob("*.csv"), *any_folder.glob("*.json")]:
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert read_result(any_folder).tables["probabilities"].collect().equals(before)


def test_an_edited_model_is_refused_in_its_result(folder, tmp_path):
    model = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(model | {"gap": 5}))
    with pytest.raises(InputError, match=r"model\.json was changed"):
        read_result(folder)
    with pytest.raises(InputError, match=r"model\.json was changed"):
        read_saved_model(folder / "model.json")
    assert read_saved_model(Path(shutil.copy(folder / "model.json", tmp_path))).gap == 5


def test_a_summary_with_any_key_missing_is_refused_or_gives_the_same(folder, tmp_path):
    path, output = folder / "summary.json", tmp_path / "records.csv"
    whole = json.loads(path.read_text())

    def outputs():
        burstcal.export(folder, output, to="camtrapr")
        return output.read_bytes(), burstcal.sample(audit=folder, n=5).sheet["sequence"].to_list()

    expected, refused = outputs(), {}
    damaged = {key: {k: v for k, v in whole.items() if k != key} for key in whole}
    for part in ("settings", "tables", "survey"):
        for key in whole[part]:
            damaged[part, key] = whole | {part: {k: v for k, v in whole[part].items() if k != key}}
    for key, summary in damaged.items():
        path.write_text(json.dumps(summary))
        try:
            assert outputs() == expected, key
        except InputError as error:
            refused[key] = str(error)
    assert all("Run burstcal again" in refused[key] for key in ("files", "policy", "work"))
    assert all("summary.json" in text and "\n" not in text for text in refused.values())


def test_a_store_cut_short_at_any_length_is_refused(tmp_path):
    sheet = Path(shutil.copy(RELEASED / "sample.csv", tmp_path))
    whole, store = (RELEASED / "sample.review.sqlite").read_bytes(), review_store.store_path(sheet)
    for size in {0, 1, 15, 100, *range(0, len(whole), 512), *range(len(whole) - 1, 0, -97)}:
        store.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"review store .* cannot be used"):
            review_store.stored_labels(store)
    for size in (0, len(whole) - 400):
        store.write_bytes(whole[:size])
        for labels in (sheet, store):
            with pytest.raises(InputError, match=r"review store .* cannot be used"):
                burstcal.run(RELEASED / "scores.csv", labels)


def test_exports_repeat_doubts_and_need_no_withdrawn_number(folder, tmp_path):
    ranked = read_result(folder).commonest_classes
    burstcal.export(folder, tmp_path / "before.csv", to="camtrapr", accepted=True)
    edit(folder / "counts.csv", lambda t: t.with_columns(estimate=None, lower=None, upper=None))
    edit(folder / "site_counts.csv", lambda t: t.with_columns(expected=None))
    summary = json.loads((folder / "summary.json").read_text())
    summary["doubts"] = [msgspec.to_builtins(Notice("made-up", "In doubt.", ("totals",)))]
    summary["checksums"] = {n: integrity.checksum(folder / n) for n in summary["checksums"]}
    (folder / "summary.json").write_text(json.dumps(summary))
    for to in ("camtrapr", "timelapse", "megadetector", "parquet", "deployments-template"):
        assert burstcal.export(folder, tmp_path / to, to=to).warnings[0] == "In doubt."
    assert (tmp_path / "camtrapr").read_bytes() == (tmp_path / "before.csv").read_bytes()
    assert "In doubt." in (tmp_path / "parquet" / "export-parquet.json").read_text()
    counts = read_result(folder).tables["counts"].collect()
    by_scores = counts.sort(pl.max_horizontal("confirmed", "over_half"), descending=True)["class"]
    assert read_result(folder).commonest_classes == by_scores.to_list() != sorted(ranked)
