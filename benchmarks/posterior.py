"""The posterior's lists, events, intervals and advice, by replay, beside the cut at 0.8.

Every look counts. The labeller never errs here; `benchmarks.labellers` has those who do.
"""

import logging
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from benchmarks.replay import arguments, known_survey, public_survey, show
from benchmarks.shared_errors import confused_survey
from burstcal.answers.labelled import Labelled
from burstcal.answers.looks import Manner
from burstcal.asking.again import checks
from burstcal.asking.aimed import next_batch
from burstcal.asking.aiming import FIRST_RANDOM, RANDOM_SHARE, Aim
from burstcal.decisions.policy import Targets
from burstcal.fitting.labelled_block import labelled_block
from burstcal.models.recipe import Recipe
from burstcal.options import CONFIDENCE, EMPTY_RECALL, PRECISION, RECALL, Reading
from burstcal.posterior.plausible import SURVEYS, interval
from burstcal.reading.matching.gathering import ledger_of
from burstcal.results.calibrating import Plan, calibrate_survey
from burstcal.results.estimate.events import independent
from burstcal.results.fitted import FittedSurvey
from burstcal.stored.label_sources import read_label_files
from burstcal.workers.pool import Workers

SIMULATED = {
    "simulated, sums to one": {"seed": 1, "signal": 7.0},
    "simulated, cut off, no times": {"seed": 2, "cutoff": 0.1, "times": False},
}
CAMPAIGNS = {
    "malawi-large": (100, 200, 300, 1000),
    "malawi-census": (100, 300),
    "donana": (100, 300),
    "gabon": (100,),
    **dict.fromkeys(SIMULATED, (100, 500)),
}
BATCH, COMMON, MISSED = 100, 20, "bush_squirrel"


def survey_named(name, options):
    if name not in SIMULATED:
        return public_survey(name, data=options.data)
    settings = SIMULATED[name] | {"seed": SIMULATED[name]["seed"] + 10 * options.seed}
    return known_survey(*confused_survey(visits=5000, sites=50, species=16, **settings))


