"""Dealing the questions that wait to the people at work, as screens: a grid, or one blind burst."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

TILES = 24
# Someone who has been silent for so many seconds has left, and their questions go to others.
ABANDONED_AFTER = 600.0
# Boxes whose centres share a cell of this share of the frame are at one spot.
_SPOT = 0.1
# The model learns most from the first answers, and large batches fill their grids best.
_SMALLEST_BATCH, _LARGEST_BATCH, _BATCH_SHARE = 100, 500, 0.3

Box = tuple[float, float, float, float]  # x, y, width and height, as shares of the frame


@dataclass(frozen=True)
class Question:
    number: int  # of the sequence
    guess: str | None = None  # a class or `empty`; None for one that is asked blind and alone
    chance: float | None = None  # of the guess, by the model
    site: str | None = None
    image: str | None = None  # what its tile shows
    box: Box | None = None
    boxes: int | None = None  # the most of the guessed class in one frame
    seen_by: tuple[str, ...] = ()  # who has answered it before


@dataclass(frozen=True)
class Screen:
    guess: str | None
    questions: tuple[Question, ...]


def batch_size(n_answers: int) -> int:
    return min(_LARGEST_BATCH, max(_SMALLEST_BATCH, round(_BATCH_SHARE * n_answers)))


@dataclass
class _Hand:
    heard: float
    screens: list[Screen] = field(default_factory=list)


class Dealer:
    """It keeps who holds what, in memory only: after a restart every question is free."""

    def __init__(self) -> None:
        self._hands: dict[str, _Hand] = {}

    def screens(
        self,
        labeller: str,
        waiting: Sequence[Question],
        now: float,
        count: int = 2,
        size: int = TILES,
        grids: bool = True,
    ) -> list[Screen]:
        """Their next `count` screens, beginning with those that they hold. `now` is in seconds."""
        self._hands = {
            name: hand
            for name, hand in self._hands.items()
            if name == labeller or now - hand.heard < ABANDONED_AFTER
        }
        hand = self._hands.setdefault(labeller, _Hand(now))
        hand.heard, hand.screens = now, _still_open(hand.screens, set(waiting), size, grids)
        held = {
            question.number
            for each in self._hands.values()
            for screen in each.screens
            for question in screen.questions
        }
        free = [each for each in waiting if each.number not in held]
        # A second look waits for someone at work who has not seen it, unless nothing else is left.
        fresh = [each for each in free if not self._is_for_another(each, labeller)]
        dealt = compose(fresh if fresh or hand.screens else free, size, grids)
        hand.screens = (hand.screens + dealt)[:count]
        return list(hand.screens)

    def release(self, labeller: str) -> None:
        self._hands.pop(labeller, None)

    def _is_for_another(self, question: Question, labeller: str) -> bool:
        return labeller in question.seen_by and not self._hands.keys() <= set(question.seen_by)


def compose(questions: Iterable[Question], size: int = TILES, grids: bool = True) -> list[Screen]:
    """All of them as screens, each at the place of its earliest question, so that none starves."""
    groups: dict[str | None, list[Question]] = defaultdict(list)
    place: dict[int, int] = {}
    for each in questions:
        groups[each.guess if grids else None].append(each)
        place[each.number] = len(place)
    screens = [Screen(None, (each,)) for each in groups.pop(None, [])]
    for guess, group in groups.items():
        # The earliest fill the first screens, and only what is left over waits for the next batch.
        whole = len(group) - len(group) % size
        for part in (sorted(group[:whole], key=_beside), sorted(group[whole:], key=_beside)):
            screens += [Screen(guess, tuple(part[k : k + size])) for k in range(0, len(part), size)]
    return sorted(screens, key=lambda screen: min(place[each.number] for each in screen.questions))


def _beside(question: Question) -> tuple[str, int, int, float, int]:
    x, y, width, height = question.box or (0.0, 0.0, 1.0, 1.0)
    spot = int((x + width / 2) / _SPOT), int((y + height / 2) / _SPOT)
    return question.site or "", *spot, width * height, question.number


def _still_open(
    screens: list[Screen], waiting: set[Question], size: int, grids: bool
) -> list[Screen]:
    kept = (
        Screen(each.guess, tuple(filter(waiting.__contains__, each.questions))[:size])
        for each in screens
        if grids or each.guess is None
    )
    return [each for each in kept if each.questions]
