"""Replays `sample --precision` and `thresholds`: python -m benchmarks.species_thresholds

`alberta-birds` is labelled by recording, so a detection counts as right if its recording holds
the species. The simulated species have more detections, and more errors among the low scores.
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.replay import DATA
from burstcal.report.numbers import aligned
from burstcal.stats.arrays import expit, logit
from burstcal.stats.finite_scan import too_many
from burstcal.survey.profile import CUT
from burstcal.tools.thresholds.detection_rounds import DetectionRound, fewest_kept, verdict_of
from burstcal.tools.thresholds.next_round import plan, ranks_of

PRECISION, CONFIDENCE = 0.9, 0.95
SHEETS = ((50,), (15, 35), (50, 50))


def campaign(scores, right, sizes, rng, precision=PRECISION):
    """The detections kept, and the labels used. `scores` are sorted from the highest down."""
    ranks, fresh, rounds = ranks_of(scores), np.ones(len(scores), dtype=bool), []
    for size in sizes:
        if (chosen := plan(scores, fresh, rounds, size, precision)) is None:
            break
        rows = rng.permutation(np.flatnonzero(fresh[: chosen.reach]))[:size]
        answers = right[rows], fresh[rows]
        rounds.append(
            DetectionRound(
                scores[chosen.reach - 1], chosen.reach, scores[rows], ranks[rows], *answers
            )
        )
        fresh[rows] = False
    return verdict_of(rounds, precision, CONFIDENCE).kept, int((~fresh).sum())


def missed(right, kept, precision=PRECISION):
    return bool((~right[:kept]).sum() >= too_many(kept, precision))


def with_every_label(scores, right):
    ranks = ranks_of(scores)
    holds = np.cumsum(~right)[ranks - 1] < too_many(ranks, PRECISION)
    return int(ranks[holds & (ranks >= fewest_kept(len(scores)))].max(initial=0))


def alberta():
    folder = DATA / "alberta-birds"
    labels = pl.read_csv(folder / "labels.csv").unique()
    rows = pl.read_csv(folder / "scores.csv").drop_nulls("score").sort("score", descending=True)
    rows = rows.with_columns(
        right=pl.struct("sequence", "class").is_in(labels.to_struct().implode())
    )
    heard = labels.filter(pl.col("class").is_in(rows["class"].implode()))
    for title, table in (("most detections", rows), ("most labelled recordings", heard)):
        counts = table["class"].value_counts().sort("count", "class", descending=[True, False])
        parts = (rows.filter(pl.col("class") == name) for name in counts["class"][:10])
        yield title, [(each["score"].to_numpy(), each["right"].to_numpy()) for each in parts]


def simulated(rng):
    """Ten species, whose detections are right half the time at scores from 0.02 to 0.7."""
    species = []
    for even in expit(np.linspace(logit(0.02), logit(0.7), 10)):
        scores = np.sort(expit(logit(0.25) + rng.exponential(1.2, 5000)).round(4))[::-1]
        species.append((scores, rng.random(5000) < expit(1.5 * (logit(scores) - logit(even)))))
    return species


def summary(title, species, kept, labels):
    """`kept` has a row for each repeat and a column for each species."""
    kept, rights = np.atleast_2d(kept), [right for _, right in species]
    misses = np.array([list(map(missed, rights, row)) for row in kept])
    found = np.array([[right[:k].mean() * k / right.sum() if k and right.any() else 0
                       for right, k in zip(rights, row, strict=True)] for row in kept])  # fmt: skip
    return [
        title,
        f"{labels:.0f}",
        f"{(kept > 0).sum(axis=1).mean():.1f}",
        f"{found[:, [right.any() for right in rights]].mean():.0%}",
        f"{misses.sum() / max(1, (kept > 0).sum()):.1%}",
        f"{misses.mean(axis=0).max():.1%}",
    ]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=200)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    for title, species in [*alberta(), ("simulated", simulated(rng))]:
        rows = [[title, "labels each", "species", "right ones kept", "missed", "worst species"]]
        for sizes in SHEETS:
            runs = [
                [campaign(*each, sizes, rng) for each in species] for _ in range(options.repeats)
            ]
            kept, labels = np.moveaxis(runs, 2, 0)
            rows.append(summary(" then ".join(map(str, sizes)), species, kept, labels.mean()))
        whole = [with_every_label(*each) for each in species]
        rows.append(summary("every label", species, whole, np.mean([len(s) for s, _ in species])))
        rows.append(summary("cut at 0.8", species, [(s >= CUT).sum() for s, _ in species], 0))
        print(aligned(rows), end="\n\n")


if __name__ == "__main__":
    main()
