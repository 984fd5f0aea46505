"""Aimed labels, by a replay of `start`, `sample`, `add` and `run`, beside the cut at 0.8."""

import logging
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import DATA, arguments, repeat, show
from burstcal.options import EMPTY_RECALL, PRECISION, RECALL
from burstcal.survey.profile import CUT

SLIPS = 0.05
CAMPAIGNS = (
    ("malawi-large", (1000, 2000), 0.0),
    ("malawi-large", (1000,), SLIPS),
    ("malawi-census", (300,), 0.0),
    ("malawi-census", (300,), SLIPS),
    ("donana", (300,), 0.0),
)
# Small enough to replay 200 times, and with random labels enough for some promises.
REPLAYED, REPLAYED_LABELS, REPLAYED_SHEET = "malawi-census", 600, 200
_PAIR, _CLASS = ["sequence", "class"], pl.col("class")


@dataclass(frozen=True)
class Known:
    """A public survey, and a labeller who knows its labels."""

    name: str
    data: Path = DATA

    def path(self, kind):
        return next((self.data / self.name).glob(f"{kind}.csv*"))

    @cached_property
    def scores(self):
        rows = pl.read_csv(self.path("scores"), infer_schema=False)
        return rows.with_columns(pl.col("score").cast(float), pl.col("timestamp").str.to_datetime())

    @cached_property
    def labels(self):
        return pl.read_csv(self.path("labels"), infer_schema=False)

    @cached_property
    def truth(self):
        """The true pairs of the classes that are scored."""
        return self.labels.join(self.scores, "class", how="semi").select(_PAIR)

    @cached_property
    def places(self):
        day = pl.col("timestamp").dt.epoch("d")
        rows = self.scores.group_by("sequence").agg(pl.first("site"), pl.min("timestamp"))
        return rows.select("sequence", "site", week=(day - day.min()) // 7)

    def filled(self, sheet, slips, random):
        """A slip is any other answer that occurs in the survey, each as likely as the next."""
        answers = self.labels.group_by("sequence").agg(_CLASS.sort().str.join("|"))
        right = sheet.select("sequence").join(answers, "sequence", maintain_order="left")["class"]
        names = self.labels["class"].unique().sort().to_list()
        given = [
            random.choice([n for n in names if n != each]) if random.random() < slips else each
            for each in right
        ]
        return sheet.with_columns(pl.Series("class", list(map(str, given))))


@cache
def known(name, data=DATA):
    return Known(name, data)


def campaign(survey, sizes, seed, draw, *, slips=0.0, sheet=100):
    """The result at each number of labels, of one project."""
    random, labelled = np.random.default_rng([seed, draw]), 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "project"
        burstcal.start(survey.path("scores"), output=folder, seed=1000 * seed + draw)
        for size in sizes:
            while labelled < size:
                rows = burstcal.sample(folder, n=min(sheet, size - labelled)).sheet
                burstcal.add(folder, labels=survey.filled(rows, slips, random))
                labelled += len(rows)
            yield burstcal.run(folder), folder / "result"


def aimed_labels(name, size, seed, draw, *, data=DATA, kept=None):
    """The `labels_used.csv` of a project, with which `run` gives its result again.

    `kept` is a folder in which to keep it for the next call.
    """
    path = kept and Path(kept) / f"{name}-{size}-{seed}-{draw}.csv"
    if path and path.exists():
        return pl.read_csv(path, infer_schema=False)
    for _, folder in campaign(known(name, data), [size], seed, draw):
        labels = pl.read_csv(folder / "labels_used.csv", infer_schema=False)
    if path:
        labels.write_csv(path)
    return labels


def errors(survey, records, totals):
    """`records` are the pairs that count as present, and `totals` has `class` and `estimate`."""
    both = pl.concat([survey.truth.with_columns(true=True), records.with_columns(true=False)])
    both, n_true = both.join(survey.places, "sequence"), pl.col("true").sum()
    by_class = both.group_by("class").agg(
        n_true, f1=2 * (pl.len() - pl.n_unique("sequence")) / pl.len()
    )
    lists, cells = (
        both.group_by("class", *keys).agg(n_true, wrong=pl.n_unique("true") == 1)
        for keys in (["site"], ["site", "week"])
    )
    common = by_class.filter(pl.col("true") >= 20).join(totals, "class", how="left")
    return {
        "macro F1": by_class.filter(pl.col("true") > 0)["f1"].mean(),
        "list errors": lists["wrong"].sum(),
        "weekly cells": cells["wrong"].sum() / (cells["true"] > 0).sum(),
        "totals": (common["estimate"].fill_null(0) / common["true"] - 1).abs().median(),
    }


def errors_of(survey, result):
    pairs = result.probabilities.join(survey.scores, "class", how="semi")
    records = pairs.filter(pl.coalesce("label", "probability") > 0.5).select(_PAIR)
    seen = pairs.filter(label=1).join(survey.truth, _PAIR)["class"].n_unique()
    return errors(survey, records, result.counts) | {"classes confirmed": seen}


def errors_of_the_cut(survey):
    records = survey.scores.filter(pl.col("score") >= CUT).select(_PAIR).unique()
    return errors(survey, records, records.group_by("class").len("estimate"))


def one_campaign(survey, sizes, slips, options, draw):
    found = []
    for size, (result, folder) in zip(
        sizes, campaign(survey, sizes, options.seed, draw, slips=slips), strict=True
    ):
        found.append(errors_of(survey, result))
        if options.keep and not slips:
            path = options.keep / f"{survey.name}-{size}-{options.seed}-{draw}.csv"
            path.write_bytes((folder / "labels_used.csv").read_bytes())
    return found


def campaign_rows(options):
    for name, sizes, slips in CAMPAIGNS:
        survey, draws = known(name, options.data), options.draws * (1 if "large" in name else 3)
        if not slips:
            yield {"survey": name, "labels": "the cut"} | errors_of_the_cut(survey)
        found = repeat(partial(one_campaign, survey, sizes, slips, options), draws)
        for size, rows in zip(sizes, zip(*found, strict=True), strict=True):
            labels = f"{size}" + f", {slips:.0%} wrong" * bool(slips)
            yield {"survey": name, "labels": labels} | pl.DataFrame(rows).mean().row(0, named=True)


def promises_missed(survey, result):
    """None where there is no promise. Pairs are those of the unlabelled sequences."""
    policy, pairs = result.summary["policy"], result.probabilities
    labelled = pairs.drop_nulls("label")["sequence"].implode()
    open_ = ~pl.col("sequence").is_in(labelled)
    true = survey.truth.filter(open_).join(pairs, _PAIR, how="left")["decision"].fill_null("reject")
    accepted = len(pairs.filter(open_, decision="accept"))
    animals = survey.labels.filter(_CLASS != "empty")["sequence"].unique().to_frame()
    kept = animals.join(result.images.unique("sequence"), "sequence")["keep"]
    outcomes = {
        "precision": (policy["accept"][0], (true == "accept").sum() < PRECISION * accepted),
        "recall": (policy["review"][0], (true != "reject").mean() < RECALL),
        "empties": (policy["keep"], kept.mean() < EMPTY_RECALL),
    }
    return {
        name: None if promise["threshold"] is None else missed
        for name, (promise, missed) in outcomes.items()
    }


def one_replay(survey, slips, seed, draw):
    sizes = [REPLAYED_LABELS]
    for result, _ in campaign(survey, sizes, seed, draw, slips=slips, sheet=REPLAYED_SHEET):
        true = survey.truth.group_by("class").len()
        counts = true.join(result.counts, "class")
        # An interval that was withheld is no wrong interval, so it is counted apart.
        covered = counts.select("class", covered=pl.col("len").is_between("lower", "upper"))
        found = covered, promises_missed(survey, result)
    return found


def replay_row(slips, draws, options):
    survey = known(REPLAYED, options.data)
    found = repeat(partial(one_replay, survey, slips, options.seed), draws)
    covered, missed = (
        pl.concat(each for each, _ in found),
        pl.DataFrame([m for _, m in found], infer_schema_length=None),
    )
    by_class = covered.group_by("class").mean()["covered"]
    row = {"wrong answers": slips, "replays": draws, "worst class covered": by_class.min()}
    row |= {"mean": by_class.mean(), "withheld": covered["covered"].is_null().mean()}
    for each in missed:
        row[f"{each.name}: given"] = each.count() / draws
        row[f"{each.name}: missed"] = each.cast(pl.Float64).sum() / draws
    return row


def main():
    more = {
        "--replays": {"type": int, "default": 200},
        "--keep": {"type": Path, "help": "a folder for the labels of each campaign"},
    }
    options = arguments(__doc__, draws=6, more=more)
    logging.disable()
    if options.draws:
        title = f"Means of {options.draws} projects on malawi-large, and three times as many else"
        show(title, list(campaign_rows(options)))
    if options.replays:
        sizes = ((0.0, options.replays), (SLIPS, max(1, options.replays // 4)))
        rows = [replay_row(*each, options) for each in sizes]
        show(f"{REPLAYED}, {REPLAYED_LABELS} labels in sheets of {REPLAYED_SHEET}", rows)


if __name__ == "__main__":
    # Workers cannot be sent what is cached in `__main__`, so this runs under its own name.
    from benchmarks import aiming

    aiming.main()
