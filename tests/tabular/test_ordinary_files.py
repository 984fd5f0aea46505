import gzip
import json
import re
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from surveys import loaded, megadetector_file, pairs_of

import burstcal
from burstcal import InputError
from burstcal.options import Reading
from burstcal.reading.effort_table import read_effort
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.result_folder import read_result
from burstcal.tabular import source

TABLES = {
    "scores": (
        "image,site,timestamp,class,score\n"
        "a.jpg,001,2024-05-13 10:00:00,fox,0.25\n"
        "b.jpg,001,2024-05-13 10:00:09,,\n"
        "c.jpg,1,2024-05-02 18:00:00,élan,0.5\n"
    ),
    "labels": "sequence,class,weight\n001,fox,1.5\n1,élan,2.5\n2,,\n",
    "deployments": (
        "Station,Setup_date,Retrieval_date\n001,2024-05-02 10:00:00,2024-05-13 18:00:00\n"
    ),
    "reviewed": "class_name,conf,verdict\nélan,0.25,yes\nélan,0.5,no\nélan,0.75,yes\n",
}


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def each_line(change):
    return lambda text: "".join(change(line, n) + "\n" for n, line in enumerate(text.splitlines()))


VARIANTS = {
    "semicolons": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")),
    "tabs": lambda text: text.replace(",", "\t"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "sep line": lambda text: "sep=,\n" + text,
    "title": lambda text: "Survey 2024, north\n\n" + text,
    "title that names a file": lambda text: "File,survey.csv\nSite,north\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n  \n"),
    "header case": header(lambda line: line.upper().replace(",", " , ")),
    "r": each_line(
        lambda line, n: ",".join(
            [f'"{n or ""}"', *(f'"{c}"' if c else "NA" for c in line.split(","))]
        )
    ),
    "reordered": each_line(lambda line, n: ",".join(line.split(",")[::-1])),
    "day first": lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text),
    "month names": lambda text: re.sub(r"(\d{4})-05-(\d\d)", r"\2-May-\1", text),
}


def read(kind, path, **options):
    if kind == "scores":
        survey = loaded(path, **options)
        return pairs_of(survey), survey.images.collect().rows()
    if kind == "labels":
        return read_label_files(path, Reading())[0][0].rows.drop("row").rows()
    if kind == "deployments":
        return read_effort([source.Source(path)]).deployments.drop("table", "row").rows()
    return burstcal.thresholds(path).curve.rows()


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", TABLES)
def test_a_variant_reads_as_the_clean_file(tmp_path, kind, variant):
    clean = read(kind, saved(tmp_path, TABLES[kind]))
    assert read(kind, saved(tmp_path, VARIANTS[variant](TABLES[kind]))) == clean


def test_workbooks_and_gzip(tmp_path):
    path = saved(tmp_path, TABLES["scores"])
    pl.read_csv(path, try_parse_dates=True, schema_overrides={"site": str}).write_excel(
        tmp_path / "t.xlsx"
    )
    packed = saved(tmp_path, gzip.compress(path.read_bytes()), "t.gz")
    assert read("scores", tmp_path / "t.xlsx") == read("scores", packed) == read("scores", path)


def test_what_is_ambiguous_names_its_flag(tmp_path):
    dates = saved(tmp_path, VARIANTS["day first"](TABLES["scores"].replace("13", "03")))
    with pytest.raises(InputError, match=r"row 2.*--date-order"):
        read("scores", dates)
    assert read("scores", dates, date_order="dmy")[1][0][3] == datetime(2024, 5, 3, 10)
    windows = saved(tmp_path, TABLES["scores"].encode("cp1252"))
    with pytest.raises(InputError, match=r"row 4.*--encoding"):
        read("scores", windows)
    assert ("c.jpg", "élan") in read("scores", windows, encoding="cp1252")[0]


def test_a_file_that_excel_holds_is_named(tmp_path, monkeypatch):
    def locked(path):
        raise PermissionError(13, "in use", str(path))

    path = saved(tmp_path, TABLES["scores"])
    monkeypatch.setattr(Path, "read_bytes", locked)
    with pytest.raises(InputError, match=r"table\.csv.*Excel"):
        loaded(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: gzip.compress(b"a" * 80 * 2**20), "unpacks to over"),
        (lambda: b'{"info":' + b"[" * 100_000, "nested too deeply"),
        (
            lambda: b"image," + b",".join(b"c%d" % n for n in range(20_001)) + b"\na,1",
            "20,000 columns",
        ),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        loaded(saved(tmp_path, content()))


def test_text_stays_text_and_reads_back(survey, tmp_path):
    names = {"deer": "=cmd()", "fox": "'@fox"}
    scores = survey.scores.with_columns(
        pl.col("class").replace(names),
        sequence="-" + pl.col("sequence"),
        image="+" + pl.col("image"),
    )
    scores = scores.with_columns(pl.col("class").str.replace("^'", "''"))
    labels = survey.labels.with_columns(
        pl.col("class").replace(names).str.replace("^'", "''"), sequence="-" + pl.col("sequence")
    )
    burstcal.run(scores, labels, tmp_path)
    burstcal.sample(scores, 20, tmp_path / "sheet.csv")
    for form in ("timelapse", "camtrapr"):
        burstcal.export(tmp_path, tmp_path / f"{form}.csv", to=form)
    for path in tmp_path.glob("*.csv"):
        cells = pl.read_csv(path, infer_schema=False).unpivot()["value"]
        assert not cells.str.contains("^[=+@-]").any(), path.name
    stored = read_result(tmp_path).tables["probabilities"].collect()
    assert (set(stored["class"]), stored["sequence"][0][:4]) == (
        {"=cmd()", "'@fox", "boar"},
        "-sim",
    )


def sound_files(folder):
    box = {"category": "1", "conf": 0.5, "classifications": [["0", 0.5]]}
    images = [{"file": "a/1.jpg", "datetime": "2024:05:01 10:00:00", "detections": [box]}]
    top = {"classes": ["u;a;b;c;d;e;fox"], "scores": [0.5]}
    predictions = {
        "predictions": [
            {
                "filepath": "a.mp4",
                "classifications": top,
                "detections": [{"label": "animal", "conf": 0.5}],
            }
        ]
    }
    coco = {
        "images": [{"id": 1, "file_name": "a"}],
        "categories": [{"id": 1, "name": "b"}],
        "annotations": [{"image_id": 1, "category_id": 1}],
    }
    others = [
        ("scores", megadetector_file(folder / "md.json", images).read_text()),
        ("scores", json.dumps(predictions)),
        (
            "scores",
            "filename,date,seqnum,predictionbase,scorebase\n"
            "a/1.jpg,2024:05:01 10:00:00,1,fox,0.7\n",
        ),
        ("scores", "Start (s),Common name,Confidence,File\n3,Wren,0.5,a.wav\n"),
        ("labels", json.dumps(coco)),
        ("labels", "File,RelativePath,Species\n1.jpg,A,fox\n"),
    ]
    return [(kind, text.encode()) for kind, text in [*TABLES.items(), *others]]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 9),
    st.floats(0, 1),
    st.integers(0, 12),
    st.sampled_from([b"", b'"', b",", b"\n", b"-", b"1e999", b"null", b"{}", b"\xff", b"\0"]),
)
def test_a_damaged_file_gives_a_result_or_a_message(tmp_path, which, place, lost, added):
    kind, content = sound_files(tmp_path)[which]
    at = int(place * len(content))
    try:
        assert read(kind, saved(tmp_path, content[:at] + added + content[at + lost :])) is not None
    except InputError as error:
        message = str(error)
    else:
        return
    assert message.endswith(".")
