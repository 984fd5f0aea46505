"""Each image's site, deployment and wall-clock time, from its folder, its time and the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.notices import Notice
from burstcal.survey.effort import Effort, deployments_from_images
from burstcal.survey.folder_names import is_of_a_station
from burstcal.survey.folders import sites_of_folders
from burstcal.survey.names import lookalike_warnings
from burstcal.survey.paths import sites_of
from burstcal.survey.row_matching import ImageOrigin, rows_meant

_KEY = ["camera", "folder"]
_NONE = timedelta(0)
_TIME = pl.col("timestamp")


@dataclass(frozen=True)
class Siting:
    """What was settled for the whole survey. It then sites any of its images by themselves."""

    table: Effort | None
    utc_offset: timedelta | None
    origins: pl.DataFrame  # camera, folder, its `site` if the table has none, and its `rows`

    @property
    def groups(self) -> dict[str, str]:
        """For each camera, the first of the sites with which it must lie in one block."""
        sites = [] if self.table is None else self.table.deployments["site"].to_list()
        reached: dict[str, set[str]] = {}
        for camera, site, rows in self.origins.select("camera", "site", "rows").iter_rows():
            reached.setdefault(camera, set()).update([sites[row] for row in rows] or [site])
        linked: dict[str, set[str]] = {}
        for own in reached.values():
            if len(own) > 1:
                together = own.union(*(linked.get(site, ()) for site in own))
                linked |= dict.fromkeys(together, together)
        return {camera: min(linked.get(min(own), own)) for camera, own in reached.items()}

    def sited(self, images: pl.DataFrame, *, corrected: bool = False) -> pl.DataFrame:
        """Set `site`, `deployment`, `timestamp`, `offset`, and the `correction` that was added."""
        known = self.origins.with_row_index("origin").select(*_KEY, "origin")
        origin = images.select(_KEY).join(known, _KEY, how="left", maintain_order="left")["origin"]
        images = images.with_columns(site=self.origins["site"].gather(origin))
        images = images.with_columns(
            deployment=pl.lit(None, pl.String), correction=pl.lit(None, pl.Duration("us"))
        )
        clock = pl.lit(self.utc_offset, pl.Duration("us"))
        if self.table is not None:
            rows = _clocks(self.table, corrected)
            ran = rows[self._rows_of(images, origin, rows, clock)]
            images = images.with_columns(
                ran["site"].fill_null(images["site"]), ran["deployment"], ran["correction"]
            )
            clock = _clock(clock, pl.lit(ran["own_clock"]), pl.lit(ran["stated_clock"]))
        shift = _shift(clock)
        return images.with_columns(
            timestamp=_TIME + shift, correction=shift, offset=pl.coalesce(clock, "offset")
        )

    def with_effort(self, sequences: pl.DataFrame) -> pl.DataFrame:
        """Add `in_effort`, and with no table each sequence's `deployment`."""
        if self.table is None:
            return sequences.with_columns(deployments_from_images(sequences), in_effort=True)
        return sequences.with_columns(self.table.covers(sequences["site"], sequences["start"]))

    def _rows_of(
        self, images: pl.DataFrame, origin: pl.Series, rows: pl.DataFrame, given: pl.Expr
    ) -> pl.Series:
        """The row that ran at each image's time, or else the nearest."""
        choices = self.origins["rows"]
        found = choices.list.first().gather(origin)
        several = (choices.list.len() > 1).gather(origin)
        if not several.any():
            return found
        asked = images.with_row_index().with_columns(origin=origin).filter(several)
        # Images that belong together stay together, and one with no time follows its neighbours.
        start = pl.when(pl.col("sequence").is_not_null()).then(
            _TIME.min().over("origin", "sequence")
        )
        asked = asked.with_columns(timestamp=pl.coalesce(start, _TIME)).sort("origin", "image")
        asked = asked.select(
            "index", "camera", "offset", "zoned",
            _TIME.forward_fill().backward_fill().over("origin"),
            at=pl.lit(choices).gather(pl.col("origin")),
        )  # fmt: skip
        pairs = asked.explode("at", empty_as_null=False).join(rows.with_row_index("at"), "at")
        time = _TIME + _shift(_clock(given, pl.col("own_clock"), pl.col("stated_clock")))
        # Where one ends on the day that the next begins, noon divides them.
        pairs = pairs.with_columns(
            time=time,
            away=pl.max_horizontal(pl.col("first") - time, time - pl.col("last"), _NONE),
            beside=pl.max_horizontal(pl.col("start") - time, time - pl.col("end"), _NONE),
        )
        _refuse_two_sites(pairs)
        best = pairs.sort("away", "beside", "at").unique("index", keep="first").sort("index")
        return found.scatter(best["index"], best["at"])


def _clocks(table: Effort, corrected: bool) -> pl.DataFrame:
    """`own_clock` is an offset that a picture stated in UTC must be moved to."""
    local = (pl.col("offset") != _NONE) & (pl.col("end_offset") != _NONE)
    return table.deployments.select(
        *("deployment", "site", "start", "end", "first", "last", "table", "row"),
        correction=pl.when(not corrected).then("correction"),
        own_clock=pl.when(local).then("offset"),
        stated_clock="offset",
    )


def _clock(given: pl.Expr, own: pl.Expr, stated: pl.Expr) -> pl.Expr:
    """The offset of an image's camera, where that is not simply the one stated with its time."""
    in_utc = pl.col("offset") == _NONE
    return pl.coalesce(given, pl.when(~pl.col("zoned")).then(stated).when(in_utc).then(own))


