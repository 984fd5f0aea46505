"""How the time of `estimate` grows with ten times the sites, classes or months. Simulated data."""

import logging
import tempfile
import time
from datetime import datetime

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import arguments, show
from burstcal.stats.arrays import expit

USUAL = {"sites": 40, "classes": 15, "months": 6}
# Each site has this many bursts of a class in a month, so the survey grows with all three.
BURSTS, ANSWERS = 2, 600


def simulated(sites, classes, months, random):
    """The scores, the answers and the deployments."""
    size, seconds = BURSTS * sites * classes * months, months * 30 * 86_400
    true, opens = random.integers(classes, size=size), datetime(2010, 1, 1)
    bursts = pl.DataFrame(
        {
            "sequence": np.arange(size).astype(str),
            "site": random.integers(sites, size=size).astype(str),
            "timestamp": np.datetime64(opens, "ms") + 1000 * random.integers(seconds, size=size),
        }
    )

    def scored(column, level):
        names = pl.Series("class", [f"species {k}" for k in range(classes)]).gather(column)
        return bursts.with_columns(
            names, image="sequence", score=expit(random.normal(level, 1.5, size))
        )

    other = (true + random.integers(1, classes, size)) % classes
    labels = scored(true, 0).select("sequence", "class", count=1 + random.poisson(0.5, size))
    table = (
        bursts.group_by("site").agg(start=pl.min("timestamp"), end=pl.max("timestamp")).sort("site")
    )
    places = random.uniform(0, 0.3, (2, sites))
    table = table.with_columns(latitude=places[0], longitude=places[1], half=np.arange(sites) % 2)
    return pl.concat([scored(true, 2), scored(other, -2)]), labels.head(ANSWERS), table


def seconds_for(sizes, seed):
    scores, labels, table = simulated(**sizes, random=np.random.default_rng(seed))
    result = burstcal.run(scores, labels)
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        burstcal.estimate(
            result, folder, deployments=table, by=["half", "month"], utc_offset="+00:00"
        )
        return time.process_time() - started


def main():
    logging.disable(logging.WARNING)
    seed = arguments(__doc__, draws=1).seed
    seconds_for(USUAL | {"sites": 10}, seed)  # so that imports are not timed
    usual, rows = seconds_for(USUAL, seed), []
    for name, size in USUAL.items():
        seconds = seconds_for(USUAL | {name: 10 * size}, seed)
        rows.append({"ten times the": name, "CPU seconds": seconds, "ratio": seconds / usual})
    show(f"With {USUAL}, estimate takes {usual:.1f} CPU seconds", rows, 1)


if __name__ == "__main__":
    main()
