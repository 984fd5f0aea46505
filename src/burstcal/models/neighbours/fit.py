"""Fitting the second stage.

A few dozen labels cannot tell whether neighbours say anything, but the unlabelled survey can:
where they do, the first stage's probabilities follow them too. So each prior is scaled by how
plainly its pattern shows there, and with no pattern the second stage stays close to the first.
"""

from dataclasses import replace

import numpy as np

from burstcal.models.features import Features
from burstcal.models.neighbours import features
from burstcal.models.neighbours.features import SCORED_PRIORS, Rates
from burstcal.models.neighbours.model import ScoredStage, SecondStage, Shifts
from burstcal.models.neighbours.priors import PINNED, Taught, scaled_priors
from burstcal.models.neighbours.records import Pairs
from burstcal.models.neighbours.shifts_fit import (
    ShiftProblem,
    ShiftSolution,
    likely_cell_sd,
    shift_variances,
    solve_shifts,
)
from burstcal.models.neighbours.survey_pass import FitInputs
from burstcal.models.neighbours.unscored_fit import fit_unscored
from burstcal.stats.arrays import Flags, Floats, expit

# The correlation from which a pattern counts in full.
_PLAIN = {"site": 0.3, "hour": 0.15, "week": 0.15, "hours": 0.15, "visit": 0.15, "crowd": 0.1}
_PLAIN |= {"sure": 0.2, "company": 0.15}
_CLASS_SD = 0.5
_SITE_SD = (0.15, 1.1)  # first guesses, with no pattern by site and with a plain one
# Only the commonest classes get labels enough for a slope of their own.
_MOST_SLOPES = 10


def fit_second_stage(
    inputs: FitInputs, truth: Floats, weights: Floats, random: Flags, *, is_last: bool
) -> SecondStage:
    """The arrays are by answer. A weight of 0 holds one out.

    Unless this stage `is_last`, the effects follow it.
    """
    rows, rates = inputs.answer, Rates(inputs.sums, truth.shape[1])
    training = Taught(inputs.neighbours, truth[rows], weights[rows], random[rows], rates)
    centres, strength = _patterns(inputs.probes, rates)
    first_guess = {name: SCORED_PRIORS[name][0] * strength[name] for name in centres}
    values = features.scored_design(inputs.neighbours.scored, rates, centres, first_guess)
    scored, slopes, shifts = _fit_scored(training, values, strength)
    of_scored = ScoredStage(centres, first_guess, scored, slopes, shifts)
    unscored = fit_unscored(training, _left_out(of_scored, training), strength, from_all=is_last)
    return SecondStage(inputs.sums, of_scored, unscored)


def _left_out(stage: ScoredStage, training: Taught) -> Floats:
    """The scored pairs' logits, less about what each one's own label did to its site's shift."""
    neighbours = training.neighbours
    pairs, logits = neighbours.scored, stage.logits(neighbours, training.rates)
    variances = stage.shifts.tables(neighbours.sites, len(neighbours.by_class))[1]
    residual = training.truth[pairs.sequence, pairs.column] - expit(logits)
    pull = variances[neighbours.site[pairs.sequence], pairs.column] * residual
    return np.asarray(logits - pull * training.weights[pairs.sequence])


def _patterns(probes: Pairs, rates: Rates) -> tuple[dict[str, float], dict[str, float]]:
    """Each kind of evidence's centre, and from 0 to 1 how plainly the probabilities follow it."""
    probability = expit(probes.values["logit"])
    beyond_class = probability - rates.per_scored[probes.column]
    beyond_site = probability - features.share_right_at_site(probes, rates)
    doubt = probability * (1 - probability) + 1e-12
    centres, strength = {}, {}
    for name, values in features.of_scored_pairs(probes, rates).items():
        known = ~np.isnan(values)
        centres[name] = float(np.average(values[known], weights=doubt[known])) if known.any() else 0
        excess = beyond_class if name in ("site", "sure") else beyond_site
        expected_way = values[known] * np.sign(SCORED_PRIORS[name][0])
        strength[name] = min(1.0, _sure_correlation(expected_way, excess[known]) / _PLAIN[name])
    return centres, strength


def _sure_correlation(evidence: Floats, excess: Floats) -> float:
    """The correlation less two standard errors, or 0."""
    if len(evidence) < 2 or min(evidence.std(), excess.std()) < 1e-6:
        return 0.0
    return max(0.0, float(np.corrcoef(evidence, excess)[0, 1] - 2 / np.sqrt(len(evidence))))


def _fit_scored(
    training: Taught, values: Features, strength: dict[str, float]
) -> tuple[dict[str, float], list[float], Shifts]:
    """The shared coefficients, each class's own slope, and the shifts."""
    neighbours, n_classes = training.neighbours, training.truth.shape[1]
    used = training.weights[neighbours.scored.sequence] > 0
    pairs = neighbours.scored.take(used)
    site_names, site = np.unique(neighbours.sites, return_inverse=True)
    keys = site[neighbours.site[pairs.sequence]] * n_classes + pairs.column
    cells, cell = np.unique(keys, return_inverse=True)
    commonest = np.argsort(-training.rates.total, kind="stable")[:_MOST_SLOPES]
    sloped = values["logit"][used, None] * (pairs.column[:, None] == commonest)
    names = [*values, *["class_slope"] * len(commonest)]
    of_any = dict.fromkeys(("logit", "class_slope"), max(strength.values()))
    prior_mean, prior_sd = scaled_priors(SCORED_PRIORS, names, strength | of_any)
    problem = ShiftProblem(
        design=np.column_stack([*(each[used] for each in values.values()), sloped]),
        offset=pairs.values["logit"],
        outcome=training.truth[pairs.sequence, pairs.column].astype(np.float64),
        weights=training.weights[pairs.sequence],
        cell=cell,
        column=cells % n_classes,
        n_classes=n_classes,
        prior_mean=prior_mean,
        prior_sd=prior_sd,
        class_sd=_CLASS_SD,
    )
    site_sd = likely_cell_sd(problem, float(np.interp(strength["site"], (0, 1), _SITE_SD)))
    if not (random := training.random[pairs.sequence]).all():
        # A queue holds the doubtful pairs, which would flatten the slopes. It moves shifts only.
        fair = solve_shifts(replace(problem, weights=problem.weights * random), site_sd)
        problem = replace(problem, prior_mean=fair.coefficients, prior_sd=prior_sd * PINNED)
    solution, slopes = solve_shifts(problem, site_sd), np.zeros(n_classes)
    shared, slopes[commonest] = np.split(solution.coefficients, [len(values)])
    shifts = _stored(problem, solution, site_sd, site_names[cells // n_classes].tolist())
    return dict(zip(values, shared.tolist(), strict=True)), slopes.tolist(), shifts


def _stored(problem: ShiftProblem, at: ShiftSolution, site_sd: float, sites: list[str]) -> Shifts:
    """`sites` names the site of each cell."""
    class_variance, cell_variance = shift_variances(problem, at, site_sd)
    cells = zip(problem.column.tolist(), at.by_cell.tolist(), cell_variance.tolist(), strict=True)
    by_site: dict[str, list[tuple[int, float, float]]] = {}
    for site, cell in zip(sites, cells, strict=True):
        by_site.setdefault(site, []).append(cell)
    by_class = list(zip(at.by_class.tolist(), class_variance.tolist(), strict=True))
    return Shifts(problem.class_sd**2, site_sd**2, by_class, by_site)
