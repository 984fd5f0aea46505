"""The opening of a verdict where some numbers cannot be trusted."""

from collections.abc import Iterator, Sequence

from burstcal.errors import listed
from burstcal.notices import ALL_NUMBERS, Notice


def of_doubts(doubts: Sequence[Notice], is_off: bool) -> Iterator[str]:
    """Which numbers, and then each reason with its remedy."""
    everywhere = [n for n in ALL_NUMBERS if any(n in d.doubts and not d.classes for d in doubts)]
    by_class = [
        n for n in ALL_NUMBERS if any(n in d.doubts for d in doubts) and n not in everywhere
    ]
    classes = list(dict.fromkeys(name for each in doubts for name in each.classes))
    which = [f"the {_and(everywhere)}"] if everywhere else []
    which += [f"the {_and(by_class)} for {listed(classes)}"] if by_class else []
    if len(everywhere) == len(ALL_NUMBERS):
        answer = "No."
    else:
        answer = "Not as they are." if is_off else "Not all of them."
    gone = [n for n in ("totals", "promises") if n in (*everywhere, *by_class)]
    withdrawn = f" Those {_and(gone)} are withdrawn from the tables." * bool(gone)
    yield f"{answer} Do not trust {', nor '.join(which)}.{withdrawn}"
    yield from (str(each) for each in doubts)


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
