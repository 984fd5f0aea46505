"""SpeciesNet's predictions. The top five are read, from before geofence and roll-up."""

import polars as pl
from msgspec import Struct

from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.outline import outline
from burstcal.reading.scores.class_lists import Share
from burstcal.reading.scores.rows import scores_from_rows, taxonomy
from burstcal.survey.scores import Scores
from burstcal.tabular.documents import batches
from burstcal.tabular.source import Source

# With no box, the whole frame is classified. Boxes are listed from 0.01 up: this is half of that.
_NO_BOX = 0.005
_ROW = pl.Schema(
    {"image": str, "failed": bool, "box_index": int, "class": str, "score": float, "box": float}
)
_Row = tuple[str, bool, int, str | None, float | None, float | None]


class _Classifications(Struct, gc=False):
    classes: tuple[str, ...] = ()
    scores: tuple[Share, ...] = ()

    def __post_init__(self) -> None:
        if len(self.classes) != len(self.scores):
            raise ValueError("`classes` and `scores` differ in length")


class _Box(Struct, gc=False):
    label: str
    conf: Share


class _Prediction(Struct, gc=False):
    filepath: str
    failures: tuple[str, ...] | None = None
    classifications: _Classifications | None = None
    detections: tuple[_Box, ...] | None = None
    model_version: str | None = None


def recognises(source: Source) -> bool:
    return outline(source).predictions is not None


def read(source: Source, reading: Reading) -> Scores:
    predictions = outline(source).predictions
    if predictions is None:
        raise InputError(f"{source.name} has no `predictions`. Leave out --scores-format.")
    parts, versions = [pl.DataFrame(schema=_ROW)], set()
    for batch in batches(source, predictions, _Prediction):
        versions |= {prediction.model_version for prediction in batch}
        records = [row for prediction in batch for row in _rows(prediction)]
        parts.append(pl.DataFrame(records, schema=_ROW, orient="row"))
    rows = pl.concat(parts)
    labels = rows["class"].drop_nulls().unique().sort().to_list()
    names = {label: _display_name(label) for label in labels}
    synonyms: dict[str, tuple[str, ...]] = {}
    for label, name in names.items():
        synonyms[name] = synonyms.get(name, ()) + taxonomy(label)[0]
    # Two labels may share a name, and are then one class.
    rows = rows.with_columns(pl.col("class").replace(names)).with_columns(
        score=pl.when(pl.col("box_index") == 0)
        .then(pl.col("score").sum().over(pl.col("image").rle_id(), "box_index", "class"))
        .otherwise("score")
        .clip(0, 1)
    )
    return scores_from_rows(
        source,
        "speciesnet",
        rows,
        classifier=" ".join(["SpeciesNet", *sorted(filter(None, versions))]),
        exclusive=True,
        synonyms=synonyms,
        lineages={name: taxonomy(label)[1] for label, name in names.items()},
    )


def _display_name(label: str) -> str:
    return label.split(";")[-1].strip() or next(iter(taxonomy(label)[0]), label)


def _rows(prediction: _Prediction) -> list[_Row]:
    image, boxes, top = prediction.filepath, prediction.detections, prediction.classifications
    failed = bool(set(prediction.failures or ()) - {"GEOLOCATION"}) or (boxes is None and not top)
    rows: list[_Row] = [
        (image, failed, index, box.label, box.conf, None)
        for index, box in enumerate(boxes or (), start=1)
    ]
    if top:
        best = None if boxes is None else max((box.conf for box in boxes), default=_NO_BOX)
        pairs = zip(top.classes, top.scores, strict=True)
        rows += [(image, failed, 0, label, score, best) for label, score in pairs]
    return rows or [(image, failed, 0, None, None, None)]
