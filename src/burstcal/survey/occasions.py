"""Cutting the effort into the occasions of a detection history."""

from datetime import timedelta

import polars as pl

from burstcal.errors import Cure, InputError

MOST_CELLS, MOST_OCCASIONS = 5_000_000, 20_000
_DAY = 86_400
_START, _END = pl.col("start"), pl.col("end")


class Occasions:
    """`deployments` and `periods` are those of an `Effort`, or a part of them in time."""

    def __init__(
        self, deployments: pl.DataFrame, periods: pl.DataFrame, days: int, by_site: bool
    ) -> None:
        if not 1 <= days <= 10_000:
            raise InputError(
                f"An occasion cannot last {days} days.",
                Cure("Give a number of days, such as 7", option="occasion_days"),
            )
        self._seconds = days * _DAY
        origin = (_START.min().over("site") if by_site else _START.min()).dt.truncate("1d")
        self._origins = deployments.select("site", origin=origin).unique(maintain_order=True)
        self.sites = self._origins["site"]
        self._periods = periods.join(self._origins, "site").with_columns(
            opening=self._opened_by(_START), closing=self._closed_by(_END)
        )
        self.count: int = max(self._periods["closing"], default=0)
        if self.count * len(self.sites) > MOST_CELLS or self.count > MOST_OCCASIONS:
            raise InputError(
                f"That makes {self.count:,} occasions, which is past the limit.",
                Cure("Check the field dates, or make the occasions longer", option="occasion_days"),
            )

    def effort(self, *by: str) -> pl.DataFrame:
        """`site`, `occasion`, any columns `by` of the periods, and the trap-days as `effort`."""
        cells = self._periods.with_columns(occasion=pl.int_ranges("opening", pl.col("closing") + 1))
        begins, ends = self._bounds()
        inside = pl.min_horizontal(_END, ends) - pl.max_horizontal(_START, begins)
        return (
            cells.explode("occasion", empty_as_null=False)
            .group_by("site", "occasion", *by)
            .agg(effort=(inside.dt.total_seconds().sum() / _DAY).round(6))
            .filter(pl.col("effort") > 0)
            .sort("site", "occasion", *by)
        )

    def dates(self) -> pl.DataFrame:
        """`effort`, with the `first_day` and `last_day` of each occasion."""
        begins, ends = self._bounds()
        cells = self.effort().join(self._origins, "site", maintain_order="left")
        return cells.select(
            "site",
            "occasion",
            first_day=begins.dt.date(),
            last_day=(ends - timedelta(days=1)).dt.date(),
            effort="effort",
        )

    def place(self, sequences: pl.DataFrame) -> pl.DataFrame:
        """The `sequence`, `site` and `occasion` of sequences that began while their camera ran.

        An instant on a boundary falls in the earlier occasion, as in camtrapR. It falls in the
        later where the earlier has no effort, or where the site has dates and no times of day.
        """
        rows = sequences.select("sequence", "site", "start").join(self._origins, "site")
        dates_only = (_START.dt.truncate("1d") == _START).mean().over("site") >= 0.5
        choices = pl.concat(
            [
                rows.with_columns(occasion=self._closed_by(_START), second=dates_only),
                rows.with_columns(occasion=self._opened_by(_START), second=~dates_only),
            ]
        )
        surveyed = choices.join(self.effort(), ["site", "occasion"], how="semi").sort("second")
        return surveyed.unique("sequence", keep="first").select("sequence", "site", "occasion")

    def _bounds(self) -> tuple[pl.Expr, pl.Expr]:
        length = pl.lit(timedelta(seconds=self._seconds))
        ends = pl.col("origin") + pl.col("occasion") * length
        return ends - length, ends

    def _opened_by(self, time: pl.Expr) -> pl.Expr:
        return (time - pl.col("origin")).dt.total_seconds() // self._seconds + 1

    def _closed_by(self, time: pl.Expr) -> pl.Expr:
        return -((pl.col("origin") - time).dt.total_seconds() // self._seconds)
