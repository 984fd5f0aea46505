"""The small tables that go with the scores: capture times and the class map."""

from dataclasses import replace

import polars as pl

from burstcal.errors import InputError
from burstcal.formats.columns import IMAGE, SEQUENCE, SITE, TIMESTAMP, image_facts
from burstcal.survey.names import name_key
from burstcal.survey.paths import file_of, match_paths
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

_FACTS = ("sequence", "site", "timestamp")
_FROM, _TO = ("from", "old", "source", "class"), ("to", "new", "target", "maps_to")


def read_times(source: Source) -> pl.DataFrame:
    """image, sequence, site and timestamp, one row per image."""
    table = read_table(source, [IMAGE, (*TIMESTAMP[:1], *SEQUENCE, *TIMESTAMP, *SITE, "date")])
    facts = image_facts(table)
    if table.find("RelativePath"):  # as Timelapse exports it
        folder = (table.text("RelativePath") + "/").fill_null("")
        facts = facts.with_columns(image=folder + facts["image"])
    again = ~facts["image"].is_first_distinct() & facts.to_struct().is_first_distinct()
    advice = "Keep one row for it, or give paths with their folders."
    table.refuse(again, IMAGE, "is listed twice, with different values", advice)
    return facts.unique("image", maintain_order=True)


def with_times(scores: Scores, times: pl.DataFrame, where: str) -> Scores:
    """What the table gives takes the place of what the scores say, so it can correct a clock."""
    files = scores.images.select(file_of(pl.col("image"))).to_series()
    found = match_paths(files, times["image"], where=where)
    if not found.count():
        raise InputError(
            f"{where}: no image matches {scores.name}: it has images like {times['image'][0]!r}, "
            f"and the scores have {files[0]!r}. Use the same file names on both sides."
        )
    given = found.to_frame("image").join(times, "image", how="left", maintain_order="left")
    return replace(
        scores,
        images=scores.images.with_columns(
            given[name].fill_null(scores.images[name]) for name in _FACTS
        ),
    )


def read_class_map(source: Source) -> dict[str, str]:
    table = read_table(source, [_FROM, _TO])
    old, new = table.text(*_FROM, required=True), table.text(*_TO, required=True)
    keys = pl.DataFrame({"old": list(map(name_key, old)), "new": list(map(name_key, new))})
    again = ~keys["old"].is_first_distinct() & keys.to_struct().is_first_distinct()
    table.refuse(again, _FROM, "is mapped to two classes", "Keep one of the rows.")
    onward = keys["new"].is_in(keys.filter(pl.col("old") != pl.col("new"))["old"].implode())
    table.refuse(onward, _TO, "is renamed in its turn", "Give the final name here.")
    return dict(zip(keys["old"], new, strict=True))
