"""Look: a species or a site as grids of pictures."""

from collections import Counter

import polars as pl
from msgspec import Struct

from burstcal.asking.screens import TILES
from burstcal.page.bursts import Facts
from burstcal.page.open_project import OpenProject
from burstcal.page.ranking import Ranking
from burstcal.page.replies import Count, GridSize
from burstcal.survey.names import EMPTY

_LIKELY = 0.5
# From here up, another class may well be in a frame that the tile does not show.
_ALSO_FROM = 0.3


class Wanted(Struct):
    name: str | None = None  # of a class
    site: str | None = None
    seen: bool = False  # by a person, or else still open
    start: Count = 0
    size: GridSize = TILES


class Gallery:
    def __init__(self, page: OpenProject, ranking: Ranking) -> None:
        self._page, self._index, self._book = page, page.bursts, page.book()
        self._pairs, self._fitted_on = ranking.pairs, ranking.answers

    def look(self, wanted: Wanted) -> Facts:
        """With neither a class nor a site, one tile for each class."""
        classes = self._classes(wanted.site)
        if wanted.name is wanted.site is None:
            rows = shown = self._covers([each["name"] for each in classes])
        else:
            rows = self._listed(wanted)
            shown = rows.slice(wanted.start, wanted.size)
        tiles = self._tiles(shown.select("number", "class").rows())
        if shown is not rows:
            tiles.sort(key=lambda tile: bool(tile.get("also")))
        return {
            "classes": classes,
            "sites": self._index.table["site"].unique().sort().to_list(),
            "fitted_on": self._fitted_on,
            "tiles": tiles,
            "total": len(rows),
        }

    def _classes(self, site: str | None) -> list[Facts]:
        """Each, with the bursts in which a person saw it and those in which it may be."""
        seen = Counter(self._answered(Wanted(site=site))["class"])
        open_pairs = self._open(Wanted(site=site))
        likely = dict(
            open_pairs.group_by("class").agg((pl.col("probability") >= _LIKELY).sum()).rows()
        )
        names = sorted({*seen, *likely}, key=lambda n: (-seen[n] - likely.get(n, 0), n))
        return [{"name": n, "seen": seen[n], "likely": likely.get(n, 0)} for n in names]

    def _listed(self, wanted: Wanted) -> pl.DataFrame:
        rows = self._seen(wanted) if wanted.seen else self._open(wanted)
        if wanted.name is None:
            # A site's commonest class would fill the grid, so its classes take turns.
            turn = pl.int_range(pl.len()).over("class")
            unlikely = [] if wanted.seen else [pl.col("probability") < _LIKELY]
            rows = rows.sort([*unlikely, turn], maintain_order=True)
        return rows.unique("number", keep="first", maintain_order=True)

    def _covers(self, names: list[str]) -> pl.DataFrame:
        """For each class the picture that proves it, or else the likeliest."""
        both = self._seen(Wanted()), self._open(Wanted())
        firsts = (rows.filter(pl.col("class").is_first_distinct()) for rows in both)
        rows = pl.concat(each.select("number", pl.col("class").cast(pl.String)) for each in firsts)
        order = pl.DataFrame({"class": names}, {"class": str})
        return order.join(rows.unique("class", keep="first"), "class", maintain_order="left")

    def _open(self, wanted: Wanted) -> pl.DataFrame:
        answered = self._book.answers["number"].implode()
        return _within(self._pairs, wanted).filter(~pl.col("number").is_in(answered))

    def _answered(self, wanted: Wanted) -> pl.DataFrame:
        names = [EMPTY] if wanted.name == EMPTY else self._book.named
        rows = self._book.answers.select("number", "classes", company=pl.col("classes").list.len())
        rows = rows.explode("classes", empty_as_null=False).rename({"classes": "class"})
        rows = rows.filter(pl.col("class").is_in(names))
        return _within(rows.with_columns(site=self._index.sites(rows["number"])), wanted)

    def _seen(self, wanted: Wanted) -> pl.DataFrame:
        """The clearest first. Of the empty ones, those that the model doubts most."""
        rows = self._answered(wanted)
        ranks = self._pairs.with_row_index("rank").join(rows, "number", "semi")
        name = pl.lit(EMPTY) if wanted.name == EMPTY else pl.col("class").cast(pl.String)
        ranks = ranks.group_by("number", name.alias("class")).agg(pl.min("rank"))
        rows = rows.join(ranks, ["number", "class"], "left")
        return rows.sort("company", "rank", "number", nulls_last=True)

    def _tiles(self, shown: list[tuple[int, str]]) -> list[Facts]:
        numbers = [number for number, _ in shown]
        pairs = self._pairs.filter(pl.col("number").is_in(numbers)).to_dicts()
        standing, counting = (
            self._book.answers_to(numbers),
            self._page.project.settings.own.counting,
        )
        tiles, pictures = [], self._index.pictures(shown, to_count=counting)
        for (number, name), picture in zip(shown, pictures, strict=True):
            own = [each for each in pairs if each["number"] == number]
            own.sort(key=lambda each: each["class"] != name)
            if own and own[0]["image"] is not None and not picture["boxes"]:
                picture = self._index.picture(number, [self._index.images(number)[own[0]["image"]]])
            tile = self._page.tile(number, standing.get(number)) | picture | {"name": name}
            if number in standing:
                given = self._book.said(standing[number])
                tile |= {"given": given, "keeps": [n for n in given["classes"] if n != name]}
            else:
                also = [each["class"] for each in own[1:] if each["probability"] >= _ALSO_FROM]
                tile |= {"also": also, "note": self._worded(own[0]["probability"])}
            tiles.append(tile)
        return tiles

    def _worded(self, probability: float) -> str:
        if self._fitted_on is None:
            return f"score {probability:.2f}"
        return (
            "> 99%"
            if probability > 0.99
            else "< 1%"
            if probability < 0.01
            else f"{probability:.0%}"
        )


def _within(rows: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    asked = {"class": wanted.name, "site": wanted.site}
    return rows.filter(True, *(pl.col(k) == v for k, v in asked.items() if v is not None))
