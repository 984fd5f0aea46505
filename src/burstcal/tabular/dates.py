"""Dates and times, in the spellings of cameras, spreadsheets and people.

The pattern is our own since the libraries guess: dateutil takes EXIF's 2024:05:31 for today, and
reads 01/02 and 13/02 of one column in different orders. polars' inference moves times to UTC.
"""

import polars as pl

from burstcal.errors import Cure
from burstcal.options import DateOrder

SAY_ORDER = Cure("Say which comes first", "date_order", ("dmy", "mdy", "ymd"))
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_PATTERN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.: ]+(?<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/.:, ]+(?<c>\d{1,4})"
    r"(?:[t ,_]+(?<hour>\d{1,2})[:.-](?<minute>\d\d)(?:[:.-](?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?<half>[ap])?\.?m?\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:(?<sign>[+-])(?<zone_hours>\d\d):?(?<zone_minutes>\d\d)?)?$"
)
_ZONE = r"(?i)(z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"
_ZONED = (
    r"(?i)(?:\d:\d\d(?:[.,]\d+)?\s*(?:[ap]m\s*)?(?:(?:utc|gmt)?\s*[+-]\d\d(?::?\d\d)?|z|utc|gmt)"
    r"|\dz)$"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)(?:[t _]?(\d\d)(\d\d)(\d\d))?(z?)$"


class AmbiguousDateError(ValueError):
    def __init__(self, example: str) -> None:
        self.example = example


def parse_times(text: pl.Series, order: DateOrder | None = None, *, utc: bool = False) -> pl.Series:
    """Wall-clock times, null where the text is none. One order holds for the whole column.

    >>> parse_times(pl.Series(["01/02/2024 6:05 PM", "13/02/2024 06:05"])).cast(str).to_list()
    ['2024-02-01 18:05:00.000000', '2024-02-13 06:05:00.000000']
    """
    example = text.drop_nulls().head(1)
    for layout in ("%Y-%m-%dT%H:%M:%S", "%Y:%m:%d %H:%M:%S", "%Y-%m-%d %H:%M:%S"):
        if example.str.contains(r"^\d{4}").all() and not _fixed(example, layout).has_nulls():
            times = _fixed(text, layout)
            if times.null_count() == text.null_count():
                return times
    distinct = text.drop_nulls().unique(maintain_order=True)
    times = _any_spelling(distinct, order, utc)
    return text.replace_strict(distinct, times, default=None, return_dtype=pl.Datetime("us"))


def parse_offsets(text: pl.Series) -> pl.Series:
    """The offset from UTC that each time states, or null.

    >>> parse_offsets(pl.Series(["2024-05-01 10:00Z", "2024-05-01 10:00-0330", "2024-05-01"]))\\
    ...     .dt.total_minutes().to_list()
    [0, -210, None]
    """
    if not text.str.contains(_ZONED).any():
        return pl.repeat(None, len(text), dtype=pl.Duration("us"), eager=True)
    zones = text.str.extract(_ZONE).set(~text.str.contains(_ZONED).fill_null(False), None)
    distinct = zones.drop_nulls().unique()
    parts = distinct.str.extract_groups(r"([+-])(\d\d):?(\d\d)?$").struct.unnest()
    hours, minutes = (parts[name].cast(pl.Int64).fill_null(0) for name in "23")
    sign = 1 - 2 * (parts["1"] == "-").fill_null(False).cast(pl.Int64)
    offsets = pl.select(pl.duration(minutes=pl.lit(sign * (60 * hours + minutes)))).to_series()
    return zones.replace_strict(distinct, offsets, default=None, return_dtype=pl.Duration("us"))


def _fixed(text: pl.Series, layout: str) -> pl.Series:
    return text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)


def _any_spelling(text: pl.Series, order: DateOrder | None, utc: bool) -> pl.Series:
    spaced = text.str.to_lowercase().str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
    parts = spaced.str.strip_suffix(" ::").str.extract_groups(_PATTERN).struct.unnest()
    hour, minute = pl.col("hour").cast(pl.Int64), pl.col("minute").cast(pl.Int64)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    hour_of_day = (
        pl.when(pl.col("half").is_null())
        .then(hour)
        .otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    )
    minutes = (hour_of_day * 60 + minute).fill_null(0)
    if utc:
        zone_minutes = pl.col("zone_minutes").cast(pl.Int64).fill_null(0)
        zone = 60 * pl.col("zone_hours").cast(pl.Int64) + zone_minutes
        minutes -= pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone).fill_null(0)
    valid = ((hour <= 24) & (minute < 60) & (second < 61)).fill_null(True)
    # What is no time, such as 99:99, has no say in the order either.
    readable = parts.select(pl.when(valid).then(pl.col("a", "b", "c")).name.keep())
    dates = _in_one_order(text, readable, order)
    since_midnight = pl.duration(
        minutes=minutes, microseconds=(second * 1e6).round().cast(pl.Int64)
    )
    return parts.select(dates + since_midnight).to_series()


def _in_one_order(text: pl.Series, parts: pl.DataFrame, order: DateOrder | None) -> pl.Series:
    """The dates under the order that reads the most of them, if no other reads as many."""
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy", "ymd"]
    readings = [_dates(parts, each) for each in orders]
    fewest_failures = min(reading.null_count() for reading in readings)
    best, *rivals = (reading for reading in readings if reading.null_count() == fewest_failures)
    for rival in rivals:
        if (rival != best).any():
            raise AmbiguousDateError(text.filter(rival != best)[0])
    return best


def _dates(parts: pl.DataFrame, order: DateOrder) -> pl.Series:
    """The dates under one order. A leading full year or a month's name settles it by itself."""
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    by_order = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    fields = [
        pl.when(a.str.contains(r"^\d{4}$"))
        .then(by_order["ymd"][place])
        .when(a.str.contains("[a-z]"))
        .then(by_order["mdy"][place])
        .when(b.str.contains("[a-z]"))
        .then(by_order["dmy"][place])
        .otherwise(by_order[order][place])
        for place in range(3)
    ]
    year, month, day = fields
    year = pl.when(year.str.len_chars() == 2).then("20" + year).otherwise(year)
    month = month.str.slice(0, 3).replace(_MONTHS, [str(number) for number in range(1, 13)])
    spelled = pl.when(year.str.len_chars() == 4).then(pl.format("{}-{}-{}", year, month, day))
    dates = spelled.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
    return parts.select(dates).to_series()
