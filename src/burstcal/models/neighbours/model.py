"""The second stage: the pooled model's logits, corrected by each sequence's neighbours."""

import msgspec
import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.features import weighed
from burstcal.models.neighbours import features
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.features import Rates, SurveySums
from burstcal.models.neighbours.records import FirstStage, Neighbours
from burstcal.models.neighbours.sums import NeighbourSums, PairsInTime
from burstcal.models.neighbours.unscored import UnscoredEvidence
from burstcal.models.predictions import Predictions
from burstcal.models.protocols import Predictor
from burstcal.stats.arrays import Floats, expit

# A scored pair's logit is divided by √(1 + this · the variance of its site's shift). The mean over
# that shift would take π/8, which overshoots: the first stage has averaged over sites already.
TEMPERING = 0.2


class Shifts(msgspec.Struct, frozen=True):
    """Added to the logits of scored pairs. One that is not stored is 0, with the prior's variance.

    A class's variance takes the coefficients as known, and a site's its class's shift as well.
    """

    class_prior_variance: float
    site_prior_variance: float
    by_class: list[tuple[float, float]]  # mean, variance
    by_site: dict[str, list[tuple[int, float, float]]]  # column, mean, variance

    def tables(self, sites: list[str], n_classes: int) -> tuple[Floats, Floats]:
        """Site by class: the two shifts together, and the variance of the site's."""
        means = np.zeros((len(sites), n_classes))
        means[:, : len(self.by_class)] = [mean for mean, _ in self.by_class]
        variances = np.full(means.shape, self.site_prior_variance)
        for row, site in enumerate(sites):
            for column, mean, variance in self.by_site.get(site, ()):
                means[row, column] += mean
                variances[row, column] = variance
        return means, variances


class ScoredStage(msgspec.Struct, frozen=True):
    centres: dict[str, float]  # of the neighbours' evidence
    first_guess: dict[str, float]  # its coefficients before any label
    coefficients: dict[str, float]
    class_slopes: list[float]  # added to the coefficient of "logit"
    shifts: Shifts

    def logits(self, neighbours: Neighbours, rates: Rates) -> Floats:
        pairs, n_classes = neighbours.scored, len(neighbours.by_class)
        values = features.scored_design(pairs, rates, self.centres, self.first_guess)
        slopes = np.pad(self.class_slopes, (0, n_classes - len(self.class_slopes)))
        shift, variance = self.shifts.tables(neighbours.sites, n_classes)
        at = neighbours.site[pairs.sequence], pairs.column
        logits = pairs.values["logit"] + weighed(self.coefficients, values) + shift[at]
        logits += slopes[pairs.column] * values["logit"]
        return np.asarray(logits / np.sqrt(1 + TEMPERING * variance)[at])


class UnscoredStage(msgspec.Struct, frozen=True):
    coefficients: dict[str, float]
    level: float
    level_variance: float
    by_class: list[tuple[float, float]]  # mean and variance of what each adds to the level


class SecondStage(msgspec.Struct, frozen=True):
    survey: SurveySums
    scored: ScoredStage
    unscored: UnscoredStage

    def without_shifts(self) -> "SecondStage":
        """Less all that one class or site has of its own, whose place the effects take."""
        scored, unscored, replace = self.scored, self.unscored, msgspec.structs.replace
        none = [(0.0, 0.0)] * len(unscored.by_class)
        shifts = replace(scored.shifts, by_class=none, by_site={})
        unscored = replace(
            unscored, by_class=none, coefficients=unscored.coefficients | {"missed": 0.0}
        )
        return SecondStage(self.survey, replace(scored, shifts=shifts), unscored)

    def weigh(self, neighbours: Neighbours) -> Predictions:
        n_classes, scored, listed = len(neighbours.by_class), neighbours.scored, neighbours.unscored
        rates, coefficients = Rates(self.survey, n_classes), self.unscored.coefficients
        of_scored = self.scored.logits(neighbours, rates)
        evidence = UnscoredEvidence(neighbours, rates, of_scored)
        levels = np.full(n_classes, self.unscored.level)
        levels[: len(self.unscored.by_class)] += [mean for mean, _ in self.unscored.by_class]
        row, unlisted = evidence.table(coefficients)
        unlisted += levels
        of_listed = weighed(coefficients, evidence.of_listed())
        of_listed += neighbours.by_sequence[listed.sequence]
        of_listed += (neighbours.by_class + levels)[listed.column]
        sequence = np.append(scored.sequence, listed.sequence)
        column, logits = np.append(scored.column, listed.column), np.append(of_scored, of_listed)
        order = np.argsort(sequence * n_classes + column, kind="stable")
        return Predictions(sequence[order], column[order], logits[order], row, unlisted)


class WithNeighbours(msgspec.Struct, frozen=True, tag="neighbours", tag_field="kind"):
    first: Predictor  # the pooled model
    second: SecondStage
    answers: Answers

    def predict(self, evidence: Evidence) -> Predictions:
        """For whole sites only. Every pair of `evidence` is listed, and some unscored ones too."""
        return self.second.weigh(neighbours_in(evidence, self.first, self.answers))


def neighbours_in(evidence: Evidence, pooled: Predictor, answers: Answers) -> Neighbours:
    first, pairs = FirstStage.of(pooled.predict(evidence), evidence), PairsInTime(evidence, answers)
    visible = np.ones(len(answers.sequences), dtype=bool)
    sums = NeighbourSums(pairs, np.ones(evidence.n_sequences, dtype=bool))
    return sums.of(first, pairs.presence(expit(first.scored), visible), visible)
