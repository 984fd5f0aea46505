"""A model's held-out figures, beside those of the five rules and of per-class Platt scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
import polars as pl

from burstcal.models import diagnosis
from burstcal.models.calibrator import Fitter, Recipe
from burstcal.models.diagnosis import FEWEST_OF_EACH, TOO_FEW, Column, Row, flat, scores_of
from burstcal.models.evidence import Evidence
from burstcal.models.image_level import frame_share, image_rows, shared_noise
from burstcal.models.labelled import Labelled
from burstcal.models.profile import Profile
from burstcal.models.validation import HeldOut, held_out_pairs, splits
from burstcal.options import BINS, Rule
from burstcal.progress import track
from burstcal.stats.arrays import Counts, Flags, Floats, expit
from burstcal.stats.bursts import expected_slope
from burstcal.stats.metrics import Estimate, mean_difference, mean_loss

FITTED, PLATT, PLATT_ON_LARGEST = "fitted", "platt on mean_logit", "platt on max_prob"
_THRESHOLDS = (0.1, 0.5, 0.9)


@dataclass
class Assessment:
    figures: dict[str, Row] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)


def scored_pairs(evidence: Evidence) -> Flags:
    scored = np.zeros((evidence.n_sequences, evidence.n_classes), dtype=bool)
    scored[evidence.sequence, evidence.column] = evidence.scored
    return scored


class Judge:
    """Scores held-out logits, given as a sequence-by-class matrix, against one set of labels."""

    def __init__(self, labelled: Labelled, evidence: Evidence, classes: Sequence[str]) -> None:
        self.labelled, self.classes = labelled, classes
        self.sequence, self.column = np.nonzero(scored_pairs(evidence))

    def pairs(self, logits: Floats) -> Column:
        """The scored pairs alone. The many unscored ones would flatter every figure."""
        at, labelled = (self.sequence, self.column), self.labelled
        weights = labelled.weights[self.sequence] / labelled.weights.mean()
        return Column.of_logits(labelled.truth[at], logits[at], weights, self.sequence)

    def losses(self, logits: Floats) -> Floats:
        return np.asarray(((expit(logits) - self.labelled.truth) ** 2).sum(axis=1))

    def overall(self, logits: Floats) -> Row:
        """Brier is summed over all classes and averaged over sequences."""
        weights, brier = self.labelled.weights, Estimate(None, note=TOO_FEW)
        if len(weights) >= 2 * FEWEST_OF_EACH:
            brier = mean_loss(self.losses(logits), weights, np.arange(len(weights)), 0.95)
        return {
            "n_sequences": len(weights),
            **scores_of(self.pairs(logits)),
            **flat("brier", brier),
        }

    def gain(self, logits: Floats, over: Floats) -> Estimate:
        weights = self.labelled.weights
        saved = self.losses(over) - self.losses(logits)
        return mean_difference(saved, weights, np.arange(len(weights)))

    def by_class(self, logits: Floats, *, only_enough: bool) -> list[Row]:
        truth, weights = self.labelled.truth, self.labelled.weights
        wanted = truth.sum(axis=0) >= (FEWEST_OF_EACH if only_enough else 0)
        return [
            {"class": self.classes[k]}
            | scores_of(Column.of_logits(truth[:, k], logits[:, k], weights))
            for k in np.flatnonzero(wanted).tolist()
        ]


def rivals(
    labelled: Labelled, profile: Profile, recipe: Recipe, folds: Counts
) -> dict[str, Floats]:
    """Held-out logits of what users would otherwise do."""
    rules, prior = get_args(Rule), recipe.image_prior
    recipes = {rule: Recipe("none", rule, prior) for rule in rules}
    recipes |= {PLATT: Recipe("platt"), PLATT_ON_LARGEST: Recipe("platt", "max_prob")}
    if _image_column(labelled).enough:
        recipes |= {
            f"{rule} of calibrated images": Recipe("none", rule, prior, calibrate_images=True)
            for rule in rules
        }
    return {
        name: held_out_pairs(Fitter(each, labelled, profile), folds)
        for name, each in track(recipes.items(), "Fitting the usual methods", len(recipes))
    }


def assess(
    judge: Judge, held: HeldOut, others: dict[str, Floats], before: str, seed: int
) -> Assessment:
    """`before` names the one of `others` that the reliability diagrams show."""
    labelled, models = judge.labelled, {FITTED: held.logits, **others}
    comparison: list[Row] = [
        {"model": name} | judge.overall(logits) for name, logits in models.items()
    ]
    by_class = [
        {"model": name} | row
        for name, logits in track(models.items(), "Checking each class", len(models))
        for row in judge.by_class(logits, only_enough=name != FITTED)
    ]
    anything = Column.of_logits(labelled.not_empty, held.not_empty, labelled.weights)
    all_pairs = {
        "expected_pairs": float(expit(held.logits).sum()),
        "found_pairs": int(labelled.truth.sum()),
        "unscored_positives": int(labelled.truth.sum()) - comparison[0]["positives"],
    }
    found = Assessment(
        {"metrics": comparison[0] | all_pairs, "not_empty": scores_of(anything)},
        {"comparison": diagnosis.table_of(comparison), "classes": diagnosis.table_of(by_class)},
    )
    columns = {name: judge.pairs(models[name]) for name in (before, FITTED)}
    if columns[FITTED].enough:
        parts = {name: diagnosis.reliability_of(each, BINS, seed) for name, each in columns.items()}
        found.figures["metrics"] |= parts[FITTED][0]
        found.tables |= {
            "reliability": diagnosis.stacked({name: part[1] for name, part in parts.items()}),
            "decomposition": diagnosis.table_of([{"model": n} | p[0] for n, p in parts.items()]),
            "decision_table": diagnosis.stacked(
                {name: diagnosis.decisions_of(each, _THRESHOLDS) for name, each in columns.items()}
            ),
        }
    return found


def assess_images(labelled: Labelled, folds: Counts, seed: int) -> Assessment:
    """s and pf, and with image labels the image scores before and after Platt scaling."""
    s, pf = shared_noise(labelled), frame_share(labelled)
    length = float(np.median(labelled.block.sequences["n_images"].to_numpy()))
    bursts: Row = {"s": s.value, "s_note": s.note, "pf": pf.value, "pf_note": pf.note}
    bursts |= {"median_length": length, "mean_logit_slope": None, "product_slope": None}
    if s.value is not None and pf.value:
        given: Row = {"s": min(1.0, max(0.0, s.value)), "length": length, "pf": pf.value}
        bursts["mean_logit_slope"] = expected_slope(**given)
        bursts["product_slope"] = expected_slope(**given, rule="product")
    found, raw = Assessment({"bursts": bursts}), _image_column(labelled)
    if not raw.enough:
        return found
    rows, scaled = image_rows(labelled), np.empty(len(raw.logits))
    for held, others in splits(labelled.fit_weights, folds):
        intercept, slope = rows.platt(others)
        scaled[held[rows.sequence]] = intercept + slope * rows.logits[held[rows.sequence]]
    columns = {"image scores": raw, "after Platt scaling": raw.with_probability(expit(scaled))}
    found.tables = {
        "image_level": diagnosis.table_of(
            [{"model": n} | scores_of(c) for n, c in columns.items()]
        ),
        "image_reliability": diagnosis.stacked(
            {name: diagnosis.reliability_of(each, BINS, seed)[1] for name, each in columns.items()}
        ),
    }
    return found


def _image_column(labelled: Labelled) -> Column:
    rows = image_rows(labelled)
    return Column.of_logits(
        rows.outcome, rows.logits, labelled.weights[rows.sequence], rows.sequence
    )
