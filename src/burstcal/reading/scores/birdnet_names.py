"""Which recording each of BirdNET's tables is about, and at which site it was made.

A table with no rows, or with no column of paths, has only its own name and folder to go by.
BirdNET lays out its results as the recordings lie, so the tables around it tell the rest.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path

import polars as pl

from burstcal.survey.paths import NO_SITE, sites_of
from burstcal.survey.recordings import SOUND

PER_RECORDING = re.compile(r"(?i)\.BirdNET\..*$")
_Parts = tuple[str, ...]


def named(rows: pl.DataFrame, tables: Sequence[Path | None]) -> pl.DataFrame:
    """Give every row its `path`, `sequence` and `site`. `table` is a position in `tables`."""
    rows = _under_their_folders(rows, tables)
    told = rows.drop_nulls("path").unique("table", keep="first", maintain_order=True)
    untold = rows.filter(pl.col("path").is_null())["table"].unique()
    if len(untold):
        found = _from_their_places(untold, tables, told)
        rows = _filled(rows, found)
    names = rows.select("path", "short").unique(maintain_order=True)
    # Two layouts of one analysis may spell a path with different slashes.
    same = pl.col("path").str.replace_all("\\", "/", literal=True)
    names = names.with_columns(whole=pl.min("path").over(same), brief=pl.min("short").over(same))
    # The brief name is the id wherever it tells the recordings apart.
    clear = pl.col("whole").n_unique().over("brief") == 1
    names = names.with_columns(
        sequence=pl.when(clear).then("brief").otherwise("whole"), site=_sites(names)
    )
    rows = rows.join(names, ["path", "short"], maintain_order="left")
    return rows.with_columns(path="whole").drop("short", "whole", "brief")


def _under_their_folders(rows: pl.DataFrame, tables: Sequence[Path | None]) -> pl.DataFrame:
    """Older tables give a recording's bare name. Where they lie apart, their folders tell more."""
    bare = ~pl.col("path").str.contains(r"[/\\]")
    own = {at: tables[at] for at in rows.filter(bare)["table"].unique()}
    folders = {at: path.absolute().parent.parts for at, path in own.items() if path}
    if len(set(folders.values())) < 2:
        return rows
    tails = _distinct_tails(folders.values())
    before = pl.col("table").replace_strict(
        {at: f"{tails[each]}/" for at, each in folders.items()}, default=""
    )
    return rows.with_columns(path=pl.when(bare).then(before + pl.col("path")).otherwise("path"))


def _filled(rows: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    rows = rows.join(found, "table", how="left", maintain_order="left")
    filled = (pl.coalesce(name, f"{name}_right") for name in ("path", "short"))
    return rows.with_columns(filled).drop("path_right", "short_right")


def _sites(names: pl.DataFrame) -> pl.Series:
    """The folder. Where the table itself gives less than the path, as little as tells it apart."""
    sites = sites_of(names["whole"])
    brief = names["brief"] != names["whole"]
    tails = _distinct_tails(tuple(site.split("/")) for site in sites.filter(brief).unique())
    shortened = sites.replace({"/".join(folder): tail for folder, tail in tails.items()})
    return shortened.zip_with(brief, sites)


def _distinct_tails(given: Iterable[_Parts]) -> dict[_Parts, str]:
    folders, depth = set(given), 1
    while len({folder[-depth:] for folder in folders}) < len(folders):
        depth += 1
    return {folder: "/".join(folder[-depth:]).lstrip("/") or NO_SITE for folder in folders}


def _from_their_places(
    untold: pl.Series, tables: Sequence[Path | None], told: pl.DataFrame
) -> pl.DataFrame:
    folders = [path.absolute().parent.parts if path else () for path in tables]
    own = [PER_RECORDING.sub("", path.name) if path else "recording" for path in tables]
    examples: dict[_Parts, tuple[str, str]] = {}
    siblings: dict[tuple[_Parts, str], tuple[str, str]] = {}
    for table, path, short in told.select("table", "path", "short").sort("path").iter_rows():
        if re.split(r"[\\/]", re.sub(SOUND, "", path))[-1] == own[table]:
            examples.setdefault(folders[table], (path, short))
            siblings[folders[table], own[table]] = path, short
    wanted = {folders[table] for table in untold}
    tails = _distinct_tails(wanted)
    places = {folder: _beside(folder, examples) for folder in wanted} if examples else {}
    found = []
    for table in untold:
        folder, name = folders[table], own[table]
        if place := places.get(folder):
            path = place[0] + name + place[2]
            found.append((table, *siblings.get((folder, name), (path, place[1] + name + place[2]))))
        else:
            found.append((table, f"{tails[folder]}/{name}" if folder else name, name))
    return pl.DataFrame(found, {"table": untold.dtype, "path": str, "short": str}, orient="row")


def _beside(
    folder: _Parts, examples: Mapping[_Parts, tuple[str, str]]
) -> tuple[str, str, str] | None:
    """What stands before a recording's name, whole and brief, and after it, in this folder."""
    shared = {other: sum(takewhile(bool, map(eq, folder, other))) for other in examples}
    nearest = min(examples, key=lambda other: (-shared[other], len(other)))
    path, short = examples[nearest]
    slash = "\\" if "\\" in path and "/" not in path else "/"
    parts, up = re.split(r"[\\/]", path)[:-1], nearest[shared[nearest] :]
    if up and tuple(parts[-len(up) :]) != up:
        return None
    parts = [*parts[: len(parts) - len(up)], *folder[shared[nearest] :]]
    before = "".join(part + slash for part in parts)
    if nearest == folder:
        before = re.sub(r"[^\\/]*$", "", path)
    brief = before if short == path else "".join(f"{part}/" for part in parts[-1:] if "/" in short)
    ending = re.search(SOUND, path)
    return before, brief, ending[0] if ending else ""
