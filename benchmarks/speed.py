"""Time and memory, as ratios within one run. Each command is a process of its own (POSIX only)."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Event, Thread

import numpy as np
import polars as pl
import psutil

from benchmarks.replay import DATA, show

MILLION = 1_000_000
RELEASE = "d2ecae4"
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
DICT_READER = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1], newline='')): pass"


def timed(*arguments, source=None, repeats=1):
    """The medians of seconds, CPU seconds and peak GiB. `source` holds another burstcal."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    found = []
    for _ in range(repeats):
        start, ended, sizes = time.perf_counter(), Event(), [0]
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        Thread(target=watch, args=(psutil.Process(process.pid), ended, sizes)).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        if status:
            sys.exit(f"This failed: {arguments}")
        peak = max(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), *sizes)
        found.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 2**30))
    return np.median(found, axis=0)


def watch(process, ended, sizes):
    """Note the resident memory of a process and all that it has started."""
    while not ended.wait(0.2):
        with suppress(psutil.Error):
            sizes.append(sum(p.memory_info().rss for p in (process, *process.children(True))))


def row(work, ours, **against):
    ratios = "; ".join(
        f"{ours[0] / other[0]:.2f} × {name.replace('_', ' ')} ({ours[1] / other[1]:.2f} in CPU, "
        f"{ours[2] / other[2]:.2f} in memory)"
        for name, other in against.items()
    )
    return {"work": work, "seconds": ours[0], "CPU": ours[1], "GiB": ours[2], "against": ratios}


def release_in(folder):
    """The source of the release to compare with. None outside a clone that has its commit."""
    source = folder / RELEASE / "src"
    if not source.is_dir():
        packed = subprocess.run(["git", "archive", RELEASE, "src"], capture_output=True)
        if packed.returncode:
            return None
        source.parent.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", source.parent], input=packed.stdout, check=True)
    timed("-m", "compileall", "-q", source)
    return source


def against_release(folder, arguments, repeats=1):
    if (source := release_in(folder)) is None:
        return {}
    elsewhere = [*arguments[:-1], f"{arguments[-1]}-{RELEASE}"]
    return {RELEASE: timed(*elsewhere, source=source, repeats=repeats)}


def archive(folder, n_classes=30, millions=1):
    """The arguments of a run on one simulated file."""
    path = folder / f"md-{n_classes}-{millions}m.json"
    labels = path.with_suffix(".csv")
    if not labels.exists():
        # In a process of its own, since a child's peak memory starts from its parent's.
        make = "import sys, pathlib; from benchmarks.large_files import megadetector_file\n"
        make += f"truth = megadetector_file(pathlib.Path(sys.argv[1]), {millions * MILLION}, "
        make += f"{n_classes})\ntruth.sample(1000, seed=1).write_csv(sys.argv[2])\n"
        make += "truth.sample(5000, seed=1).write_csv(sys.argv[3])"
        timed("-c", make, path, labels, path.with_suffix(".5000.csv"))
    return ["-m", "burstcal", "run", path, "--labels", labels, "-o", path.with_suffix("")]


@cache
def one_million(folder):
    return timed(*archive(folder), repeats=3)


def million(folder):
    arguments = archive(folder)
    ours, path = one_million(folder), arguments[3]
    yield row(
        f"1 million images, {path.stat().st_size / 1e6:.0f} MB",
        ours,
        typed_decode=timed("-c", TYPED_DECODE, path, repeats=3),
        **against_release(folder, arguments, repeats=3),
    )


def project(folder):
    scores, labels, place = *archive(folder)[3:6:2], folder / "project"
    shutil.rmtree(place, ignore_errors=True)
    commands = {
        "start": ["start", scores, "-o", place],
        "add 1,000 labels": ["add", place, "--labels", labels],
        "run": ["run", place],
        "estimate": ["estimate", place, "-o", place / "tables"],
        "add 5,000 labels": ["add", place, "--labels", scores.with_suffix(".5000.csv")],
        "the next batch": ["sample", place, "-n", 100, "-o", place / "next.csv"],
    }
    for work, words in commands.items():
        ours = timed("-m", "burstcal", *words)
        yield row(f"project of 1 million: {work}", ours, run_from_JSON=one_million(folder))


def five_million(folder):
    ours = timed(*archive(folder, millions=5))
    yield row("5 million images in one file", ours, **{"1_million": one_million(folder)})


def many_classes(folder):
    ours = timed(*archive(folder, 2500))
    yield row("1 million images, 2,500 classes", ours, **{"30_classes": one_million(folder)})


def cluster(folder):
    """The memory and the CPU time are the client's. Each worker is held to 4 GiB."""
    from distributed import LocalCluster

    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "4GiB"}
    with LocalCluster(**workers, host="127.0.0.1", dashboard_address="127.0.0.1:0") as dask:
        flags = ["--scheduler", dask.scheduler_address, "--scratch", folder / "scratch"]
        yield row("1 million images on Dask", timed(*archive(folder), *flags))


def surveys(folder):
    for name in ("malawi-large", "alberta-birds") if DATA.is_dir() else ():
        scores, labels = (next((DATA / name).glob(f"{kind}.csv*")) for kind in ("scores", "labels"))
        rows = pl.read_csv(labels)
        chosen = rows.select("sequence").unique().sort("sequence").sample(1000, seed=1)
        rows.join(chosen, "sequence").write_csv(folder / "labels.csv")
        flags = ["--labels", folder / "labels.csv", "-o", folder / name]
        arguments = ["-m", "burstcal", "run", scores, *flags]
        before = against_release(folder, arguments, repeats=3)
        yield row(name, timed(*arguments, repeats=3), **before)


def estimate(folder):
    """On a project of malawi-large with 1,000 answers: with the fit, and after it."""
    scores, labels = (DATA / "malawi-large" / f"{kind}.csv.gz" for kind in ("scores", "labels"))
    rows = pl.read_csv(labels)
    chosen = rows.select("sequence").unique().sort("sequence").sample(1000, seed=1)
    rows.join(chosen, "sequence").write_csv(folder / "labels.csv")
    times = {}
    for name, source in {"ours": None, RELEASE: release_in(folder)}.items():
        shutil.rmtree(place := folder / f"park-{name}", ignore_errors=True)
        timed("-m", "burstcal", "start", scores, "-o", place, source=source)
        timed("-m", "burstcal", "add", place, "--labels", folder / "labels.csv", source=source)
        times[name] = [
            timed("-m", "burstcal", "estimate", place, source=source, repeats=n) for n in (1, 3)
        ]
    for at, work in enumerate(("estimate, with the fit", "estimate, after the fit")):
        yield row(work, times["ours"][at], **{RELEASE: times[RELEASE][at]})


def tools(folder):
    yield row("--help", timed("-m", "burstcal", "--help", repeats=9))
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
    parts = {
        "surveys": surveys,
        "estimate": estimate,
        "million": million,
        "five-million": five_million,
    }
    parts |= {"project": project, "classes": many_classes, "dask": cluster, "tools": tools}
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["surveys", "million"]
    parser.add_argument("parts", nargs="*", default=usual, help=f"any of {', '.join(parts)}")
    parser.add_argument("--folder", type=Path, default=Path("build/speed"), help="up to 10 GB")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        show(name, list(parts[name](options.folder.resolve())), 2)


if __name__ == "__main__":
    main()
