"""A model's held-out figures, beside those of the five rules and of per-class Platt scaling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.sample import Sample
from burstcal.fitting.checks.metrics import (
    FEWEST_OF_EACH,
    OFF,
    TOO_FEW,
    ProbabilityRows,
    Row,
    decisions_of,
    flat,
    metrics_of,
    reliability_of,
    stacked,
    table_of,
)
from burstcal.fitting.checks.records import BurstFigures, Metrics, UpdateGains
from burstcal.fitting.checks.validation import HeldOut, clusters_of, held_out_pairs, splits
from burstcal.models.calibrator import CalibratorFitter
from burstcal.models.evidence import Evidence, scored_pairs
from burstcal.models.image_level import image_rows
from burstcal.models.recipe import Recipe
from burstcal.options import BINS, Holdout, Rule
from burstcal.progress import track
from burstcal.stats.arrays import Floats, Integers, expit
from burstcal.stats.metrics import Estimate, mean_difference, mean_loss
from burstcal.survey.profile import Profile

FITTED, PLATT, PLATT_ON_LARGEST = "fitted", "platt on mean_logit", "platt on max_prob"
_THRESHOLDS = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Assessment:
    metrics: Metrics
    not_empty: Metrics
    tables: dict[str, pl.DataFrame]
    bursts: BurstFigures | None = None
    update: UpdateGains | None = None

    @property
    def classes_off(self) -> set[str]:
        """Those whose probabilities fail the check."""
        rows = self.tables["classes"].to_dicts()
        return {row["class"] for row in rows if (row["model"], row["calibration"]) == (FITTED, OFF)}


class Assessor:
    """Scores held-out logits, given as a sequence-by-class matrix, against one set of labels."""

    def __init__(
        self, sample: Sample, evidence: Evidence, classes: Sequence[str], holdout: Holdout
    ) -> None:
        self.sample, self.classes = sample, classes
        self.sequence, self.column = np.nonzero(scored_pairs(evidence))
        self.clusters = clusters_of(sample.block.sequences, holdout)

    def pairs(self, logits: Floats) -> ProbabilityRows:
        """The scored pairs alone. The many unscored ones would flatter every figure."""
        at, sample = (self.sequence, self.column), self.sample
        weights = sample.weights[self.sequence] / sample.weights.mean()
        clusters = self.sequence if self.clusters is None else self.clusters[self.sequence]
        return ProbabilityRows.of_logits(sample.truth[at], logits[at], weights, clusters)

    def losses(self, logits: Floats) -> Floats:
        return np.asarray(((expit(logits) - self.sample.truth) ** 2).sum(axis=1))

    def overall(self, logits: Floats) -> Row:
        """Brier is summed over all classes and averaged over sequences."""
        weights, brier = self.sample.weights, Estimate(None, note=TOO_FEW)
        if len(weights) >= 2 * FEWEST_OF_EACH:
            brier = mean_loss(self.losses(logits), weights, self.clusters, 0.95)
        return {
            "n_sequences": len(weights),
            **metrics_of(self.pairs(logits)),
            **flat("brier", brier),
        }

    def gain(self, logits: Floats, over: Floats) -> Estimate:
        saved = self.losses(over) - self.losses(logits)
        return mean_difference(saved, self.sample.weights, self.clusters)

    def by_class(self, logits: Floats, *, only_enough: bool) -> list[Row]:
        truth, weights = self.sample.truth, self.sample.weights
        wanted = truth.sum(axis=0) >= (FEWEST_OF_EACH if only_enough else 0)
        return [
            {"class": self.classes[k]}
            | metrics_of(
                ProbabilityRows.of_logits(truth[:, k], logits[:, k], weights, self.clusters)
            )
            for k in np.flatnonzero(wanted).tolist()
        ]


def rivals(sample: Sample, profile: Profile, recipe: Recipe, folds: Integers) -> dict[str, Floats]:
    """Held-out logits of what users would otherwise do."""
    rules, prior = get_args(Rule), recipe.image_prior
    recipes = {rule: Recipe("none", rule, prior) for rule in rules}
    recipes |= {PLATT: Recipe("platt"), PLATT_ON_LARGEST: Recipe("platt", "max_prob")}
    if _image_scores(sample).enough:
        recipes |= {
            f"{rule} of calibrated images": Recipe("none", rule, prior, calibrate_images=True)
            for rule in rules
        }
    return {
        name: held_out_pairs(CalibratorFitter(each, sample, profile), folds)
        for name, each in track(recipes.items(), "Fitting the usual methods", len(recipes))
    }


def assess(
    assessor: Assessor, held: HeldOut, others: dict[str, Floats], before: str, seed: int
) -> Assessment:
    """`before` names the one of `others` that the reliability diagrams show."""
    sample, models = assessor.sample, {FITTED: held.logits, **others}
    comparison: list[Row] = [
        {"model": name} | assessor.overall(logits) for name, logits in models.items()
    ]
    by_class = [
        {"model": name} | row
        for name, logits in track(models.items(), "Checking each class", len(models))
        for row in assessor.by_class(logits, only_enough=name != FITTED)
    ]
    anything = ProbabilityRows.of_logits(
        sample.not_empty, held.not_empty, sample.weights, assessor.clusters
    )
    overall = comparison[0] | {
        "expected_pairs": float(expit(held.logits).sum()),
        "found_pairs": int(sample.truth.sum()),
        "unscored_positives": int(sample.truth.sum()) - comparison[0]["positives"],
    }
    tables = {"comparison": table_of(comparison), "classes": table_of(by_class)}
    shown = {name: assessor.pairs(models[name]) for name in (before, FITTED)}
    if shown[FITTED].enough:
        parts = {name: reliability_of(each, BINS, seed) for name, each in shown.items()}
        overall |= parts[FITTED][0]
        tables |= {
            "reliability": stacked({name: part[1] for name, part in parts.items()}),
            "decomposition": table_of([{"model": n} | p[0] for n, p in parts.items()]),
            "decision_table": stacked(
                {name: decisions_of(each, _THRESHOLDS) for name, each in shown.items()}
            ),
        }
    not_empty = msgspec.convert(metrics_of(anything), Metrics)
    return Assessment(msgspec.convert(overall, Metrics), not_empty, tables)


def image_tables(
    sample: Sample, folds: Integers, seed: int, holdout: Holdout = "sequence"
) -> dict[str, pl.DataFrame]:
    """With image labels, the image scores before and after Platt scaling."""
    raw = _image_scores(sample, clusters_of(sample.block.sequences, holdout))
    if not raw.enough:
        return {}
    rows, scaled = image_rows(sample), np.empty(len(raw.logits))
    for held, others in splits(sample.fit_weights, folds):
        intercept, slope = rows.platt(others)
        scaled[held[rows.sequence]] = intercept + slope * rows.logits[held[rows.sequence]]
    ways = {"image scores": raw, "after Platt scaling": raw.with_probability(expit(scaled))}
    return {
        "image_level": table_of(
            [{"model": name} | metrics_of(each) for name, each in ways.items()]
        ),
        "image_reliability": stacked(
            {name: reliability_of(each, BINS, seed)[1] for name, each in ways.items()}
        ),
    }


def _image_scores(sample: Sample, sites: Integers | None = None) -> ProbabilityRows:
    rows = image_rows(sample)
    clusters = rows.sequence if sites is None else sites[rows.sequence]
    return ProbabilityRows.of_logits(
        rows.outcome, rows.logits, sample.weights[rows.sequence], clusters
    )
