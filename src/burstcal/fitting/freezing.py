"""What the model that an audit was drawn from was fitted to, so that it can be fitted again."""

from dataclasses import dataclass, replace

import polars as pl

from burstcal.answers.design import Audit
from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import has_both_outcomes
from burstcal.fitting.auditing import digest_for, latest_audit
from burstcal.fitting.fingerprint import is_same, is_version_1, on_survey
from burstcal.fitting.labelled_block import labelled_block
from burstcal.fitting.training import Training, fingerprint_of
from burstcal.models.recipe import Recipe
from burstcal.survey.block import Block
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


def with_later_answers_marked(ledger: Ledger, earlier: pl.Series | None = None) -> Ledger:
    """Teaching answers that came after the latest audit was drawn get its round number.

    `earlier` are the sequences that were answered by then, for whoever knows better than its sheet.
    """
    if (audit := latest_audit(ledger)) is None:
        return ledger
    _, design, drawn_for = audit
    earlier = drawn_for.was_taught(ledger.queued) if earlier is None else earlier
    return ledger.with_queues_split(earlier, design.round)


@dataclass(frozen=True)
class Frozen:
    """The model of the latest audit, if there is one."""

    survey: Survey
    ledger: Ledger
    block: Block  # the labelled sequences
    recipe: Recipe
    workers: Workers

    def training(self, ledger: Ledger) -> Training | None:
        """None unless the random sample of `ledger` is the one that it had."""
        if (audit := latest_audit(self.ledger)) is None:
            return None
        _, design, drawn_for = audit
        queued = self.ledger.before(design.round, drawn_for.answers).queued
        found = self._with(ledger, queued, drawn_for)
        if found is None or not has_both_outcomes(found.sample):
            return None
        digest = digest_for(self.survey, found.uses_neighbours)
        for each in found.as_it_may_have_been():
            if is_same(drawn_for.model, on_survey(fingerprint_of(each, self.survey), digest)):
                return each
        return None

    def _with(self, ledger: Ledger, queued: pl.Series, drawn_for: Audit) -> Training | None:
        survey, block, size = self.survey, self.block, self.survey.profile.n_usable
        if not is_version_1(drawn_for.model):
            sample = ledger.random_sample(block, size)
            return (
                Training.of(survey, self.recipe, sample, ledger, block, queued) if sample else None
            )
        # Version 1 took neighbours only when asked, in its own way, and always rooted the weights.
        recipe = replace(self.recipe, context=bool(self.recipe.context))
        if recipe.context:
            block = labelled_block(survey, self.ledger, True, self.workers)
        sample = ledger.random_sample(block, size)
        if sample is None:
            return None
        return Training(recipe, replace(sample, chosen_by_scores=True), None, as_version_1=True)
