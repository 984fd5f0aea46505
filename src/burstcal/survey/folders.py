"""The site that a folder stands for, where no table says.

A level of folders that names cards, visits, dates or species is no place. Cameras that ran at
the same time were in two places, so folders join only if their times allow it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta

from burstcal.survey.names import folded
from burstcal.survey.paths import NO_SITE

Times = tuple[datetime | None, datetime | None]  # of the first image and the last
Parts = tuple[str, ...]

_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE = (
    rf"(?:{_YEAR}(?:[-. ]?[01]\d(?:[-. ]?[0-3]\d)?)?|\d\d?[-. ]\d\d?[-. ](?:{_YEAR}|\d\d)"
    rf"|{_YEAR}-\d\d|(?:\d\d?[-. ]?)?{_MONTH}[-. ]?(?:{_YEAR}|\d\d))"
)
_VISIT = (
    r"(?:(?:sd[- ]?)?card|sd|visit|check|round|session|season|year|week|month|trip|service"
    r"|download|batch|period|karte|carte|tarjeta|visite|visita|kontrolle)[-. #]*(?:\d+|[a-d]\b)"
)
_SEASON = rf"(?:{_MONTH}|spring|summer|autumn|fall|winter|(?:wet|dry)(?: season)?)"
_WHEN = rf"(?:{_DATE}|{_VISIT}|{_SEASON})"
# Cameras open a new folder when one is full: by the DCF standard, three digits and five more signs.
_CAMERAS_OWN = re.compile(r"(?i)dcim|[1-9]\d\d(?!\d{5})\w{5}")
_PASSING = re.compile(rf"{_WHEN}(?:(?:[-. ]*| to ){_WHEN}){{0,3}}")
_MEDIA = re.compile(r"(images|photos|pictures|videos|movies|stills)")
_AFFIX = re.compile(rf"^(?:{_DATE}|{_VISIT})[-. ]+|(?:[-. ]+(?:{_DATE}|{_VISIT}|{_MONTH}))+$")
_SIDE = re.compile(r"(left|right|front|back|[ablr]|cam(era)?[- ]*(\d+|[a-d]))")
# Two folders of one camera may overlap by a clock's change to winter time, and no more.
_SLACK = timedelta(hours=2)
_SHARE_OF_LEVEL = 0.6


def is_passing(part: str) -> bool:
    """Whether a folder's name is that of a time, a visit or a card.

    >>> [is_passing(each) for each in ("card 2", "2024_05_31", "101STLTH", "May 2024", "A1")]
    [True, True, True, True, False]
    """
    return bool(_CAMERAS_OWN.fullmatch(part) or _PASSING.fullmatch(folded(part)))


def is_side(part: str) -> bool:
    """Whether it is how people name the cameras of one station."""
    return bool(_SIDE.fullmatch(folded(part)))


def without_date(part: str) -> str:
    """
    >>> without_date("Ford_2024-05-31"), without_date("A1_card2"), without_date("A1")
    ('Ford', 'A1', 'A1')
    """
    spaced = part.replace("_", " ").lower()
    if len(spaced) != len(part) or not (found := _AFFIX.search(spaced)):
        return part
    return (part[: found.start()] + part[found.end() :]) or part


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
    whole = _without_roll_over({folder: tuple(folder.split("/")) for folder in folders})
    unsorted = _without_levels(whole.values(), lambda parts, at: is_class(parts[at]))
    unsorted = {old: _without_media(new) or (NO_SITE,) for old, new in unsorted.items()}
    sites = {folder: unsorted[parts] for folder, parts in whole.items()}
    for shorten in (_without_passing, _without_affixes):
        times = _times_of(sites, folders)
        shorter = _where_times_allow(shorten(times), times)
        sites = {folder: shorter[parts] for folder, parts in sites.items()}
    return {folder: "/".join(parts) for folder, parts in sites.items()}


def _without_roll_over(folders: Mapping[str, Parts]) -> dict[str, Parts]:
    """A camera counts its folders from 100, and anew on each card, so their times may overlap."""
    own = {name: parts for name, parts in folders.items() if _CAMERAS_OWN.fullmatch(parts[-1])}
    parents = {parts[:-1] for parts in own.values() if parts[-1].startswith("100")}

    def above(parts: Parts) -> Parts:
        if len(parts) > 1 and parts[-2].upper() == "DCIM":
            return parts[:-2] or (NO_SITE,)
        return (parts[:-1] or (NO_SITE,)) if parts[:-1] in parents else parts

    return {name: above(parts) if name in own else parts for name, parts in folders.items()}


def _times_of(sites: Mapping[str, Parts], folders: Mapping[str, Times]) -> dict[Parts, Times]:
    found: dict[Parts, list[Times]] = {}
    for folder, parts in sites.items():
        found.setdefault(parts, []).append(folders[folder])
    return {parts: spanning(times) for parts, times in found.items()}


def _without_media(parts: Parts) -> Parts:
    return parts[:-1] if len(parts) > 1 and _MEDIA.fullmatch(folded(parts[-1])) else parts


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
        if at == len(parts) - 1 and re.fullmatch(_YEAR, parts[at]):  # or a station's number
            last = times[parts][1]
            return last is not None and abs(last.year - int(parts[at])) <= 1
        return is_passing(parts[at])

    shorter = _without_levels(times, fits)
    return {
        old: new if any(new) else (NO_SITE,) if all(map(_CAMERAS_OWN.fullmatch, old)) else old
        for old, new in shorter.items()
    }


def _without_affixes(times: Mapping[Parts, Times]) -> dict[Parts, Parts]:
    """`ford 2024-05` and `ford 2024-06`. Alone, such a name may be just a name."""
    shorter = {parts: (*parts[:-1], without_date(parts[-1])) for parts in times}
    timed = all(first for first, _ in times.values())
    joins = timed and len(set(shorter.values())) < len(shorter)
    return shorter if joins else {parts: parts for parts in times}


def _where_times_allow(
    shorter: Mapping[Parts, Parts], times: Mapping[Parts, Times]
) -> dict[Parts, Parts]:
    joined: dict[Parts, list[Times]] = {}
    for old, new in shorter.items():
        joined.setdefault(new, []).append(times[old])
    clashing = {new for new, spans in joined.items() if any_overlap(spans)}
    return {old: old if new in clashing else new for old, new in shorter.items()}


def any_overlap(spans: Iterable[Times]) -> bool:
    so_far: Times = (None, None)
    for span in sorted(each for each in spans if each[0] is not None):
        if overlap(so_far, span):
            return True
        so_far = spanning([so_far, span])
    return False
