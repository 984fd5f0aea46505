"""Running one function over files or blocks: here, on local cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.pipeline.storage import Scratch
from burstcal.progress import track

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Several files that are larger than this together are not held in memory at once.
_SPILL_FROM_BYTES = 256 * 2**20
_CONNECT_SECONDS = 10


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
        self, function: Callable[[Item], Outcome], items: Sequence[Item], task: str
    ) -> list[Outcome]:
        outcomes: Iterator[Outcome]
        if self.client is not None:
            futures = [self.client.submit(function, item, pure=False) for item in items]
            outcomes = (future.result() for future in futures)
        elif self.jobs > 1 and len(items) > 1:
            from joblib import Parallel, delayed

            parallel = Parallel(self.jobs, return_as="generator", batch_size=1)
            outcomes = parallel(delayed(function)(item) for item in items)
        else:
            outcomes = map(function, items)
        return list(track(outcomes, task, len(items)))


@contextmanager
def workers_for(reading: Reading, sources: Sequence[object]) -> Iterator[Workers]:
    sizes = [each.stat().st_size for each in sources if isinstance(each, Path) and each.is_file()]
    large = len(sizes) > 1 and sum(sizes) > _SPILL_FROM_BYTES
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
