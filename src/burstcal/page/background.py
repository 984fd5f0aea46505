"""Long work in a process of its own, so that a refit never holds up the next picture.

A thread would share Python's lock with the server. `multiprocessing` would run the user's script
again, and its workers outlive a parent that is killed. This one ends when its input closes.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from burstcal import progress
from burstcal.errors import InputError

Outcome = TypeVar("Outcome")

_NICENESS = 5


class Background:
    """Runs importable functions, one after another."""

    def __init__(self) -> None:
        self._turns, self._closed = ThreadPoolExecutor(1), False
        self._process: subprocess.Popen[bytes] | None = None
        self.doing = ""  # the step that the work last reported

    def submit(self, function: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
        """Any failure comes as an InputError, since the page shows it."""
        return self._turns.submit(self._call, function, arguments)

    def close(self) -> None:
        self._closed = True
        self._turns.shutdown(wait=False, cancel_futures=True)
        self._stop()

    def _call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        process = self._process = self._process or _started()
        assert process.stdin
        assert process.stdout
        try:
            if self._closed:
                raise EOFError
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            while (message := pickle.load(process.stdout))[0] == "doing":
                self.doing = message[1]
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self._stop()
            raise InputError(
                "The work in the background stopped, perhaps for lack of memory. Your answers are "
                "safe. Close other programs, and try again."
            ) from error
        finally:
            self.doing = ""
        if message[0] == "failed":
            raise InputError(message[1])
        return message[1]

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _started() -> subprocess.Popen[bytes]:
    # A group of its own, since Ctrl-C is for the server.
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        apart = {"creationflags": flags}
    # One core is left to the browser.
    threads = {"POLARS_MAX_THREADS": str(max(1, (os.cpu_count() or 1) - 1))}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=threads | os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        **apart,
    )


def _work() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    logging.disable()  # the page shows the warnings
    # The pipes get descriptors of their own, which no library and no further process touches.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    jobs: queue.Queue[tuple[Callable[..., object], tuple[object, ...]]] = queue.Queue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            os._exit(0)

    def reply(kind: str, content: object) -> None:
        replies.write(pickle.dumps((kind, content)))
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    progress.listener.set(lambda task, done, total: None if done else reply("doing", task))
    while True:
        function, arguments = jobs.get()
        try:
            reply("done", function(*arguments))
        except InputError as error:
            reply("failed", str(error))
        except Exception as error:
            traceback.print_exc()
            reply("failed", f"burstcal met a fault of its own ({error!r}). Your answers are safe.")


if __name__ == "__main__":
    _work()
