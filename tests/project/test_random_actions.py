"""A project under random actions, against a plain model of its answers. Its survey is made up."""

import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from projects import correct, standing

import burstcal
from burstcal.project.folder import open_project
from burstcal.project.labels import ledger_in
from burstcal.project.merging import rename_class, restore_class

WORDS = ["deer", "fox", "boar", "empty"]
PICKS = st.integers(0, 999)


def card(number, seed):
    """Every fifth picture follows the last by 90 seconds, so a gap of 120 joins the two."""
    seconds = np.cumsum([90 if at % 5 == 4 else 4000 for at in range(60)]).tolist()
    return pl.DataFrame(
        {
            "image": [f"site{number}/{at}.jpg" for at in range(60)],
            "timestamp": [
                datetime(2024, 1, 1 + number) + timedelta(seconds=each) for each in seconds
            ],
            "class": WORDS[:3] * 20,
            "score": np.random.default_rng([number, seed]).uniform(0.05, 1, 60),
        }
    )


class Project(RuleBasedStateMachine):
    """The model is a list of what was said of which images, by which file. The last one stands."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.said, self.files, self.merged, self.gap, self.cards = [], 0, False, 60, 1
        self.park = burstcal.start(self.saved(card(0, 0)), self.home / "park").output
        self.sheet(0, n=24)

    def teardown(self):
        shutil.rmtree(self.home, ignore_errors=True)

    def saved(self, table):
        self.files += 1
        table.write_csv(path := self.home / f"{self.files}.csv")
        return path

    def latest(self):
        return {images: (word, source) for images, word, source in self.said}

    def present(self):
        images = open_project(self.park).survey.images.collect().group_by("sequence").agg("image")
        return {tuple(names): sequence for sequence, names in images.rows()}

    def sheets(self):
        """Those after the first, which keeps enough answers for the tables."""
        return sorted({source for *_, source in self.said if source} - {self.said[0][2]})

    @rule(pick=PICKS)
    def sheet(self, pick, n=3):
        rows = burstcal.sample(self.park, n, aim="random").sheet
        words = [WORDS[(pick + at) % 4] for at in range(n)]
        path = self.saved(rows.with_columns(pl.Series("class", words)))
        burstcal.add(self.park, labels=path)
        self.said += [
            (tuple(i.split("|")), w, path) for i, w in zip(rows["images"], words, strict=True)
        ]

    @precondition(lambda self: self.sheets())
    @rule(pick=PICKS, word=st.sampled_from(WORDS))
    def change_a_sheet(self, pick, word):
        path = self.sheets()[pick % len(self.sheets())]
        rows = pl.read_csv(path, infer_schema=False)
        if word != rows["class"][0]:
            self.said.append((tuple(rows["images"][0].split("|")), word, path))
        rows[0, "class"] = word
        rows.write_csv(path)
        burstcal.add(self.park, labels=path)

    @rule(pick=PICKS)
    def correct_on_the_page(self, pick):
        present = self.present()
        answered = [images for images in self.latest() if images in present]
        images = answered[pick % len(answered)]
        correct(self.park, present[images], ["lynx"])
        self.said.append((images, "lynx", None))

    @precondition(lambda self: self.sheets())
    @rule(pick=PICKS)
    def take_back(self, pick):
        path = self.sheets()[pick % len(self.sheets())]
        burstcal.add(self.park, take_back=path)
        self.said = [each for each in self.said if each[2] != path]

    @rule()
    def merge_or_undo(self):
        project, self.merged = open_project(self.park), not self.merged
        rename_class(project, "fox", "deer") if self.merged else restore_class(project, "fox")

    @rule()
    def new_card(self):
        burstcal.add(self.park, scores=self.saved(card(self.cards, 0)))
        self.cards += 1

    @rule(pick=PICKS)
    def rerun(self, pick):
        burstcal.add(self.park, scores=self.saved(card(pick % self.cards, 1 + pick)))

    @rule()
    def other_gap(self):
        self.gap = 180 - self.gap
        burstcal.add(self.park, gap=self.gap)

    def expected(self):
        present, names = self.present(), {"fox": "deer"} if self.merged else {}
        words = {images: word for images, (word, _) in self.latest().items() if images in present}
        return {present[images]: names.get(word, word) for images, word in words.items()}

    @invariant()
    def the_answers_that_stand_are_the_models(self):
        books, expected = standing(self.park), self.expected()
        kept = {
            tuple(images): words[0] for images, words in books.answers["images", "classes"].rows()
        }
        assert kept == {images: word for images, (word, _) in self.latest().items()}
        looks = ledger_in(books)[0].looks.filter("rules", pl.col("sequence").is_in(list(expected)))
        assert dict(looks.select("sequence", pl.col("classes").list.join("|")).rows()) == expected

    @invariant()
    def the_tables_agree(self):
        expected = self.expected()
        table = pl.read_csv(burstcal.export(self.park, self.home / "all.csv", to="answers").output)
        assert set(table.drop_nulls("class")["sequence"]) == set(expected)
        burstcal.run(self.park)
        used = pl.read_csv(self.park / "result/labels_used.csv")
        used = used.filter(pl.col("sequence").is_in(list(expected)))
        assert dict(used["sequence", "class"].rows()) == expected


TestProject = Project.TestCase
TestProject.settings = settings(max_examples=3, stateful_step_count=12, phases=[Phase.generate])
