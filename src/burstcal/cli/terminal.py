"""Warnings, notes and progress bars, on standard error."""

import io
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from burstcal import progress
from burstcal.notices import logger

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# In a log file, where a bar cannot redraw, a line this often shows that work goes on.
SECONDS_BETWEEN_LINES = 5.0


class _WarningOrNote(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{'Note' if record.levelno < logging.WARNING else 'Warning'}: {record.getMessage()}"


class _Once(logging.Filter):
    """A command that renews a project's result first would say some things twice."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new


class _ProgressDisplay:
    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._last_line = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            self._draw(task, done, total)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr)

    def _draw(self, task: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self._bars is None:
            self._bars = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bars.start()
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(escape(task), total=total)
        self._bars.update(self._tasks[task], completed=done)
        if done >= total:
            self._bars.remove_task(self._tasks.pop(task))
        if not self._tasks:
            self.close()

    def close(self) -> None:
        if self._bars is not None:
            self._bars.stop()
        self._bars, self._tasks = None, {}


@contextmanager
def attached_terminal() -> Iterator[None]:
    """Show warnings and progress for the duration of a command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows cannot encode every species name.
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_WarningOrNote())
    handler.addFilter(_Once())
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    display = _ProgressDisplay()
    token = progress.listener.set(display)
    try:
        yield
    finally:
        display.close()
        progress.listener.reset(token)
        logger.removeHandler(handler)
        logger.setLevel(level)
