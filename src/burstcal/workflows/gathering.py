"""Bringing the labelled sequences of a survey together, and finding the random sample in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.models.context import with_context
from burstcal.models.drift import difference, mix_of
from burstcal.models.labelled import Labelled, labelled_from
from burstcal.models.profile import profile_of
from burstcal.sampling.design import design_from
from burstcal.sampling.weights import sample_weights
from burstcal.survey.block import Block
from burstcal.survey.label_file import LabelFile
from burstcal.survey.labels import SAMPLE, Labels
from burstcal.workflows.loading import Survey, labels_for
from burstcal.workflows.storage import StoredBlock
from burstcal.workflows.workers import Workers

FEWEST_LABELS = 2


@dataclass(frozen=True)
class Gathered:
    labels: Labels
    block: Block  # every sequence with a label of any kind
    sample: Labelled | None  # None where there is no random sample
    warnings: list[str]


def gather(survey: Survey, files: Sequence[LabelFile], context: bool, workers: Workers) -> Gathered:
    require_same_gap(survey, files)
    if not any(file.rows["class"].count() for file in files):
        raise InputError(
            f"{names_of(files)}: no label is filled in. Write in the `class` column what each "
            "sequence shows, or `empty`; `burstcal review` does that in a browser."
        )
    labels = labels_for(survey, [file for file in files if file.rows["class"].count()])
    take = partial(_take, wanted=labels.sequences["sequence"], context=context)
    block = Block.joined(workers.map(take, survey.blocks, "Collecting labelled sequences"))
    weights, warnings = sample_weights(block, labels, survey.classes, survey.profile.n_usable)
    warnings = [*labels.warnings, *warnings]
    if (weights > 0).sum() < FEWEST_LABELS:
        return Gathered(labels, block, None, warnings)
    table = block.sequences.select("sequence", weight=pl.Series(weights))
    sample = labelled_from(block.take(weights > 0), labels, survey.classes, table)
    unweighted = labels.sequences.filter(pl.col("origin") == SAMPLE, pl.col("weight").is_null())
    assumed = block.sequences["sequence"].is_in(unweighted["sequence"].implode()).to_numpy()
    mix = mix_of(profile_of(block.take(assumed), len(survey.classes)))
    if found := difference(mix, mix_of(survey.profile), survey.classes):
        warnings.append(
            f"The labelled sequences do not look like a random sample: {found} in the survey. "
            "Totals and promises may be wrong. Draw a sample with `burstcal sample`."
        )
    return Gathered(labels, block, sample, warnings)


def require_same_gap(survey: Survey, files: Sequence[LabelFile]) -> None:
    for file in files:
        for text in file.rows["design"].drop_nulls().unique():
            gap = design_from(text).gap
            if None not in (gap, survey.gap) and gap != survey.gap:
                raise InputError(
                    f"{file.name} was drawn with --gap {gap:g}, and these sequences are grouped "
                    f"with --gap {survey.gap:g}. Pass --gap {gap:g}, or draw a new sample."
                )


def require_sample(gathered: Gathered, files: Sequence[LabelFile]) -> Labelled:
    if gathered.sample is None:
        raise InputError(
            f"{names_of(files)}: there is no random sample to learn from among the labels of "
            f"{counted(len(gathered.labels.sequences), 'sequence')}. Answers to a review queue or "
            "an audit, and partly labelled sequences, cannot serve as one. Pass the labels of "
            "your sample too, or draw one with `burstcal sample`."
        )
    return gathered.sample


def names_of(files: Sequence[LabelFile]) -> str:
    return ", ".join(file.name for file in files)


def _take(stored: StoredBlock, *, wanted: pl.Series, context: bool) -> Block:
    block = with_context(stored.load()) if context else stored.load()
    return block.take(block.sequences["sequence"].is_in(wanted.implode()).to_numpy())
