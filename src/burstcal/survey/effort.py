"""When and where each camera ran. A deployment is one camera at one site for one period."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import msgspec
import polars as pl

from burstcal.notices import Notice
from burstcal.survey.inputs import Input
from burstcal.tabular.cells import header_key

# A site with no image for this long was not running, or its clock was wrong.
LONGEST_SILENCE = timedelta(days=180)
MONTH = "%Y-%m"
_TIME, _SPAN = pl.Datetime("us"), pl.Duration("us")
DEPLOYMENT_SCHEMA = pl.Schema(
    {
        "deployment": pl.String(),  # unique
        "site": pl.String(),
        "start": _TIME,  # on the wall clock
        "end": _TIME,
        "first": _TIME,  # records count between these two, which take a bare date's day whole
        "last": _TIME,
        "offset": _SPAN,  # from UTC, at the start
        "end_offset": _SPAN,
        "latitude": pl.Float64(),
        "longitude": pl.Float64(),
        "table": pl.String(),  # where the user finds it
        "row": pl.Int64(),
        "zoned": pl.Boolean(),  # whether the table itself states the offset
        "correction": _SPAN,  # what must be added to the camera's clock
        # The names under which the scores may know it, as the table has them.
        "names": pl.List(pl.String),
        "camera": pl.String(),
    }
)
PROBLEM_SCHEMA = pl.Schema({"deployment": pl.String(), "start": _TIME, "end": _TIME})
_START, _END = pl.col("start"), pl.col("end")

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Effort:
    deployments: pl.DataFrame  # DEPLOYMENT_SCHEMA; the times are null for a site that has none
    problems: pl.DataFrame = field(default_factory=PROBLEM_SCHEMA.to_frame)
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)  # the user's table, as text
    source: str | None = None  # the table's name; None where the effort rests on the images
    inputs: tuple[Input, ...] = ()
    package: dict[str, Any] = field(default_factory=dict)  # the descriptor that came with it
    notices: tuple[Notice, ...] = ()

    @cached_property
    def periods(self) -> pl.DataFrame:
        """deployment, site, start and end. Cameras that run side by side at a site count once."""
        return self._spans(once=True)

    @cached_property
    def running(self) -> pl.DataFrame:
        """As `periods`, for each camera by itself."""
        return self._spans(once=False)

    @property
    def trap_days(self) -> float:
        return (
            float((self.periods["end"] - self.periods["start"]).dt.total_seconds().sum()) / 86_400
        )

    def title(self, *names: str) -> str | None:
        """That of the first of these columns that the user's table has, in any spelling."""
        titles = {header_key(title): title for title in reversed(self.columns.columns)}
        return next((titles[key] for key in map(header_key, names) if key in titles), None)

    def column(self, *names: str) -> pl.Series | None:
        title = self.title(*names)
        return None if title is None else self.columns[title]

    def covers(self, sites: pl.Series, times: pl.Series) -> pl.Series:
        """Whether a camera ran at each site at that time. With no time, whether one ever did."""
        asked, time = pl.DataFrame({"site": sites, "time": times}).with_row_index(), pl.col("time")
        rows = self.deployments.lazy().select("deployment", "site", "first", "end", "last")
        inside = (time >= pl.col("first")) & ((time <= _END) | (time < pl.col("last")))
        found = asked.lazy().join(rows, "site").filter(inside | time.is_null())
        found = found.select("index", "deployment", "time")
        down = found.join(self.problems.lazy(), "deployment").filter(time >= _START, time < _END)
        ran = found.join(down, ["index", "deployment"], how="anti").collect()
        return asked["index"].is_in(ran["index"].implode()).alias("in_effort")

    def at_offsets(self, offsets: pl.Series) -> "Effort":
        """On the clock of each deployment's camera, where that is given. Instants stay."""
        new, zoned = pl.lit(offsets), pl.col("zoned")
        opens, closes = (
            pl.when(zoned).then(new - pl.col(name)).fill_null(timedelta(0))
            for name in ("offset", "end_offset")
        )
        rows = self.deployments.with_columns(
            pl.col("start", "first") + opens,
            _END + closes,
            last=pl.when(zoned).then(last_instant(_END + closes)).otherwise("last"),
            offset=pl.coalesce(new, "offset"),
            end_offset=pl.coalesce(new, "end_offset"),
            shift=opens,
        )
        problems = self.problems.join(rows.select("deployment", "shift"), "deployment")
        problems = problems.select("deployment", pl.col("start", "end") + pl.col("shift"))
        return replace(self, deployments=rows.drop("shift"), problems=problems)

    def at_offset(self, offset: timedelta | None) -> "Effort":
        return self.at_offsets(pl.Series([offset] * len(self.deployments), dtype=_SPAN))

    def _spans(self, *, once: bool) -> pl.DataFrame:
        down = self.problems.rows_by_key("deployment")
        counted: dict[str, list[Span]] = {}
        spans = []
        rows = self.deployments.select("deployment", "site", "start", "end").drop_nulls()
        for deployment, site, start, end in rows.sort("start", "deployment").iter_rows():
            earlier = counted.setdefault(site, []) if once else []
            own = _without((start, end), [*down.get(deployment, ()), *earlier])
            earlier += own
            spans += [(deployment, site, *each) for each in own]
        return pl.DataFrame(spans, rows.schema, orient="row").sort("site", "start", "deployment")


