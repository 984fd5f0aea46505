"""MegaDetector's format, with each sequence's probabilities as the classes of its boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.exports.privacy import privacy_of
from burstcal.exports.records import pairs_of
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.reading.outline import outline
from burstcal.reading.pieces import in_pieces
from burstcal.reading.scores.megadetector import detector_class
from burstcal.survey.classes import mapped
from burstcal.survey.inputs import Input
from burstcal.survey.names import ANIMAL, PERSON, VEHICLE, name_key
from burstcal.survey.taxa import Taxa
from burstcal.tabular.documents import batches
from burstcal.tabular.source import Source

Entry = dict[str, Any]

_CATEGORIES = {ANIMAL: "1", PERSON: "2", VEHICLE: "3"}
_MOST_CLASSES = 5
_SHOWN_FROM = 0.2  # the `conf` from which viewers show a box
_WHOLE_FRAME = [0.0, 0.0, 1.0, 1.0]
_STILLS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".wav", ".flac")
_KEPT = ("datetime", "width", "height", "frame_rate", "frames_processed", "exif_metadata")
# Timelapse drops boxes and classes under a part of these, and by default hides classes under 0.2.
_INFO = {
    "detector_metadata": {
        "typical_detection_threshold": _SHOWN_FROM,
        "conservative_detection_threshold": 0.05,
    },
    "classifier_metadata": {"typical_classification_threshold": 0.075},
}


@dataclass(frozen=True)
class _Classes:
    names: list[str]
    categories: list[str]  # of each name
    by_sequence: dict[str, list[tuple[int, float]]]  # the most probable first

    def on_box(self, sequence: str, category: str, own: str = "") -> list[tuple[str, float]]:
        """Viewers show a box's best class alone, so a second species keeps its own box."""
        pairs = self.by_sequence.get(sequence, ())
        listed = [(k, p) for k, p in pairs if self.categories[k] == category]
        mine = (
            at for at, (k, p) in enumerate(listed) if p >= 0.5 and name_key(self.names[k]) == own
        )
        return [(str(k), p) for k, p in listed[next(mine, 0) :]]

    def frame_box(self, sequence: str, conf: float) -> Entry:
        pairs = self.by_sequence.get(sequence)
        category = self.categories[pairs[0][0]] if pairs else _CATEGORIES[ANIMAL]
        box = {"category": category, "conf": round(conf, 6), "bbox": _WHOLE_FRAME}
        return box | {"classifications": self.on_box(sequence, category)}


def write(request: ExportRequest) -> str:
    privacy, sequences = privacy_of(request, people=False), request.sequences()
    files = request.distinct_files(sequences.filter(~privacy.covers()))
    classes, complete, rateless = _classes(request, privacy.shown), True, 0
    # Timelapse warns of a class that has the name of a detection category.
    names = [
        f"{name} (sequence)" if name_key(name) in _CATEGORIES else name for name in classes.names
    ]
    with request.to_file() as draft, draft.open("wb") as file:
        file.write(b'{"images":[\n')
        for number, entry in enumerate(_entries(request, files, classes)):
            if not entry["file"].lower().endswith(_STILLS):
                complete &= "frames_processed" in entry and entry.get("frame_rate", -1) >= 0
                rateless += entry.get("frame_rate", 0) <= 0
            file.write((b",\n" if number else b"") + msgspec.json.encode(entry))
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
    if rateless:
        text = (
            f"The scores give no frame rate for {counted(rateless, 'video')}, and without one "
            "Timelapse shows no recognition."
        )
        cure = Cure("For Timelapse, export its own table", option="to", choices=("timelapse",))
        request.warnings.append(Notice("no-frame-rate", text, cure=cure))
    advice = (
        "A box's classes are its burst's labels, or else its calibrated probabilities. Its `conf` "
        "is the detector's own, except for a box around the whole frame."
    )
    return "\n".join([advice, *privacy.left_out(sequences)])


def _category(name: str, taxa: Taxa) -> str:
    return _CATEGORIES.get(taxa.of(name).kind, _CATEGORIES[ANIMAL])


def _classes(request: ExportRequest, names: list[str]) -> _Classes:
    pairs = pl.concat(pairs_of(request, name) for name in names).filter(pl.col("probability") > 0)
    top = (
        pairs.sort("probability", "class", descending=True)
        .group_by("sequence")
        .agg(
            pl.col("class").replace_strict(names, range(len(names))).head(_MOST_CLASSES),
            pl.col("probability").round(6).head(_MOST_CLASSES),
        )
    )
    return _Classes(
        names,
        [_category(name, request.fieldwork.taxa) for name in names],
        {sequence: list(zip(*rest, strict=True)) for sequence, *rest in top.iter_rows()},
    )


def _entries(request: ExportRequest, files: pl.DataFrame, classes: _Classes) -> Iterator[Entry]:
    left = files.select("file", "path", "sequence").rows_by_key("file", unique=True)
    p_not_empty = dict(request.table("sequences").select("sequence", "p_not_empty").iter_rows())
    # The files of a sequence with a record wait here until one of them has a box that shows it.
    unshown: dict[str, list[Entry]] = {each: [] for each in request.pairs("accept")["sequence"]}
    for sequence, entry in _with_boxes(request, left, classes):
        if sequence not in unshown:
            yield entry
            continue
        unshown[sequence].append(entry)
        boxes = entry["detections"] or ()
        if any(box["conf"] >= _SHOWN_FROM and box["classifications"] for box in boxes):
            yield from unshown.pop(sequence)
    for sequence, entries in unshown.items():
        for entry in entries:
            if entry["detections"] is not None:
                frame = {"frame_number": 0} if "frame_rate" in entry else {}
                conf = max((p for _, p in classes.by_sequence.get(sequence, ())), default=0.0)
                entry["detections"].insert(0, classes.frame_box(sequence, conf) | frame)
            yield entry
    if left:
        text = (
            f"burstcal has no boxes for {len(left):,} of the images. Each gets one box around "
            "the whole frame, whose `conf` is the probability that its burst is not empty."
        )
        request.warnings.append(Notice("no-boxes", text))
    for path, sequence in left.values():
        if (conf := p_not_empty[sequence]) is None:
            yield {"file": path, "failure": "not processed", "detections": None}
        else:
            yield {"file": path, "detections": [classes.frame_box(sequence, conf)]}


def _with_boxes(
    request: ExportRequest, left: dict[str, Any], classes: _Classes
) -> Iterator[tuple[str, Entry]]:
    """Each sequence and entry that the scores' own files have. They are taken out of `left`."""
    class_map = request.record.model.class_map
    for given in reversed(request.record.summary.inputs):  # an image's newest scores count
        if given.role != "scores" or given.format not in ("megadetector", "speciesnet"):
            continue
        for entry in _reread(given):
            if entry["file"] not in left:
                continue
            path, sequence = left.pop(entry["file"])
            for box in entry["detections"] or ():
                own = name_key(mapped(box.pop("own"), (), class_map))
                box["classifications"] = classes.on_box(sequence, box["category"], own)
            yield sequence, entry | {"file": path}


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
        "category": _CATEGORIES.get(name_key(kind), _CATEGORIES[ANIMAL]),
        "conf": float(box["conf"] if box.get("prev_conf") is None else box["prev_conf"]),
        "bbox": box.get("bbox") or _WHOLE_FRAME,
        "own": species.get(str(listed[0][0]), kind) if listed else kind,
        **({} if frame is None else {"frame_number": frame}),
    }
