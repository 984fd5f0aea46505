"""Replaying a labelling campaign on a survey whose every sequence is labelled."""

import argparse
import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from burstcal.answers.design import Design, favoured_in
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin, Round
from burstcal.answers.sample import Sample
from burstcal.answers.weights import sample_weights
from burstcal.asking.random_sheet import chances_for
from burstcal.asking.random_sheet import draw as draw_sheet
from burstcal.fitting.checks.validation import folds_of
from burstcal.fitting.training import Training, train
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.recipe import Recipe
from burstcal.options import Reading
from burstcal.reading import loading
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files
from burstcal.survey.block import Block
from burstcal.survey.profile import CUT
from burstcal.workers.pool import Workers

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class LabelledSurvey:
    """A survey with the truth of all its sequences."""

    survey: loading.Survey
    everything: Sample
    evidence: Evidence
    ledger: Ledger

    @property
    def classes(self):
        return self.survey.classes

    @property
    def profile(self):
        return self.survey.profile

    @property
    def size(self):
        return len(self.everything.truth)

    def draw(self, n, *seed):
        chosen = np.zeros(self.size, dtype=bool)
        chosen[np.random.default_rng([n, *seed]).choice(self.size, n, replace=False)] = True
        return chosen

    def labelled(self, chosen, weights=None):
        whole = self.everything
        weights = np.full(chosen.sum(), 1 / chosen.mean()) if weights is None else weights
        block = whole.block.take(chosen)
        return replace(
            whole,
            block=block,
            truth=whole.truth[chosen],
            not_empty=whole.not_empty[chosen],
            weights=weights,
        )

    def training(self, labelled, recipe=None, queue=None):
        block, nobody = labelled.block, labelled.block.sequences["sequence"].clear()
        found = Training.of(self.survey, recipe or Recipe(), labelled, self.ledger, block, nobody)
        return replace(found, queue=queue) if queue and found.uses_neighbours else found

    def trained(self, labelled, recipe=None, *, queue=None, check=True):
        """As `run` fits and, with `check`, cross-validates."""
        folds = {"sequence": folds_of(labelled.block.sequences, "sequence", 0)} if check else {}
        return train(self.survey, self.training(labelled, recipe, queue), folds, Workers())

    def logits(self, labelled, recipe=None, *, queue=None):
        """Fit to some labels, and predict every pair of the survey."""
        calibrator = self.trained(labelled, recipe, queue=queue, check=False).calibrator
        return calibrator.pairs.predict(self.evidence).dense()

    def at_the_cut(self):
        """The rival with no labels: a pair is present where it has a score from 0.8 up."""
        kept, evidence = np.zeros_like(self.everything.truth), self.evidence
        kept[evidence.sequence, evidence.column] = evidence.largest_score.round(9) >= CUT
        return kept


def favoured_draw(known, size, favour, seed, draw):
    """The sequences that `burstcal sample` would choose, and the weights that `run` gives them."""
    block = known.everything.block
    favoured = favoured_in(block, [known.classes.index(name) for name in favour])
    design = Design(size, known.size, seed, draw, chances_for(size, favoured), favour=favour)
    design, rows = draw_sheet(design, block.sequences.with_columns(favoured=favoured, known=False))
    chosen = block.sequences["sequence"].is_in(rows["sequence"].implode()).to_numpy()
    sheet = Round(Origin.SAMPLE, draw, design, rows)
    usable = np.ones(size, dtype=bool)
    return chosen, sample_weights([sheet], block.take(chosen), usable, known.classes, known.size)


def known_survey(scores, labels):
    reading = Reading()
    survey = loading.load_survey(loading.score_sources(scores), reading, Workers())
    found = ledger_of(survey, read_label_files(labels, reading)[0])[0]
    block = Block.joined([each.load() for each in survey.blocks])
    everything = found.as_sample(block)
    evidence = evidence_of(block, len(survey.classes), survey.profile.floor)
    return LabelledSurvey(survey, everything, evidence, found)


def public_survey(name, *, labels_of=None, data=DATA):
    scores, labels = next((data / name).glob("scores.csv*")), data / (labels_of or name)
    return known_survey(scores, next(labels.glob("labels.csv*")))


def arguments(description, draws, more=None):
    """`more` has the settings of any further flags."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=draws)
    # The defaults of the model were chosen on seeds 0 to 2.
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DATA, help="folder of the public surveys")
    for flag, settings in (more or {}).items():
        parser.add_argument(flag, **settings)
    return parser.parse_args()


def repeat(function, draws):
    """`function(draw)` for each draw, on all cores."""
    chunks = np.array_split(np.arange(draws), min(draws, 4))
    done = Parallel(-1)(delayed(_each)(function, chunk.tolist()) for chunk in chunks)
    return [outcome for chunk in done for outcome in chunk]


def _each(function, draws):
    logging.disable(logging.WARNING)  # a replay would repeat each warning many times
    return [function(draw) for draw in draws]


def show(title, rows, digits=3):
    settings = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    settings |= {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 400, "fmt_str_lengths": 200}
    with pl.Config(tbl_formatting="MARKDOWN", float_precision=digits, **settings):
        print(f"\n{title}\n\n{pl.DataFrame(rows, infer_schema_length=None)}", flush=True)
