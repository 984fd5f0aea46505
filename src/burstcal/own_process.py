"""Settings for speed that hold for a whole process, and so only for those that burstcal starts."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call it before numpy is imported."""
    # Our matrices are small, and an idle BLAS thread spins on a core that a block could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and decoding make millions of objects, and no garbage to search them for.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
