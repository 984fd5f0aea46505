"""Replaying a labelling campaign on a survey whose every sequence is labelled."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from burstcal.labels.design import Design, favoured_in
from burstcal.labels.ledger import Ledger
from burstcal.labels.rounds import Origin, Round
from burstcal.labels.sample import Sample
from burstcal.labels.weights import sample_weights
from burstcal.models.calibrator import CalibratorFitter
from burstcal.models.context import with_context
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.profile import Profile
from burstcal.models.recipe import Recipe
from burstcal.options import Reading
from burstcal.pipeline import loading
from burstcal.pipeline.gathering import ledger_of, read_label_files
from burstcal.pipeline.workers import Workers
from burstcal.sampling.random_sheet import chances_for
from burstcal.sampling.random_sheet import draw as draw_sheet
from burstcal.survey.block import Block

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class LabelledSurvey:
    """A survey with the truth of all its sequences."""

    classes: tuple[str, ...]
    profile: Profile
    everything: Sample
    evidence: Evidence
    ledger: Ledger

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

    def logits(self, labelled, recipe=None):
        """Fit to some labels, and predict every pair of the survey."""
        fitter = CalibratorFitter(recipe or Recipe(), labelled, self.profile)
        return fitter.pairs.fit(labelled.fit_weights).predict(self.evidence).dense()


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


def known_survey(scores, labels, *, context=False):
    reading = Reading()
    survey = loading.load_survey(loading.score_sources(scores), reading, Workers())
    found = ledger_of(survey, read_label_files(labels, reading)[0])[0]
    block = Block.joined([each.load() for each in survey.blocks])
    block = with_context(block) if context else block
    everything = found.as_sample(block)
    evidence = evidence_of(block, len(survey.classes), survey.profile.floor)
    return LabelledSurvey(survey.classes, survey.profile, everything, evidence, found)


def public_survey(name, *, labels_of=None, data=DATA, context=False):
    scores, labels = next((data / name).glob("scores.csv*")), data / (labels_of or name)
    return known_survey(scores, next(labels.glob("labels.csv*")), context=context)


def arguments(description, draws):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=draws)
    # The defaults of the model were chosen on seed 0.
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=DATA, help="folder of the public surveys")
    return parser.parse_args()


def repeat(function, draws):
    """`function(draw)` for each draw, on all cores."""
    chunks = np.array_split(np.arange(draws), min(draws, 4))
    done = Parallel(-1)(delayed(_each)(function, chunk.tolist()) for chunk in chunks)
    return [outcome for chunk in done for outcome in chunk]


def _each(function, draws):
    return [function(draw) for draw in draws]


def show(title, rows, digits=3):
    settings = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    settings |= {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 200, "fmt_str_lengths": 80}
    with pl.Config(tbl_formatting="MARKDOWN", float_precision=digits, **settings):
        print(f"\n{title}\n\n{pl.DataFrame(rows, infer_schema_length=None)}", flush=True)
