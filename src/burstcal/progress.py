"""A hook through which long work reports progress, without knowing of terminals."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with the task's name, the steps done and the steps in all.
listener: ContextVar[Callable[[str, int, int], None]] = ContextVar(
    "listener", default=lambda task, done, total: None
)


def track(items: Iterable[Item], task: str, total: int) -> Iterator[Item]:
    """Yield the items, telling the listener as each one is finished."""
    tell = listener.get()
    tell(task, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        tell(task, done, total)
