"""Finding the header and the cells of a table, however a spreadsheet or R saved it.

The delimiter is the one under which a row has the required columns. `csv.Sniffer` fails under a
title, and DuckDB's sniffer drops ragged rows in silence.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from burstcal.errors import InputError
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.source import Source

# Each required column, by all the names that it may have.
Required = Sequence[Sequence[str]]

MOST_COLUMNS = 20_000
_HEADER_WITHIN_ROWS = 50
_DELIMITERS = ",;\t|"


def has_columns(source: Source, required: Required) -> bool:
    return any(_satisfies(header, required) for header in _possible_headers(source))


def read_table(source: Source, required: Required, *, may_be_empty: bool = False) -> Table:
    """Read the table under the first row that has the required columns."""
    table = None
    if source.kind == "text":
        table = _delimited(source, required)
    elif source.kind == "workbook":
        table = _worksheet(source, required)
    elif source.kind in ("frame", "parquet") and _satisfies(_typed(source).columns, required):
        frame = _typed(source)
        table = Table(source, frame.columns, frame, pl.int_range(1, len(frame) + 1, eager=True))
    if table is None:
        raise missing_column(source, required)
    table = table.without_blank_rows()
    if not len(table) and not may_be_empty:
        raise InputError(f"{source.name} has a header but no rows. Export it again, with data.")
    return table


def _satisfies(header: Sequence[str | None], required: Required) -> bool:
    keys = {header_key(cell) for cell in header if cell}
    return all(any(header_key(name) in keys for name in names) for names in required)


def _possible_headers(source: Source) -> Iterator[Sequence[str | None]]:
    if source.kind == "text":
        yield from (header for _, _, header in _split_first_lines(source))
    elif source.kind == "workbook":
        for sheet in _sheets(source):
            yield from sheet.head(_HEADER_WITHIN_ROWS).iter_rows()
    elif source.kind in ("frame", "parquet"):
        yield _typed(source).columns


def missing_column(source: Source, required: Required) -> InputError:
    def closeness(header: Sequence[str | None]) -> tuple[int, int]:
        return sum(_satisfies(header, [names]) for names in required), sum(map(bool, header))

    header = max(_possible_headers(source), key=closeness, default=None)
    if header is None:
        return InputError(f"{source.name} is not a table. Give a CSV, TSV, XLSX or Parquet file.")
    missing = " and no ".join(
        " or ".join(f"`{name}`" for name in names[:2])
        for names in required
        if not _satisfies(header, [names])
    )
    found = ", ".join(cell[:40] for cell in header[:12] if cell)
    return InputError(
        f"{source.name}: the header row has no {missing} column. It has: {found}. "
        "Rename the column, or check that this is the right file."
    )


def _lines(source: Source) -> str:
    if not isinstance(source.parsed, str):
        text = source.text()
        source.parsed = re.sub(r"\r\n?", "\n", text) if "\r" in text else text
    return source.parsed


def _split_first_lines(source: Source) -> Iterator[tuple[int, str, list[str]]]:
    """Each early line under each delimiter, the one that splits it most coming first."""
    lines = islice(re.compile(r"(?m)^.*").finditer(_lines(source), 0, 2**21), _HEADER_WITHIN_ROWS)
    for index, line in enumerate(found[0] for found in lines):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            yield index, delimiter, cells


def _delimited(source: Source, required: Required) -> Table | None:
    found = (entry for entry in _split_first_lines(source) if _satisfies(entry[2], required))
    index, delimiter, header = next(found, (0, "", []))
    if not header:
        return None
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{source.name} has over {MOST_COLUMNS:,} columns. Use the long layout.")
    body = "".join(_lines(source).split("\n", index + 1)[index + 1 :])
    # One column more than the header has, for any surplus.
    cells = _well_formed_cells(body, delimiter, len(header))
    if cells is None:
        cells = _any_cells(source, body, delimiter, len(header), first_row=index + 2)
    rows = pl.int_range(index + 2, index + 2 + len(cells), eager=True)
    surplus = cells.select(pl.last().str.strip_chars() != "").to_series().fill_null(False)
    if surplus.any():
        raise InputError(
            f"{source.name}, row {rows.filter(surplus)[0]}: there are more cells than the header "
            f"has columns. Put quotes around any cell that holds a {delimiter!r}, and write "
            "decimals with a point."
        )
    return Table(source, header, cells.drop(cells.columns[-1]), rows, delimiter)


def _well_formed_cells(body: str, delimiter: str, width: int) -> pl.DataFrame | None:
    """polars is fast, but passes over broken quoting in silence and cannot name a bad row."""
    cell = f'(?:"(?:[^"\n]|"")*"|[^"\n{delimiter}]*)'
    if '"' in body and not pl.Series([body]).str.contains(f"^{cell}(?:[\n{delimiter}]{cell})*$")[0]:
        return None
    header = delimiter.join(map(str, range(width + 1)))
    try:
        return pl.read_csv(f"{header}\n{body}".encode(), separator=delimiter, infer_schema=False)
    except pl.exceptions.ComputeError:
        return None


def _any_cells(
    source: Source, body: str, delimiter: str, width: int, *, first_row: int
) -> pl.DataFrame:
    schema = {str(number): pl.String for number in range(width + 1)}
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    parts, done = [pl.DataFrame(schema=schema)], 0
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(reader, 100_000))
        except csv.Error as error:
            raise InputError(
                f"{source.name}, row {first_row + done + len(batch)}: a quotation mark is not "
                f"closed, or a cell is too long ({error}). Correct that row."
            ) from error
        if not batch:
            return pl.concat(parts)
        even = [[*row[:width], *[""] * (width - len(row)), "".join(row[width:])] for row in batch]
        parts.append(pl.DataFrame(even, schema=schema, orient="row"))
        done += len(batch)


def _sheets(source: Source) -> list[pl.DataFrame]:
    import fastexcel

    if not isinstance(source.parsed, list):
        try:
            workbook = fastexcel.read_excel(source.data)
            source.parsed = [
                workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
                for name in workbook.sheet_names
            ]
        except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{source.name} is damaged ({cause}). Save it again.") from error
    return source.parsed


def _worksheet(source: Source, required: Required) -> Table | None:
    for sheet in _sheets(source):
        for index, header in enumerate(sheet.head(_HEADER_WITHIN_ROWS).iter_rows()):
            if _satisfies(header, required):
                rows = pl.int_range(index + 2, len(sheet) + 1, eager=True)
                return Table(source, [cell or "" for cell in header], sheet[index + 1 :], rows)
    return None


def _typed(source: Source) -> pl.DataFrame:
    if source.frame is not None:
        return source.frame
    if not isinstance(source.parsed, pl.DataFrame):
        try:
            source.parsed = pl.read_parquet(source.data)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{source.name} is damaged ({error}). Write it again.") from error
    return source.parsed
