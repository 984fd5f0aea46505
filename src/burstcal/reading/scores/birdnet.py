"""BirdNET's results. A recording is a sequence, and each scored window an image.

All the tables of a survey are read as one, since only together do they say which recordings are
silent and which merely share a name.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.progress import track
from burstcal.reading.name_times import offsets_in_names, times_in_names
from burstcal.reading.scores.birdnet_layouts import detections, is_birdnet, table_of
from burstcal.reading.scores.birdnet_names import PER_RECORDING, named
from burstcal.reading.scores.birdnet_silence import listed_beside, omission_warning
from burstcal.reading.scores.rows import scores_from_rows
from burstcal.survey.scores import Scores
from burstcal.tabular.cells import Table
from burstcal.tabular.source import Source

_COMBINED = re.compile(r"(?i)^BirdNET_(CombinedTable|SelectionTable|Kaleidoscope|RTable)\.\w+$")
# BirdNET leaves these among its results, where a wildcard picks them up.
_NO_RESULT = re.compile(
    r"(?i)^BirdNET[_.](analy[sz]\w*[_.-]params\.\w+|SelectionTable\.list\.txt)$"
)


@dataclass(frozen=True)
class BirdnetTables:
    """Files that are read together."""

    paths: tuple[Path, ...]


def recognises(source: Source) -> bool:
    return is_birdnet(source)


def read(source: Source, reading: Reading) -> Scores:
    return read_together([source], reading)


def gathered(sources: Sequence[TableSource], reading: Reading) -> list[TableSource]:
    """The sources, with all of BirdNET's files, and its folders of results, as one."""
    if reading.scores_format not in (None, "birdnet"):
        return list(sources)
    ours: list[Path] = []
    others = []
    for each in sources:
        found = _results_in(each, len(sources) > 1, reading) if isinstance(each, Path) else None
        ours += found or []
        if found is None:
            others.append(each)
    return [BirdnetTables(tuple(dict.fromkeys(ours))), *others] if ours else list(sources)


def _results_in(path: Path, several: bool, reading: Reading) -> list[Path] | None:
    if path.is_dir():
        files = sorted(path.rglob("*[Bb]ird[Nn][Ee][Tt]*"))
        # macOS leaves a `._` file beside each file on a memory card.
        return [each for each in files if _is_named_so(each) and each.name[0] not in ".~"] or None
    if _NO_RESULT.match(path.name):
        return []
    if _is_named_so(path):
        return [path]
    if several:
        with suppress(InputError, OSError), path.open("rb") as file:
            # Its beginning is enough, and other tools' files can be huge.
            start = b"".join(file.read(2**14).splitlines(keepends=True)[:-1])
            given = path if "birdnet" in path.name.lower() else start
            return [path] if is_birdnet(Source(given, encoding=reading.encoding)) else None
    return None


def _is_named_so(path: Path) -> bool:
    is_table = path.suffix.lower() in (".csv", ".txt", ".parquet")
    return is_table and bool(PER_RECORDING.search(path.name) or _COMBINED.match(path.name))


def read_together(sources: Sequence[Source], reading: Reading) -> Scores:
    shown = track(sources, "Reading BirdNET's tables", len(sources)) if sources[1:] else sources
    tables = [table_of(source) for source in shown]
    rows = pl.concat(_detections(tables))
    paths = [source.path for source in sources]
    own = [bool(path and PER_RECORDING.search(path.name)) for path in paths]
    combined = [
        at for at in _without_silence(rows, paths) if not (own[at] or listed_beside(sources[at]))
    ]
    silent = [
        {"table": at, "path": path, "short": path, "start": 0.0}
        for at in range(len(sources))
        for path in _silent_in(tables[at])
    ]
    if not len(rows) and not silent:
        raise InputError(f"{sources[0].name} has no detections. Check BirdNET's run.")
    rows = named(pl.concat([rows, pl.DataFrame(silent, rows.schema)]), paths)
    rows, replaced = _newest(rows, tables)
    # A recording needs a stand-in for its windows only if it has none.
    is_window = pl.col("score").is_not_null()
    rows = rows.filter(is_window | ~is_window.any().over("path"))
    warnings = [omission_warning(sources[at].name) for at in combined[:1] if not any(own)]
    return _scores(sources, rows, reading, [*warnings, *replaced])


