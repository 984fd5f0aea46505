"""What must be added to a camera's clock, as a table of deployments gives it."""

import re
from datetime import timedelta

import polars as pl

from burstcal.tabular.cells import Table

_CORRECTION = ("clock_correction", "time_correction", "clock_offset")
_SHOWN, _TRUE = "camera_time", "true_time"
_NUMBER = r"(\d{1,9}(?:[.,]\d+)?)"
_UNITS = {"days": "d|days?", "hours": "h|hrs?|hours?", "minutes": "mins?|minutes?"}
_UNITS["seconds"] = "s|secs?|seconds?"
_AMOUNT = re.compile(
    "([+−-]?) *"
    + "".join(f"(?:{_NUMBER} *(?:{spellings})\\b[ ,]*)?" for spellings in _UNITS.values())
    + r"(?:(\d{1,6}):([0-5]\d)(?::([0-5]\d))?)?"
)
_MOST_DAYS = 365 * 100


def corrections_in(table: Table) -> pl.Series:
    """An amount, or what the camera showed beside the true time. Null where a row has neither."""
    text = table.text(*_CORRECTION)
    amounts = pl.Series([each and parse_amount(each) for each in text], dtype=pl.Duration("us"))
    advice = "Write what must be added to the camera's clock, such as -1 h, or 2 days 12 h 5 min."
    table.refuse(text.is_not_null() & amounts.is_null(), _CORRECTION, "is not understood", advice)
    shown, true = table.times(_SHOWN), table.times(_TRUE)
    advice = f"Give `{_SHOWN}` and `{_TRUE}` together, or else a `{_CORRECTION[0]}`."
    table.refuse(shown.is_null() != true.is_null(), [_SHOWN, _TRUE], "is half of a pair", advice)
    table.refuse(amounts != true - shown, _CORRECTION, "disagrees with the two times", advice)
    return amounts.fill_null(true - shown)


def parse_amount(text: str) -> timedelta | None:
    """
    >>> [str(parse_amount(each)) for each in ("+1:30", "2 days 5min", "-0,5 h", "0", "12")]
    ['1:30:00', '2 days, 0:05:00', '-1 day, 23:30:00', '0:00:00', 'None']
    """
    spaced = re.sub(r"([a-z])(\d)", r"\1 \2", text.strip().lower())
    found = _AMOUNT.fullmatch("0 s" if spaced == "0" else spaced)
    if not found or not any(found.groups()[1:]):
        return None
    days, hours, minutes, seconds, *clock = (
        float(each.replace(",", ".")) for each in found.groups("0")[1:]
    )
    seconds += 86_400 * days + 3600 * (hours + clock[0]) + 60 * (minutes + clock[1]) + clock[2]
    if seconds > 86_400 * _MOST_DAYS:
        return None
    return timedelta(seconds=-seconds if found[1] in ("-", "−") else seconds)
