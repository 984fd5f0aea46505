"""Cutting deployments into the occasions of a detection history."""

from datetime import timedelta

import polars as pl

from burstcal.errors import InputError

MOST_CELLS = 5_000_000
_START, _END = pl.col("start"), pl.col("end")


class Occasions:
    """`deployments` and `problems` have `deployment`, `start`, `end`, `first` and `last`."""

    def __init__(
        self, deployments: pl.DataFrame, problems: pl.DataFrame, days: int, by_site: bool
    ) -> None:
        if not 1 <= days <= 10_000:
            raise InputError(f"--occasion-days is {days}. Give a number of days, such as 7.")
        self._length, self._problems = timedelta(days=days), problems
        origin = _START.min().over("site") if by_site else _START.min()
        self._rows = deployments.with_columns(origin=origin.dt.truncate("1d")).with_columns(
            opening=(_START - pl.col("origin")).dt.total_seconds() // (days * 86_400) + 1
        )
        self._rows = self._rows.with_columns(
            closing=pl.max_horizontal("opening", self._number(_END))
        )
        self.sites = deployments["site"].unique(maintain_order=True)
        self.count = max(self._rows["closing"])
        if self.count * len(self.sites) > MOST_CELLS or self.count > 20_000:
            raise InputError(
                f"That makes {self.count:,} occasions, which is past the limit. Check the dates of "
                "the deployments, or pass longer --occasion-days or --occasions-from site."
            )

    def effort(self) -> pl.DataFrame:
        """`site`, `occasion` and the `effort` in camera days, where there was any."""
        # Problems may overlap, so each begins no sooner than all before it have ended.
        ended = _END.cum_max().shift().over("deployment")
        problems = self._problems.sort("start").select(
            "deployment", down=pl.max_horizontal(_START, ended), up=_END
        )
        cells = self._rows.with_columns(occasion=pl.int_ranges("opening", pl.col("closing") + 1))
        begins = pl.col("origin") + (pl.col("occasion") - 1) * pl.lit(self._length)
        cells = cells.explode("occasion", empty_as_null=False).with_columns(
            start=pl.max_horizontal(_START, begins),
            end=pl.min_horizontal(_END, begins + self._length),
        )
        lost = _days(pl.min_horizontal(_END, "up") - pl.max_horizontal(_START, "down"))
        down = (
            cells.join(problems, "deployment")
            .group_by("deployment", "occasion")
            .agg(lost=lost.clip(0).sum())
        )
        active = _days(_END - _START) - pl.col("lost").fill_null(0)
        cells = cells.join(down, ["deployment", "occasion"], how="left")
        return (
            cells.group_by("site", "occasion")
            .agg(effort=active.sum().round(6))
            .filter(pl.col("effort") > 0)
        )

    def dates(self) -> pl.DataFrame:
        """`effort`, with the `first_day` and `last_day` of each occasion."""
        origins = self._rows.select("site", "origin").unique()
        begins = pl.col("origin") + (pl.col("occasion") - 1) * pl.lit(self._length)
        return (
            self.effort()
            .join(origins, "site")
            .sort("site", "occasion")
            .select(
                "site",
                "occasion",
                first_day=begins.dt.date(),
                last_day=(begins + self._length - timedelta(days=1)).dt.date(),
                effort="effort",
            )
        )

    def place(self, sequences: pl.DataFrame) -> pl.DataFrame:
        """The `sequence`, `site` and `occasion` of those that began while their camera ran."""
        inside = pl.col("time").is_between("first", "last", closed="both")
        rows = (
            sequences.select("sequence", "site", time="start")
            .join(self._rows, "site")
            .filter(inside)
        )
        broken = (
            rows.select("sequence", "deployment", "time")
            .join(self._problems, "deployment")
            .filter(inside)
        )
        rows = rows.join(broken, ["sequence", "deployment"], how="anti").sort("start")
        occasion = self._number(pl.col("time")).clip("opening", "closing")
        return rows.unique("sequence", keep="first").select("sequence", "site", occasion=occasion)

    def _number(self, time: pl.Expr) -> pl.Expr:
        """An instant on a boundary falls in the earlier occasion, as in camtrapR."""
        seconds = int(self._length.total_seconds())
        return -((pl.col("origin") - time).dt.total_seconds() // seconds)


def _days(duration: pl.Expr) -> pl.Expr:
    return duration.dt.total_seconds() / 86_400
