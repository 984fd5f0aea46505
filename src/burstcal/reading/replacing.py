"""An image that several files score is one image, and the last file's scores stand.

It is known by its path and time, or under a renamed folder by its file's name and its time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import polars as pl

from burstcal.errors import counted, listed
from burstcal.notices import Notice
from burstcal.reading.placing import Placed
from burstcal.survey.names import name_key
from burstcal.survey.paths import comparable, folder_of

# A folder was renamed if this many of its images, and this share, are found under another.
_FEWEST_RENAMED, _SHARE_RENAMED = 3, 0.8
_AT = ["piece", "index"]
_PATH, _TIME = pl.col("path"), pl.col("timestamp")


def with_newest_scores(
    sources: Sequence[Sequence[Placed]],
) -> tuple[list[list[Placed]], list[Notice]]:
    """The pieces, each with the images that it has `dropped` and its `renamed` sequence ids."""
    if len(sources) < 2:
        return [list(each) for each in sources], []
    pieces = [(number, piece) for number, own in enumerate(sources) for piece in own]
    images = pl.concat(
        piece.images.scan().with_row_index().with_columns(source=number, piece=at)
        for at, (number, piece) in enumerate(pieces)
    )
    pairs = _same_images(images, sources)
    # A picture that could not be read this time keeps the scores that it had.
    fails = pl.col("failed") & ~pl.col("failed_old")
    dropped = pl.concat(
        [
            pairs.filter(fails).select(_AT),
            pairs.filter(~fails).select(piece="piece_old", index="index_old"),
        ]
    ).unique()
    restart = [
        at
        for at, (_, piece) in enumerate(pieces)
        if piece.file.ids_restart or piece.file.format == "camtrap-dp"
    ]
    kept = images.filter(pl.col("piece").is_in(restart)).join(dropped.lazy(), _AT, how="anti")
    renamed = _ids_used_again(kept)
    found: list[list[Placed]] = [[] for _ in sources]
    for at, (number, piece) in enumerate(pieces):
        ids = dict(renamed.filter(source=number).select("sequence", "new").rows())
        found[number].append(
            replace(piece, dropped=dropped.filter(piece=at)["index"].sort().to_numpy(), renamed=ids)
        )
    return found, list(_notices(pairs.filter(~fails), found))


def _same_images(images: pl.LazyFrame, sources: Sequence[Sequence[Placed]]) -> pl.DataFrame:
    """Each image that an earlier file has too, with that one's facts as `source_old` and so on."""
    times = images.select("timestamp", "source").collect()
    if not times["timestamp"].has_nulls():  # few images of different cameras share their second
        shared = times.unique().filter(_TIME.is_duplicated())["timestamp"].unique()
        images = images.filter(_TIME.is_in(shared.implode()))
    rows = images.select(
        *_AT,
        "source",
        "camera",
        "timestamp",
        "failed",
        "time_lapse",
        "image",
        path=comparable(pl.col("image")),
    ).collect()
    name = _PATH.str.extract("([^/]*)$")
    rows = rows.with_columns(
        name=name, folder=folder_of(pl.col("image")), tail=_PATH.str.extract("([^/]*/[^/]*)$")
    )
    # Bare names are told apart by the site that stands beside them.
    rows = rows.with_columns(place=pl.when(pl.col("folder") == "").then("camera"))
    same_time = (pl.col("timestamp_old") == _TIME).fill_null(True)
    by_time = _neighbours(rows, "path", "place", "timestamp")
    by_path = _neighbours(rows.filter(_TIME.has_nulls().over("path")), "path", "place").filter(
        same_time
    )
    timed = rows.drop_nulls("timestamp")
    other = pl.col("path_old")
    within = _PATH.str.ends_with("/" + other) | other.str.ends_with("/" + _PATH)
    by_tail = _neighbours(timed.drop_nulls("tail"), "tail", "timestamp").filter(within)
    by_name = _renamed(
        _neighbours(timed, "name", "timestamp").filter(
            (other != _PATH) | (pl.col("camera") != pl.col("camera_old"))
        ),
        sources,
    )
    pairs = pl.concat([by_time, by_path, by_tail, by_name]).unique(
        ["piece_old", "index_old"], keep="first", maintain_order=True
    )
    own = pairs.partition_by("source", "source_old", as_dict=True)
    reruns = (
        shared
        for (new, old), shared in own.items()
        if not _add_up(sources[new], sources[old], shared)
    )
    return pl.concat([pairs.clear(), *reruns])


