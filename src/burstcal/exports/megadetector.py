"""MegaDetector's format, with each sequence's probabilities as the classes of its boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.errors import InputError
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.reading.outline import outline
from burstcal.reading.pieces import in_pieces
from burstcal.reading.scores.megadetector import detector_class
from burstcal.survey.classes import is_species, mapped
from burstcal.survey.inputs import Input
from burstcal.survey.names import ANIMAL, PERSON, VEHICLE, name_key
from burstcal.tabular.documents import batches
from burstcal.tabular.source import Source

Entry = dict[str, Any]

_CATEGORIES = {ANIMAL: "1", PERSON: "2", VEHICLE: "3"}
_MOST_CLASSES = 5
_STILLS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".wav", ".flac")
_KEPT = ("datetime", "width", "height", "frame_rate", "frames_processed", "exif_metadata")
# Timelapse drops boxes and classes under a part of these, and by default hides classes under 0.2.
_INFO = {
    "detector_metadata": {
        "typical_detection_threshold": 0.2,
        "conservative_detection_threshold": 0.05,
    },
    "classifier_metadata": {"typical_classification_threshold": 0.075},
}


@dataclass(frozen=True)
class _Classes:
    names: list[str]
    by_sequence: dict[str, list[tuple[int, float]]]  # the most probable first

    def on_box(self, sequence: str, category: str, own: str) -> list[tuple[str, float]]:
        """Viewers show a box's best class alone, so a second species keeps its own box."""
        keys = {k: name_key(self.names[k]) for k, _ in self.by_sequence.get(sequence, ())}
        listed = [
            (k, p) for k, p in self.by_sequence.get(sequence, ()) if _category(keys[k]) == category
        ]
        first = next((at for at, (k, p) in enumerate(listed) if keys[k] == own and p >= 0.5), 0)
        return [(str(k), p) for k, p in listed[first:]]


def write(request: Request) -> str:
    files = request.distinct_files().join(
        request.table("sequences"), "sequence", maintain_order="left"
    )
    classes, complete = _classes(request), True
    # Timelapse warns of a class that has the name of a detection category.
    names = [
        f"{name} (sequence)" if name_key(name) in _CATEGORIES else name for name in classes.names
    ]
    with request.to_file() as draft, draft.open("wb") as file:
        file.write(b'{"images":[\n')
        for number, entry in enumerate(_entries(request, files, classes)):
            still = entry["file"].lower().endswith(_STILLS)
            complete &= still or ("frames_processed" in entry and entry.get("frame_rate", -1) >= 0)
            file.write(b",\n" * bool(number) + msgspec.json.encode(entry))
        rest = {
            "detection_categories": {number: name for name, number in _CATEGORIES.items()},
            "classification_categories": dict(enumerate(names)),
            # Later versions require facts of each video that an older source does not have.
            "info": {
                "format_version": "1.6" if complete else "1.3",
                "classifier": "burstcal",
                **_INFO,
            },
        }
        file.write(b"\n]," + msgspec.json.encode(rest)[1:] + b"\n")
    return (
        "A box's classes are its sequence's labels, or else its calibrated probabilities. Its "
        "`conf` is the detector's own."
    )


def _category(key: str) -> str:
    return _CATEGORIES[ANIMAL] if is_species(key) else _CATEGORIES.get(key, _CATEGORIES[ANIMAL])


def _classes(request: Request) -> _Classes:
    names = list(request.record.tables["counts"].collect()["class"])
    as_labelled = pl.col("label").cast(pl.Float64).fill_null(pl.col("probability"))
    pairs = request.record.tables["probabilities"].with_columns(probability=as_labelled)
    pairs = pairs.filter(pl.col("probability") > 0).sort("probability", "class", descending=True)
    top = pairs.group_by("sequence").agg(
        pl.col("class").replace_strict(names, range(len(names))).head(_MOST_CLASSES),
        pl.col("probability").round(6).head(_MOST_CLASSES),
    )
    return _Classes(
        names,
        {sequence: list(zip(*rest, strict=True)) for sequence, *rest in top.collect().iter_rows()},
    )


def _entries(request: Request, files: pl.DataFrame, classes: _Classes) -> Iterator[Entry]:
    left = {
        name: rest
        for name, *rest in files.select(
            "file", "path", "sequence", "top_class", "p_not_empty"
        ).iter_rows()
    }
    class_map = request.record.model.class_map
    for given in request.record.summary.inputs:
        if given.role != "scores" or given.format not in ("megadetector", "speciesnet"):
            continue
        for entry in _reread(given):
            if entry["file"] not in left:
                continue
            path, sequence, *_ = left.pop(entry["file"])
            for box in entry["detections"] or ():
                own = name_key(mapped(box.pop("own"), (), class_map))
                box["classifications"] = classes.on_box(sequence, box["category"], own)
            yield entry | {"file": path}
    if left:
        request.warnings.append(
            Notice(
                "no-boxes",
                f"burstcal has no boxes for {len(left):,} of the images. Each gets one box around "
                "the whole frame, whose `conf` is the probability that its sequence is not empty.",
            )
        )
    for path, sequence, top, p_not_empty in left.values():
        if p_not_empty is None:
            yield {"file": path, "failure": "not processed", "detections": None}
            continue
        category = _category(name_key(top or ANIMAL))
        box = {"category": category, "conf": round(p_not_empty, 6), "bbox": [0.0, 0.0, 1.0, 1.0]}
        yield {
            "file": path,
            "detections": [box | {"classifications": classes.on_box(sequence, category, "")}],
        }


def _reread(given: Input) -> Iterator[Entry]:
    source = Source(Path(given.path or ""))
    if source.checksum() != given.sha256:
        raise InputError(
            f"{given.path} has changed since the run, so its boxes may not match. Run again."
        )
    for part in in_pieces(source):
        yield from _entries_in(part, given)


def _entries_in(source: Source, given: Input) -> Iterator[Entry]:
    parts = outline(source)
    categories = {
        key: detector_class(name) for key, name in (parts.detection_categories or {}).items()
    }
    for batch in batches(source, parts.images or parts.predictions or [], Entry):
        for image in batch:
            failure = image.get("failure") or ", ".join(
                sorted(set(image.get("failures") or ()) - {"GEOLOCATION"})
            )
            boxes = image.get("detections")
            entry = {"file": image.get("file", image.get("filepath"))}
            entry |= {key: image[key] for key in _KEPT if image.get(key) is not None}
            if failure or (boxes is None and given.format == "megadetector"):
                yield entry | {"failure": failure or "not processed", "detections": None}
            elif boxes is not None:
                species = parts.classification_categories or {}
                yield entry | {"detections": [_box(box, categories, species) for box in boxes]}


def _box(box: Entry, categories: dict[str, str], species: dict[str, str]) -> Entry:
    kind = box.get("label") or categories[str(box["category"])]
    listed = box.get("classifications") or ()
    frame = box.get("frame_number", box.get("frame"))
    return {
        "category": _category(name_key(kind)),
        "conf": float(box["conf"] if box.get("prev_conf") is None else box["prev_conf"]),
        "bbox": box.get("bbox") or [0.0, 0.0, 1.0, 1.0],
        "own": species.get(str(listed[0][0]), kind) if listed else kind,
        **({} if frame is None else {"frame_number": frame}),
    }
