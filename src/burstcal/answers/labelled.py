"""A survey's answers as every command takes them, from loose files or from a project."""

from dataclasses import dataclass

from burstcal.answers.ledger import FEWEST_LABELS, Ledger
from burstcal.answers.sample import Sample, require_both_outcomes
from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.survey.block import Block
from burstcal.survey.inputs import Input

_DRAW = Cure("Label a random sample", command="sample")


@dataclass(frozen=True)
class Labelled:
    """Matched to the survey, and vetted."""

    ledger: Ledger
    block: Block  # the labelled sequences
    notices: list[Notice]
    name: str  # of their sources, for messages
    inputs: list[Input]

    def required_sample(self, population: int) -> Sample:
        """One that a model can be fitted to."""
        ledger, sequences = self.ledger, self.block.sequences
        if (sample := ledger.random_sample(self.block, population)) is not None:
            require_both_outcomes(sample, self.name)
            return sample
        if len(ledger.answers) < FEWEST_LABELS:
            text = f"{self.name}: only one burst is labelled, which is too few to learn from."
            raise InputError(text, _DRAW, "too-few-answers")
        text = (
            f"{self.name}: there is no random sample to learn from among the labels of "
            f"{counted(len(ledger.answers), 'burst')}."
        )
        failed = int((sequences["n_failed"] == sequences["n_images"]).sum())
        if 2 * failed > len(ledger.answers):
            raise InputError(
                f"{text} {failed:,} of them have no usable score, because their images failed or "
                "a person overwrote their scores. Pass the classifier's original output."
            )
        raise InputError(
            f"{text} Answers to a review queue or an audit, and partly labelled bursts, cannot "
            "serve as one. A project's sheet counts only in its project.",
            _DRAW,
            "too-few-answers",
        )
