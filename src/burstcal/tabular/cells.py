"""A table's cells as text, numbers, flags and times. A bad cell is an error that names its row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby

import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.tabular.csv_output import unescaped
from burstcal.tabular.dates import SAY_ORDER, AmbiguousDateError, parse_offsets, parse_times
from burstcal.tabular.source import Source

_TRUE, _FALSE = ["1", "1.0", "true", "t", "yes", "y"], ["0", "0.0", "false", "f", "no", "n"]
_CELLS_IN_A_STACK = 200_000


@lru_cache(maxsize=2**15)
def header_key(name: str) -> str:
    """A header without case, spacing and the punctuation that R and people swap.

    >>> header_key(" Begin Time (s)") == header_key("Begin.Time..s.")
    True
    """
    return re.sub(r"[\s_.;()\-\ufeff\u200b]", "", name).casefold()


@dataclass(frozen=True)
class Table:
    """Each accessor takes a column's possible names, and gives nulls where there is none."""

    source: Source
    header: list[str]
    cells: pl.DataFrame
    rows: pl.Series  # where the user finds each row
    delimiter: str | None = None
    missing: tuple[str, ...] = ("", "NA")

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, title in enumerate(self.header):
            positions.setdefault(header_key(title), []).append(position)
        return positions

    def find(self, *names: str) -> str | None:
        """The header of the first of these columns that the table has."""
        position = self._position(names)
        return None if position is None else self.header[position]

    def other_columns(self, *known: Sequence[str]) -> list[str]:
        """The named columns that are not among the known. R and pandas add row numbers."""
        keys = {header_key(name) for names in known for name in names}
        keys |= {"", "x", "1", "unnamed:0"} if self._is_row_numbers() else {""}
        return [title for title in self.header if header_key(title) not in keys]

    def filter(self, keep: pl.Series) -> "Table":
        return replace(self, cells=self.cells.filter(keep), rows=self.rows.filter(keep))

    def stacks(self, titles: Sequence[str]) -> Iterator[tuple[list[str], "Table"]]:
        """Runs of columns, each laid end to end as one column under the first one's title.

        Reading thousands of short columns one by one would be slow.
        """
        step = max(1, _CELLS_IN_A_STACK // max(1, len(self)))
        columns = ((title, self._column([title])) for title in titles)
        for _, alike in groupby(columns, key=lambda each: each[1].dtype):
            run = list(alike)
            for start in range(0, len(run), step):
                names, cells = zip(*run[start : start + step], strict=True)
                stack = pl.concat(cells, rechunk=True).to_frame()
                rows = pl.concat([self.rows] * len(names), rechunk=True)
                yield list(names), replace(self, header=[names[0]], cells=stack, rows=rows)

    def without_blank_rows(self) -> "Table":
        blank = pl.repeat(True, len(self), eager=True)
        for column in self.cells:
            if not blank.any():
                return self
            is_text = column.dtype == pl.String
            blank &= (
                (column.str.strip_chars() == "").fill_null(True) if is_text else column.is_null()
            )
        return self.filter(~blank)

    def text(self, *names: str, required: bool = False) -> pl.Series:
        column = self._column(names)
        if column.dtype == pl.String and not column.count() and not required:
            return column
        if column.dtype.is_float():
            # pandas holds whole-number ids as floats once one is missing.
            column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise InputError(f"{self.source.name}: `{self.find(*names)}` must hold plain values.")
        column = column.cast(pl.String).str.strip_chars()
        column = unescaped(column.set(column.is_in(self.missing).fill_null(False), None))
        if required:
            self.refuse(column.is_null(), names, "is empty", "Fill it in, or delete the row.")
        return column

    def numbers(self, *names: str, required: bool = False, strict: bool = True) -> pl.Series:
        column = self._column(names)
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            values = column.cast(pl.Float64)
            given = values.is_not_null()
        else:
            is_text = column.dtype == pl.String
            values = column.cast(pl.Float64, strict=False) if is_text else column
            given = column.is_not_null()
            if not is_text or values.null_count() > column.null_count():
                text = self.text(*names)
                values, given = self._spelled_numbers(text, names), text.is_not_null()
        values = values.fill_nan(None)
        if strict:
            advice = "Write a number there, such as 0.85."
            self.refuse(values.is_null() & (given | required), names, "is not a number", advice)
        return values

    def shares(self, *names: str, required: bool = False, cure: Cure | None = None) -> pl.Series:
        values = self.numbers(*names, required=required)
        advice = "Correct it; percentages must be divided by 100."
        self.refuse(~values.is_between(0, 1), names, "is outside [0, 1]", advice, cure)
        return values

    def flags(self, *names: str, strict: bool = True) -> pl.Series:
        if self._position(names) is None:
            return pl.repeat(None, len(self), dtype=pl.Boolean, eager=True)
        text = self.text(*names).str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")
        meaning = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
        values = text.replace_strict(meaning, default=None, return_dtype=pl.Boolean)
        if strict:
            unknown = values.is_null() & text.is_not_null()
            self.refuse(unknown, names, "is neither 0 nor 1", "Write 1 for yes and 0 for no.")
        return values

    def times(
        self, *names: str, clock: str | None = None, utc: bool = False, day_first: bool = False
    ) -> pl.Series:
        """The camera's wall clock, or with `utc` the instant. `clock` is a separate time column."""
        text = self.text(*names)
        if clock is not None:
            # A workbook gives a date with midnight, and a time of day with a date of 1899.
            of_day = self.text(clock).str.replace(r"^\d{4}-\d\d-\d\d[ T]", "")
            text = text.str.strip_suffix(" 00:00:00") + " " + of_day
        order = self.source.date_order or ("dmy" if day_first else None)
        try:
            values = parse_times(text, order, utc=utc)
        except AmbiguousDateError as error:
            self.refuse(text == error.example, names, "is an ambiguous date", cure=SAY_ORDER)
            raise
        advice = "Write it as 2024-05-31 18:20:05."
        cure = Cure("Or check the order of day and month", "date_order") if order else None
        self.refuse(
            values.is_null() & text.is_not_null(), names, "is not a date and time", advice, cure
        )
        return values

    def offsets(self, *names: str) -> pl.Series:
        """The offset from UTC that is stated with each time, or null."""
        column = self._column(names)
        return parse_offsets(
            column.str.strip_chars() if column.dtype == pl.String else self.text(*names)
        )

    def refuse(
        self,
        bad: pl.Series,
        names: Sequence[str],
        fault: str,
        advice: str = "",
        cure: Cure | None = None,
    ) -> None:
        """Stop at the first bad cell, if there is one."""
        if not bad.any():
            return
        where = bad.arg_true()
        value = self._column(names)[where[0]]
        shown = "" if value is None or value == "" else f" ({str(value)[:60]!r})"
        others = counted(len(where) - 1, "other row")
        more = f" The same goes for {others}." if len(where) > 1 else ""
        raise InputError(
            f"{self.source.name}, row {self.rows[where[0]]}: `{self.find(*names) or names[0]}`"
            f"{shown} {fault}.{more} {advice}".rstrip(),
            cure,
        )

    def _position(self, names: Sequence[str]) -> int | None:
        for name in names:
            found = self._positions.get(header_key(name), [])
            exact = [
                position for position in found if self.header[position].strip() == name.strip()
            ]
            if len(exact or found) > 1:
                raise InputError(f"{self.source.name} has two `{name}` columns. Delete one.")
            if found:
                return (exact or found)[0]
        return None

    def _column(self, names: Sequence[str]) -> pl.Series:
        position = self._position(names)
        if position is None:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        return self.cells.to_series(position)

    def _is_row_numbers(self) -> bool:
        first = self.cells.to_series(0)
        numbers = first.cast(pl.Int64, strict=False) if first.dtype == pl.String else first
        return numbers.dtype.is_integer() and numbers.drop_nulls().n_unique() == len(self) > 2

    def _spelled_numbers(self, text: pl.Series, names: Sequence[str]) -> pl.Series:
        if self.delimiter == ",":
            grouped = text.str.contains(r"^[1-9]\d{0,2},\d{3}$")
            self.refuse(grouped, names, "is ambiguous", "Write it with no comma.")
        text = text.str.replace_many([",", "\u2212"], [".", "-"])
        percent = text.str.ends_with("%")
        digits = text.str.strip_suffix("%").str.strip_chars()
        return digits.zip_with(~percent, digits + "e-2").cast(pl.Float64, strict=False)
