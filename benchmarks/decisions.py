"""What the policies accept, queue and skip, and how often their promises fall short."""

from functools import partial

import msgspec
import numpy as np
import polars as pl

from benchmarks.replay import arguments, favoured_draw, public_survey, repeat, show
from burstcal.answers.design import Audit, Design
from burstcal.decisions.audit import audit_rates, draw_audit
from burstcal.decisions.policy import ACCEPT, REJECT, REVIEW, Targets
from burstcal.decisions.promises import Trial
from burstcal.fitting.auditing import audited_policy
from burstcal.fitting.fitting import held_out_policy
from burstcal.models.evidence import scored_pairs
from burstcal.options import CONFIDENCE, EMPTY_RECALL, PRECISION, RECALL
from burstcal.stats.arrays import expit

SURVEY = Targets(PRECISION, RECALL, EMPTY_RECALL, CONFIDENCE, "survey")
CLASS = msgspec.structs.replace(SURVEY, scope="class")


def fitted(known, labelled):
    """The policies of both scopes, and the probabilities of the whole survey."""
    trained = known.trained(labelled)
    pairs, not_empty = trained.calibrator.predict(known.evidence)
    policies = [
        held_out_policy(labelled, trained.evidence, trained.held["sequence"], each, 0)
        for each in (SURVEY, CLASS)
    ]
    return policies, expit(pairs.dense()), expit(not_empty)


def decided(known, policy, probability):
    scored = scored_pairs(known.evidence)
    at = np.nonzero(scored | (probability >= 0.001))
    decisions = np.full(probability.shape, REJECT)
    decisions[at] = policy.decide(*at, probability[at], scored[at])
    return decisions


def outcome(known, policy, probability, chosen):
    """On the unlabelled sequences."""
    decisions, truth = decided(known, policy, probability)[~chosen], known.everything.truth[~chosen]
    groups = [slice(None)] if policy.targets.scope == "survey" else range(truth.shape[1])
    accepted, kept = decisions == ACCEPT, decisions != REJECT
    precision = [
        truth[:, k][accepted[:, k]].mean() < PRECISION for k in groups if accepted[:, k].any()
    ]
    recall = [
        kept[:, k][truth[:, k]].mean() < RECALL
        for k, promise in zip(groups, policy.review, strict=True)
        if promise.threshold is not None
    ]
    shares = (accepted & truth).sum() / truth.sum(), (decisions == REVIEW).any(axis=1).mean()
    return *shares, precision, recall


def summarised(outcomes):
    accepted, review, *misses = zip(*outcomes, strict=True)
    row = {"true pairs accepted": np.mean(accepted), "left to review": np.mean(review)}
    for name, draws in zip(("precision", "recall"), misses, strict=True):
        promises = [missed for draw in draws for missed in draw]
        row[f"{name}: promises missed"] = f"{sum(promises)} of {len(promises)}"
        row[f"{name}: draws with a miss"] = np.mean([any(draw) for draw in draws])
    return row


def cross_validated(known, size, favour, seed, draw):
    chosen, weights = favoured_draw(known, size, favour, seed, draw)
    policies, probability, _ = fitted(known, known.labelled(chosen, weights))
    return [outcome(known, policy, probability, chosen) for policy in policies]


def with_audit(known, seed, draw):
    chosen = known.draw(300, seed, draw)
    policies, probability, _ = fitted(known, known.labelled(chosen))
    ids, scored = known.everything.block.sequences["sequence"], scored_pairs(known.evidence)
    sequence, column = np.nonzero((probability >= 0.5) & ~chosen[:, None])
    names, likely = np.array(known.classes)[column], probability[sequence, column]
    pairs = pl.DataFrame({"sequence": ids[sequence], "class": names, "probability": likely})
    outcomes = []
    for policy in policies:
        rates = audit_rates(pairs, 700, policy.targets)
        design = Design(700, known.size, seed, draw, (1, 1), audit=Audit("", rates))
        rows = ids.is_in(draw_audit(design, pairs, rates)["sequence"].implode()).to_numpy()
        trial = Trial(probability[rows], scored[rows], known.everything.truth[rows])
        after = audited_policy(policy, trial, ids.filter(rows), design, known.classes)
        outcomes.append(outcome(known, after, probability, chosen | rows))
    return outcomes


def skipping(known, size, seed, draw):
    chosen, animal = known.draw(size, seed, draw), known.everything.not_empty
    policies, probability, p_not_empty = fitted(known, known.labelled(chosen))
    rejected = (decided(known, policies[0], probability) == REJECT).all(axis=1)
    skipped = policies[0].skips(p_not_empty) & rejected & ~chosen
    return skipped[~animal & ~chosen].mean(), 1 - skipped[animal].mean() < EMPTY_RECALL


def main():
    options = arguments(__doc__, draws=200)
    known, rows = public_survey("malawi-large", data=options.data), []
    for size, favour in ((300, ()), (1000, ()), (1000, ("bushpig",))):
        draws = repeat(partial(cross_validated, known, size, favour, options.seed), options.draws)
        for scope, outcomes in zip(("survey", "class"), zip(*draws, strict=True), strict=True):
            labels = f"{size}" + "".join(f", favouring {name}" for name in favour)
            rows.append({"labels": labels, "scope": scope} | summarised(outcomes))
    draws = repeat(partial(with_audit, known, options.seed), options.draws)
    scopes = ("survey", "class")
    for scope, outcomes in zip(scopes, zip(*draws, strict=True), strict=True):
        rows.append({"labels": "300 + audit of 700", "scope": scope} | summarised(outcomes))
    show(f"malawi-large, {options.draws} draws", rows)
    kept, truth = known.at_the_cut(), known.everything.truth
    rival = {"true pairs accepted": kept[truth].mean(), "precision": truth[kept].mean()}
    show("Accepting every score from 0.8 up, and rejecting the rest", [rival])
    known, rows = public_survey("malawi-megadetector", data=options.data), []
    for size in (300, 500, 1000):
        draws = repeat(partial(skipping, known, size, options.seed), options.draws)
        skipped, missed = np.mean(draws, axis=0)
        rows.append(
            {"labels": size, "blanks skipped": skipped, "draws that missed the recall": missed}
        )
    show(f"malawi-megadetector, {options.draws} draws", rows)


if __name__ == "__main__":
    main()
