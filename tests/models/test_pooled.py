"""The sparse fit and its predictions, against the plain matrix of every pair."""

import numpy as np
import pytest
from scipy.optimize import minimize
from surveys import SETTINGS, loaded

import burstcal
from burstcal.models import features
from burstcal.models.evidence import evidence_of, scored_pairs
from burstcal.models.pooled import PooledFitter
from burstcal.stats.arrays import expit


@pytest.fixture(scope="module")
def parts():
    made = burstcal.simulate(seed=3, **SETTINGS | {"sequences": 300, "species": 5, "cutoff": 0.05})
    survey = loaded(made.scores)
    block = survey.blocks[0].load()
    found = set(made.truth.rows())
    truth = [[(s, name) in found for name in survey.classes] for s in block.sequences["sequence"]]
    return evidence_of(block, 5, survey.profile.floor), np.array(truth), survey.profile


def dense_design(evidence, profile):
    """A row for each pair, and the prior of each column."""
    own = features.of_scored_pairs(evidence, profile.abundance, profile.sureness)
    own = {name: x - x[evidence.scored].mean() for name, x in own.items()}
    common, unscored = features.of_any_pair(evidence), features.of_unscored_pairs(evidence)
    names = [*common, *unscored, "abundance", "scored", *own]
    scored = np.flatnonzero(evidence.scored)
    listed = {(evidence.sequence[at], evidence.column[at]): at for at in scored}
    rows = []
    for s, k in np.ndindex(evidence.n_sequences, evidence.n_classes):
        row = {name: x[s] for name, x in common.items()} | {"abundance": profile.abundance[k] / 3}
        terms = np.zeros((evidence.n_classes, 3))
        if (s, k) in listed:
            row |= {name: x[listed[s, k]] for name, x in own.items()} | {"scored": 1}
            terms[k] = 1, 1, row["mean"]
        else:
            row |= {name: x[s] for name, x in unscored.items()}
            terms[k, 0] = 1
        rows.append([*(row.get(name, 0) for name in names), *terms.ravel()])
    priors = [features.PRIORS[name] for name in names]
    priors += [(0, sd) for sd in features.CLASS_SCALES] * evidence.n_classes
    return np.array(rows), *np.array(priors).T


def posterior_mode(design, outcome, weights, mean, sd):
    def loss(point):
        logits, excess = design @ point, (point - mean) / sd
        value = weights @ (np.logaddexp(0, logits) - outcome * logits) + excess @ excess / 2
        return value, design.T @ (weights * (expit(logits) - outcome)) + excess / sd

    return minimize(loss, mean, jac=True, method="BFGS", options={"gtol": 1e-8}).x


@pytest.mark.parametrize("weighted", [False, True])
def test_the_fit_is_the_posterior_mode_of_the_dense_model(parts, weighted):
    evidence, truth, profile = parts
    weights = np.random.default_rng(0).choice([0, 0.5, 2] if weighted else [1.0], len(truth))
    design, mean, sd = dense_design(evidence, profile)
    expected = posterior_mode(design, truth.ravel(), np.repeat(weights, 5), mean, sd)
    model = PooledFitter(evidence, truth, profile).fit(weights)
    found = [*model.coefficients.values(), *np.ravel(model.class_terms)]
    assert found == pytest.approx(expected, abs=1e-4)
    logits, scored = model.predict(evidence).dense(), scored_pairs(evidence)
    plain = (design @ expected).reshape(truth.shape)
    assert 0.2 < scored.mean() < 0.8
    assert logits[scored] == pytest.approx(plain[scored], abs=1e-3)
    # The logits of unscored pairs are rounded to hundredths.
    assert logits[~scored] == pytest.approx(plain[~scored], abs=0.006)


def test_sparse_predictions_add_up_as_their_matrix_does(parts):
    evidence, truth, profile = parts
    sparse = PooledFitter(evidence, truth, profile).fit(np.ones(len(truth))).predict(evidence)
    sparse = sparse.with_rows(np.array([4, 9]), np.arange(10.0).reshape(2, 5) - 6)
    dense, group = sparse.dense(), np.arange(len(truth)) % 3
    assert dense[9].tolist() == [-1, 0, 1, 2, 3]
    assert sparse.sum_over_classes() == pytest.approx(dense.sum(axis=1))
    by_group = [(dense * group[:, None])[group == each].sum(axis=0) for each in range(3)]
    assert sparse.sum_by_group(group, 3, group * 1.0) == pytest.approx(np.array(by_group))
    assert np.array_equal(sparse.top(), (dense.argmax(axis=1), dense.max(axis=1)))
    unlisted = dense >= -6
    unlisted[evidence.sequence, evidence.column] = False
    assert unlisted.any()
    assert np.array_equal(sparse.unlisted_from(-6), np.nonzero(unlisted))
