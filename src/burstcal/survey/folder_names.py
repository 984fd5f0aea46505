"""What a folder's name says by itself: a time, a visit, a card, a camera or an area."""

import re

from burstcal.survey.names import folded

YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?|rero)?|f[eé]vrier|mar(?:ch|s|zo)?|m(?:ä|ae)rz|a[pbv]ril"
    r"|apr|ma(?:y|i|yo)|jun(?:e|i|io)?|juin|jul(?:y|i|io)?|juillet|aug(?:ust)?|agosto|ao[uû]t"
    r"|sept?|septi?embre|september|o[ck]t(?:ober|[ou]bre)?|nov(?:ember|i?embre)?"
    r"|de[cz](?:ember)?|d[eéi]ci?embre|enero)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:{YEAR}(?:[-. ]?[01]\d(?:[-. ]?[0-3]\d)?)?|\d\d?[-. ]\d\d?[-. ](?:{YEAR}|\d\d)"
    rf"|[0-3]\d[0-3]\d{YEAR}|{YEAR}-\d\d|[01]\d[-. ]{YEAR}"
    rf"|(?:{_DAY}[-. ]?)?{_MONTH}[-. ]?(?:{_DAY},? )?(?:{YEAR}|\d\d)|{_DAY}[-. ]?{_MONTH})"
)
_ROUND = (
    r"(?:(?:sd[- ]?)?card|sd|visit|check|round|session|season|survey|year|week|month|trip"
    r"|service|download|batch|period|retrieval|collection|campaign|phase|karte|carte|tarjeta"
    r"|visite|visita|kontrolle|relev[eé]|revisi[oó]n|dcim)"
)
_VISIT = rf"(?:{_ROUND}[-. #]*(?:\d+|[a-d]\b)|(?:first|second|third|last|\d+\w\w) {_ROUND})"
_SEASON = rf"(?:{_MONTH}|spring|summer|autumn|fall|winter|(?:wet|dry|rainy)(?: season)?)"
_FILES = (
    r"(?:(?:image|photo|foto|picture|video|movie|still|original|animal)s?|data ?\d?|raw"
    r"|(?:un)?sorted|new folder|results?|out(?:put)?)"
)
_WHEN = rf"(?:{_DATE}|{_VISIT}|{_SEASON})"
_BETWEEN = r"[-. ,()]"
_PASSING = re.compile(
    rf"(?:(?:{_FILES}|{_ROUND}){_BETWEEN}+)?{_WHEN}(?:(?:{_BETWEEN}*| to ){_WHEN}){{0,3}}"
    rf"(?:{_BETWEEN}+(?:{_FILES}|{_ROUND}))?\)?"
)
# What a file manager, or a person, adds to a second folder of one name.
_AGAIN = r"(?:[ _-]+(?:copy|\(?\d\d?\)?))*"
# Cameras open a new folder when one is full: by the DCF standard, three digits and five more signs.
_ROLL_OVER = re.compile(rf"(?i)[1-9]\d\d(?!\d{{5}})(\w{{5}}){_AGAIN}")
_DCIM = re.compile(rf"(?i)dcim{_AGAIN}")
_AFFIX = re.compile(
    rf"^(?:{_DATE}|{_VISIT})[-. ]+|(?:{_BETWEEN}+(?:{_DATE}|{_VISIT}|{_MONTH})\)?)+$"
)
_SIDE = r"(?:left|right|front|back|links|rechts|gauche|droite|izquierda|derecha)"
_CAMERA = r"(?:[ck]am(?:era)?|c[aá]mara)[- ]*(?:\d+|[a-d])"
_OF_A_STATION = rf"(?:{_SIDE}|{_CAMERA}|[ablr])"
_AREA = re.compile(
    r"(?:(?:north|south)[- ]?(?:east|west)?|east|west)(?:ern)?(?: \w+)?|upper|lower"
    r"|(?:grid|area|array|region|block|transect|sector|zone)(?:[- ]\w+|\d+)"
)


def is_passing(part: str) -> bool:
    """Whether it is that of a time, a visit or a card.

    >>> [is_passing(each) for each in ("card 2", "Check 1 (31 May)", "101STLTH", "Mai 2024", "A1")]
    [True, True, True, True, False]
    """
    return bool(make_of(part) or is_dcim(part) or _PASSING.fullmatch(folded(part)))


def is_no_place(part: str) -> bool:
    return is_passing(part) or is_of_files(part) or is_side(part)


def is_dcim(part: str) -> bool:
    return bool(_DCIM.fullmatch(part))


def make_of(part: str) -> str | None:
    """What the roll-over folders of one camera have in common, if this may be one.

    >>> make_of("100RECNX (2)"), make_of("101_0503"), make_of("ford")
    ('RECNX', '_0000', None)
    """
    found = _ROLL_OVER.fullmatch(part)
    return re.sub(r"\d", "0", found[1].upper()) if found else None


def is_of_files(part: str) -> bool:
    """Whether it only says what kind of files it holds."""
    return bool(re.fullmatch(_FILES + _AGAIN, folded(part)))


def is_side(part: str) -> bool:
    return bool(re.fullmatch(_SIDE, folded(part)))


def is_camera(part: str) -> bool:
    return bool(re.fullmatch(_CAMERA, folded(part)))


def is_of_a_station(part: str) -> bool:
    """Whether it is how people name the cameras of one station."""
    return bool(re.fullmatch(_OF_A_STATION, folded(part)))


def is_area(part: str) -> bool:
    return bool(_AREA.fullmatch(folded(part)))


def without_date(part: str) -> str:
    """
    >>> without_date("Ford_2024-05-31"), without_date("A1 (card 2)"), without_date("A1")
    ('Ford', 'A1', 'A1')
    """
    spaced = part.replace("_", " ").lower()
    if len(spaced) != len(part) or not (found := _AFFIX.search(spaced)):
        return part
    return (part[: found.start()] + part[found.end() :]) or part


def without_camera(part: str) -> str:
    """
    >>> without_camera("ford_cam1_2024-05"), without_camera("G07-A"), without_camera("ford 2")
    ('ford', 'g07', 'ford 2')
    """
    return re.sub(rf"[-. ]+{_OF_A_STATION}$|^{_CAMERA}[-. ]+", "", folded(without_date(part)))
