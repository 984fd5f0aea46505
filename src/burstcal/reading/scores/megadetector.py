"""MegaDetector's batch output, of any version, and the dialects that other tools write."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, ClassVar

import numpy as np
import polars as pl
from msgspec import Meta, MsgspecError, Raw, Struct, structs

from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.outline import Outline, outline
from burstcal.reading.scores.class_lists import NO_LIST, Id, Share, decoded, pairs_in, shapes_of
from burstcal.reading.scores.rows import completed, smoothing_warning, taxonomy
from burstcal.stats.arrays import Floats, Integers, largest_by
from burstcal.survey.boxes import BOX_SCHEMA, LEAST_CONFIDENCE, SHAPE, no_boxes, usable
from burstcal.survey.classes import added_up
from burstcal.survey.names import ANIMAL, CANNOT_TELL, PERSON, VEHICLE, name_key
from burstcal.survey.scores import IMAGE_SCHEMA, SCORE_SCHEMA, Scores
from burstcal.tabular.dates import SAY_ORDER, AmbiguousDateError, parse_offsets, parse_times
from burstcal.tabular.documents import BrokenRunError, Run, batches
from burstcal.tabular.source import Source

UNIDENTIFIED = "unidentified animal"  # AddaxAI's name for the detector's `animal`


class _Box(Struct, gc=False):
    category: Id
    conf: Annotated[float, Meta(ge=-1, le=1)]  # negated where it repeats suspiciously
    bbox: Raw = NO_LIST  # decoded only for the boxes that are kept
    classifications: Raw = NO_LIST
    raw_classifications: Raw = NO_LIST  # before roll-up and geofence
    prev_conf: Share | None = None  # AddaxAI 6 moves the detector's confidence here
    frame_number: Id | None = None
    frame: Id | None = None
    verified: Any = None  # by a person, in AddaxAI 7, who may have changed the class or the score


class _UsualBox(Struct, gc=False, forbid_unknown_fields=True):
    """Most files have no more, which spares a look at each box."""

    category: Id
    conf: Annotated[float, Meta(ge=-1, le=1)]
    bbox: Raw = NO_LIST
    classifications: Raw = NO_LIST
    raw_classifications: ClassVar[Raw] = NO_LIST
    frame_number: ClassVar[None] = None
    frame: ClassVar[None] = None


class _Exif(Struct, gc=False):
    DateTimeOriginal: Any = None


class _Image(Struct, gc=False):
    file: str
    detections: tuple[_Box, ...] | None = None
    failure: str | None = None
    datetime: str | None = None
    exif_metadata: _Exif | None = None
    frames_processed: tuple[Id, ...] | None = None
    manually_checked: bool | None = None
    pre_smoothing_description: Any = None


class _UsualImage(_Image, gc=False):
    detections: tuple[_UsualBox, ...] | None = None  # type: ignore[assignment]


def recognises(source: Source) -> bool:
    parts = outline(source)
    return parts.images is not None and parts.detection_categories is not None


def read(source: Source, reading: Reading) -> Scores:
    if not recognises(source):
        raise InputError(
            f"{source.name} lacks `images` or `detection_categories`, so it is not MegaDetector "
            "output. Leave out --scores-format."
        )
    parts = outline(source)
    info = parts.info if isinstance(parts.info, dict) else {}
    converted = info.get("detector") == "converted_from_predictions_json"
    reader = _Reader(source, parts, converted)
    for batch in _batches(source, parts.images or []):
        try:
            reader.add(batch)
        except MsgspecError as error:
            raise _bad_list(source, batch) from error
    images, tally = pl.concat(reader.images), reader.seen
    times = _times(source, images["time"])
    # A camera whose clock was never set writes zeros or blanks.
    tally["unreadable"] = times.null_count() - images["time"].null_count()
    smoothed = converted or tally["smoothed"] or tally["rewritten"] or "addaxai" in info
    if not smoothed and "speciesnet" in str(info.get("classifier")).lower():
        tally["ensemble"] = tally["classified"]
    names = parts.classification_categories or {}
    taxa = {
        names[key]: taxonomy(text)
        for key, text in (parts.classification_category_descriptions or {}).items()
        if text and key in names
    }
    models = [str(info[key]) for key in ("detector", "classifier") if info.get(key)]
    return Scores(
        source.name,
        "megadetector",
        completed(
            images.with_columns(timestamp=times, offset=parse_offsets(images["time"])), IMAGE_SCHEMA
        ).select(IMAGE_SCHEMA.names()),
        pl.concat(reader.scores),
        tuple(reader.classes),
        usable(pl.concat(reader.boxes)),
        classifier=" + ".join(models) or None,
        exclusive=True,
        synonyms={name: synonyms for name, (synonyms, _) in taxa.items()},
        lineages={name: lineage for name, (_, lineage) in taxa.items()},
        warnings=(smoothing_warning(source),) if smoothed else (),
        tally=tally,
    )


def _batches(source: Source, entries: list[Raw]) -> Iterable[list[_Image]]:
    if isinstance(entries, Run):
        with suppress(BrokenRunError):
            return list(batches(source, entries, _UsualImage))
    return batches(source, entries, _Image)


def detector_class(name: str) -> str:
    return ANIMAL if name == UNIDENTIFIED else name


class _Reader:
    """Turns batches of images into columns. A loop per box in Python would double the time."""

    def __init__(self, source: Source, parts: Outline, converted: bool) -> None:
        self.source, self.converted = source, converted
        self.categories = {
            k: detector_class(v) for k, v in (parts.detection_categories or {}).items()
        }
        self.species = parts.classification_categories or {}
        names = [*self.categories.values(), *self.species.values(), ANIMAL]
        spelled = {name_key(name): name for name in sorted(names, reverse=True)}
        self.classes = list(dict.fromkeys(spelled[name_key(name)] for name in names))
        order = {name: index for index, name in enumerate(self.classes)}
        self.position = {name: order[spelled[name_key(name)]] for name in names}
        self.names_repeat = len(set(map(name_key, self.species.values()))) < len(self.species)
        self.images = [pl.DataFrame(schema={"image": str, "time": str, "failed": bool})]
        self.scores = [pl.DataFrame(schema=SCORE_SCHEMA)]
        self.boxes = [no_boxes()]
        self.seen: Counter[str] = Counter()

    def add(self, images: list[_Image]) -> None:
        boxes = list(chain.from_iterable([image.detections or () for image in images]))
        odd = [boxes[index] for index in _unusual(boxes)]
        if any(box.verified for box in odd):
            self._mark_verified(images)
        self.seen["checked"] += sum(map(bool, map(attrgetter("manually_checked"), images)))
        self.seen["smoothed"] += any(map(attrgetter("pre_smoothing_description"), images))
        if any(map(attrgetter("frames_processed"), images)) or any(
            box.frame_number is not None or box.frame for box in odd
        ):
            images = [frame for image in images for frame in _frames(image)]
            boxes = list(chain.from_iterable([image.detections or () for image in images]))
        columns = {
            "image": [image.file for image in images],
            "time": [image.datetime or _exif_time(image) for image in images],
            "failed": [
                image.detections is None or bool(image.failure or image.manually_checked)
                for image in images
            ],
        }
        self.images.append(pl.DataFrame(columns, schema=self.images[0].schema))
        owner = _owners([image.detections or () for image in images]) + self.seen["images"]
        self.seen["images"] += len(images)
        if boxes:
            self._add_boxes(boxes, owner, _unusual(boxes) if odd else [])

    def _mark_verified(self, images: list[_Image]) -> None:
        """Confirmed boxes go too: without the corrected ones they would never be wrong."""
        for image in images:
            for box in filter(attrgetter("verified"), image.detections or ()):
                image.manually_checked = True
                score = next((each.score for each in decoded(box.classifications)), box.conf)
                self.seen["corrected" if score >= 1 else "confirmed"] += 1

    def _add_boxes(self, boxes: list[_Box], owner: Integers, odd: list[int]) -> None:
        conf = np.array([box.conf for box in boxes])
        category = self._positions([box.category for box in boxes], self.categories)
        lists = [box.classifications for box in boxes]
        for index in odd:
            if b"," in bytes(boxes[index].raw_classifications):
                lists[index] = boxes[index].raw_classifications
                self.seen["raw"] += 1
        for index in [index for index in odd if boxes[index].prev_conf is not None]:
            self.seen["rewritten"] += 1
            if not decoded(lists[index]):
                self._append(
                    [owner[index]],
                    [index],
                    [category[index]],
                    [conf[index]],
                    [boxes[index].prev_conf],
                )
            conf[index], category[index] = boxes[index].prev_conf, self.position[ANIMAL]
        real = np.flatnonzero(conf >= 0)
        self._append(owner[real], real, category[real], conf[real], np.full(len(real), np.nan))
        kept = np.flatnonzero(conf >= LEAST_CONFIDENCE)
        shapes = shapes_of([boxes[index].bbox for index in kept.tolist()])
        found = {"image_index": owner[kept], "confidence": conf[kept]}
        if self.converted:
            # The converter copies one verdict onto every box, and invents a box where none was.
            keys = np.array([name_key(name) for name in self.classes])[category]
            conf = np.where(np.isin(keys, [PERSON, VEHICLE]), -1, conf)
            conf[keys == CANNOT_TELL] = np.nan
            kept_here = ~np.isnan(conf[kept])
            found["confidence"] = np.where(kept_here, found["confidence"], 0)
        found["class_index"] = self._add_classes(lists, owner, conf, category)[kept]
        frame = pl.DataFrame(found | dict(zip(SHAPE, shapes.T, strict=True)))
        self.boxes.append(frame.select(BOX_SCHEMA.names()).cast(BOX_SCHEMA))

    def _add_classes(
        self, lists: list[Raw], owner: Integers, conf: Floats, category: Integers
    ) -> Integers:
        """Returns the likeliest class of each box, which is its `category` where it has none."""
        box, ids, scores = pairs_in(lists)
        self.seen["classified"] += len(box)
        self.seen["raw"] += int((box[1:] == box[:-1]).sum())  # a roll-up leaves one class a box
        if (conf < 0).any():
            kept = ~(conf[box] < 0)
            box, ids, scores = box[kept], ids[kept], scores[kept]
        species = self._positions(ids, self.species)
        self._append(owner[box], box, species, np.minimum(scores, 1), conf[box])
        if self.names_repeat:
            self.scores[-1] = added_up(self.scores[-1].with_columns(old=ids), True).drop("old")
        top = np.flatnonzero(scores == largest_by(box, scores, len(lists), 0)[box])
        likeliest = category.copy()
        likeliest[box[top]] = species[top]
        return likeliest

    def _append(self, *columns: Any) -> None:
        kinds = (np.uint32, np.uint32, np.uint32, np.float64, np.float64)
        arrays = (np.asarray(column, kind) for column, kind in zip(columns, kinds, strict=True))
        frame = pl.DataFrame(dict(zip(SCORE_SCHEMA, arrays, strict=True)))
        self.scores.append(frame.with_columns(pl.col("box").fill_nan(None)))

    def _positions(self, ids: Any, names: dict[str, str]) -> Integers:
        column = np.asarray(ids, dtype=np.int64)
        numbers = pl.Series(column).unique().sort().to_numpy()
        for number in numbers:
            if str(number) not in names:
                raise InputError(
                    f"{self.source.name}: a box has the category {number}, which the file's lists "
                    "of categories do not name. Export the file again."
                )
        positions = np.array([self.position[names[str(each)]] for each in numbers], dtype=np.int64)
        if numbers.max(initial=0) > len(column):
            return positions[numbers.searchsorted(column)]
        table = np.zeros(numbers.max(initial=0) + 1, dtype=np.int64)
        table[numbers] = positions
        return table[column]


def _unusual(boxes: list[_Box]) -> list[int]:
    """Those with more than a category, a confidence and classes. One pass finds them all."""
    if boxes and isinstance(boxes[0], _UsualBox):
        return []
    return [
        index
        for index, box in enumerate(boxes)
        if box.verified
        or box.frame
        or box.frame_number is not None
        or box.prev_conf is not None
        or box.raw_classifications is not NO_LIST
    ]


def _bad_list(source: Source, images: list[_Image]) -> InputError:
    for image in images:
        try:
            for box in image.detections or ():
                decoded(box.classifications)
                decoded(box.raw_classifications)
        except MsgspecError as error:
            return InputError(
                f"{source.name}, the `classifications` of {image.file!r}: {error}. Correct that "
                "entry, or export the file again."
            )
    return InputError(f"{source.name} has `classifications` that are damaged. Export it again.")


def _owners(groups: list[Any]) -> Integers:
    sizes = np.fromiter(map(len, groups), np.int64, len(groups))
    return np.repeat(np.arange(len(groups), dtype=np.int64), sizes)


def _exif_time(image: _Image) -> str | None:
    time = image.exif_metadata and image.exif_metadata.DateTimeOriginal
    return time if isinstance(time, str) else None


def _frames(image: _Image) -> Iterable[_Image]:
    """A video as one image for each frame that was processed."""
    by_frame: dict[int, list[_Box]] = {number: [] for number in image.frames_processed or ()}
    boxes = image.detections or ()
    if not by_frame and not any(box.frame_number is not None or box.frame for box in boxes):
        return [image]
    for box in boxes:
        by_frame.setdefault(box.frame_number or box.frame or 0, []).append(box)
    return (
        structs.replace(image, file=f"{image.file}#frame={number}", detections=tuple(found))
        for number, found in sorted(by_frame.items())
    )


def _times(source: Source, text: pl.Series) -> pl.Series:
    try:
        return parse_times(text.str.strip_chars(" \0"), source.date_order)
    except AmbiguousDateError as error:
        raise InputError(
            f"{source.name}: the date {error.example!r} is ambiguous.", SAY_ORDER
        ) from error
