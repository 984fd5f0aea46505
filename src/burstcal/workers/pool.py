"""Running one function over files or blocks: here, on local cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.own_process import tune_process
from burstcal.progress import track
from burstcal.workers.storage import Scratch

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each more would add its share of memory, and laptops have less of that than of cores.
_MOST_PROCESSES, _MOST_THREADS = 3, 2
_CONNECT_SECONDS = 10
# From this size the scores are read in pieces, and their tables go to scratch files.
LARGE_FROM_BYTES = 96 * 2**20


@dataclass(frozen=True)
class Workers:
    scratch: Scratch | None = None
    jobs: int = 1
    client: Any = None  # of Dask

    @property
    def folder(self) -> Path | None:
        """Where tasks put their tables; None keeps them in memory."""
        return self.scratch.folder if self.scratch else None

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Sequence[Item],
        task: str,
        *,
        in_python: bool = False,
    ) -> list[Outcome]:
        """Several cores are used unasked: threads, unless the work is `in_python`."""
        outcomes: Iterator[Outcome]
        with ExitStack() as stack:
            if self.client is not None:
                futures = [self.client.submit(function, item, pure=False) for item in items]
                outcomes = (future.result() for future in futures)
            elif len(items) < 2:
                outcomes = map(function, items)
            elif self.jobs > 1 or in_python:
                outcomes = self._on_processes(function, items, stack)
            else:
                pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
                stack.callback(pool.shutdown, cancel_futures=True)
                outcomes = pool.map(function, items)
            return list(track(outcomes, task, len(items)))

    def _on_processes(
        self, function: Callable[[Item], Outcome], items: Sequence[Item], stack: ExitStack
    ) -> Iterator[Outcome]:
        from joblib import Parallel, cpu_count, delayed

        count = self.jobs if self.jobs > 1 else min(_MOST_PROCESSES, cpu_count())
        if self.jobs == 1 < count:  # they are for this step alone, and give their memory back
            from joblib.externals.loky import get_reusable_executor

            stack.callback(lambda: get_reusable_executor(reuse=True).shutdown(kill_workers=True))
        parallel = Parallel(count, return_as="generator", batch_size=1, initializer=tune_process)
        outcomes: Iterator[Outcome] = parallel(delayed(function)(item) for item in items)
        return outcomes


@contextmanager
def workers_for(reading: Reading, sources: Sequence[object]) -> Iterator[Workers]:
    sizes = [each.stat().st_size for each in sources if isinstance(each, Path) and each.is_file()]
    large = sum(sizes) >= LARGE_FROM_BYTES
    spills = large or reading.jobs > 1 or reading.scheduler or reading.scratch
    scratch = Scratch(reading.scratch) if spills else None
    if scratch is None or reading.scheduler is None:
        yield Workers(scratch, reading.jobs)
        return
    with _connect(reading.scheduler) as client:
        if not all(client.run(scratch.folder.is_dir).values()):
            raise InputError(
                f"Some Dask workers cannot reach {scratch.folder.parent}. Pass as --scratch a "
                "folder that they all share with this machine."
            )
        yield Workers(scratch, client=client)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install "burstcal[dask]"') from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
