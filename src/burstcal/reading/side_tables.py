"""The small tables that go with the scores: capture times, and the names of classes."""

import polars as pl

from burstcal.errors import InputError
from burstcal.reading.columns import (
    CLASS,
    IMAGE,
    SEQUENCE,
    SITE,
    TIME_LAPSE,
    TIMESTAMP,
    class_columns,
    image_facts,
    name_columns,
    present,
)
from burstcal.survey.names import name_key, names_within
from burstcal.survey.paths import file_of, match_paths
from burstcal.survey.videos import videos_of
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_SCIENTIFIC = ("scientificName", "latin_name")
_NAMES = (*CLASS, *_SCIENTIFIC, "common_name", "vernacularName", "name", "taxon")
_FACTS = ("sequence", "site", "timestamp", "time_lapse")
_FROM, _TO = ("from", "old", "source", "class"), ("to", "new", "target", "maps_to")


def read_times(source: Source) -> pl.DataFrame:
    """image, sequence, site and timestamp, one row per image."""
    table = read_table(
        source, [IMAGE, (*TIMESTAMP[:1], *SEQUENCE, *TIMESTAMP, *SITE, "date", *TIME_LAPSE)]
    )
    facts = image_facts(table)
    if table.find("RelativePath"):  # as Timelapse exports it
        folder = (table.text("RelativePath") + "/").fill_null("")
        facts = facts.with_columns(image=folder + facts["image"])
    again = ~facts["image"].is_first_distinct() & facts.to_struct().is_first_distinct()
    advice = "Keep one row for it, or give paths with their folders."
    table.refuse(again, IMAGE, "is listed twice, with different values", advice)
    return facts.unique("image", maintain_order=True)


def with_times(images: pl.DataFrame, name: str, times: pl.DataFrame, where: str) -> pl.DataFrame:
    """What the table gives takes the place of what the scores say, so it can correct a clock.

    `name` is that of the scores, and `where` that of the table.
    """
    files = images.select(file_of(pl.col("image"))).to_series()
    found = match_paths(files, times["image"], where=where)
    if found.has_nulls() and (videos := videos_of(files).set(found.is_not_null(), None)).count():
        found = found.fill_null(match_paths(videos, times["image"], where=where))
    if not found.count():
        raise InputError(
            f"{where}: no image matches {name}: it has images like {times['image'][0]!r}, "
            f"and the scores have {files[0]!r}. Use the same file names on both sides."
        )
    given = found.to_frame("image").join(times, "image", how="left", maintain_order="left")
    offset = given["offset"].zip_with(given["timestamp"].is_not_null(), images["offset"])
    return images.with_columns(offset, *(given[fact].fill_null(images[fact]) for fact in _FACTS))


def read_species_list(source: Source) -> list[tuple[str, ...]]:
    """The names of each species: a table with a column for each kind of name, or a bare list."""
    if source.kind == "text" and not has_columns(source, [_NAMES]):
        lines = [line.strip().strip('",;\t').strip() for line in source.text().splitlines()]
        # BirdNET's lists have a scientific and a common name on each line.
        return [names_within(line) or (line,) for line in lines if line]
    table = read_table(source, [_NAMES])
    titles = dict.fromkeys([*class_columns(table, _NAMES), *name_columns(table)])
    if table.find("order") and table.find("family", "genus"):
        titles = {title: None for title in titles if title != table.find("class")}
    rows = zip(*map(table.text, titles), strict=True)
    return [names for row in rows if (names := tuple(dict.fromkeys(filter(None, row))))]


def read_scientific_names(source: Source) -> dict[str, str]:
    """By the key of each other name in its row."""
    table = read_table(source, [(*_SCIENTIFIC, *_TO)])
    scientific = table.text(*_SCIENTIFIC, *_TO)
    titles = [*present(table, (*_FROM, *_NAMES)), *name_columns(table)]
    return {
        name_key(name): latin
        for title in titles
        for name, latin in zip(table.text(title), scientific, strict=True)
        if name and latin
    }


def read_class_map(source: Source) -> dict[str, str]:
    table = read_table(source, [_FROM, _TO])
    old, new = table.text(*_FROM, required=True), table.text(*_TO, required=True)
    keys = pl.DataFrame({"old": list(map(name_key, old)), "new": list(map(name_key, new))})
    again = ~keys["old"].is_first_distinct() & keys.to_struct().is_first_distinct()
    table.refuse(again, _FROM, "is mapped to two classes", "Keep one of the rows.")
    onward = keys["new"].is_in(keys.filter(pl.col("old") != pl.col("new"))["old"].implode())
    table.refuse(onward, _TO, "is renamed in its turn", "Give the final name here.")
    return dict(zip(keys["old"], new, strict=True))
