"""Rows of a table of deployments that share a site's name, and are not one place."""

import math
import re
from collections.abc import Sequence

import polars as pl

from burstcal.survey.folder_names import is_area
from burstcal.survey.names import folded
from burstcal.tabular.cells import header_key

# A pair of cameras, or a station that was set up again, lies well within this.
_ONE_PLACE_METRES = 500
_METRES_IN_A_DEGREE = 111_195
_AREA = re.compile(
    r"(study|survey)?(grid|area|array|region|block|transect|park|reserve|sector|zone|landscape"
    r"|forest|estate|property|valley|island|district|country|cluster|site)(id|name)?"
    r"|(sub)?project(id|name)?"
)
_GRID = ("(utm)?(x|easting)(utm|coord|m)?|utme", "(utm)?(y|northing)(utm|coord|m)?|utmn")
# The cameras of one station may face north and south.
_FACING = re.compile("fac(ing|e)|direction|aspect|heading|orient|view|camera|side|position|deploy")
_Point = tuple[float, float]


def told_apart(rows: pl.DataFrame, columns: pl.DataFrame) -> pl.Series:
    """Each row's site. Coordinates decide where all its rows have them, or else the study area."""
    sites = rows["site"].to_list()
    areas = [
        each.name
        for each in columns
        if _AREA.fullmatch(header_key(each.name))
        or (not _FACING.search(header_key(each.name)) and all(map(is_area, each.fill_null(""))))
    ]
    rows = _on_a_grid(rows, columns) if not rows["latitude"].count() else rows
    shared = rows.with_row_index().filter(pl.col("site").is_duplicated())
    for own in shared.partition_by("site"):
        cells = columns[own["index"]]
        points = own.select("latitude", "longitude").rows()
        if own["latitude"].has_nulls():
            named = (
                _values(cells[title])
                for title in areas
                if "project" not in header_key(title) or _at_once(own)
            )
            labels = next((each for each in named if all(each) and len(set(each)) > 1), None)
        else:
            labels = _labels(_places(points), cells, areas)
        for at, label in zip(own["index"], labels or (), strict=False):
            sites[at] = f"{sites[at]} {label}" if label.startswith("(") else f"{label}/{sites[at]}"
    return pl.Series("site", sites, pl.String)


def _on_a_grid(rows: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    """Coordinates in metres, as in camtrapR's table, laid on the equator to measure distances."""
    east, north = (
        next((each for each in columns if re.fullmatch(title, header_key(each.name))), None)
        for title in _GRID
    )
    if east is None or north is None:
        return rows
    x, y = (each.str.replace(",", ".").cast(pl.Float64, strict=False) for each in (east, north))
    in_degrees = (x.abs() <= 180).all() and (y.abs() <= 90).all()
    if not in_degrees:
        x, y = ((each - each.median()) / _METRES_IN_A_DEGREE for each in (x, y))
    return rows.with_columns(longitude=x, latitude=y + 0 * x)


def _at_once(rows: pl.DataFrame) -> bool:
    """Projects that follow each other may be the years of one study."""
    ordered = rows.sort("start")
    return bool((ordered["start"] < ordered["end"].cum_max().shift()).any())


def _values(cells: pl.Series) -> list[str]:
    """Spellings that differ only in case or spacing are one, as first written."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(folded(cell or ""), cell or "") for cell in cells]


def _places(points: Sequence[_Point]) -> list[int]:
    """For each point, the first of those that it is linked to by short steps."""
    places = list(range(len(points)))
    distinct = {point: points.index(point) for point in dict.fromkeys(points)}
    for point in distinct:
        near = {
            places[other]
            for each, other in distinct.items()
            if _metres(point, each) <= _ONE_PLACE_METRES
        }
        places = [min(near) if place in near else place for place in places]
    return [places[distinct[point]] for point in points]


def _metres(one: _Point, other: _Point) -> float:
    east = ((one[1] - other[1] + 180) % 360 - 180) * math.cos(math.radians(one[0]))
    return _METRES_IN_A_DEGREE * math.hypot(one[0] - other[0], east)


def _labels(places: Sequence[int], cells: pl.DataFrame, areas: Sequence[str]) -> list[str] | None:
    """The area of each row, if a column has one for each place, or else the place's number.

    Never its coordinates, since a site's name is handed on where those are rounded.
    """
    if len(set(places)) < 2:
        return None
    for values in (_values(cells[title]) for title in areas):
        pairs = set(zip(places, values, strict=True))
        if all(values) and len(pairs) == len(set(places)) == len(set(values)):
            return values
    return [f"({sorted(set(places)).index(place) + 1})" for place in places]
