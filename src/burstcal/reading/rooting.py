"""Files of scores whose paths begin at their own folders, as when each camera had its own run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath

import polars as pl

from burstcal.reading.score_files import ScoreFile
from burstcal.survey import folder_names as named
from burstcal.survey.effort import Effort
from burstcal.survey.folders import Times, overlap
from burstcal.survey.names import folded
from burstcal.survey.paths import NO_SITE, file_of, name_of, sites_of

# Their files say which camera each image is from, or have their own way to tell.
_NEVER = ("birdnet", "camtrap-dp")
_SHARE_OF_A_RERUN = 0.5
_OF_A_TOOL = (
    r"(?:results?|predictions?|detections?|scores|output|md|megadetector|speciesnet|deepfaune)"
)


@dataclass(frozen=True)
class _Listing:
    """The images of one file that name no site of their own."""

    number: int
    path: Path
    images: pl.DataFrame  # image, sequence, timestamp, folder
    folders: dict[str, Times]
    lie_beside: bool
    is_bare: bool  # none of its folders can be a place

    @property
    def name(self) -> str:
        """What its own name may say of its site."""
        return re.sub(rf"(?i)^{_OF_A_TOOL}[-_ .]+|([-_ .]+{_OF_A_TOOL})+$", "", self.path.stem)


def rooted(
    sources: Sequence[Sequence[ScoreFile]], images: Path | None, table: Effort | None
) -> tuple[list[list[ScoreFile]], Path | None]:
    """The files with their `root` or `site`, and the folder of all the images if that is known."""
    files = [list(pieces) for pieces in sources]
    known = {folded(name) for own in (table.deployments["names"] if table else ()) for name in own}
    listed = (_listing(at, pieces, alone=len(files) == 1) for at, pieces in enumerate(files))
    listings = list(filter(None, listed)) if len(files) > 1 or known else []
    for each, site in _named_sites(listings, known):
        files[each.number] = [replace(file, site=site) for file in files[each.number]]
    moved = {
        each.number
        for pair in combinations(listings, 2)
        if _are_apart(*pair, images, known)
        for each in pair
    }
    if not moved or len({each.path.anchor for each in listings}) > 1:
        return files, None
    chosen = [each for each in listings if each.number in moved or each.lie_beside]
    root = Path(os.path.commonpath([each.path.parent for each in chosen]))
    if all(_are_cards(root, each) for each in chosen) and not _ran_at_once(chosen):
        root = root.parent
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


def _are_cards(root: Path, listing: _Listing) -> bool:
    """Whether `root` is its site, so that the paths must keep that name."""
    return listing.is_bare and all(
        map(named.is_passing, listing.path.parent.relative_to(root).parts)
    )


def _ran_at_once(listings: Sequence[_Listing]) -> bool:
    return any(
        overlap(one.folders[folder], other.folders[folder])
        for one, other in combinations(listings, 2)
        for folder in one.folders.keys() & other.folders.keys()
    )


def _named_sites(listings: Sequence[_Listing], known: set[str]) -> Iterator[tuple[_Listing, str]]:
    """Files that lie alone or side by side, where only their own names tell their cameras."""
    pairs = [pair for pair in combinations(listings, 2) if _are_two_cameras(*pair)]
    apart = {each.number for pair in pairs for each in pair}
    undated = {each.number: named.without_date(each.name) for each in listings}
    at_once = any(undated[a.number] == undated[b.number] and _ran_at_once([a, b]) for a, b in pairs)
    for each in listings:
        own = [each.path.stem, each.name, undated[each.number]]
        own += reversed(each.path.parent.parts[-2:]) if len(listings) == 1 else ()
        if each.is_bare and (site := next((name for name in own if folded(name) in known), None)):
            yield each, site
        elif each.number in apart:
            yield each, each.path.stem if at_once else undated[each.number]


def _are_two_cameras(one: _Listing, other: _Listing) -> bool:
    """`part1` and `part2` may be one run cut in two, unless they use a name for two pictures."""
    if one.path.parent != other.path.parent:
        return False
    words = {
        each.name if named.is_camera(each.name) else re.sub(r"\d", "", each.name)
        for each in (one, other)
        if not named.is_passing(each.name)
    }
    at_once = _ran_at_once([one, other])
    differ = one.is_bare and other.is_bare and len(words) == 2
    if not (at_once or differ) or _is_rerun(one, other, None):
        return False
    same = one.images.join(other.images, "image")
    clash = (same["timestamp"] != same["timestamp_right"]).any()
    return sum([at_once, differ, bool(clash)]) >= 2


def _listing(number: int, pieces: Sequence[ScoreFile], *, alone: bool) -> _Listing | None:
    first = pieces[0]
    if first.format in _NEVER or not first.inputs or first.inputs[0].path is None:
        return None

    def is_bare(folder: str) -> bool:
        parts = folder.split("/")
        return folder == NO_SITE or all(
            named.is_no_place(part) or first.catalogue.all_called(part) for part in parts
        )

    example = first.images.load(0, 1)
    name = example.select(file_of(pl.col("image"))).item().replace("\\", "/")
    is_whole, its_folder = PureWindowsPath(name).anchor or "://" in name, sites_of(example["image"])
    if is_whole or example["site"][0] not in (None, its_folder[0]):
        return None
    if alone and not is_bare(its_folder[0]):
        return None
    path = Path(first.inputs[0].path)
    images = pl.concat(p.images.scan().select("image", "sequence", "timestamp") for p in pieces)
    rows = images.collect().pipe(lambda rows: rows.with_columns(folder=sites_of(rows["image"])))
    spans = rows.group_by("folder").agg(first=pl.min("timestamp"), last=pl.max("timestamp"))
    folders = {folder: (first, last) for folder, first, last in spans.iter_rows()}
    lie_beside = os.path.isfile(path.parent / name)  # noqa: PTH113
    return _Listing(number, path, rows, folders, lie_beside, all(map(is_bare, folders)))


def _are_apart(one: _Listing, other: _Listing, images: Path | None, known: set[str]) -> bool:
    """Whether a folder's name, or the lack of one, means different cameras in the two."""
    here, there = one.path.parent, other.path.parent
    if here == there:
        return False
    both_bare = one.is_bare and other.is_bare
    if not one.folders.keys() & other.folders.keys():
        return both_bare or any(
            each.is_bare and (each.lie_beside or each.path.is_relative_to(above))
            for each, above in ((one, there), (other, here))
        )
    places = [named.is_area(each.name) or folded(each.name) in known for each in (here, there)]
    if (one.lie_beside and other.lie_beside) or (all(places) and here.name != there.name):
        return True
    return not _is_rerun(one, other, images) and (both_bare or _ran_at_once([one, other]))


def _is_rerun(one: _Listing, other: _Listing, images: Path | None) -> bool:
    # With times, a picture is known under any folder.
    for fact, key in (("timestamp", name_of(pl.col("image"))), ("sequence", pl.col("image"))):
        if one.images[fact].count() and other.images[fact].count():
            near = [
                a.images.join(b.images, fact, how="semi") for a, b in ((one, other), (other, one))
            ]
            same = [a.join(b, [key, pl.col(fact)], how="semi") for a, b in (near, near[::-1])]
            among = (
                int(each.images["folder"].is_in(own["folder"].unique().implode()).sum())
                for each, own in zip((one, other), same, strict=True)
            )
            return len(same[0]) > _SHARE_OF_A_RERUN * min(among)
    # With nothing but names to go by, one folder that holds the images of both makes them one.
    names = (each.images["image"][0].replace("\\", "/") for each in (one, other))
    return images is not None and all(os.path.isfile(images / name) for name in names)  # noqa: PTH113