def _shift(clock: pl.Expr) -> pl.Expr:
    zone = pl.when("zoned").then(clock - pl.col("offset"))
    return zone.fill_null(_NONE) + pl.col("correction").fill_null(_NONE)


def _refuse_two_sites(pairs: pl.DataFrame) -> None:
    running = pairs.filter(pl.col("time").is_between("start", "end", "none").fill_null(True))
    rivals = running.filter(pl.col("site").n_unique().over("index") > 1)
    if not len(rivals):
        return
    own = rivals.filter(index=rivals["index"].min()).unique("site", keep="first").sort("row")
    one, other = own.head(2).to_dicts()
    when = f"on {one['time']:%F}" if one["time"] else "and its pictures have no times"
    raise InputError(
        f"{one['table']}, rows {one['row']} and {other['row']}: {one['camera']!r} may be at "
        f"{one['site']!r} or at {other['site']!r} {when}. If a camera moved, correct its dates. "
        "If these are two cameras, give each its own folder and name.",
        Cure("Correct the table of deployments", "deployments"),
        "ambiguous-site",
    )


def with_folders(images: pl.DataFrame, table: Effort | None, path: str = "image") -> pl.DataFrame:
    """Add the `folder`, where that may tell more than the `camera`."""
    if table is None:
        return images.with_columns(folder=pl.lit(""))
    names = table.deployments["names"].explode(empty_as_null=False)
    settled = images["camera"].is_in(names.filter(names.is_unique()).implode())
    if settled.all():
        return images.with_columns(folder=pl.lit(""))
    return images.with_columns(folder=sites_of(images[path]).set(settled, ""))


def origins_of(images: pl.DataFrame, path: str = "image", time: str = "timestamp") -> pl.DataFrame:
    """What `settle_sites` needs to know of some images. Those of several parts are stacked."""
    origins = (
        images.with_columns(pl.when("zoned").then(pl.col("offset")))
        .group_by(_KEY)
        .agg(
            pl.min("site"),
            example=pl.first(path),
            first=pl.min(time),
            last=pl.max(time),
            offset=pl.min("offset"),
        )
    )
    by_folder = sites_of(origins["example"]) == origins["site"]
    return origins.drop("example").with_columns(by_folder=by_folder)


def settle_sites(
    origins: pl.DataFrame,
    table: Effort | None,
    utc_offset: timedelta | None,
    is_class: Callable[[str], bool],
) -> Siting:
    """`is_class` knows the folders into which pictures were sorted by what they show."""
    origins = origins.group_by(_KEY).agg(
        pl.min("site", "first", "offset"), pl.max("last"), pl.col("by_folder").all()
    )
    folders = origins.filter("by_folder").group_by("site").agg(pl.min("first"), pl.max("last"))
    places = sites_of_folders(
        {name: (a, b) for name, a, b in folders.sort("site").rows()}, is_class
    )
    site = pl.when("by_folder").then(pl.col("site").replace(places)).otherwise("site")
    # macOS spells accents in file names in another way.
    origins = origins.with_columns((site if places else pl.col("site")).str.normalize("NFC")).sort(
        _KEY
    )
    rows: list[list[int]] = [[]] * len(origins)
    if table is not None:
        facts = origins.select(*_KEY, "site", "first", "last").rows()
        rows = rows_meant(
            table, [ImageOrigin(row[0], row[1], row[2], row[3:]) for row in facts], is_class
        )
    origins = origins.with_columns(rows=pl.Series(rows, dtype=pl.List(pl.UInt32)))
    if table is not None:
        table = table.at_offset(utc_offset) if utc_offset is not None else _local(table, origins)
    return Siting(table, utc_offset, origins.select(*_KEY, "site", "rows"))


def _local(table: Effort, origins: pl.DataFrame) -> Effort:
    """Dates that are stated in UTC, on the clock that their pictures state."""
    stated = (
        origins.explode("rows", empty_as_null=False).group_by("rows").agg(clock=pl.min("offset"))
    )
    rows = table.deployments.with_row_index("rows")
    rows = rows.join(stated, "rows", how="left", maintain_order="left")
    in_utc = (pl.col("offset") == _NONE) & (pl.col("end_offset") == _NONE)
    return table.at_offsets(
        rows.select(pl.when(in_utc | ~pl.col("zoned")).then("clock")).to_series()
    )


def folder_notices(siting: Siting) -> Iterator[Notice]:
    """Of those that were joined, or kept apart, with no table to say so."""
    alone = siting.origins.filter(pl.col("rows").list.len() == 0)
    yield from _possible_pairs(alone["site"].unique().sort())
    yield from lookalike_warnings(alone["site"], "sites")
    sites = alone.group_by("site").agg(pl.col("camera").unique().sort()).sort("site")
    sites = sites.filter(pl.col("camera").list.len() > 1)
    if len(sites):
        site, folders = sites.row(0)
        yield Notice(
            "joined-folders",
            f"Folders of cards, visits, cameras or species were joined at "
            f"{counted(len(sites), 'site')}: {listed(folders, 3)} are {site!r}.",
            harmless=True,
            cure=Cure("If they are different places, give each a row in a table", "deployments"),
        )


def _possible_pairs(sites: Iterable[str]) -> Iterator[Notice]:
    inside: dict[str, list[str]] = {}
    for site in sites:
        parent, _, name = site.rpartition("/")
        inside.setdefault(parent, []).append(name)
    for parent, names in inside.items():
        if parent and len(names) == 2 and all(map(is_of_a_station, names)):
            yield Notice(
                "possible-pair",
                f"In folders such as {parent!r}, {names[0]!r} and {names[1]!r} count as two sites.",
                cure=Cure("If they are one station's cameras, give it a row", "deployments"),
            )
            return