def _neighbours(rows: pl.DataFrame, *key: str) -> pl.DataFrame:
    """Each row beside the last earlier one of its key, where that key is in each file once."""
    rows = rows.with_columns(key=pl.struct(key).hash()).filter(pl.col("key").is_duplicated())
    rows = rows.filter(pl.col("path").n_unique().over("key", "source") == 1).sort("key", "source")
    firsts = rows.filter(pl.struct("key", "source").is_first_distinct())
    later = firsts.with_columns(pl.col("key", "source").shift().name.suffix("_old"))
    later = later.filter(key=pl.col("key_old")).drop("key_old")
    old = rows.select("key", pl.exclude("key").name.suffix("_old"))
    return later.join(old, ["key", "source_old"]).drop("key")


def _renamed(pairs: pl.DataFrame, sources: Sequence[Sequence[Placed]]) -> pl.DataFrame:
    """Cameras on one schedule share names and times too, so a whole camera must agree."""
    sizes = pl.concat(
        piece.sizes.with_columns(source=at) for at, own in enumerate(sources) for piece in own
    )
    sizes = sizes.group_by("source", "camera").agg(size=pl.sum("size"))
    sizes = sizes.with_columns(among=pl.len().over("source"))
    both = ["source", "camera", "source_old", "camera_old"]
    pauses = _TIME.unique().sort().diff().drop_nulls()
    cameras = pairs.group_by(both).agg(
        pl.len(),
        triggered=(2 * pauses.n_unique() > pauses.len())
        & (_TIME.dt.second().n_unique() > 2)
        & ~pl.col("time_lapse").any(),
    )
    cameras = cameras.join(sizes, both[:2]).join(
        sizes.select(pl.all().name.suffix("_old")), both[2:]
    )
    whole = pl.col("len") >= _SHARE_RENAMED * pl.min_horizontal("size", "size_old")
    # Where the other cameras of a file have other times, there is no shared schedule.
    unscheduled = pl.col("triggered") | (pl.max_horizontal("among", "among_old") > 1)
    sure = whole & unscheduled & (pl.col("len") >= _FEWEST_RENAMED)
    believed = cameras.filter(whole & sure.any().over("source", "source_old"))
    return pairs.join(believed, both, how="semi")


def _add_up(new: Sequence[Placed], old: Sequence[Placed], shared: pl.DataFrame) -> bool:
    """Tables that each score other classes, or the rows of one table dealt into several files."""
    is_table = [own[0].file.format == "plain" for own in (new, old)]
    keys = [
        {name_key(name) for piece in own for name in piece.file.catalogue.names}
        for own in (new, old)
    ]
    if any(is_table) and all(keys) and not keys[0] & keys[1]:
        return True
    if not all(is_table) or len(shared) >= min(new[0].n_kept, old[0].n_kept):
        return False
    # A rerun says of some image what it said before, or else that it is empty.
    said = _said(new[0], shared["index"]), _said(old[0], shared["index_old"])
    both_scored = all(each["at"].n_unique() == len(shared) for each in said)
    return both_scored and not len(said[0].join(said[1], ["at", "class"]))


def _said(table: Placed, images: pl.Series) -> pl.DataFrame:
    """Each `class` that is scored for the image `at` each of those positions."""
    rows = (
        images.to_frame("image_index").with_row_index("at").join(table.rows.load(), "image_index")
    )
    keys = pl.Series("class", list(map(name_key, table.file.catalogue.names)), pl.String)
    return rows.select("at", keys.gather(rows["class_index"]))


def _ids_used_again(images: pl.LazyFrame) -> pl.DataFrame:
    """`source`, `sequence` and its `new` id, where an earlier file has it for another burst."""
    ids = (
        images.drop_nulls("sequence")
        .group_by("sequence", "source")
        .agg(pl.min("site", "timestamp"))
    )
    again = ids.filter(pl.col("sequence").is_duplicated()).sort("source").collect()
    site = pl.col("site")
    apart = (site != site.first()) | ((_TIME - _TIME.first()).abs() > timedelta(hours=1))
    new = pl.format("{}_file{}", "sequence", pl.col("source") + 1)
    return again.filter(apart.over("sequence")).select("source", "sequence", new=new)


def _notices(pairs: pl.DataFrame, sources: Sequence[Sequence[Placed]]) -> Iterator[Notice]:
    for (new, old), own in sorted(pairs.partition_by("source", "source_old", as_dict=True).items()):
        left = sum(piece.n_kept for piece in sources[old])
        rest = (
            f"Its other {counted(left, 'image')} keep the old scores."
            if left
            else "That file no longer counts."
        )
        moved = (
            own.filter(pl.col("camera") != pl.col("camera_old"))
            .select("camera_old", "camera")
            .unique()
        )
        names = [f"{before} is now {now}" for before, now in moved.sort(pl.all()).rows()]
        folders = f" By the files' names and times, {listed(names, 3)}." if names else ""
        yield Notice(
            "replaced-scores",
            f"{sources[new][0].file.name} scores {counted(len(own), 'image')} of "
            f"{sources[old][0].file.name} again, and takes its place for them. {rest}{folders}",
            harmless=not (left and (names or left < len(own))),
        )