def last_instant(end: pl.Expr) -> pl.Expr:
    """Tools write a last day as the midnight that begins it, so that day's records still count."""
    return pl.when(end == end.dt.truncate("1d")).then(end + timedelta(days=1)).otherwise(end)


def deployments_from_images(sequences: pl.DataFrame) -> pl.Series:
    """With no table, a site is one deployment, or one for each spell between long silences."""
    rows = sequences.select("site", "start", "end").with_row_index().sort("site", "start")
    silent = (_START - _END.cum_max().shift()).over("site") > LONGEST_SILENCE
    spell = silent.fill_null(False).cum_sum().over("site") + 1
    rows = rows.with_columns(spell=spell).sort("index")
    numbered = pl.format("{} ({})", "site", "spell")
    several = pl.max("spell").over("site") > 1
    return rows.select(deployment=pl.when(several).then(numbered).otherwise("site")).to_series()


def effort_from_images(sequences: pl.LazyFrame) -> Effort:
    """Each deployment runs from its first image to its last."""
    rows = sequences.group_by("deployment").agg(
        pl.first("site"), _START.min(), _END.max(), pl.min("offset"), end_offset=pl.min("offset")
    )
    rows = rows.with_columns(first=_START, last=_END, zoned=False).sort("site", "start")
    return Effort(pl.concat([DEPLOYMENT_SCHEMA.to_frame(), rows.collect()], how="diagonal_relaxed"))


class EffortData(msgspec.Struct):
    """An effort in the types of JSON. Times and durations are microseconds."""

    deployments: dict[str, list[Any]]
    problems: dict[str, list[Any]]
    columns: list[tuple[str, list[str | None]]]
    source: str | None
    inputs: tuple[Input, ...]
    package: dict[str, Any]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, effort: Effort) -> "EffortData":
        deployments, problems = (
            table.with_columns(pl.selectors.temporal().cast(pl.Int64)).to_dict(as_series=False)
            for table in (effort.deployments, effort.problems)
        )
        columns = [(each.name, each.to_list()) for each in effort.columns]
        facts = effort.source, effort.inputs, effort.package, effort.notices
        return cls(deployments, problems, columns, *facts)

    def effort(self) -> Effort:
        return Effort(
            pl.DataFrame(self.deployments, DEPLOYMENT_SCHEMA),
            pl.DataFrame(self.problems, PROBLEM_SCHEMA),
            pl.DataFrame([pl.Series(title, cells, pl.String) for title, cells in self.columns]),
            *(self.source, self.inputs, self.package, self.notices),
        )


def _without(span: Span, holes: Sequence[Span]) -> list[Span]:
    (start, end), left = span, []
    for opens, closes in sorted(holes):
        left.append((start, min(opens, end)))
        start = max(start, closes)
    return [(opens, closes) for opens, closes in (*left, (start, end)) if opens < closes]
