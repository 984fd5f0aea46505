"""Does a slip ever leave wrong totals under a "Yes", and are clean labels ever blamed?

python -m benchmarks.doubts [--draws 20] [--seed 1] [--surveys NAME ...] [--slips NAME ...]
"""

import argparse
import logging
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import DATA, repeat, show
from benchmarks.slips import SLIPS, Books
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.labelled_block import labelled_block
from burstcal.options import Reading
from burstcal.reading.loading import load_survey, score_sources
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files
from burstcal.workers.pool import Workers

SURVEYS = ("malawi-census", "malawi-large", "donana")
# Totals count from this size up, true or estimated.
LARGE = 30
CLEAN_DRAWS_EACH = 10


@cache
def books_of(folder):
    logging.disable(logging.WARNING)
    scores, labels = (next(folder.glob(f"{name}.csv*")) for name in ("scores", "labels"))
    scores = pl.read_csv(scores, infer_schema=False).with_columns(pl.col("score").cast(float))
    return Books(scores, pl.read_csv(labels, infer_schema=False))


@cache
def survey_of(folder):
    return load_survey(score_sources(books_of(folder).scores), Reading(), Workers())


def doubts_of(folder, labels, **options):
    """Those that `run` has of the labels. They need no fit, which saves most of the time."""
    survey, reading, workers = survey_of(folder), Reading(**options), Workers()
    ledger, _ = ledger_of(survey, read_label_files(labels, reading)[0])
    block = labelled_block(survey, ledger, False, workers)
    return [each for each in vetted(survey, ledger, block, reading, workers)[1] if each.doubts]


def replay(folder, slip, seed, draw):
    books = books_of(folder)
    given = slip(books, 1000 * seed + draw)
    if "scores" not in given and any(not each.classes for each in doubts_of(folder, **given)):
        return {"doubt": True, "wrong_yes": False}
    result = burstcal.run(**{"scores": books.scores} | given)
    rows = result.counts.drop_nulls("estimate").with_columns(
        truth=pl.col("class").replace_strict(books.totals, default=0)
    )
    rows = rows.filter(pl.max_horizontal("truth", "estimate") >= LARGE)
    missed = ~pl.col("truth").is_between(pl.col("lower") - 0.5, pl.col("upper") + 0.5)
    share = rows.select(missed.mean()).item()
    says_yes = result.summary["verdict"]["Can I use these numbers?"][0].startswith("Yes")
    return {
        "doubt": bool(result.summary.get("doubts")),
        "wrong_yes": says_yes and share > 0.25,
        "missed": share,
        "error": median_error(dict(rows.select("class", "estimate").rows()), books),
    }


def median_error(estimates, books):
    large = [name for name, total in books.totals.items() if total >= LARGE and name in estimates]
    errors = [abs(estimates[name] / books.totals[name] - 1) for name in large]
    return float(np.median(errors)) if errors else None


def error_of_the_cut(books):
    kept = books.scores.filter(pl.col("score") >= 0.8).unique(["sequence", "class"])
    return median_error(
        dict.fromkeys(books.totals, 0) | dict(kept["class"].value_counts().rows()), books
    )


def blamed(folder, size, seed, draw):
    return bool(
        doubts_of(folder, books_of(folder).random(1_000_000 * seed + 1000 * size + draw, size))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1, help="the limits were set on seed 0")
    parser.add_argument("--data", type=Path, default=DATA, help="folder of the public surveys")
    parser.add_argument("--surveys", nargs="+", default=SURVEYS)
    parser.add_argument("--slips", nargs="*", default=[slip.__name__ for slip in SLIPS])
    asked = parser.parse_args()
    for name in asked.surveys:
        folder, rows = asked.data / name, []
        for slip in (each for each in SLIPS if each.__name__ in asked.slips):
            draws = pl.DataFrame(
                repeat(partial(replay, folder, slip, asked.seed), asked.draws),
                infer_schema_length=None,
            )
            rows.append({"slip": slip.__name__} | draws.mean().row(0, named=True))
        cut = error_of_the_cut(books_of(folder))
        show(
            f"{name}: shares of {asked.draws} draws. The cut at 0.8 has the error {cut:.2f}.",
            rows,
            2,
        )
        draws = CLEAN_DRAWS_EACH * asked.draws
        clean = [
            {"labels": n, "blamed": np.mean(repeat(partial(blamed, folder, n, asked.seed), draws))}
            for n in (100, 300, 1000)
        ]
        show(f"{name}: {draws} clean random samples each", clean)


if __name__ == "__main__":
    # Workers cannot be sent what is cached in `__main__`, so this runs under its own name.
    from benchmarks import doubts

    doubts.main()
