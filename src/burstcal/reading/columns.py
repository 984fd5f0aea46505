"""The names under which the plain tables' columns are found. Ours comes first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.paths import sites_of
from burstcal.tabular.cells import Table, header_key

IMAGE = ("image", "file", "filepath", "filename", "image_path", "path", "image_id")
SEQUENCE = ("sequence", "sequence_id", "seq_id")
SITE = ("site", "site_id", "deployment", "deployment_id", "station")
TIMESTAMP = ("timestamp", "datetime", "DateTimeOriginal")
CLASS = ("class", "classes", "class_name", "species", "human_classes")
TIME_LAPSE = ("time_lapse", "captureMethod", "trigger_mode")
# Such as common_name_fr, or vernacularNames.nld as the camtrapdp package for R flattens them.
_OTHER_NAME = re.compile(r"(taxon)?(scientific|latin|common|vernacular|english)names?[a-z]{0,3}")


def capture_times(table: Table) -> pl.Series:
    if not table.find(*TIMESTAMP) and table.find("date") and table.find("time"):
        return table.times("date", clock="time")
    return table.times(*TIMESTAMP, "date", "time")


def image_facts(table: Table) -> pl.DataFrame:
    """The image, sequence, site, timestamp, offset and time_lapse of each row."""
    return pl.DataFrame(
        {
            "image": table.text(*IMAGE, required=True),
            "sequence": table.text(*SEQUENCE),
            "site": _sites(table),
            "timestamp": capture_times(table),
            "offset": table.offsets(*TIMESTAMP, "time", "date"),
            "time_lapse": _time_lapse(table),
        }
    )


def _sites(table: Table) -> pl.Series:
    """R writes NA for what is missing. Among other names, and in one folder, it is a name."""
    sites = table.text(*SITE)
    if not 0 < sites.count() < len(sites):
        return sites
    is_na = (replace(table, missing=("",)).text(*SITE) == "NA").fill_null(False)
    folders = sites_of(table.text(*IMAGE).filter(is_na)).unique()
    is_name = len(folders) == 1 or folders.str.contains(r"(^|/)NA(/|$)").all()
    return sites.set(is_na, "NA") if is_name else sites


def _time_lapse(table: Table) -> pl.Series:
    by_mode = table.text(*TIME_LAPSE[1:]).str.contains(r"(?i)^(t|time[ _-]?lapse)$")
    return table.flags(TIME_LAPSE[0]).fill_null(by_mode)


def present(table: Table, names: Sequence[str]) -> list[str]:
    """The titles of those of the columns that the table has."""
    return list(dict.fromkeys(filter(None, map(table.find, names))))


def name_columns(table: Table) -> list[str]:
    return [title for title in table.header if _OTHER_NAME.fullmatch(header_key(title))]


def class_columns(table: Table, names: Sequence[str]) -> list[str]:
    """Those that may name each row's class, the likeliest first."""
    titles = present(table, names)
    if table.find("order") and table.find("family", "genus"):
        # Beside these, `class` is Mammalia, and `species` may be the epithet alone.
        ranks = present(table, ("class", "species"))
        titles = [*(t for t in titles if t not in ranks), *name_columns(table), *ranks[::-1]]
    titles = titles or name_columns(table)
    if len(titles) < 2 or header_key(titles[0]) == CLASS[0]:
        return titles
    # Beside a column of names, one of numbers holds their codes.
    return sorted(titles, key=lambda title: table.numbers(title, strict=False).count() > 0)


def synonyms_in(table: Table, classes: pl.Series) -> dict[str, tuple[str, ...]]:
    """The names that stand beside each class, and beside no other."""
    found: dict[str, tuple[str, ...]] = {}
    for title in name_columns(table):
        pairs = pl.DataFrame({"class": classes, "other": table.text(title)}).drop_nulls().unique()
        for name, other in (
            pairs.filter(pl.all_horizontal(pl.all().is_unique())).sort("class").rows()
        ):
            found[name] = (*found.get(name, ()), other)
    return found


def guess_warnings(table: Table, titles: Sequence[str], ours: str) -> Iterator[Notice]:
    """Where the first of these columns was taken for `ours`, though another says otherwise."""
    if len(titles) < 2:
        return
    taken, synonyms = table.text(titles[0]), name_columns(table)
    for title in titles[1:]:
        other = table.text(title)
        pairs = pl.DataFrame({"taken": taken, "other": other}).unique()
        # One that only spells the same classes in another way is no rival.
        alike = ours == CLASS[0] and len(pairs) == taken.n_unique() == other.n_unique()
        if other.count() and not alike and title not in synonyms and not other.equals(taken):
            yield Notice(
                "guessed-column",
                f"{table.source.name}: the {ours} is read from the column `{titles[0]}`, not from "
                f"`{title}`. To choose, call the right one `{ours}` and delete the other.",
            )
            return
