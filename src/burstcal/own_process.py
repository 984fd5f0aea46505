"""Settings for speed that hold for a whole process, and so only for those that burstcal starts."""

import atexit
import gc
import os
import sys
from contextlib import suppress

# glibc's numbers for M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, with a size in bytes for each.
_MALLOC_OPTIONS = {-1: 2**27, -3: 2**25}


def tune_process() -> None:
    """Call it before numpy is imported."""
    # Our matrices are small, and an idle BLAS thread spins on a core that a block could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and decoding make millions of objects, and no garbage to search them for.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if sys.platform == "linux":
        _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Or the system takes back each block's memory, and clears it again for the next."""
    import ctypes

    with suppress(AttributeError):  # another C library
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)
