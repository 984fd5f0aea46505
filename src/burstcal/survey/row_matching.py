"""Which rows of a table of deployments the scores' folders and names may mean."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.survey.effort import Effort
from burstcal.survey.folder_names import (
    is_area,
    is_of_a_station,
    is_passing,
    without_camera,
    without_date,
)
from burstcal.survey.folders import Times, any_overlap, overlap, spanning
from burstcal.survey.names import folded
from burstcal.survey.paths import match_paths


@dataclass(frozen=True)
class ImageOrigin:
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
    table: Effort, origins: Sequence[ImageOrigin], is_class: Callable[[str], bool]
) -> list[list[int]]:
    """For each origin, the rows among which its images' times must choose."""
    index = _Index(table)
    hits = [index.best(origin) for origin in origins]
    if not any(hits):
        hits = index.by_another_column(origins)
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
        self.loose = self._by_key(map(_compounds, rows.select("site", "names", "camera").rows()))
        self.cells = [{folded(cell) for cell in row if cell} for row in table.columns.iter_rows()]
        self.dates, self.columns = rows.select("start", "end").rows(), table.columns
        self.devices = self._in_one_place(self.cameras)

    def _in_one_place(self, keys: dict[str, list[int]]) -> set[str]:
        """`left` is at every station, where a serial number is in one place at a time."""
        return {key for key, own in keys.items() if not any_overlap(self.dates[at] for at in own)}

    def by_another_column(self, origins: Sequence[ImageOrigin]) -> list[list[_Hit]]:
        """Folders may be named after a card or a serial number, in a column of any title."""
        for column in self.columns:
            keys = self._by_key([cell] if cell else [] for cell in column)
            # A small number may be anything, such as a height.
            among = {key for key in self._in_one_place(keys) if not key.isdigit() or len(key) > 3}
            hits = [_hits(each.camera, keys, str, among) for each in origins]
            pairs = list(zip(origins, hits, strict=True))
            if all(any(_meet(each.times, self.spans[h.row]) for h in own) for each, own in pairs):
                return hits
        return [[] for _ in origins]

    @staticmethod
    def _by_key(names: Iterable[Sequence[str]]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for row, own in enumerate(names):
            for key in {"/".join(_parts(name)) for name in own}:
                found.setdefault(key, []).append(row)
        return found

    def best(self, origin: ImageOrigin) -> list[_Hit]:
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
        words = {
            word for part in around if not is_passing(part) for word in (part, part.split(" ")[-1])
        }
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
        spellings = _loose, lambda part: _loose(without_camera(part))
        loosely = (_hits(text, self.loose, spelled) for spelled in spellings for text in texts)
        return next(filter(None, loosely), [])


def _loose(name: str) -> str:
    """
    >>> _loose("North_A01"), _loose("north/a 1"), _loose("1-02"), _loose("Site 7"), _loose("Río")
    ('northa1', 'northa1', '1.2', '7', 'rio')
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded(name)))
    plain = re.sub(r"^(site|station|plot|point)\W*(?=\d)|(?<=[aou])e(?=[a-z])", "", plain)
    apart = re.sub(r"(?<=\d)\W+(?=\d)", "\0", plain)
    return re.sub(
        r"\W", lambda sign: "." if sign[0] == "\0" else "", re.sub(r"(?<!\d)0+(?=\d)", "", apart)
    )


def _compounds(row: tuple[str, list[str], str | None]) -> list[str]:
    """Excel drops a name's leading zeros, and people join a station's name to its camera's."""
    site, names, camera = row
    joined = [f"{site} {camera}", f"{camera} {site}"] if camera else []
    return list(map(_loose, [site, *names, *joined]))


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
    origins: Sequence[ImageOrigin],
    hits: Sequence[Sequence[_Hit]],
    index: _Index,
    is_class: Callable[[str], bool],
) -> None:
    """`north/A1` and `south/A1` ran at the same time, so they are not the table's one `A1`."""
    roots: dict[tuple[int, ...], dict[tuple[str, ...], list[ImageOrigin]]] = {}
    # Beside the folders of the classes lie those of species that were never scored.
    sorted_at = {
        (len(parts), at)
        for parts in map(_parts, (each.camera for each in origins))
        for at, part in enumerate(parts)
        if is_class(part)
    }
    for origin, own in zip(origins, hits, strict=True):
        if own and own[0].text == origin.camera:
            parts, kept = _parts(origin.camera), set(_parts(origin.site))
            above = (
                part
                for at, part in enumerate(parts[: own[0].start])
                if (len(parts), at) not in sorted_at
            )
            root = tuple(p for p in above if p in kept and not is_passing(p))
            root = tuple(p for p in root if not is_of_a_station(p))
            rivals = roots.setdefault(tuple(sorted({hit.row for hit in own})), {})
            rivals.setdefault(root, []).append(origin)
    placed = table.deployments["latitude"].is_not_null()
    for rows, rivals in roots.items():
        one_place = len({index.sites[row] for row in rows}) == 1 and placed[list(rows)].all()
        if len(rivals) <= len(rows) and one_place:
            continue
        for (a, one), (b, other) in combinations(rivals.items(), 2):
            at_once = overlap(*(spanning(each.times for each in own) for own in (one, other)))
            # Cameras also move from grid to grid.
            areas = [set(filter(is_area, root)) for root in (a, b)]
            two_areas = (
                all(areas) and areas[0] != areas[1] and len({index.sites[r] for r in rows}) == 1
            )
            if at_once or two_areas or (at_once is None and len(rivals) > len(rows)):
                raise InputError(
                    f"{table.source}: {index.sites[rows[0]]!r} is ambiguous: it matches "
                    f"{one[0].camera!r} and {other[0].camera!r}. Give each a row, with its folder "
                    "in a column `deployment`, and the same `site` only if they are one place.",
                    Cure("Correct the table of deployments", "deployments"),
                    "ambiguous-site",
                )
