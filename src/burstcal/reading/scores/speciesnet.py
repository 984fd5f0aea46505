"""SpeciesNet's predictions. The top five are read, and which of them its geofence barred."""

import re
from dataclasses import replace

import polars as pl
from msgspec import Struct

from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.outline import outline
from burstcal.reading.scores.class_lists import Share
from burstcal.reading.scores.rows import scores_from_rows, taxonomy
from burstcal.survey.boxes import BOX_SCHEMA, LEAST_CONFIDENCE, usable
from burstcal.survey.names import ANIMAL
from burstcal.survey.scores import Scores
from burstcal.tabular.documents import batches
from burstcal.tabular.source import Source

# With no box, the whole frame is classified. Boxes are listed from 0.01 up: this is half of that.
_NO_BOX = 0.005
# Such models classify the whole frame, apart from the detector.
_WHOLE_FRAME = re.compile(r"\db$")
_BOXES = pl.Schema({**BOX_SCHEMA, "class_index": pl.String()})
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
    bbox: tuple[float, ...] | None = None


class _Prediction(Struct, gc=False):
    filepath: str
    failures: tuple[str, ...] | None = None
    classifications: _Classifications | None = None
    detections: tuple[_Box, ...] | None = None
    model_version: str | None = None
    prediction: str | None = None
    prediction_source: str | None = None


def recognises(source: Source) -> bool:
    return outline(source).predictions is not None


def read(source: Source, reading: Reading) -> Scores:
    predictions = outline(source).predictions
    if predictions is None:
        raise InputError(f"{source.name} has no `predictions`. Leave out --scores-format.")
    parts, versions = [pl.DataFrame(schema=_ROW)], set()
    boxes, verdicts, image, last = [_BOXES.to_frame()], set(), -1, None
    for batch in batches(source, predictions, _Prediction):
        found: list[tuple[object, ...]] = []
        for each in batch:
            image, last = image + (each.filepath != last), each.filepath
            found += _boxes(each, image)
        boxes.append(pl.DataFrame(found, _BOXES, orient="row"))
        verdicts |= set(map(_verdict, batch))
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
    scores = scores_from_rows(
        source,
        "speciesnet",
        rows,
        classifier=" ".join(["SpeciesNet", *sorted(filter(None, versions))]),
        exclusive=True,
        synonyms=synonyms,
        lineages={name: taxonomy(label)[1] for label, name in names.items()},
        in_range={names[label]: stood for label, stood in sorted(filter(None, verdicts))},
    )
    column = pl.col("class_index").replace(names).cast(pl.Enum(scores.classes)).to_physical()
    return replace(scores, boxes=usable(pl.concat(boxes).with_columns(column)))


def _verdict(prediction: _Prediction) -> tuple[str, bool] | None:
    """The class on top, and whether the geofence let it stand, where the file shows that."""
    top, source = prediction.classifications, prediction.prediction_source or ""
    if not top or not top.classes:
        return None
    if source.startswith("classifier+geofence"):
        return top.classes[0], False
    return (top.classes[0], True) if prediction.prediction == top.classes[0] else None


def _boxes(prediction: _Prediction, image: int) -> list[tuple[object, ...]]:
    """Only the best box was classified, which comes first."""
    top = prediction.classifications
    named = top.classes[0] if top and top.classes else None
    return [
        (
            image,
            named if named and not at and box.label == ANIMAL else box.label,
            box.conf,
            *box.bbox,
        )
        for at, box in enumerate(prediction.detections or ())
        if box.conf >= LEAST_CONFIDENCE and box.bbox and len(box.bbox) == 4
    ]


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
        best = None
        if boxes is not None and not _WHOLE_FRAME.search(prediction.model_version or ""):
            best = max((box.conf for box in boxes), default=_NO_BOX)
        pairs = zip(top.classes, top.scores, strict=True)
        rows += [(image, failed, 0, label, score, best) for label, score in pairs]
    return rows or [(image, failed, 0, None, None, None)]
