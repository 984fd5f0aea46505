"""The time that a recorder, a camera or a renaming tool has put in a file's name."""

from datetime import timedelta

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.options import DateOrder
from burstcal.survey.paths import file_of, folder_of, name_of
from burstcal.survey.recordings import SOUND
from burstcal.tabular.dates import AmbiguousDateError, parse_offsets, parse_times

# Four digits after a date are as often a counter as a time, so the seconds must be there.
# The clock's own separators are alike, so that the start of a second date is never taken for it.
_CLOCKS = (
    r"\d{6}(?:\d{3}){0,2}",
    *(rf"\d\d{each}\d\d{each}\d\d(?:\d{{3}}){{0,2}}" for each in ("-", "_", r"\.", ":")),
    r"\d\dh\d\dm?\d\d",
    r"\d\d[-_.:]\d{4}",
)
_CLOCK = rf"(?:[-_ .$t]{{0,3}}| at |-birdnet-)({'|'.join(_CLOCKS)})(?:[ _]?([ap])m\b)?"
_YEAR = r"((?:19|20)\d\d)"
_SPELLINGS = (
    rf"(?:^|\D){_YEAR}[-_.]?([01]\d)[-_.]?([0-3]\d){_CLOCK}(?:\D|$)",
    rf"(?:^|\D)([0-3]\d)[-_.]([0-3]\d)[-_.]{_YEAR}{_CLOCK}(?:\D|$)",
    # SoundTrap: its serial number, and the year in two digits.
    r"^\d{4,10}\.(\d\d)([01]\d)([0-3]\d)(\d{6})()\.(?:wav|flac|sud)$",
)
# Early AudioMoths: seconds since 1970 in hexadecimal, here from 2012 to 2038.
_HEXADECIMAL = r"^([5-7][0-9a-f]{7})(?:\.wav|\.flac)?$"
# After a dash, four digits are as often a counter, unless the name follows ISO 8601.
_ZONE = r"\d{8}t\d{6}(-[01]\d[034][05])(?:\D|$)|\d{6}(z|\+[01]\d[034][05])(?:[\W_]|$)"


def times_in_names(paths: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """The wall-clock time in each file's own name, or null.

    A date that begins with the day or the month needs `order`, or a name that settles it.

    >>> names = pl.Series(["marsh/SMA01_20240501_053000.wav", "5B07DEA0.WAV", "IMG_0001.JPG"])
    >>> times_in_names(names).dt.to_string("%F %T").to_list()
    ['2024-05-01 05:30:00', '2018-05-25 10:00:00', None]
    """
    files = paths.to_frame("path").select(file_of(pl.col("path"))).to_series()
    distinct = files.drop_nulls().unique().to_frame("path")
    names = distinct.with_columns(
        folder=folder_of(pl.col("path")),
        name=pl.col("path").str.extract(r"([^/\\]*)$").str.to_lowercase(),
    )
    times = _hexadecimal(names)
    orders: tuple[DateOrder | None, ...] = ("ymd", order, "ymd")
    for pattern, its_order in zip(_SPELLINGS, orders, strict=True):
        times = times.fill_null(_spelled(names, pattern, its_order))
    return files.replace_strict(names["path"], times, default=None, return_dtype=pl.Datetime("us"))


def offsets_in_names(paths: pl.Series) -> pl.Series:
    """The offset from UTC that a name states with its time, or null.

    >>> names = pl.Series(["20240501T053000+1000.flac", "5B07DEA0.WAV", "20240501_053000-0100.JPG"])
    >>> offsets_in_names(names).dt.total_hours().to_list()
    [10, 0, None]
    """
    names = paths.to_frame("path").select(name_of(file_of(pl.col("path")))).to_series()
    zones = names.str.extract(_ZONE, 1).fill_null(names.str.extract(_ZONE, 2))
    return parse_offsets("0:00" + zones.set(names.str.contains(_HEXADECIMAL).fill_null(False), "z"))


def _spelled(names: pl.DataFrame, pattern: str, order: DateOrder | None) -> pl.Series:
    first, last = (_text(names["name"], each) for each in (pattern, f"^.*{pattern}"))
    times = _parsed(first, names["folder"], order)
    if (first == last).all():
        return times
    others = _parsed(last, names["folder"], order)
    is_sound = names["name"].str.contains(SOUND)
    # A start and an end, as clips of a recording have, are of one day.
    span = (others - times).is_between(timedelta(0), timedelta(days=1)) & is_sound
    span |= (others - times).is_between(timedelta(0), timedelta(minutes=5))
    for at in ((times != others) & ~span).arg_true().head(1):
        raise InputError(
            f"The name {names['path'][at]!r} could give two times: {times[at]} or {others[at]}.",
            Cure("Give the times in a table, or the folder of the pictures to read them", "times"),
            "ambiguous-time",
        )
    return times.fill_null(others)


def _text(names: pl.Series, pattern: str) -> pl.Series:
    parts = names.str.extract_groups(pattern).struct.unnest()
    clock = pl.col("4").str.replace_all(r"\D", "").str.replace(r"^(..)(..)(..).*", "$1:$2:$3")
    return parts.select(
        pl.format("{}-{}-{} {}", "1", "2", "3", clock) + pl.col("5").fill_null("")
    ).to_series()


def _parsed(text: pl.Series, folders: pl.Series, order: DateOrder | None) -> pl.Series:
    try:
        times = parse_times(text, order) if text.count() else text.cast(pl.Datetime("us"))
    except AmbiguousDateError:
        return text.clear(len(text)).cast(pl.Datetime("us"))
    # One impossible time, such as 00:01:75, shows that the digits in its folder are a counter.
    counters = folders.filter(text.is_not_null() & times.is_null())
    return times.set(folders.is_in(counters.implode()), None)


def _hexadecimal(names: pl.DataFrame) -> pl.Series:
    digits = pl.col("name").str.extract(_HEXADECIMAL)
    # Without a letter anywhere in the folder, they may be plain numbers.
    lettered = digits.str.contains("[a-f]").any().over("folder")
    seconds = pl.when(lettered).then(digits.str.to_integer(base=16))
    return names.select((seconds * 1_000_000).cast(pl.Datetime("us"))).to_series()
