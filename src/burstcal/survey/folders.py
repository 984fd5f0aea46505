"""The site that a folder stands for, where no table says.

A level of folders that names cards, visits, dates or species is no place. Cameras that ran at
the same time were in two places, so folders join only if their times allow it.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from burstcal.survey import folder_names as named
from burstcal.survey.paths import NO_SITE

Times = tuple[datetime | None, datetime | None]  # of the first image and the last
Parts = tuple[str, ...]
Key = TypeVar("Key")

# Two folders of one camera may overlap by a clock's change to winter time, and no more.
_SLACK = timedelta(hours=2)
_SHARE_OF_LEVEL = 0.6
# Such as `A1` or `plot 3`. `V1`, `D1` and `R1` are rather visits, deployments and rounds.
_STATION = re.compile(r"(?i)([^\W\dvdr]|site|station|plot|point|loc\w*)[-_ ]*\d+")


def overlap(one: Times, other: Times) -> bool | None:
    """None where either has no times."""
    if one[0] is None or one[1] is None or other[0] is None or other[1] is None:
        return None
    return min(one[1], other[1]) - max(one[0], other[0]) > _SLACK or (
        one[0] + _SLACK < other[0] <= other[1] < one[1] - _SLACK
        or other[0] + _SLACK < one[0] <= one[1] < other[1] - _SLACK
    )


def spanning(times: Iterable[Times]) -> Times:
    known = [each for pair in times for each in pair if each is not None]
    return min(known, default=None), max(known, default=None)


def sites_of_folders(
    folders: Mapping[str, Times], is_class: Callable[[str], bool]
) -> dict[str, str]:
    """`is_class` knows the folders into which pictures were sorted by what they show."""
    sites = {folder: tuple(part.strip() for part in folder.split("/")) for folder in folders}
    # The pictures of these were one camera's, or one station's, so their times may overlap.
    for shorten in (_without_roll_over, partial(_unsorted, is_class=is_class), _without_sides):
        shorter = shorten(set(sites.values()))
        sites = {folder: shorter[parts] or (NO_SITE,) for folder, parts in sites.items()}
    for guess in (_without_passing, _without_affixes, _without_cameras, _without_turns):
        times = _times_of(sites, folders)
        shorter = _where_times_allow(guess(times), times)
        sites = {folder: shorter[parts] for folder, parts in sites.items()}
    return {folder: "/".join(parts) for folder, parts in sites.items()}


def _without_roll_over(folders: Collection[Parts]) -> dict[Parts, Parts]:
    """A camera counts its folders from 100, and anew on each card."""
    first = {(p[:-1], named.make_of(p[-1])) for p in folders if p[-1].startswith("100")}

    def above(parts: Parts) -> Parts:
        card = [at for at, part in enumerate(parts) if named.is_dcim(part)]
        make = named.make_of(parts[-1])
        if card and len(parts) - card[-1] == (2 if make else 1):
            return parts[: card[-1]]
        return parts[:-1] if make and (parts[:-1], make) in first else parts

    shorter = {parts: above(parts) for parts in folders}
    # Beside a namesake of another make, `100NORTH` is rather a station.
    mixed = {p[:-1] for p, new in shorter.items() if new == p and named.make_of(p[-1])}
    return {old: old if old[:-1] in mixed else new for old, new in shorter.items()}


def _unsorted(folders: Collection[Parts], is_class: Callable[[str], bool]) -> dict[Parts, Parts]:
    """Some sort further, by the number of animals."""
    counts = {p: p[:-1] for p in folders if len(p) > 2 and p[-1].isdigit() and is_class(p[-2])}
    shorter = _without_levels({counts.get(p, p) for p in folders}, lambda p, at: is_class(p[at]))
    return {parts: _trimmed(shorter[counts.get(parts, parts)]) for parts in folders}


def _trimmed(parts: Parts) -> Parts:
    """`ford/raw` and `ford/ford` say no more than `ford`."""
    idle = len(parts) > 1 and (
        named.is_of_files(parts[-1]) or (parts[-1] == parts[-2] and not parts[-1].isdigit())
    )
    return _trimmed(parts[:-1]) if idle else parts


def _without_sides(folders: Collection[Parts]) -> dict[Parts, Parts]:
    shorter = _without_levels(folders, lambda parts, at: at > 0 and named.is_side(parts[at]))
    return {old: new or old for old, new in shorter.items()}


def _times_of(sites: Mapping[str, Parts], folders: Mapping[str, Times]) -> dict[Parts, Times]:
    found: dict[Parts, list[Times]] = {}
    for folder, parts in sites.items():
        found.setdefault(parts, []).append(folders[folder])
    return {parts: spanning(times) for parts, times in found.items()}


def _without_levels(
    folders: Iterable[Parts], fits: Callable[[Parts, int], bool]
) -> dict[Parts, Parts]:
    """Leave out each level at which most of the folders under one parent fit."""
    folders = list(folders)
    nodes = {parts[: at + 1]: fits(parts, at) for parts in folders for at in range(len(parts))}
    children = Counter(node[:-1] for node in nodes)
    fitting = Counter(node[:-1] for node, fit in nodes.items() if fit)
    levels = {each for each, count in fitting.items() if count >= _SHARE_OF_LEVEL * children[each]}
    return {
        parts: tuple(part for at, part in enumerate(parts) if parts[:at] not in levels)
        for parts in folders
    }


def _without_passing(times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    def fits(parts: Parts, at: int) -> bool:
        if not parts[at].isdigit():
            return named.is_passing(parts[at])
        # Digits may be a station's number, unless the pictures are of about that time.
        year = next((n for n in range(at, -1, -1) if len(parts[n]) > 2), at)
        if 0 < at - year < 3 and re.fullmatch(named.YEAR, parts[year]):
            return parts[year + 1].isdigit() and _is_month(int(parts[year + 1]), times[parts])
        sure = len(parts[at]) == 8 or at < len(parts) - 1
        return (sure and named.is_passing(parts[at])) or _is_dated(parts[at], times[parts][1])

    shorter = _without_levels(times, fits)
    return {
        old: _trimmed(new) if any(new) else (NO_SITE,) if all(map(_is_own, old)) else old
        for old, new in shorter.items()
    }


def _is_own(part: str) -> bool:
    return bool(named.make_of(part)) or named.is_dcim(part)


def _is_month(month: int, times: Times) -> bool:
    return all(time is not None and time.month == month for time in times)


def _is_dated(digits: str, last: datetime | None) -> bool:
    """Whether they can be the year of its last picture, or a day on which the card was read."""
    if last is None:
        return False
    if len(digits) == 4:
        return abs(last.year - int(digits)) <= 1
    days = (last + timedelta(days) for days in range(-45, 46) if len(digits) == 6)
    return any(digits in f"{day:%y%m%d %d%m%y %m%d%y %Y%m}" for day in days)


def _without_affixes(times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    """`ford 2024-05` and `ford 2024-06`. Alone, such a name may be just a name."""
    shorter = {parts: _trimmed(tuple(map(named.without_date, parts))) for parts in times}
    return _if_any_join(shorter, times)


def _without_cameras(times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    """`cam1/ford` and `cam2/ford`, where the cameras went from site to site."""
    shorter = _without_levels(times, lambda p, at: at < len(p) - 1 and named.is_camera(p[at]))
    moved = _in_turn(times) and not any(p[-1].isdigit() or named.is_passing(p[-1]) for p in times)
    return _if_any_join(shorter, times) if moved else {parts: parts for parts in times}


def _without_turns(times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    """Visits by any name: they follow each other under every site, and each was made at many."""
    namesakes = _times_by(times, lambda parts: parts[-1])
    at_many = {name for name, spans in namesakes.items() if any_overlap(spans)}

    def fits(parts: Parts, at: int) -> bool:
        is_visit = parts[at] in at_many and not _STATION.fullmatch(parts[at])
        return 0 < at == len(parts) - 1 and (is_visit or named.is_camera(parts[at]))

    shorter = {old: new or old for old, new in _without_levels(times, fits).items()}
    return _if_any_join(shorter, times) if _in_turn(times) else {parts: parts for parts in times}


def _in_turn(times: Mapping[Parts, Times]) -> bool:
    """Whether several folders hold several others, and no two in one folder ran at once."""
    inside = _times_by(times, lambda parts: parts[:-1])
    several = [spans for parent, spans in inside.items() if parent and len(spans) > 1]
    return len(several) > 1 and not any(map(any_overlap, several))


def _times_by(times: Mapping[Parts, Times], key: Callable[[Parts], Key]) -> dict[Key, list[Times]]:
    found: dict[Key, list[Times]] = {}
    for parts, span in times.items():
        found.setdefault(key(parts), []).append(span)
    return found


def _if_any_join(shorter: dict[Parts, Parts], times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    timed = all(first for first, _ in times.values())
    joins = timed and len(set(shorter.values())) < len(shorter)
    return shorter if joins else {parts: parts for parts in times}


def _where_times_allow(
    shorter: Mapping[Parts, Parts], times: Mapping[Parts, Times]
) -> dict[Parts, Parts]:
    joined = _times_by(times, shorter.__getitem__)
    clashing = {new for new, spans in joined.items() if any_overlap(spans)}
    return {old: old if new in clashing else new for old, new in shorter.items()}


def any_overlap(spans: Iterable[Times]) -> bool:
    so_far: Times = (None, None)
    for span in sorted(each for each in spans if each[0] is not None):
        if overlap(so_far, span):
            return True
        so_far = spanning([so_far, span])
    return False
