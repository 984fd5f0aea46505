"""Occupancy from the exported detection histories of malawi-large. Needs Rscript with unmarked."""

import logging
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import arguments, show

SPECIES = ("baboon", "bushpig", "elephant", "sable", "kudu", "porcupine")
LABELS = 1000


def deployments(scores):
    """The survey has no field dates, so each camera runs from its first image to its last."""
    time = pl.col("timestamp").str.to_datetime()
    sound = scores.filter((time - time.median().over("site")).abs() < pl.duration(days=365))
    return sound.group_by("site").agg(start=time.min(), end=time.max()).sort("site")


def occupancy(result, folder, table):
    """By species; None where the export is refused."""
    found = {}
    for name in SPECIES:
        try:
            burstcal.export(
                result,
                folder / name,
                to="detection-history",
                species=name,
                deployments=table,
                occasions_from="site",
            )
            found[name] = folder / name / f"{name}_history.csv"
        except burstcal.InputError as error:
            if "accept threshold" not in str(error):
                raise
    command = ["Rscript", Path(__file__).with_suffix(".R"), *found.values()]
    values = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return dict.fromkeys(SPECIES) | dict(zip(found, map(float, values), strict=True))


def one_draw(scores, truth, table, folder, seed):
    answers = truth.group_by("sequence").agg(pl.col("class").str.join("|"))
    labels = burstcal.sample(scores, LABELS, seed=seed).sheet.update(answers, on="sequence")
    result = burstcal.run(scores, labels)
    path = folder / f"queue-{seed}.csv"
    burstcal.export(
        result,
        path,
        to="occupancy-queue",
        species=SPECIES,
        deployments=table,
        occasions_from="site",
    )
    queue = pl.read_csv(path, infer_schema=False).update(answers, on="sequence")
    settled = burstcal.run(scores, [labels, queue])
    return occupancy(result, folder, table), occupancy(settled, folder, table), len(queue)


def main():
    options = arguments(__doc__, draws=5)
    logging.disable(logging.WARNING)
    scores, truth = (
        pl.read_csv(options.data / f"malawi-large/{n}.csv.gz", infer_schema=False)
        for n in ("scores", "labels")
    )
    table = deployments(scores)
    over = scores.filter(pl.col("score").cast(float) > 0.5).select("sequence", "class").unique()
    at_half = (
        truth.select("sequence").unique().join(over, "sequence", how="left").fill_null("empty")
    )
    with tempfile.TemporaryDirectory() as name:
        true, naive = (
            occupancy(burstcal.run(scores, each), Path(name), table) for each in (truth, at_half)
        )
        draws = [
            one_draw(scores, truth, table, Path(name), 100 * options.seed + n)
            for n in range(options.draws)
        ]
    rows = []
    for name in SPECIES:
        rows.append({"species": name, "true labels": true[name], "scores over 0.5": naive[name]})
        for place, title in enumerate(("export", "after its queue")):
            values = [draw[place][name] for draw in draws if draw[place][name] is not None]
            rows[-1][title] = (
                f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f}; {len(values)} "
                "draws)"
                if values
                else "refused"
            )
    show(
        f"Occupancy at {LABELS} labels; the queue had {np.mean([d[2] for d in draws]):.0f} rows",
        rows,
        2,
    )


if __name__ == "__main__":
    main()