def _newest(rows: pl.DataFrame, tables: Sequence[Table]) -> tuple[pl.DataFrame, list[Notice]]:
    """A later run replaces an earlier. Two layouts in one folder are of one run, and add up."""
    about = pl.DataFrame(
        [(str(each.source.path and each.source.path.parent), str(each.header)) for each in tables],
        ["folder", "layout"],
        orient="row",
    )
    both = rows.select("path", "table").hstack(about[rows["table"]])
    table, folder = pl.col("table"), pl.col("folder")
    is_last = table == table.max().over("path", "layout")
    kept = both.select(is_last & (folder == folder.get(table.arg_max()).over("path"))).to_series()
    count = both.filter(~kept)["path"].n_unique()
    text = f"BirdNET scored {counted(count, 'recording')} twice. The table given last counts."
    return rows.filter(kept), [Notice("replaced-scores", text, harmless=True)] if count else []


def _silent_in(table: Table) -> Sequence[str | None]:
    """None stands for the recording that the table is named after."""
    if table.source.path and _COMBINED.match(table.source.path.name):
        return listed_beside(table.source)
    return [] if len(table) else [None]


def _detections(tables: Sequence[Table]) -> Iterator[pl.DataFrame]:
    """Tables of one layout are stacked first: thousands of short ones would be slow one by one."""
    numbered = sorted(enumerate(tables), key=lambda each: _layout(each[1]))
    for _, group in groupby(numbered, key=lambda each: _layout(each[1])):
        numbers, alike = zip(*group, strict=True)
        cells = pl.concat([table.cells for table in alike], rechunk=True)
        try:
            rows = detections(replace(alike[0], cells=cells, rows=pl.Series(range(len(cells)))))
        except InputError:
            # This time the message names the file and its row.
            rows = pl.concat(detections(table) for table in alike)
        owners = pl.Series(numbers).repeat_by(pl.Series([len(table) for table in alike]))
        yield rows.with_columns(table=owners.explode(empty_as_null=False))


def _layout(table: Table) -> str:
    return str((table.header, table.delimiter, table.cells.schema))


def _without_silence(rows: pl.DataFrame, paths: Sequence[Path | None]) -> list[int]:
    """The tables of many recordings that have no `nocall` row for the silent ones."""
    tables = rows.group_by("table").agg(pl.col("path").n_unique(), pl.col("class").has_nulls())
    return [
        at
        for at, recordings, has_silence in tables.sort("table").iter_rows()
        if not has_silence and (recordings > 1 or _COMBINED.match((paths[at] or Path()).name))
    ]


def _scores(
    sources: Sequence[Source], rows: pl.DataFrame, reading: Reading, warnings: list[Notice]
) -> Scores:
    name, scientific = pl.col("class"), pl.col("scientific")
    start = pl.col("start").cast(pl.String).str.strip_suffix(".0")
    rows = rows.with_columns(
        # Common names follow the language that BirdNET was set to.
        pl.when(scientific.is_not_null()).then(name.min().over(scientific)).otherwise(name),
        spelled=name,
        image=pl.col("path") + "#t=" + start,
        timestamp=times_in_names(rows["path"], reading.date_order),
    )
    paths = rows.drop_nulls("timestamp")["path"].unique()
    offset = pl.col("path").replace_strict(
        paths, offsets_in_names(paths), default=None, return_dtype=pl.Duration("us")
    )
    rows = rows.with_columns(offset=offset)
    untimed = rows.filter(pl.col("timestamp").is_null())["path"].unique().sort()
    if len(untimed) and reading.times is None:
        text = (
            f"There is no time in the name of {counted(len(untimed), 'recording')}, such as "
            f"{untimed[0]!r}. Rates and activity need one."
        )
        warnings = [
            *warnings,
            Notice(
                "untimed-recordings", text, harmless=True, cure=Cure("Give it in a table", "times")
            ),
        ]
    names = rows.select("class", "spelled", "scientific", "code").drop_nulls("class").unique()
    synonyms = {
        key: tuple(sorted({each for row in found for each in row if each}))
        for key, found in names.rows_by_key("class").items()
    }
    scores = scores_from_rows(
        sources[0],
        "birdnet",
        rows,
        classifier="BirdNET",
        exclusive=False,
        synonyms=synonyms,
        warnings=tuple(warnings),
    )
    more = f" and {counted(len(sources) - 1, 'more table')}" if sources[1:] else ""
    seconds = rows.drop_nulls(["class", "score"])["seconds"]
    return replace(scores, name=scores.name + more, scores=scores.scores.with_columns(seconds))