class Replay:
    def __init__(self, known):
        self.known = known
        self.rows, self.survey = self.known.everything.block.sequences, self.known.survey
        self.site = self.rows["site"].rank("dense").cast(int).to_numpy() - 1
        self.minutes = 30 if self.rows["start"].count() else 0
        self.labels = self.known.ledger.as_table().select("sequence", "class")

    @cached_property
    def truth(self):
        return self.tables_of(self.known.everything.truth)

    def tables_of(self, pairs):
        """The sites' lists, and each class's events."""
        seconds = self.rows["start"].dt.epoch("s").fill_null(0).to_numpy()
        order = np.lexsort((seconds, self.site))
        lists = np.array([np.bincount(self.site, each) > 0 for each in pairs.T])
        rows = (order[each[order]] for each in pairs.T)
        return lists, np.array(
            [independent(self.site[r], seconds[r], self.minutes).sum() for r in rows]
        )

    def campaign(self, sizes, seed, draw, aim=None):
        """At each size, the answers and the advice on the next ones."""
        order = self.rows["sequence"][
            np.random.default_rng([seed, draw]).permutation(len(self.rows))
        ]
        asked = order.head(FIRST_RANDOM).to_frame().with_columns(origin=pl.lit("sample"), batch=0)
        looks = asked["sequence"]
        for batch in range(1, max(sizes) // BATCH + 1):
            # A sequence that was aimed at joins the sample when the random order reaches it.
            n_random = (asked["origin"] == "sample").sum()
            new = np.cumsum(~order.is_in(asked["sequence"].implode()).to_numpy())
            random = order[n_random : new.searchsorted(RANDOM_SHARE * BATCH) + 1]
            labelled, n = self.labelled(asked, looks), round(BATCH * (1 - RANDOM_SHARE))
            parts = self.survey, labelled.ledger, labelled.block, Recipe(), aim or Aim()
            aimed = next_batch(*parts, n, random, Workers())
            if batch * BATCH in sizes:
                yield labelled, aimed.state
            again = checks(aimed.weighed, order.head(n_random), random, BATCH)
            picked = pl.concat([again, pl.Series(aimed.sequences, dtype=pl.String)])
            picked = picked.unique(maintain_order=True).head(n)
            looks = pl.concat([looks, random.filter(~random.is_in(looks.implode())), picked])
            more = [
                pl.DataFrame({"sequence": ids}, {"sequence": str}).with_columns(
                    origin=pl.lit(origin), batch=batch
                )
                for ids, origin in ((random, "sample"), (picked, "aimed"))
            ]
            asked = pl.concat([more[0], asked, more[1]]).unique(
                "sequence", keep="first", maintain_order=True
            )

    def labelled(self, asked, looks):
        files = read_label_files(self.labels.join(asked, "sequence"), Reading())[0]
        ledger = ledger_of(self.survey, files)[0]
        said = ledger.looks.unique("sequence").with_columns(manner=pl.lit(Manner.BLIND.value))
        looks = looks.to_frame().join(said, "sequence", maintain_order="left")
        ledger = replace(ledger, looks=looks.cast(ledger.looks.schema))
        return Labelled(ledger, labelled_block(self.survey, ledger, False, Workers()), [], "", [])

    def figures(self, labelled):
        """By scored class: its chance at each site, and its events with their interval."""
        plan = Plan(
            Recipe(), Targets(PRECISION, RECALL, EMPTY_RECALL, CONFIDENCE, "survey"), "sequence", 0
        )
        record = calibrate_survey(self.survey, labelled, plan, [], Workers()).record
        survey, lists, events = FittedSurvey(record, record.fieldwork), [], []
        for name in self.survey.classes:
            chances, rows = survey.of(name), survey.sequences
            lists.append(survey.presence(chances).at_sites)
            counts = []
            for each in survey.surveys(chances, SURVEYS, 0):
                group = each.survey * rows.n_sites + rows.site[each.row]
                kept = independent(group, rows.seconds[each.row], self.minutes)
                counts.append(each.take(kept).counts)
            is_drawn = survey.basis(name).is_drawn
            events.append(interval(np.concatenate(counts)) if is_drawn else [np.nan] * 3)
        return np.array(lists), np.array(events).T

    def row(self, lists, events, lower=None, upper=None):
        true_lists, true = self.truth
        common = true >= COMMON
        row = {
            "list errors": ((lists >= 0.5) != true_lists).sum(),
            "events": np.median(np.nan_to_num(np.abs(events / true.clip(1) - 1), nan=1)[common]),
        }
        if lower is None:
            return row
        # A class with no interval is given as "at least", from what people saw.
        held = ((lower <= true) & (true <= upper)) | np.isnan(upper)
        row |= {
            "expected": np.minimum(lists, 1 - lists)[~np.isnan(upper)].sum(),
            "among those": ((lists >= 0.5) != true_lists)[~np.isnan(upper)].sum(),
            "held": held[common].mean(),
            "at least": np.isnan(upper[common]).sum(),
            "width": np.nanmedian(((upper - lower) / true.clip(1))[common]),
            "rare held": held[~common].mean() if (~common).any() else None,
        }
        if MISSED in self.survey.classes and true[k := self.survey.classes.index(MISSED)] >= COMMON:
            row[MISSED] = float(held[k])
        return row


def rows_of(name, sizes, options):
    replay, rows = Replay(survey_named(name, options)), []
    for draw in range(options.draws):
        for size, (labelled, state) in zip(
            sizes, replay.campaign(sizes, options.seed, draw), strict=True
        ):
            lists, events = replay.figures(labelled)
            advice = {"next entries": state.entries_next, "next narrower": state.narrower_next}
            looks = labelled.ledger.looks
            advice["again"] = len(looks) - looks["sequence"].n_unique()
            advice["confirmed"] = state.entries_confirmed
            rows.append({"answers": str(size)} | replay.row(lists, *events) | advice)
    cut = {"answers": "the cut"} | replay.row(*replay.tables_of(replay.known.at_the_cut()))
    return [cut, *pl.DataFrame(rows).group_by("answers", maintain_order=True).mean().to_dicts()]


def main():
    more = {
        "--surveys": {"nargs": "+", "default": list(CAMPAIGNS)},
        "--sizes": {"nargs": "+", "type": int},
    }
    options = arguments(__doc__, draws=6, more=more)
    logging.disable()
    for name in options.surveys:
        show(
            f"{name}, means of {options.draws}",
            rows_of(name, options.sizes or CAMPAIGNS[name], options),
        )


if __name__ == "__main__":
    main()
