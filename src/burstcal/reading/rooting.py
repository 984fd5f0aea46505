"""Files of scores whose paths begin at their own folders, as when each camera had its own run."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath

import polars as pl

from burstcal.reading.score_files import ScoreFile
from burstcal.survey.effort import Effort
from burstcal.survey.folder_names import is_passing
from burstcal.survey.folders import Times, overlap
from burstcal.survey.names import folded
from burstcal.survey.paths import NO_SITE, file_of, sites_of

# Their files say which camera each image is from, or have their own way to tell.
_NEVER = ("birdnet", "camtrap-dp")
_SHARE_OF_A_RERUN = 0.5


@dataclass(frozen=True)
class _Listing:
    """The images of one file that name no site of their own."""

    number: int
    path: Path
    images: pl.DataFrame  # image, sequence, timestamp, folder
    folders: dict[str, Times]
    lie_beside: bool

    @property
    def is_bare(self) -> bool:
        return all(
            each == NO_SITE or all(map(is_passing, each.split("/"))) for each in self.folders
        )


def rooted(
    sources: Sequence[Sequence[ScoreFile]], images: Path | None, table: Effort | None
) -> tuple[list[list[ScoreFile]], Path | None]:
    """The files with their `root` or `site`, and the folder of all the images if that is known."""
    files = [list(pieces) for pieces in sources]
    listed = (_listing(at, pieces) for at, pieces in enumerate(files))
    listings = list(filter(None, listed)) if len(files) > 1 else []
    for each in _named_after_their_sites(listings, table):
        files[each.number] = [replace(file, site=each.path.stem) for file in files[each.number]]
    pairs = combinations(listings, 2)
    apart = [
        (a, b) for a, b in pairs if a.path.parent != b.path.parent and _are_apart(a, b, images)
    ]
    if not apart or len({each.path.anchor for each in listings}) > 1:
        return files, None
    moved = {each.number for pair in apart for each in pair}
    chosen = [each for each in listings if each.number in moved or each.lie_beside]
    root = Path(os.path.commonpath([each.path.parent for each in chosen]))
    for each in chosen:
        own = "".join(f"{part}/" for part in each.path.parent.relative_to(root).parts)
        files[each.number] = [replace(file, root=own) for file in files[each.number]]
    return files, root if all(each.lie_beside for each in chosen) else None


def at_root(images: pl.DataFrame, file: ScoreFile) -> pl.DataFrame:
    if not file.root and not file.site:
        return images
    paths = file.root + images["image"].str.replace(r"^\.[/\\]", "")
    folder = pl.lit(sites_of(paths)).replace(NO_SITE, None)
    site = pl.concat_str(pl.lit(file.site), folder, separator="/", ignore_nulls=True)
    return images.with_columns(image=paths, site=site if file.site else pl.lit(None, pl.String))


def _named_after_their_sites(listings: Sequence[_Listing], table: Effort | None) -> list[_Listing]:
    """Files that lie side by side, where only their own names tell their cameras apart."""
    known = {folded(name) for own in (table.deployments["names"] if table else ()) for name in own}
    found = {each.number for each in listings if each.is_bare and folded(each.path.stem) in known}
    for one, other in combinations(listings, 2):
        if one.path.parent == other.path.parent and _are_two_cameras(one, other):
            found |= {one.number, other.number}
    return [each for each in listings if each.number in found]


def _are_two_cameras(one: _Listing, other: _Listing) -> bool:
    """`part1` and `part2` may be one run cut in two, unless they use a name for two pictures."""
    shared = one.folders.keys() & other.folders.keys()
    at_once = any(overlap(one.folders[folder], other.folders[folder]) for folder in shared)
    words = {
        re.sub(r"\d", "", each.path.stem) for each in (one, other) if not is_passing(each.path.stem)
    }
    named = one.is_bare and other.is_bare and len(words) == 2
    if not (at_once or named) or _is_rerun(one, other, None):
        return False
    same = one.images.join(other.images, "image")
    clash = (same["timestamp"] != same["timestamp_right"]).any()
    return sum([at_once, named, bool(clash)]) >= 2


def _listing(number: int, pieces: Sequence[ScoreFile]) -> _Listing | None:
    first = pieces[0]
    if first.format in _NEVER or not first.inputs or first.inputs[0].path is None:
        return None
    example = first.images.load(0, 1)
    name = example.select(file_of(pl.col("image"))).item().replace("\\", "/")
    is_whole = PureWindowsPath(name).anchor or "://" in name
    if is_whole or example["site"][0] not in (None, sites_of(example["image"])[0]):
        return None
    path = Path(first.inputs[0].path)
    images = pl.concat(
        p.images.scan().select("image", "sequence", "timestamp") for p in pieces
    ).collect()
    images = images.with_columns(folder=sites_of(images["image"]))
    spans = images.group_by("folder").agg(first=pl.min("timestamp"), last=pl.max("timestamp"))
    folders = {folder: (first, last) for folder, first, last in spans.iter_rows()}
    return _Listing(number, path, images, folders, os.path.isfile(path.parent / name))  # noqa: PTH113


def _are_apart(one: _Listing, other: _Listing, images: Path | None) -> bool:
    """Whether a folder's name, or the lack of one, means different cameras in the two."""
    shared = one.folders.keys() & other.folders.keys()
    if not shared:
        return (one.is_bare and other.is_bare) or any(
            each.is_bare and each.lie_beside for each in (one, other)
        )
    if one.lie_beside and other.lie_beside:
        return True
    if _is_rerun(one, other, images):
        return False
    if one.is_bare and other.is_bare:
        return True
    return any(overlap(one.folders[folder], other.folders[folder]) for folder in shared)


def _is_rerun(one: _Listing, other: _Listing, images: Path | None) -> bool:
    for fact in ("timestamp", "sequence"):
        if one.images[fact].count() and other.images[fact].count():
            same = one.images.join(other.images, ["image", fact], how="semi")
            among = (
                each.images["folder"].is_in(same["folder"].unique().implode()).sum()
                for each in (one, other)
            )
            return len(same) > _SHARE_OF_A_RERUN * min(map(int, among))
    # With nothing but names to go by, one folder that holds the images of both makes them one.
    names = (each.images["image"][0].replace("\\", "/") for each in (one, other))
    return images is not None and all(os.path.isfile(images / name) for name in names)  # noqa: PTH113
