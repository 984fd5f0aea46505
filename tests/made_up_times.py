"""Made-up records from a formula, for which R's answers are known."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import ndtri

# Records, the hours at which they peak, and their spread in hours.
CLASSES = {"deer": (400, (6, 19), 1.5), "fox": (90, (23,), 3.0), "hare": (30, (4,), 2.0)}


def records():
    """`sequence`, `site`, `timestamp` and `class`, at two sites over three weeks."""
    rows = []
    for name, (count, peaks, spread) in CLASSES.items():
        noise = ndtri(np.arange(1, count + 1) * (np.sqrt(5) - 1) / 2 % 1)
        for n in range(count):
            hour = (peaks[n % len(peaks)] + spread * noise[n]) % 24
            time = datetime(2024, 5, 20) + timedelta(days=n % 21, seconds=round(3600 * hour))
            rows.append((f"{name}{n}", "AB"[n // 7 % 2], time, name))
    return pl.DataFrame(rows, ["sequence", "site", "timestamp", "class"], orient="row")
