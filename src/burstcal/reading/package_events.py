"""Which files of a Camtrap DP package belong to which event. Its `media` table does not say."""

import polars as pl

from burstcal.stats.arrays import Integers

_LINK = ["media_id", "event"]
# Two cameras' records of one event may differ by their clocks, but by no more than this.
_ONE_EVENT_WITHIN = pl.duration(days=1)


def with_unique_events(rows: pl.DataFrame) -> pl.DataFrame:
    """Cameras of one location may share an event. An id used again elsewhere is another event."""
    event = pl.col("event")
    starts = pl.col("start").min().over("event", "deployment")
    first = rows.with_columns(first=starts)
    later = (pl.col("first").max() - pl.col("first").min()).over(event) > _ONE_EVENT_WITHIN
    elsewhere = pl.col("site").n_unique().over(event) > 1
    unique = pl.when(later).then("deployment").when(elsewhere).then("site") + "_" + event
    return first.with_columns(event=unique.fill_null(event)).drop("first")


def links(media: pl.DataFrame, of_files: pl.DataFrame, of_events: pl.DataFrame) -> pl.DataFrame:
    """`media_id` and `event`, with each file's `own` event marked.

    A row may state both ids. Otherwise a file belongs to the narrowest event that spans its time,
    at its own camera or else at another of its location.
    """
    stated = of_files.select(_LINK).drop_nulls().unique().sort(_LINK)
    spans = of_events.select("site", "deployment", "event", "start", "end").drop_nulls().unique()
    inside = _spanned(media.drop_nulls("instant"), spans)
    by_clock = pl.col("time_lapse").fill_null(False)
    inside = inside.with_columns(tick=by_clock.any().over("site", "instant"))
    inside = inside.with_columns(astray=pl.col("tick").all().over("event") != by_clock)
    # A time-lapse picture in the middle of a visit is no part of it.
    inside = inside.filter(~(by_clock & pl.col("astray")))
    timed = inside.join(stated, "media_id", how="anti").sort(
        "astray", pl.col("deployment") != pl.col("of"), pl.col("end") - pl.col("start"), "event"
    )
    found = pl.concat([stated, timed.select(_LINK).unique("media_id", keep="first")])
    found = found.with_columns(own=pl.col("media_id").is_first_distinct())
    # An event that others cover, as when each species has its own, still labels its files.
    covered = inside.filter(deployment=pl.col("of")).join(found, "event", how="anti")
    return pl.concat([found, covered.select(_LINK).unique().with_columns(own=False)])


def _spanned(media: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Each span with each file in it. A join would take quadratic time at a busy site."""
    sites = pl.Enum(pl.concat([media["site"], spans["site"]]).unique().sort())

    def place(table: pl.DataFrame, time: str) -> Integers:
        site = table["site"].cast(sites).to_physical().cast(pl.Int64)
        return (site * 2**40 + table[time].dt.epoch("s")).to_numpy()

    media = media.sort("site", "instant")
    places = place(media, "instant")
    first = pl.Series(places.searchsorted(place(spans, "start")))
    last = pl.Series(places.searchsorted(place(spans, "end"), side="right"))
    rows = spans.select("event", "start", "end", of="deployment", at=pl.int_ranges(first, last))
    rows = rows.explode("at", empty_as_null=False)
    return rows.hstack(
        media.select("media_id", "site", "deployment", "instant", "time_lapse")[rows["at"]]
    )
