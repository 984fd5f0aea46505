"""A large JSON file is read in pieces. Here a small one counts as large."""

import json

import pytest
from surveys import loaded

from burstcal import InputError
from burstcal.options import Reading
from burstcal.reading import pieces
from burstcal.reading.loading import load_survey
from burstcal.workers.pool import workers_for

NAMES = {
    "detection_categories": {"1": "animal"},
    "classification_categories": {"0": "deer", "1": "fox"},
}


def entry(number, **more):
    boxes = [
        {"category": "1", "conf": conf, "classifications": [[str(number % 2), number / 100]]}
        for conf in (0.9, 0.4)
    ]
    name = f'site{number % 3}/é "}}, {{"file": {number}.jpg'
    time = f"2024:05:01 10:{number // 2:02}:{number % 7:02}"
    return {"file": name, "datetime": time, "detections": boxes, **more}


IMAGES = [entry(n, manually_checked=n % 20 == 0) for n in range(60)]
PREDICTIONS = [
    {
        "filepath": f"A/20240501_10{n:02}07.jpg",
        "classifications": {"classes": [f"{n // 9}"], "scores": [0.5]},
    }
    for n in range(60)
]


def in_pieces(monkeypatch):
    monkeypatch.setattr("burstcal.workers.pool.LARGE_FROM_BYTES", 1)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2500)


def contents(survey):
    tables = [table.rows() for block in survey.blocks for table in vars(block.load()).values()]
    return tables, survey.classes, survey.warnings, survey.inputs


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"images": IMAGES} | NAMES, indent=1).replace("\n", "\r\n"),
        "\ufeff" + json.dumps(NAMES | {"images": IMAGES}, sort_keys=True, ensure_ascii=False),
        json.dumps(NAMES | {"images": [entry(61, crops=IMAGES), *IMAGES]}),
        json.dumps({"predictions": PREDICTIONS}),
    ],
    ids=["names last", "names first", "entries within entries", "SpeciesNet"],
)
def test_pieces_give_what_the_whole_file_gives(text, tmp_path, monkeypatch):
    path = tmp_path / "scores.json"
    path.write_bytes(text.encode())
    whole = contents(loaded(path))
    in_pieces(monkeypatch)
    assert len(pieces.pieces_of(path)) > 2
    assert contents(loaded(path)) == whole


def test_a_large_file_uses_other_processes_unasked(tmp_path, monkeypatch):
    path = tmp_path / "scores.json"
    path.write_text(json.dumps({"images": IMAGES} | NAMES))
    whole = contents(loaded(path))
    in_pieces(monkeypatch)
    with workers_for(Reading(), [path]) as workers:
        assert workers.folder is not None
        assert contents(load_survey([path], Reading(), workers)) == whole


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:-300], "cut short or damaged"),
        (lambda text: text[:6000] + "\0" * 900 + text[6900:], "cut short or damaged"),
        (lambda text: text.replace('"2024:05:01 10:25:01"', "5"), "counted from byte"),
    ],
)
def test_a_damaged_large_file_is_refused(damage, words, tmp_path, monkeypatch):
    (tmp_path / "scores.json").write_text(damage(json.dumps(NAMES | {"images": IMAGES})))
    in_pieces(monkeypatch)
    with pytest.raises(InputError, match=words):
        loaded(tmp_path / "scores.json")
