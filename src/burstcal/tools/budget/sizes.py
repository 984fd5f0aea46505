"""How many labels are needed, from a pilot or from the burst model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal import stats
from burstcal.decisions.policy import CANDIDATE_FROM
from burstcal.fitting.checks.metrics import FEWEST_OF_EACH, ProbabilityRows, Row
from burstcal.options import Generator
from burstcal.stats import exact, sample_size
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.simulator import draw_bursts

Fit = tuple[float, float]  # a slope, and its standard error times √(sequences)

SIMULATED_SEQUENCES = 400_000
_RESAMPLES = 200
_SIZES = (50, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000)


@dataclass(frozen=True)
class PlanningRows:
    """Rows from which to plan, and the number of labelled sequences that gave them."""

    rows: ProbabilityRows
    n_sequences: int

    def slope_and_spread(self) -> Fit | None:
        rows = self.rows
        if not rows.enough:
            return None
        found = stats.calibration_slope(
            rows.outcome, rows.logits, rows.weights, clusters=rows.clusters, scale="logit"
        )
        if not found.standard_error or (found.value or 0) <= 0:
            return None
        return found.value or 0, found.standard_error * math.sqrt(self.n_sequences)

    def resampled(self, seed: int) -> list[Fit | None]:
        """`slope_and_spread` of bootstrap samples of the sequences."""
        rows, random = self.rows, np.random.default_rng(seed)
        units = np.arange(len(rows.outcome)) if rows.clusters is None else rows.clusters
        found = []
        for _ in range(_RESAMPLES):
            copies = random.multinomial(
                self.n_sequences, np.ones(self.n_sequences) / self.n_sequences
            )[units]
            again = np.repeat(np.arange(len(units)), copies)
            copy = np.arange(len(again)) - (np.cumsum(copies) - copies)[again]
            drawn = rows.take(again)
            clusters = units[again] + copy * self.n_sequences
            resample = ProbabilityRows(
                drawn.outcome, drawn.probability, drawn.logits, drawn.weights, clusters
            )
            found.append(PlanningRows(resample, self.n_sequences).slope_and_spread())
        return found


def simulated_basis(generator: Generator, seed: int) -> PlanningRows:
    """The mean logit of bursts, as it is before recalibration."""
    bursts = draw_bursts(generator, np.random.default_rng(seed))
    logits = bursts.logits.reshape(generator.sequences, -1).mean(axis=1)
    return PlanningRows(
        ProbabilityRows.of_logits(bursts.truth[:, 0], logits, np.ones(len(logits))), len(logits)
    )


def recalibrated(rows: ProbabilityRows) -> Floats:
    repair = stats.fit_repair(rows.outcome, rows.probability, rows.weights)
    return repair(rows.probability)


def recalibration(
    estimate: Fit,
    resampled: Sequence[Fit | None],
    sizes: Sequence[int],
    tolerance: float,
    chance: float,
) -> tuple[Row, pl.DataFrame]:
    """The labels for the wanted chance, and the chance at several sizes."""

    def needed(fit: Fit | None) -> float:
        if fit is None:
            return np.inf
        return sample_size.labels_for_chance(
            chance, slope=fit[0], spread=fit[1], tolerance=tolerance
        )

    def chances(fit: Fit | None) -> Floats:
        if fit is None:
            return np.zeros(len(grid))
        return sample_size.chance_within(grid, slope=fit[0], spread=fit[1], tolerance=tolerance)

    answer: Row = {"labels": needed(estimate), "slope": estimate[0], "spread": estimate[1]}
    grid = np.unique([*_SIZES, *sizes, answer["labels"]])
    table = pl.DataFrame({"labels": grid, "chance": chances(estimate)})
    if resampled:
        bounds = np.quantile([needed(fit) for fit in resampled], [0.025, 0.975], method="nearest")
        answer["labels_lower"], answer["labels_upper"] = (
            int(x) if x < np.inf else None for x in bounds
        )
        lower, upper = np.quantile([chances(fit) for fit in resampled], [0.025, 0.975], axis=0)
        table = table.with_columns(chance_lower=lower, chance_upper=upper)
    return answer, table


def riley(
    basis: PlanningRows, auc: float | None, prevalence: float | None, widths: Sequence[float]
) -> pl.DataFrame:
    """Sequences to validate with. Several pairs of a sequence count as independent rows."""
    rows = basis.rows
    prevalence = prevalence or float(np.average(rows.outcome, weights=rows.weights))
    auc = auc or min(
        0.999, stats.auc(rows.outcome, rows.logits, rows.weights, scale="logit").value or 0.5
    )
    sizes = [
        sample_size.riley_slope(recalibrated(rows), rows.weights, width=widths[0]),
        sample_size.riley_observed_expected(prevalence=prevalence, width=widths[1]),
        sample_size.riley_auc(auc=auc, prevalence=prevalence, width=widths[2]),
    ]
    labels = [math.ceil(size * basis.n_sequences / len(rows.outcome)) for size in sizes]
    return pl.DataFrame(
        {
            "criterion": ["slope", "observed/expected", "AUC"],
            "width": list(widths),
            "labels": labels,
        }
    )


def to_accept(
    probability: Floats,
    correct: Flags,
    n_sequences: int,
    precision: float,
    confidence: float,
    population: int | None,
) -> Row:
    """Labels with which such pairs would probably pass. Simulated pairs have no `population`."""
    likely = probability >= CANDIDATE_FROM
    probability, correct = probability[likely], correct[likely]
    row: Row = {"likely_pairs": len(correct) if population else None, "more_labels": None}
    if population:
        scan = exact.exact_scan(probability, correct, precision=precision, confidence=confidence)
        if scan.selected:
            return row | {"more_labels": 0, "finding": "can be accepted now"}
    if len(correct) < FEWEST_OF_EACH and population:
        return row | {"finding": "not enough labels to tell"}
    _, selected, errors = exact.tally(probability, correct)
    # A lucky run of right answers at the top is believed only as far as the model expects it.
    expected = np.cumsum(np.sort(1 - probability))[selected - 1]
    start = len(correct) + 1 if population else 1
    rows = exact.rows_to_accept(
        selected, np.maximum(errors, expected), precision, confidence, at_least=start
    )
    if rows is None:
        return row | {"finding": "this classifier cannot get there: no threshold is precise enough"}
    total = math.ceil(rows * n_sequences / len(correct))
    if population and total > population:
        return row | {"finding": "out of reach: it would take more labels than there are bursts"}
    return row | {
        "more_labels": total - (n_sequences if population else 0),
        "finding": "can probably be accepted",
    }
