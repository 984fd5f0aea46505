"""Where the marks of the survey's charts go. The template draws them, so they fit any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from burstcal.fitting.checks.metrics import Row

# The plotting area of a small chart, and of the map, in the units of its SVG.
WIDTH, HEIGHT, MAP_SIZE = 240, 100, 300
_KM_PER_DEGREE = 111.2
_MOST_DECADES, _MOST_MONTH_TICKS = 5, 4


@dataclass(frozen=True)
class Axis:
    """Places are percentages of its length."""

    ticks: list[float]
    logarithmic: bool = False

    @classmethod
    def linear(cls, values: Sequence[float | None]) -> "Axis":
        top = max(filter(None, values), default=1)
        step = _round_up(top / 4)
        return cls([step * n for n in range(math.ceil(top / step - 1e-9) + 1)])

    @classmethod
    def of_rates(cls, values: Sequence[float | None]) -> "Axis":
        """By factors of ten, where the rare classes would otherwise vanish."""
        positive = [each for each in values if each]
        if not positive or max(positive) < 50 * min(positive):
            return cls.linear(values)
        top = math.ceil(math.log10(max(positive)))
        bottom = max(math.floor(math.log10(min(positive))), top - _MOST_DECADES)
        return cls([10.0**power for power in range(bottom, top + 1)], logarithmic=True)

    def place(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        if self.logarithmic:
            return round(100 * math.log(value / low) / math.log(high / low), 1)
        return round(100 * value / high, 1)

    def height(self, value: float) -> float:
        """From the top of a small chart."""
        return round(HEIGHT * (1 - self.place(value) / 100), 1)


def ends_of(rows: Sequence[Row], name: str) -> list[float | None]:
    return [row[name + end] for row in rows for end in ("", "_lower", "_upper")]


def along_months(rows: Sequence[Row]) -> list[tuple[float, Row]]:
    """Each row's place across a small chart. A month with no effort leaves a gap."""
    places = _month_places(rows)
    return [(places[_month_number(row)], row) for row in rows]


def month_ticks(rows: Sequence[Row]) -> list[tuple[float, str]]:
    """Places and labels, at even steps through the calendar.

    >>> [label for _, label in month_ticks([{"group": "2020-07"}, {"group": "2023-09"}])]
    ['2021-01', '2022-01', '2023-01']
    """
    places = _month_places(rows)
    least = len(places) / _MOST_MONTH_TICKS
    step = next((each for each in (1, 2, 3, 6) if each >= least), 12 * math.ceil(least / 12))
    return [(x, f"{n // 12}-{n % 12 + 1:02}") for n, x in places.items() if n % step == 0]


def _month_places(rows: Sequence[Row]) -> dict[int, float]:
    first, last = _month_number(rows[0]), _month_number(rows[-1])
    step = (WIDTH - 24) / max(1, last - first)
    return {n: round(12 + step * (n - first), 1) for n in range(first, last + 1)}


def _month_number(row: Row) -> int:
    return 12 * int(row["group"][:-3]) + int(row["group"][-2:]) - 1


@dataclass(frozen=True)
class Curve:
    axis: Axis
    line: str  # SVG points
    band: str
    peak: float  # the hour

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Curve":
        axis = Axis.linear([row["upper"] or row["density"] for row in rows])
        closed = [*rows, rows[0] | {"hour": 24}]
        line, lower, upper = (
            [
                f"{row['hour'] * WIDTH / 24:g},{axis.height(row[name]):g}"
                for row in closed
                if row[name] is not None
            ]
            for name in ("density", "lower", "upper")
        )
        peak = max(rows, key=lambda row: row["density"])["hour"]
        return cls(axis, " ".join(line), " ".join([*upper, *reversed(lower)]), peak)


@dataclass(frozen=True)
class SiteMap:
    """North is up, and a kilometre is as long in either direction."""

    points: list[tuple[float, float, Row]]
    height: float
    scale: float  # the length of the bar, and what it stands for
    kilometres: float

    @classmethod
    def of(cls, sites: Sequence[Row]) -> "SiteMap | None":
        known = [row for row in sites if row["latitude"] is not None]
        if not known:
            return None
        squeeze = math.cos(math.radians(sum(row["latitude"] for row in known) / len(known)))
        # Measured from the first site, so that a survey may straddle the 180th meridian.
        degrees = [(row["longitude"] - known[0]["longitude"] + 180) % 360 - 180 for row in known]
        east = [each * squeeze * _KM_PER_DEGREE for each in degrees]
        south = [-row["latitude"] * _KM_PER_DEGREE for row in known]
        across, down = max(east) - min(east), max(south) - min(south)
        if not (span := max(across, down)):
            return None
        zoom, kilometres = MAP_SIZE / span, _round_up(span / 8)
        left, top = min(east) - (span - across) / 2, min(south)
        points = [
            (round((x - left) * zoom, 1), round((y - top) * zoom, 1), row)
            for x, y, row in zip(east, south, known, strict=True)
        ]
        return cls(points, round(down * zoom, 1), round(kilometres * zoom, 1), kilometres)


def _round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten.

    >>> _round_up(0.13), _round_up(500)
    (0.2, 500.0)
    """
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value * (1 - 1e-9))
