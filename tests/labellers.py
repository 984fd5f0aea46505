"""Simulated sequences whose probabilities are known, and the looks of simulated labellers."""

import numpy as np
import polars as pl

from benchmarks.labeller import Pictures
from burstcal.answers.looks import LOOKS
from burstcal.fitting.labellers import Looks, weigh

NAMES = [f"class {k}" for k in range(12)]
ALIKE = {name: NAMES[k ^ 1] for k, name in enumerate(NAMES)}


def table(rows):
    """Rows of sequence, answer and, if need be, labeller, manner, guess and chance."""
    keys = ("sequence", "classes", "labeller", "manner", "guess", "chance")
    usual = {"labeller": "Ann", "manner": "blind"}
    rows = [usual | dict(zip(keys, row, strict=False)) for row in rows]
    return pl.DataFrame([r | {"classes": list(r["classes"]) or ["empty"]} for r in rows], LOOKS)


class Campaign:
    def __init__(self, size, seed):
        self.random = random = np.random.default_rng(seed)
        shares = random.dirichlet(np.full(len(NAMES) + 1, 0.03), size) * 0.998 + 0.002 / 13
        held = (shares.cumsum(axis=1) < random.random((size, 1))).sum(axis=1)
        self.ids, self.prior = [f"s{k}" for k in range(size)], shares[:, :-1]
        self.truth = held[:, None] == np.arange(len(NAMES))
        truth = {each: tuple(NAMES[k : k + 1]) for each, k in zip(self.ids, held, strict=True)}
        self.pictures, self.rows = Pictures(truth, NAMES, ALIKE, random), []
        self.guess = [[*NAMES, "empty"][k] for k in shares.argmax(axis=1)]
        self.chance = shares.max(axis=1)

    def ask(self, person, rows, *, grid=False):
        for k in rows:
            shown = ("grid", self.guess[k], self.chance[k]) if grid else ("blind", None, None)
            answer = self.pictures.shown_to(person, self.ids[k], shown[1])
            self.rows.append((self.ids[k], answer, person.name, *shown))
        return self

    def weighed(self):
        return weigh(Looks.of(table(self.rows), self.ids, NAMES), self.prior)

    def with_second_looks(self, person):
        self.ask(person, range(len(self.ids)))
        return self.ask(person, np.flatnonzero(self.weighed().doubt > 0.2)).ask(person, range(30))

    def share_wrong(self, name):
        return np.mean([r[1] != self.pictures.truth[r[0]] for r in self.rows if r[2] == name])
