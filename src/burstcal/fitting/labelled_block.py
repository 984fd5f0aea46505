"""The scores of the sequences that have an answer, gathered from all blocks."""

from functools import partial

import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.models.context import with_context
from burstcal.survey.block import Block, StoredBlock
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


def labelled_block(survey: Survey, ledger: Ledger, context: bool, workers: Workers) -> Block:
    take = partial(_take, wanted=ledger.answers["sequence"], context=context)
    return Block.joined(workers.map(take, survey.blocks, "Collecting labelled bursts"))


def _take(stored: StoredBlock, *, wanted: pl.Series, context: bool) -> Block:
    block = with_context(stored.load()) if context else stored.load()
    return block.take(block.sequences["sequence"].is_in(wanted.implode()).to_numpy())
