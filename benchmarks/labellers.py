"""Simulated labellers who err, by replay of the page's questions, beside the cut at 0.8.

Every look counts against the budget. The `grids` cases also count keys, clicks and screens.
"""

import itertools
import logging
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import burstcal
from benchmarks.labeller import ONLY_LOOK_ALIKES, UNIFORM, Person, Pictures, look_alikes
from benchmarks.replay import arguments, show
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.asking import again
from burstcal.asking.screens import Dealer, batch_size
from burstcal.fitting.labellers.habits import only_confirms
from burstcal.options import PRECISION
from burstcal.project.answering import record
from burstcal.project.batches import next_for_the_page, questions_of
from burstcal.project.folder import open_project
from burstcal.project.standing import standing_of
from burstcal.survey.names import EMPTY
from burstcal.survey.profile import CUT

LARGE, NEARLY_PERFECT = "malawi-large", "nearly-perfect"
_ENTRY = ["site", "class"]


@dataclass(frozen=True)
class Case:
    survey: str
    people: tuple[Person, ...]
    looks: tuple[int, ...]
    grids: bool = False
    second_looks: bool = True


def erring(rate, **more):
    return (Person(errs=rate, **more),)


CASES = {
    "0": Case(LARGE, erring(0), (1000,)),
    "0, no second looks": Case(LARGE, erring(0), (1000,), second_looks=False),
    "0.05": Case(LARGE, erring(0.05), (1000,)),
    "0.15": Case(LARGE, erring(0.15), (1000,)),
    "0.05, long": Case(LARGE, erring(0.05), (1000, 5000)),
    "uniform slips": Case(LARGE, erring(0.05, mix=UNIFORM), (1000,)),
    "look-alikes": Case(LARGE, erring(0.05, mix=ONLY_LOOK_ALIKES), (1000,)),
    "careful": Case(LARGE, (Person("careful", 0.02),), (500,)),
    "careful and careless": Case(
        LARGE, (Person("careful", 0.02), Person("careless", 0.3)), (1000,)
    ),
    "grids, 0": Case(LARGE, erring(0), (1000, 5000), grids=True),
    "grids": Case(LARGE, erring(0.05), (1000, 5000), grids=True),
    "grids, a fifth pass": Case(LARGE, erring(0.05, passes=0.2), (1000, 5000), grids=True),
    "grids, only Enter": Case(LARGE, erring(0.05, passes=1), (1000,), grids=True),
    **{
        f"{name} {rate}": Case(name, erring(rate), (size,))
        for name, size in (
            ("malawi-census", 300),
            ("donana", 300),
            ("gabon", 150),
            ("alberta-birds", 300),
            (NEARLY_PERFECT, 300),
        )
        for rate in (0, 0.05, 0.15)
    },
}


