"""Tables as one Excel workbook, in which users' text stays text."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime

import polars as pl

_MOST_ROWS = 1_048_575  # of a sheet, below its titles
_NO_DATE = datetime(2000, 1, 1)  # so that the same tables give the same bytes
_FORMATS = {pl.Float64: "0.000", pl.Datetime: "yyyy-mm-dd hh:mm"}


def workbook_of(tables: Mapping[str, pl.DataFrame], about: Sequence[str]) -> bytes:
    """A sheet for each table, or several for a long one, and last the lines `about` them."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    as_typed = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(file, as_typed) as book:
        book.set_properties({"created": _NO_DATE})
        bold = book.add_format({"bold": True})
        formats = {kind: book.add_format({"num_format": each}) for kind, each in _FORMATS.items()}
        for name, table in tables.items():
            for page, first in enumerate(range(0, max(len(table), 1), _MOST_ROWS), 1):
                sheet = book.add_worksheet(name if page == 1 else f"{name} {page}")
                sheet.write_row(0, 0, table.columns, bold)
                sheet.freeze_panes(1, 1)
                for number, column in enumerate(table.slice(first, _MOST_ROWS)):
                    kind = column.dtype.base_type()
                    sheet.set_column(number, number, _width(column), formats.get(kind))
                    # The general `write` would take `{=A1}` for a formula, whatever the options.
                    write = {
                        pl.String: sheet.write_string,
                        pl.Boolean: sheet.write_boolean,
                        pl.Datetime: sheet.write_datetime,
                    }.get(kind, sheet.write_number)
                    for row, value in enumerate(column.to_list(), 1):
                        if value is not None:
                            write(row, number, value, formats.get(kind))
        sheet = book.add_worksheet("about")
        sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        for row, line in enumerate(about):
            sheet.write_string(row, 0, line)
    return file.getvalue()


def _width(column: pl.Series) -> int:
    longest = 16 if column.dtype == pl.Datetime else 8
    if column.dtype == pl.String:
        longest = min(40, max(column.drop_nulls().unique().str.len_chars(), default=0))
    return max(longest, len(column.name)) + 2
