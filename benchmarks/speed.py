"""Time and memory, as ratios within one run. Each command is a process of its own (POSIX only)."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.replay import DATA, show

MILLION = 1_000_000
JSON_LOAD = "import json, sys; json.load(open(sys.argv[1]))"
TYPED_DECODE = """
import sys, msgspec
class Box(msgspec.Struct, gc=False):
    category: str
    conf: float
    bbox: list[float]
    classifications: list[tuple[str, float]] | None = None
class Image(msgspec.Struct, gc=False):
    file: str
    datetime: str | None = None
    detections: list[Box] | None = None
class File(msgspec.Struct):
    images: list[Image]
msgspec.json.decode(open(sys.argv[1], "rb").read(), type=File)
"""
SMOOTHING = """
import sys, json, datetime
from megadetector.data_management.cct_json_utils import create_sequences
from megadetector.postprocessing import classification_postprocessing as smoothing
results = json.load(open(sys.argv[1]))
images = [
    {"file_name": each["file"], "location": each["file"].split("/")[0],
     "datetime": datetime.datetime.strptime(each["datetime"], "%Y:%m:%d %H:%M:%S")}
    for each in results["images"]
]
create_sequences(images)
smoothing.smooth_classification_results_sequence_level(results, images, sys.argv[1] + ".smoothed")
"""
DICT_READER = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1], newline='')): pass"


def timed(*arguments, python=sys.executable, repeats=1):
    """Median seconds, and peak GiB."""
    found = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [python, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {arguments}")
        found.append((time.perf_counter() - start, usage.ru_maxrss / 2**20))
    return np.median(found, axis=0)


def row(work, ours, **against):
    ratios = "; ".join(
        f"{ours[0] / other[0]:.2f} × {name.replace('_', ' ')}" for name, other in against.items()
    )
    return {"work": work, "seconds": ours[0], "GiB": ours[1], "time against": ratios}


def archive(folder, n_classes, n_files):
    """The arguments of a run on files of a million images each."""
    paths = [folder / f"md-{n_classes}-{part}.json" for part in range(n_files)]
    for part, path in enumerate(paths):
        if not path.with_suffix(".parquet").exists():
            # In a process of its own, since a child's peak memory starts from its parent's.
            make = "import sys, pathlib; from benchmarks.large_files import megadetector_file\n"
            make += "p = pathlib.Path(sys.argv[1])\n"
            make += (
                f"megadetector_file(p, {MILLION}, {n_classes}, "
                f"{part}).write_parquet(p.with_suffix('.parquet'))"
            )
            timed("-c", make, path)
    labels = folder / f"labels-{n_classes}-{n_files}.csv"
    pl.concat(
        pl.read_parquet(path.with_suffix(".parquet")).sample(1000 // n_files, seed=1)
        for path in paths
    ).write_csv(labels)
    output = folder / f"out-{n_classes}-{n_files}"
    return ["-m", "burstcal", "run", *paths, "--labels", labels, "-o", output]


def million(folder, peer):
    arguments = archive(folder, 30, 1)
    ours, path = timed(*arguments), arguments[3]
    others = {
        "json.load": timed("-c", JSON_LOAD, path),
        "typed_decode": timed("-c", TYPED_DECODE, path),
    }
    if peer:
        others["smoothing"] = timed("-c", SMOOTHING, path, python=peer)
    yield row(f"1 million images, {path.stat().st_size / 1e6:.0f} MB", ours, **others)
    yield row("2,500 classes", timed(*archive(folder, 2500, 1)), **{"30_classes": ours})


def ten_million(folder, peer):
    one, ten = archive(folder, 30, 1), archive(folder, 30, 10)
    yield row("10 million images", timed(*ten), **{"1_million": timed(*one)})


def cluster(folder, peer):
    """The memory is the client's. Each worker is held to 4 GiB."""
    from distributed import LocalCluster

    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "4GiB"}
    with LocalCluster(**workers, host="127.0.0.1", dashboard_address="127.0.0.1:0") as dask:
        flags = ["--scheduler", dask.scheduler_address, "--scratch", folder / "scratch"]
        yield row("10 million images on Dask", timed(*archive(folder, 30, 10), *flags))


def small(folder, peer):
    yield row("--help", timed("-m", "burstcal", "--help", repeats=9))
    for name in ("malawi-large", "alberta-birds") if DATA.is_dir() else ():
        scores, labels = (next((DATA / name).glob(f"{kind}.csv*")) for kind in ("scores", "labels"))
        rows = pl.read_csv(labels)
        chosen = rows.select("sequence").unique().sort("sequence").sample(1000, seed=1)
        rows.join(chosen, "sequence").write_csv(folder / "labels.csv")
        flags = ["--labels", folder / "labels.csv", "-o", folder / name]
        yield row(name, timed("-m", "burstcal", "run", scores, *flags, repeats=3))
    random, table = np.random.default_rng(0), folder / "rows.csv"
    for digits in (3, 6):
        conf = random.random(MILLION).round(digits)
        names = pl.Series(random.integers(0, 10, MILLION)).cast(str)
        pl.DataFrame(
            {
                "class_name": "class" + names,
                "conf": conf,
                "verdict": (random.random(MILLION) < conf) * 1,
            }
        ).write_csv(table)
        work = f"thresholds, 1 million rows, {digits} decimals"
        yield row(
            work,
            timed("-m", "burstcal", "thresholds", table, "-o", folder / "t", repeats=3),
            DictReader=timed("-c", DICT_READER, table, repeats=3),
        )
    flags = ["--probability", "conf", "--outcome", "verdict", "-o", folder / "check"]
    yield row("check, 1 million rows", timed("-m", "burstcal", "check", table, *flags))


def main():
    parts = {"small": small, "million": million, "ten-million": ten_million, "dask": cluster}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of {', '.join(parts)}")
    parser.add_argument("--folder", type=Path, default=Path("build/speed"), help="takes 20 GB")
    parser.add_argument("--peer", help="a Python that has megadetector-utils")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        show(name, list(parts[name](options.folder, options.peer)), 2)


if __name__ == "__main__":
    main()
