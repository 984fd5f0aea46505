"""A species or a site as a grid of pictures."""

import re
from collections import Counter, defaultdict
from typing import Any

import polars as pl
from msgspec import Struct

from burstcal.page.answer_book import AnswerBook, Given
from burstcal.page.ranking import Ranking, boxes_of
from burstcal.page.replies import Count
from burstcal.page.survey_index import SurveyIndex

TILES = 60
_LIKELY = 0.5
_PART = re.compile(r"(.*?)(?:#frame=(\d+)|#t=[\d.]+)?", re.DOTALL)


class Wanted(Struct):
    name: str | None = None  # of a class
    site: str | None = None
    seen: bool = False  # by a person, or else still open
    start: Count = 0


class Gallery:
    def __init__(self, index: SurveyIndex, book: AnswerBook, ranking: Ranking) -> None:
        self._index, self._book, self._ranking = index, book, ranking
        self._pairs = ranking.pairs.join(
            index.sequences.select("number", "site"), "number", maintain_order="left"
        )

    def contents(self, site: str | None) -> dict[str, Any]:
        return {
            "classes": self._classes(site),
            "sites": self._index.sequences["site"].unique().sort().to_list(),
            "fitted_on": self._ranking.answers,
        }

    def _classes(self, site: str | None) -> list[dict[str, Any]]:
        """Each class, with the sequences in which a person saw it and those in which it may be."""
        seen = Counter(self._seen(Wanted(site=site))["class"])
        open_pairs = self._open(Wanted(site=site))
        likely = dict(
            open_pairs.group_by("class").agg((pl.col("probability") >= _LIKELY).sum()).rows()
        )
        names = sorted({*seen, *likely}, key=lambda n: (-seen[n] - likely.get(n, 0), n))
        return [{"name": n, "seen": seen[n], "likely": likely.get(n, 0)} for n in names]

    def tiles(self, wanted: Wanted) -> dict[str, Any]:
        rows = self._covers() if wanted.name is wanted.site is None else self._listed(wanted)
        shown = rows.slice(wanted.start, TILES).select("number", "class").rows()
        return {"tiles": self.pictures(shown), "total": len(rows)}

    def pictures(self, shown: list[tuple[int, str]]) -> list[dict[str, Any]]:
        """Of each sequence, the one that best shows that class."""
        pairs = self._pairs.filter(pl.col("number").is_in([number for number, _ in shown]))
        of_sequence = pairs.partition_by("number", as_dict=True)
        tiles = [
            self._tile(number, name, of_sequence.get((number,), pairs.clear()))
            for number, name in shown
        ]
        found = self._boxes(pl.Series([tile["image"] for tile in tiles], dtype=pl.String))
        for tile in tiles:
            own = sorted(found[tile.pop("image")], key=lambda each: each[0] != tile["name"])
            tile["boxes"] = [box for _, box in own]
        return tiles

    def _listed(self, wanted: Wanted) -> pl.DataFrame:
        rows = self._seen(wanted) if wanted.seen else self._open(wanted)
        if wanted.name is None:
            # A site's commonest class would fill the grid, so its classes take turns.
            turn = pl.int_range(pl.len()).over("class")
            unlikely = [] if wanted.seen else [pl.col("probability") < _LIKELY]
            rows = rows.sort([*unlikely, turn], maintain_order=True)
        return rows.unique("number", keep="first", maintain_order=True)

    def _covers(self) -> pl.DataFrame:
        """For each class the picture that proves it, or else the likeliest."""
        both = self._seen(Wanted()), self._open(Wanted())
        firsts = (rows.filter(pl.col("class").is_first_distinct()) for rows in both)
        rows = pl.concat(each.select("number", pl.col("class").cast(pl.String)) for each in firsts)
        order = pl.DataFrame(
            {"class": [each["name"] for each in self._classes(None)]}, {"class": str}
        )
        return order.join(rows.unique("class", keep="first"), "class", maintain_order="left")

    def _open(self, wanted: Wanted) -> pl.DataFrame:
        answered = pl.Series(list(self._book.all()), dtype=pl.Int64)
        return _within(self._pairs, wanted).filter(~pl.col("number").is_in(answered.implode()))

    def _seen(self, wanted: Wanted) -> pl.DataFrame:
        """The clearest first: those of one species, and with a high score."""
        given = self._book.all()
        rows = pl.DataFrame(
            [(n, name, len(each.classes)) for n, each in given.items() for name in each.classes],
            {"number": pl.Int64, "class": pl.String, "company": pl.Int64},
            orient="row",
        )
        firm = [name for name in rows["class"].unique() if self._index.is_seen_class(name)]
        rows = rows.filter(pl.col("class").is_in(firm))
        rows = _within(rows.with_columns(site=self._index.sites(rows["number"])), wanted)
        ranks = self._pairs.with_row_index("rank").join(rows, "number", "semi")
        ranks = ranks.select("number", pl.col("class").cast(pl.String), "rank")
        rows = rows.join(ranks, ["number", "class"], "left")
        return rows.sort("company", "rank", "number", nulls_last=True)

    def _tile(self, number: int, name: str, pairs: pl.DataFrame) -> dict[str, Any]:
        own, given = pairs.filter(pl.col("class") == name), self._book.given(number)
        others = pairs.filter(pl.col("class") != name, pl.col("probability") >= _LIKELY)
        images = self._index.images(number)
        image = _best(images, given, [*own["image"], *pairs["image"]])
        return {
            "row": number,
            "name": name,
            "probability": own["probability"][0] if len(own) else None,
            "also": [] if given.classes else others["class"].to_list(),
            "classes": given.classes,
            "marked": given.marked(self._index.files(number)) if given.frames else [],
            "revision": self._book.revision(number),
            "place": self._index.place(number),
            "size": len(images),
            "image": image,
            **_frame(self._index, number, image),
        }

    def _boxes(self, images: pl.Series) -> dict[str, list[tuple[str | None, list[float]]]]:
        found = defaultdict(list)
        rows = boxes_of(self._index.project, images).select("image", "name", "box")
        for image, name, box in rows.rows():
            found[image].append((name and self._index.name_of(name), box))
        return found


def boxes_in_sequence(index: SurveyIndex, number: int) -> list[dict[str, Any]]:
    """The most confident first."""
    rows = boxes_of(index.project, index.images(number)).select("image", "box").rows()
    return [_frame(index, number, image) | {"box": box} for image, box in rows]


def _frame(index: SurveyIndex, number: int, image: str) -> dict[str, Any]:
    parts = _PART.fullmatch(image)
    assert parts
    file, kind = parts[1], index.media.kind(parts[1])
    still = int(parts[2] or 0) if kind == "video" else None
    return {"frame": index.files(number).index(file), "still": still, "kind": kind}


def _within(rows: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    asked = {"class": wanted.name, "site": wanted.site}
    return rows.filter(True, *(pl.col(k) == v for k, v in asked.items() if v is not None))


def _best(images: pl.Series, given: Given, scored: list[int | None]) -> str:
    """That with the best score, among those that a person has marked if there are any."""
    ranked = [images[at] for at in scored if at is not None and at < len(images)] + list(images)
    return str(next((name for name in ranked if given.frames.get(name)), ranked[0]))
