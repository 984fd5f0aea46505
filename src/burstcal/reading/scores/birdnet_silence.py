"""The recordings in which BirdNET heard nothing. Its combined tables have no row for them."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from burstcal.errors import Cure, counted, listed
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.name_times import offsets_in_names, times_in_names
from burstcal.reading.scores.rows import completed
from burstcal.survey.paths import file_of, folder_of, match_paths, sites_of
from burstcal.survey.recordings import SOUND
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source

_OMITTED = "silent-recordings-omitted"


def omission_warning(name: str) -> Notice:
    return Notice(
        _OMITTED,
        f"{name} leaves out any recording in which BirdNET heard nothing. No sample can then hold "
        "a bird that it missed there, a label of such a recording matches nothing, and totals and "
        "recall cover only the recordings in the table.",
        cure=Cure(
            "To add the others, give their folder",
            "images",
            otherwise=Cure("Or a table that lists them", "times"),
        ),
    )


def listed_beside(source: Source) -> list[str]:
    """Some versions list every recording beside the combined Raven table."""
    path = source.path and source.path.with_name(f"{source.path.stem}.list.txt")
    if path is None or not path.is_file():
        return []
    lines = Source(path, encoding=source.encoding).text().splitlines()
    return [line.strip() for line in lines if line.strip()]


def with_silent(scores: Scores, timed: pl.Series | None, reading: Reading) -> Scores:
    """Add the recordings that only the table of times, or else their folder, knows of."""
    others = tuple(each for each in scores.warnings if each.kind != _OMITTED)
    if others == scores.warnings:
        return scores
    where, every = "the table of times", timed
    if every is None and reading.images is not None:
        where, every = "the folder of recordings", _files_under(Path(reading.images))
    if every is None:
        return scores
    every = every.filter(every.str.contains(SOUND))
    heard = scores.images.select("sequence", path=file_of(pl.col("image"))).unique().sort("path")
    heard = heard.with_columns(theirs=match_paths(heard["path"], every, where=where))
    heard = heard.drop_nulls("theirs")
    if not len(heard):
        return scores
    silent = every.filter(~every.is_in(heard["theirs"].implode())).unique().sort()
    paths, ids = (_spelled_like(silent, heard["theirs"], heard[n]) for n in ("path", "sequence"))
    added = pl.DataFrame(
        {
            "image": paths + "#t=0",
            "sequence": ids,
            "site": sites_of(ids),
            "timestamp": times_in_names(paths, reading.date_order),
            "offset": offsets_in_names(paths),
        }
    )
    added = completed(added, scores.images.schema).with_columns(
        pl.selectors.boolean().fill_null(False)
    )
    images = pl.concat([scores.images, added.select(scores.images.columns)])
    unheard = sorted(set(added["site"]) - set(scores.images["site"]))
    notes = [_added_note(len(added), where, unheard)] if len(added) else []
    return replace(scores, images=images, warnings=(*others, *notes))


def _added_note(count: int, where: str, unheard: list[str]) -> Notice:
    text = (
        f"{where.capitalize()} adds {counted(count, 'recording')} in which BirdNET heard nothing."
    )
    if unheard:
        text += (
            f" It heard nothing at all in {listed(unheard, 5)}. If it did not analyse those, "
            f"leave them out of {where}."
        )
    return Notice("silent-recordings-added", text, harmless=not unheard)


def _files_under(folder: Path) -> pl.Series:
    files = [
        Path(root, name).relative_to(folder).as_posix()
        for root, _, names in os.walk(folder)
        for name in names
        if name.isprintable() and not name.startswith(".")
    ]
    return pl.Series(files, dtype=pl.String)


def _spelled_like(paths: pl.Series, theirs: pl.Series, ours: pl.Series) -> pl.Series:
    """`paths` are spelled as `theirs` are. Give them the root and the slashes of `ours`."""
    pairs = pl.DataFrame({"theirs": theirs, "ours": ours})
    folders = pairs.select(
        folder_of(pl.col("theirs")), pl.col("ours").str.replace(r"[^\\/]*$", "")
    ).unique("theirs", keep="first", maintain_order=True)
    known: dict[str, str] = dict(folders.iter_rows())
    slash = "\\" if "\\" in ours[0] and "/" not in ours[0] else "/"
    their_root, our_root = (
        theirs[0].replace("\\", "/").split("/"),
        ours[0].replace("\\", "/").split("/"),
    )
    while their_root and our_root and their_root[-1].lower() == our_root[-1].lower():
        del their_root[-1], our_root[-1]

    def spelled(path: str) -> str:
        *folder, name = path.replace("\\", "/").split("/")
        if (ours := known.get("/".join(folder))) is not None:
            return ours + name
        if folder[: len(their_root)] != their_root:
            return path
        return slash.join([*our_root, *folder[len(their_root) :], name])

    return pl.Series([spelled(path) for path in paths], dtype=pl.String)