class Reviewed:
    """A survey whose every sequence is labelled, with its tables. They are kept in `folder`."""

    def __init__(self, name, data, folder):
        self.name, self.folder = name, folder / name
        self._source = data / ("malawi-census" if name == NEARLY_PERFECT else name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.labels = self._read("labels")
        self.scores = self._kept("scores", self._scores)
        self.scored = self.scores["class"].drop_nulls().unique().sort().to_list()

    def pictures(self, random):
        return Pictures(self._truth, self.scored, self._look_alikes, random)

    def reviewed_as(self, name):
        """The rates and the lists of a `full` review, or of the `cut`."""

        def table(kind):
            labels = self.labels
            if name == "cut":
                kept = self.scores.filter(pl.col("score") >= CUT).select("sequence", "class")
                labels = labels.select("sequence").unique().join(kept.unique(), "sequence", "left")
            result = burstcal.run(
                self.scores, labels.fill_null(EMPTY), model="none", all_reviewed=True
            )
            return getattr(burstcal.estimate(result), kind)

        return [self._kept(f"{name}-{k}", lambda k=k: table(k)) for k in ("rates", "site_species")]

    @cached_property
    def _truth(self):
        rows = self.labels.group_by("sequence").agg("class").rows()
        return {sequence: tuple(sorted(set(names) - {EMPTY})) for sequence, names in rows}

    @cached_property
    def _look_alikes(self):
        best = self.scores.drop_nulls("score").sort("score", "class").select("sequence", "class")
        return look_alikes(self._truth, dict(best.rows()), self.scored)

    def _read(self, kind):
        rows = pl.read_csv(next(self._source.glob(f"{kind}.csv*")), infer_schema=False)
        return rows.with_columns(pl.col("^(score|x|y|width|height)$").cast(float))

    def _kept(self, name, make):
        if not (path := self.folder / f"{name}.parquet").exists():
            make().write_parquet(path)
        return pl.read_parquet(path)

    def _scores(self):
        scores = self._read("scores")
        images = scores.drop("class", "score").unique(maintain_order=True)
        if self.name == LARGE:
            return images.join(self._read("boxes"), "image", "left", maintain_order="left")
        if self.name != NEARLY_PERFECT:
            return scores
        # Simulated: the true classes score high, and one label in a hundred becomes another.
        random, size = np.random.default_rng(0), len(self.labels)
        wrong = pl.Series(random.random(size) < 0.01)
        said = self.labels.with_columns(
            pl.when(wrong).then(pl.col("class").shuffle(0)).otherwise("class"),
            score=pl.Series(np.where(wrong, random.beta(4, 2, size), random.beta(20, 1, size))),
        )
        return images.join(said.filter(pl.col("class") != EMPTY), "sequence", "left")


class Afternoon:
    """One project on the page. The people take turns, a screen each."""

    def __init__(self, survey, case, folder, seed):
        burstcal.start(survey.folder / "scores.parquet", output=folder, seed=seed)
        self.project, self.case = open_project(folder), case
        self.pictures = survey.pictures(np.random.default_rng(seed))
        self.ids = dict(self.project.register.select("number", "sequence").rows())
        self.work, self.wrong, self.given = Counter(), Counter(), Counter()
        self._dealer, self._turns = Dealer(), itertools.cycle(case.people)

    def label_until(self, size):
        while (done := self.work["answers"]) < size:
            n, aim = min(batch_size(done), size - done), self.project.settings.own.aim
            asked = next_for_the_page(self.project, n, aim)
            looks = standing_of(self.project).looks
            self.work["in grids"] += asked["guess"].count() * self.case.grids
            self.work["second looks"] += asked["again"].sum()
            self._answer(questions_of(self.project, asked, looks), asked, looks)

    def _answer(self, waiting, asked, looks):
        """Answers are saved together where that changes nothing, which is quicker."""
        seen, given = looks.select("labeller", "manner", "classes", "guess", "chance"), []
        while waiting:
            person = next(self._turns)
            grids = self.case.grids and not only_confirms(seen, person.name)
            for screen in self._dealer.screens(person.name, waiting, 0, 1, grids=grids):
                manner = Manner.BLIND if screen.guess is None else Manner.GRID
                replies = self._replies(person, screen)
                given += [(person.name, manner, each) for each in replies]
                waiting = [each for each in waiting if each not in screen.questions]
                if self.case.grids:
                    rows = [
                        (person.name, manner.value, r.classes, r.guess, r.chance) for r in replies
                    ]
                    seen = pl.concat([seen, pl.DataFrame(rows, seen.schema, orient="row")])
        for (name, manner), run in itertools.groupby(given, lambda each: each[:2]):
            replies = [each[2] for each in run]
            ids = pl.DataFrame({"sequence": [each.sequence for each in replies]})
            known = ids.join(asked, "sequence", maintain_order="left").select("number", "images")
            record(self.project, replies, manner, name, known)

    def _replies(self, person, screen):
        replies = []
        for each in screen.questions:
            sequence = self.ids[each.number]
            answer = self.pictures.shown_to(person, sequence, screen.guess)
            if screen.guess is not None and len(answer) > 1:  # a tile shows one animal
                answer = (screen.guess,) if screen.guess in answer else answer[:1]
            self.wrong[person.name] += answer != self.pictures.truth[sequence]
            guess = {"guess": screen.guess, "chance": each.chance} if screen.guess else {}
            replies.append(Reply(sequence, list(answer) or [EMPTY], **guess))
        self.given[person.name] += len(replies)
        self.work.update(answers=len(replies), screens=1, actions=_actions(screen.guess, replies))
        return replies


def _actions(guess, replies):
    """Alone, a key for each class. A grid: a click an exception, a key for each kind, and Enter."""
    if guess is None:
        classes = replies[0].classes
        return len(classes) + (len(classes) > 1)
    exceptions = [each.classes[0] for each in replies if each.classes != [guess]]
    return len(exceptions) + len(set(exceptions)) + 1


def errors(survey, rates, lists):
    """Among the classes that are scored. Intervals have half a count of slack.

    "At least" is an interval with no upper end, and those are counted.
    """
    true_rates, true_lists = survey.reviewed_as("full")
    true_lists, lists = (
        each.filter(pl.col("class").is_in(survey.scored), pl.col("status") != "doubtful")
        for each in (true_lists, lists)
    )
    confirmed = lists.filter(status="confirmed")
    false = confirmed.join(true_lists, _ENTRY, "anti")
    truth, events = pl.col("truth"), pl.col("events")
    totals = true_rates.filter(pl.col("class").is_in(survey.scored), events > 0, by="survey")
    totals = totals.select("class", truth=events).join(rates.filter(by="survey"), "class", "left")
    upper = pl.col("events_upper")
    held = truth.is_between(pl.col("events_lower") - 0.5, upper.fill_null(np.inf) + 0.5)
    error = (events / truth - 1).abs().fill_null(1).filter(truth >= 20).median()
    return {
        "list errors": len(pl.concat([lists[_ENTRY], true_lists[_ENTRY]]).unique(keep="none")),
        "events": totals.select(error).item(),
        "falsely confirmed": len(false),
        "absent species confirmed": len(false.join(true_lists, "class", "anti")) > 0,
        "confirmed": (len(confirmed) - len(false)) / len(true_lists),
        "intervals hold": totals.select(held.fill_null(False).mean()).item(),
        "at least": totals.select(upper.null_count()).item(),
    }


def checks(survey, result):
    """Wrong answers must not withhold the tables, fail the check or break the promise."""
    accepted = result.probabilities.filter(pl.col("label").is_null(), decision="accept")
    wrong = accepted.join(survey.labels, ["sequence", "class"], "anti")
    return {
        "doubts": bool(result.summary.get("doubts")),
        "check fails": result.summary["metrics"]["calibration"] == "off",
        "accepted": len(accepted) / len(survey.labels),
        "promise broken": len(wrong) > (1 - PRECISION) * len(accepted),
    }


def measured(survey, afternoon):
    result = burstcal.run(afternoon.project.folder)
    tables, work = burstcal.estimate(result), afternoon.work
    people = result.summary["labellers"]["people"]
    wrong = [afternoon.wrong[p["name"]] / afternoon.given[p["name"]] for p in people]
    held = [p["lower"] - 1e-4 <= w <= p["upper"] for p, w in zip(people, wrong, strict=True)]
    return {
        **errors(survey, tables.rates, tables.site_species),
        **checks(survey, result),
        "wrong": wrong[-1],
        "estimated": people[-1]["error_rate"],
        "rate held": np.mean(held),
        "rushed": people[-1]["rushed"],
        **{
            name: work[name] / work["answers"]
            for name in ("second looks", "in grids", "actions", "screens")
        },
    }


def replay(survey, case, seed):
    most = again.MOST_LOOKS if case.second_looks else 1
    with tempfile.TemporaryDirectory() as name, mock.patch.object(again, "MOST_LOOKS", most):
        afternoon = Afternoon(survey, case, Path(name) / "project", seed)
        for size in case.looks:
            afternoon.label_until(size)
            yield {"looks": size} | measured(survey, afternoon)


def rows_of(options, folder):
    surveys = {}
    for name in options.cases:
        case = CASES[name]
        if case.survey not in surveys:
            survey = surveys[case.survey] = Reviewed(case.survey, options.data, folder)
            cut = errors(survey, *survey.reviewed_as("cut"))
            yield {"case": f"the cut: {case.survey}"} | {
                k: cut[k] for k in ("list errors", "events")
            }
        seeds = range(1000 * options.seed, 1000 * options.seed + options.draws)
        rows = [row for seed in seeds for row in replay(surveys[case.survey], case, seed)]
        means = pl.DataFrame(rows).group_by("looks", maintain_order=True).mean()
        yield from ({"case": name} | row for row in means.iter_rows(named=True))


def main():
    more = {
        "--cases": {"nargs": "+", "choices": list(CASES), "default": list(CASES)},
        "--keep": {"type": Path, "help": "a folder for the true tables, to use again"},
    }
    options = arguments(__doc__, draws=4, more=more)
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        rows = list(rows_of(options, options.keep or Path(name)))
    show(f"Means of {options.draws} projects", rows)


if __name__ == "__main__":
    main()
