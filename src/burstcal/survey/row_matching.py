"""Which rows of a table of deployments the scores' folders and names may mean."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.survey.effort import Effort
from burstcal.survey.folders import (
    Times,
    any_overlap,
    is_passing,
    is_side,
    overlap,
    spanning,
    without_date,
)
from burstcal.survey.names import folded
from burstcal.survey.paths import match_paths


@dataclass(frozen=True)
class Origin:
    """Where some images came from, as far as the scores say."""

    camera: str  # the name that they give, or else the folder
    folder: str
    site: str  # that they would have with no table
    times: Times


@dataclass(frozen=True)
class _Hit:
    row: int
    text: str
    start: int
    end: int  # among the parts of the text


def rows_meant(
    table: Effort, origins: Sequence[Origin], is_class: Callable[[str], bool]
) -> list[list[int]]:
    """For each origin, the rows among which its images' times must choose."""
    index = _Index(table)
    hits = [index.best(origin) for origin in origins]
    _refuse_namesakes(table, origins, hits, index, is_class)
    found = [sorted({hit.row for hit in own}) for own in hits]
    # The table may have whole paths, from another root.
    left = pl.Series(
        [o.camera for o, rows in zip(origins, found, strict=True) if not rows], dtype=pl.String
    )
    taken = {row for rows in found for row in rows}
    free = table.deployments.with_row_index().filter(~pl.col("index").is_in(taken))
    paths = free.select("index", "names").explode("names", empty_as_null=False)
    if not len(left) or not len(paths):
        return found
    matched = dict(
        zip(left, match_paths(left, paths["names"], where=table.source or ""), strict=True)
    )
    by_path = paths.rows_by_key("names")
    return [
        rows or [row for (row,) in by_path.get(matched[origin.camera], ())]
        for origin, rows in zip(origins, found, strict=True)
    ]


def _parts(text: str) -> list[str]:
    return [folded(part) for part in re.split(r"[\\/]+", text.strip("\\/"))]


class _Index:
    def __init__(self, table: Effort) -> None:
        rows = table.deployments
        self.sites, self.spelled = rows["site"].to_list(), rows["names"].to_list()
        self.spans = rows.select("first", "last").rows()
        self.names = self._by_key(self.spelled)
        self.cameras = self._by_key([name] if name else [] for name in rows["camera"])
        self.cells = [{folded(cell) for cell in row if cell} for row in table.columns.iter_rows()]
        # `left` is at every station, where a serial number is in one place at a time.
        self.devices = {
            key
            for key, own in self.cameras.items()
            if not any_overlap(rows.select("start", "end")[own].rows())
        }

    @staticmethod
    def _by_key(names: Iterable[Sequence[str]]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for row, own in enumerate(names):
            for key in {"/".join(_parts(name)) for name in own}:
                found.setdefault(key, []).append(row)
        return found

    def best(self, origin: Origin) -> list[_Hit]:
        """The rows that explain most of the name. The folders around it decide between sites."""
        texts = list(dict.fromkeys(filter(None, (origin.camera, origin.site, origin.folder))))
        around = {part for text in texts for part in _parts(text)}
        hits = self._first_hits(texts, origin.times)
        explained: dict[int, set[int]] = {}
        for hit in hits:
            explained.setdefault(hit.row, set()).update(range(hit.start, hit.end))
        with_camera = {row for part in around for row in self.cameras.get(part, ())}

        def strength(hit: _Hit) -> tuple[int, ...]:
            # A bare number below a site is rather a visit, and a word above one a region.
            is_word = not _parts(hit.text)[hit.start].isdigit()
            exact, size = hit.text in self.spelled[hit.row], len(explained[hit.row])
            return exact, size, is_word, hit.end if is_word else -hit.end, hit.row in with_camera

        hits = _strongest(hits, strength)
        if len({self.sites[hit.row] for hit in hits}) < 2:
            return hits
        words = {part for part in around if not is_passing(part)}
        return _strongest(hits, lambda hit: (len(words & self.cells[hit.row]),))

    def _first_hits(self, texts: Sequence[str], times: Times) -> list[_Hit]:
        for shorten in (str, without_date):
            for text in texts:
                if hits := _hits(text, self.names, shorten):
                    return hits
            for text in texts:
                hits = _hits(text, self.cameras, shorten, self.devices)
                # Under another name, a camera is known only for the time that the table gives.
                alone = "/" not in text
                if (alone and hits) or any(_meet(times, self.spans[hit.row]) for hit in hits):
                    return hits
        return []


def _meet(times: Times, span: Times) -> bool:
    first, last = times
    return first is None or bool(
        last and span[0] and span[1] and first <= span[1] and span[0] <= last
    )


def _hits(
    text: str,
    keys: dict[str, list[int]],
    shorten: Callable[[str], str],
    among: set[str] | None = None,
) -> list[_Hit]:
    parts = list(map(shorten, _parts(text)))
    return [
        _Hit(row, text, start, end)
        for end in range(1, len(parts) + 1)
        for start in range(end)
        if (key := "/".join(parts[start:end])) in keys and (among is None or key in among)
        for row in keys[key]
    ]


def _strongest(hits: list[_Hit], strength: Callable[[_Hit], tuple[int, ...]]) -> list[_Hit]:
    strengths = list(map(strength, hits))
    top = max(strengths, default=())
    return [hit for hit, own in zip(hits, strengths, strict=True) if own == top]


def _refuse_namesakes(
    table: Effort,
    origins: Sequence[Origin],
    hits: Sequence[Sequence[_Hit]],
    index: _Index,
    is_class: Callable[[str], bool],
) -> None:
    """`north/A1` and `south/A1` ran at the same time, so they are not the table's one `A1`."""
    roots: dict[tuple[int, ...], dict[tuple[str, ...], list[Origin]]] = {}
    for origin, own in zip(origins, hits, strict=True):
        if own and own[0].text == origin.camera:
            kept = set(_parts(origin.site)) if "/" in origin.site else set(_parts(origin.camera))
            above = (each for each in _parts(origin.camera)[: own[0].start] if each in kept)
            root = tuple(p for p in above if not (is_passing(p) or is_side(p) or is_class(p)))
            if origin.site != "/".join(
                re.split(r"[\\/]", origin.camera)[own[0].start : own[0].end]
            ):
                roots.setdefault(tuple(sorted({h.row for h in own})), {}).setdefault(
                    root, []
                ).append(origin)
    placed = table.deployments["latitude"].is_not_null()
    for rows, rivals in roots.items():
        one_place = len({index.sites[row] for row in rows}) == 1 and placed[list(rows)].all()
        if len(rivals) <= len(rows) and one_place:
            continue
        for one, other in combinations(rivals.values(), 2):
            at_once = overlap(*(spanning(each.times for each in own) for own in (one, other)))
            if at_once or (at_once is None and len(rivals) > len(rows)):
                raise InputError(
                    f"{table.source}: {index.sites[rows[0]]!r} is ambiguous: it matches "
                    f"{one[0].camera!r} and {other[0].camera!r}. Give each a row, with its folder "
                    "in a column `deployment`, and the same `site` only if they are one place.",
                    Cure("Correct the table of deployments", "deployments"),
                    "ambiguous-site",
                )
