"""Files of scores whose paths begin at their own folders, as when each camera had its own run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath

import polars as pl

from burstcal.reading.score_files import ScoreFile
from burstcal.survey.folders import Times, is_passing, overlap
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
    sources: Sequence[Sequence[ScoreFile]], images: Path | None
) -> tuple[list[list[ScoreFile]], Path | None]:
    """The files with their `root` or `site`, and the folder of all the images if that is known."""
    files = [list(pieces) for pieces in sources]
    listings = [
        each for at in range(len(files) * (len(files) > 1)) if (each := _listing(at, files[at]))
    ]
    pairs = [pair for pair in combinations(listings, 2) if _are_apart(*pair, images)]
    apart = [pair for pair in pairs if pair[0].path.parent != pair[1].path.parent]
    for one, other in pairs:
        if one.path.parent == other.path.parent and one.is_bare and other.is_bare:
            for each in (one, other):
                files[each.number] = [replace(f, site=each.path.stem) for f in files[each.number]]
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
    return images.with_columns(image=paths, site=pl.lit(file.site, pl.String))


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
    elsewhere = one.path.parent != other.path.parent
    if not shared:
        return elsewhere and (
            (one.is_bare and other.is_bare)
            or any(each.is_bare and each.lie_beside for each in (one, other))
        )
    if elsewhere and one.lie_beside and other.lie_beside:
        return True
    if _is_rerun(one, other, images):
        return False
    if elsewhere and one.is_bare and other.is_bare:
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
