"""Ordinary slips of bookkeeping, made on purpose on a survey whose every sequence is labelled.

A slip takes the survey and a seed, and gives the arguments of `burstcal.run`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

import burstcal

SIZE = 400
CLASS, SITE = pl.col("class"), pl.col("site")


@dataclass(frozen=True)
class Books:
    scores: pl.DataFrame
    labels: pl.DataFrame

    @cached_property
    def sequences(self):
        """With their true classes in one cell, in order of site and time."""
        answers = self.labels.group_by("sequence").agg(CLASS.sort().str.join("|"))
        rows = self.scores.group_by("sequence").agg(
            SITE.first(), pl.min("timestamp"), pl.max("score").fill_null(0)
        )
        return rows.join(answers, "sequence").sort("site", "timestamp", "sequence")

    @cached_property
    def totals(self):
        return dict(self.labels.filter(CLASS != "empty")["class"].value_counts().rows())

    def random(self, seed, size=SIZE, among=None):
        rows = self.sequences if among is None else among
        return rows.sample(min(size, len(rows)), seed=seed, shuffle=True).select(
            "sequence", "class"
        )

    def sheet(self, seed, size=SIZE, scores=None, **options):
        scores = self.scores if scores is None else scores
        sheet = burstcal.sample(scores, size, seed=seed, **options).sheet
        return sheet.update(self.sequences.select("sequence", "class"), on="sequence")

    def sites(self, seed, share):
        """Whole sites, chosen at random, that hold at least this share of the sequences."""
        sizes = (
            self.sequences["site"]
            .value_counts()
            .sort("site")
            .sample(fraction=1, shuffle=True, seed=seed)
        )
        before = pl.col("count").cum_sum() - pl.col("count")
        return SITE.is_in(sizes.filter(before < share * len(self.sequences))["site"].implode())

    def common(self, seed, count=1):
        """Some of the six commonest classes that the classifier scores."""
        scored = set(self.scores["class"].drop_nulls())
        ranked = sorted(scored & set(self.totals), key=lambda name: (-self.totals[name], name))
        return np.random.default_rng(seed).choice(ranked[:6], count, replace=False).tolist()


def renamed(labels, names, where=True):
    cells = CLASS.str.split("|").list.eval(pl.element().replace(names)).list.unique().list.sort()
    return labels.with_columns(pl.when(where).then(cells.list.join("|")).otherwise(CLASS))


def few_sites(books, seed):
    return {"labels": books.random(seed, among=books.sequences.filter(books.sites(seed, 0.3)))}


def first_weeks(books, seed):
    rows = books.sequences.sort("timestamp")
    return {"labels": books.random(seed, among=rows.head(len(rows) // 2))}


def start_of_each_card(books, seed):
    early = (pl.int_range(pl.len()) < pl.len() / 2).over("site")
    return {"labels": books.random(seed, among=books.sequences.filter(early))}


def high_scores(books, seed):
    return {"labels": books.random(seed, among=books.sequences.filter(pl.col("score") >= 0.5))}


def high_scores_with_weights(books, seed):
    return {"labels": high_scores(books, seed)["labels"].with_columns(weight=1.0)}


def no_empties(books, seed):
    return {"labels": books.random(seed).filter(CLASS != "empty")}


def empty_rows_left_blank(books, seed):
    return {"labels": books.sheet(seed).with_columns(CLASS.replace("empty", None))}


def unreviewed_sites(books, seed):
    return _timelapse(books, books.sites(seed, 0.7))


def unreviewed_rows(books, seed):
    return _timelapse(books, pl.int_range(pl.len()).shuffle(seed) < 0.7 * pl.len())


def _timelapse(books, reviewed):
    seen = books.sequences.filter(reviewed, CLASS != "empty").select("sequence", Species=CLASS)
    rows = books.scores.select("sequence", File="image", RelativePath=pl.lit(None, pl.String))
    rows = rows.unique().join(seen, "sequence", how="left").drop("sequence").sort("File")
    return {"labels": rows, "species_column": "Species", "unfilled_is_empty": True}


def new_cards_unsampled(books, seed):
    return {"labels": books.sheet(seed, scores=books.scores.filter(books.sites(seed, 0.5)))}


def new_cards_second_round(books, seed):
    first = new_cards_unsampled(books, seed)["labels"]
    return {"labels": [first, books.sheet(seed, 100, labels=first)]}


def later_weeks_second_round(books, seed):
    early = books.sequences.sort("timestamp").head(len(books.sequences) // 2)
    first = books.sheet(seed, scores=books.scores.join(early, "sequence", how="semi"))
    return {"labels": [first, books.sheet(seed, 100, labels=first)]}


def columns_for_a_few_species(books, seed):
    flags = {n: CLASS.str.split("|").list.contains(n).cast(int) for n in books.common(seed, 4)}
    return {"labels": books.random(seed).select("sequence", **flags)}


def word_for_nothing(books, seed):
    word = ("none", "lege", "nada", "wind", "0")[seed % 5]
    return {"labels": renamed(books.random(seed), {"empty": word})}


def coarse_name(books, seed):
    names = dict.fromkeys(books.common(seed, 3), ("ungulate", "Mammal", "unidentified")[seed % 3])
    return {"labels": renamed(books.random(seed), names)}


def unsure_label(books, seed):
    (name,) = books.common(seed)
    word = (f"{name}?", "unknown", f"{name} antelope", "unknown animal")[seed % 4]
    return {"labels": renamed(books.random(seed), {name: word})}


def second_spelling(books, seed):
    names = {name: (f"{name}s", f"{name[:-1]}")[seed % 2] for name in books.common(seed, 3)}
    return {"labels": renamed(books.random(seed), names, pl.int_range(pl.len()) >= SIZE / 2)}


def corrections_as_scores(books, seed):
    labels = books.random(seed)
    found = books.labels.join(labels, "sequence", how="semi").filter(CLASS != "empty")
    images = books.scores.drop("class", "score").unique().join(labels, "sequence", how="semi")
    corrected = images.join(found.with_columns(score=1.0), "sequence", how="left")
    others = books.scores.join(labels, "sequence", how="anti")
    return {"scores": pl.concat([others, corrected.select(others.columns)]), "labels": labels}


def failed_cards(books, seed):
    failed = books.sites(seed, 0.1)
    readable = books.sequences.filter(~failed)
    return {
        "scores": books.scores.with_columns(failed=failed),
        "labels": books.random(seed, among=readable),
    }


def copied_cards(books, seed):
    copies = books.scores.filter(books.sites(seed, 0.1))
    copy = (pl.col("image", "sequence", "site") + " - Copy",)
    answers = books.labels.join(copies, "sequence", how="semi")
    doubled = Books(
        pl.concat([books.scores, copies.with_columns(*copy)]),
        pl.concat([books.labels, answers.with_columns(pl.col("sequence") + " - Copy")]),
    )
    return {"scores": doubled.scores, "labels": doubled.random(seed)}


def dropped_seconds(books, seed):
    scores = books.scores.with_columns(pl.col("timestamp").str.slice(0, 16)).drop("sequence")
    sheet = burstcal.sample(scores, SIZE, seed=seed).sheet
    images = sheet.select("sequence", image=pl.col("images").str.split("|"))
    truth = books.scores.select("image", "sequence").unique().join(books.labels, "sequence")
    found = images.explode("image", empty_as_null=False).join(truth.drop("sequence"), "image")
    answers = found.filter(CLASS != "empty").group_by("sequence").agg(CLASS.unique().str.join("|"))
    filled = sheet.update(answers, on="sequence").with_columns(CLASS.fill_null("empty"))
    return {"scores": scores, "labels": filled}


SLIPS = (
    few_sites,
    first_weeks,
    start_of_each_card,
    high_scores,
    high_scores_with_weights,
    no_empties,
    empty_rows_left_blank,
    unreviewed_sites,
    unreviewed_rows,
    new_cards_unsampled,
    new_cards_second_round,
    later_weeks_second_round,
    columns_for_a_few_species,
    word_for_nothing,
    coarse_name,
    unsure_label,
    second_spelling,
    corrections_as_scores,
    failed_cards,
    copied_cards,
    dropped_seconds,
)
