"""What a project's answers have bought, and what the latest of them changed."""

from dataclasses import dataclass

import msgspec
import polars as pl

from burstcal.asking.outlook import NEXT_ANSWERS, SurveyState
from burstcal.project.labels import ledger_in
from burstcal.project.standing import Standing
from burstcal.survey.classes import is_species

LATEST = NEXT_ANSWERS
# The next answers are worth their time if they put this many entries of the lists right, or
# narrow the intervals of the events by this share.
_WORTH_ENTRIES, _WORTH_NARROWING = 2.0, 0.05


class Snapshot(msgspec.Struct, frozen=True):
    """Where the survey stood when a batch was drawn."""

    answers: int
    state: SurveyState | None = None  # None before there was a model


@dataclass(frozen=True)
class Headway:
    answers: int
    random: int  # of those, the random sample
    out: int  # sequences on sheets that have not come back
    found: pl.DataFrame  # class, site, sequence, latest: all that people have seen, oldest first
    latest: int  # answers that the next two are about
    new_species: list[str]
    new_entries: int  # of the sites' species lists
    now: Snapshot | None  # the latest with a model

    @property
    def can_stop(self) -> bool:
        state = self.now.state if self.now else None
        if state is None or state.entries_next is None or state.narrower_next is None:
            return False
        is_little = state.entries_next < _WORTH_ENTRIES and state.narrower_next < _WORTH_NARROWING
        return is_little and not self.new_species

    @property
    def species(self) -> list[str]:
        return self.found["class"].unique(maintain_order=True).to_list()

    @property
    def entries(self) -> int:
        return self.found.select("site", "class").n_unique()


def headway_of(standing: Standing) -> Headway:
    answers = standing.answers.drop_nulls("now")
    pairs = ledger_in(standing)[0].pairs.filter("present")
    pairs = pairs.filter(pl.col("class").is_in(list(filter(is_species, pairs["class"].unique()))))
    wanted = pl.col("sequence").is_in(pairs["sequence"].implode())
    sites = standing.project.survey.sequences.filter(wanted).select("sequence", "site").collect()
    latest = pl.int_range(pl.len()) >= len(answers) - LATEST
    found = answers.select(sequence="now", latest=latest).join(
        pairs.join(sites, "sequence").sort("class"), "sequence", maintain_order="left_right"
    )
    snapshots = _snapshots(standing)
    return Headway(
        answers=len(standing.answers),
        random=len(standing.sample.rows),
        out=len(standing.asked.filter("out", pl.col("kind") != "page")),
        found=found.select("class", "site", "sequence", "latest"),
        latest=min(LATEST, len(answers)),
        new_species=found.filter(pl.col("class").is_first_distinct(), "latest")["class"].to_list(),
        new_entries=len(found.filter(pl.struct("site", "class").is_first_distinct(), "latest")),
        now=snapshots[-1] if snapshots else None,
    )


def _snapshots(standing: Standing) -> list[Snapshot]:
    """Those from before a file was taken back may rest on it."""
    since = standing.books.of_kind("take-back")["step"].max() or 0
    texts = standing.books.of_kind("sheet", "page").filter(pl.col("step") > since)["facts"]
    snapshots = (msgspec.json.decode(text, type=Snapshot) for text in texts)
    return [each for each in snapshots if each.state is not None]
