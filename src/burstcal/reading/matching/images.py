"""Finding the image that a label names, under whichever of its names the scores use."""

from collections.abc import Iterator

import polars as pl

from burstcal.answers.label_file import LabelFile
from burstcal.errors import InputError
from burstcal.survey.paths import file_of, match_paths, name_of

_ADVICE = "Add a `sequence` column, or give paths with their folders."
_FILE, _NAME = file_of(pl.col("frame")), pl.col("name")


def with_images(rows: pl.DataFrame, labels: LabelFile, images: pl.LazyFrame) -> pl.DataFrame:
    """The rows that match, with each `frame`, its sequence as `ours`, and whether it is `exact`."""
    if labels.other_names is not None:
        rows = rows.join(labels.other_names, ["row", "image"], how="left", maintain_order="left")
    if "time" not in rows.columns:
        rows = rows.with_columns(time=pl.lit(None, pl.Datetime("us")))
    rows, attempts, errors = _within_sequences(rows, images), [], []
    for named, known in _spellings(rows, images):
        try:
            attempts.append(_matched(named, known, labels))
        except InputError as error:
            errors.append(error)
        if attempts and attempts[-1]["key"].n_unique() == len(rows):
            break
    best = max(attempts, key=lambda each: each["key"].n_unique(), default=None)
    if best is None or (errors and 2 * best["key"].n_unique() < len(rows)):
        raise errors[-1] if labels.advice else errors[0]
    return best.drop("name", "path", "time", "taken", "other_names", strict=False)


def _within_sequences(rows: pl.DataFrame, images: pl.LazyFrame) -> pl.DataFrame:
    """Where the labels name our own sequences, a file's name finds it under any folder."""
    ids = rows["sequence"].drop_nulls()
    if not len(ids):
        return rows
    near = images.filter(pl.col("sequence").is_in(ids.unique().implode()))
    own = near.select("sequence", name=name_of(pl.col("image")), now="image").collect()
    own = own.filter(pl.struct("sequence", "name").is_unique())
    asked = rows.select("sequence", name=name_of(pl.col("image")))
    now = asked.join(own, ["sequence", "name"], how="left", maintain_order="left")["now"]
    # Another tool's ids may happen to equal a few of ours.
    return (
        rows.with_columns(image=now.fill_null(rows["image"]))
        if 2 * now.count() > len(ids)
        else rows
    )


def _spellings(
    rows: pl.DataFrame, images: pl.LazyFrame
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The rows with a `name`, and the images that might have it as their `path`."""
    own = rows.with_columns(name="image")
    near = _near(own, images)
    yield own, _under(near, pl.col("frame"))
    if "other_names" not in rows.columns:
        return
    for place in range(max(rows["other_names"].list.len().drop_nulls(), default=0)):
        named = rows.with_columns(name=pl.col("other_names").list.get(place, null_on_oob=True))
        yield named, _under(_near(named, images), pl.col("frame"))
    # Such tools know a file by its deployment and its name, without the camera's own folders.
    yield own, _under(near, pl.col("site") + "/" + name_of(pl.col("frame")))
    if rows["time"].count() and near["taken"].count():
        at = {name: pl.col(name).dt.strftime("%Y%m%d%H%M%S ") for name in ("time", "taken")}
        timed = own.with_columns(name=at["time"] + name_of(_NAME))
        yield timed, _under(near, at["taken"] + name_of(pl.col("frame")))


def _near(rows: pl.DataFrame, images: pl.LazyFrame) -> pl.DataFrame:
    names = rows.select(name_of(file_of(_NAME))).to_series().drop_nulls().unique().implode()
    return (
        images.select("site", ours="sequence", frame="image", taken="timestamp")
        .filter(name_of(_FILE).is_in(names))
        .collect(engine="streaming")
    )


def _under(near: pl.DataFrame, path: pl.Expr) -> pl.DataFrame:
    """A label of a video is a label of each of its frames."""
    frames = near.select("ours", "frame", "taken", path=path, exact=True).drop_nulls("path")
    files = frames.with_columns(path=file_of(pl.col("path")), exact=False)
    return pl.concat([frames, files.filter(pl.col("frame") != _FILE)])


def _matched(rows: pl.DataFrame, known: pl.DataFrame, labels: LabelFile) -> pl.DataFrame:
    rows = rows.with_columns(path=match_paths(rows["name"], known["path"], where=labels.name))
    rows = rows.join(known, "path", maintain_order="left")
    named = (pl.col("ours") == pl.col("sequence")).fill_null(False)
    on_time = (pl.col("time") == pl.col("taken")).fill_null(False)
    for sign, among in ((named, ["key"]), (on_time, ["key"]), (on_time, ["ours", "frame"])):
        rows = rows.filter(sign | ~sign.any().over(among))
    twice = pl.col("ours").n_unique().over("key") > 1
    if labels.advice:
        twice |= pl.col("frame").filter("exact").n_unique().over("key") > 1
    for row in rows.filter(twice).head(1).to_dicts():
        raise InputError(
            f"{labels.name}, row {row['row']}: {row['image']!r} is ambiguous: several bursts "
            f"have an image of that name. {labels.advice or _ADVICE}"
        )
    return rows
