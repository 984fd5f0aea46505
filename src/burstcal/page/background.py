"""Long work in a process of its own, since a thread would hold up the next picture."""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, TypeVar

from burstcal import progress
from burstcal.errors import InputError

Outcome = TypeVar("Outcome")

_NICENESS, _BELOW_NORMAL_PRIORITY, _LONGEST_TASK = 5, 0x4000, 200
_STARTING = threading.Lock()


class _Worker(SpawnProcess):
    def start(self) -> None:
        """Without the user's script, which would run again and open a second page."""
        with _STARTING:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Worker


class Background:
    """Runs importable functions, one after another."""

    def __init__(self) -> None:
        self._task = _Context().RawArray("u", _LONGEST_TASK)
        # The worker ends when this pipe closes, so also when the server is killed.
        self._watched, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._pool = self._new_pool()

    @property
    def doing(self) -> str:
        """The step that the work last reported."""
        return str(self._task.value)

    def submit(
        self, function: Callable[..., Outcome], /, *arguments: object, **keywords: object
    ) -> Future[Outcome]:
        with suppress(BrokenExecutor):
            return self._pool.submit(function, *arguments, **keywords)
        self._pool = self._new_pool()
        return self._pool.submit(function, *arguments, **keywords)

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._watched.close()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, _Context(), _prepare, (self._watched, self._task))


def outcome_of(job: Future[Outcome]) -> Outcome:
    """Any failure comes as an InputError, since the page shows it."""
    try:
        return job.result()
    except InputError:
        raise
    except BrokenExecutor as error:
        raise InputError(
            "The work in the background stopped, perhaps for lack of memory. Your answers are "
            "safe. Close other programs, and try again."
        ) from error
    except Exception as error:
        logging.getLogger("burstcal").exception("The work in the background failed.")
        raise InputError(
            f"burstcal met a fault of its own ({error!r}). Your answers are safe."
        ) from error


def _prepare(lifeline: Connection, task: Any) -> None:
    def end_with_the_server() -> None:
        wait([lifeline])
        os._exit(0)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    logging.disable()  # the page shows the warnings
    progress.listener.set(lambda name, *_: setattr(task, "value", name[: _LONGEST_TASK - 1]))
    # The browser comes first, and one core is left to it.
    os.environ.setdefault("POLARS_MAX_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY)
    else:
        os.nice(_NICENESS)
