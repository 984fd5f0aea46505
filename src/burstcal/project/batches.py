"""Choosing a project's next sequences: some by the fixed random order, the rest by the model."""

from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from burstcal.asking.again import checks, loose_ends
from burstcal.asking.aimed import Aimed, columns_of, next_batch
from burstcal.asking.aiming import FIRST_RANDOM, RANDOM_SHARE, Aim
from burstcal.asking.fixed_order import arrears, n_ahead, next_in_order
from burstcal.asking.guesses import guesses, tiles
from burstcal.asking.screens import Question
from burstcal.errors import Cure, InputError, counted
from burstcal.fitting.labelled_block import labelled_block
from burstcal.project.folder import Project, locked
from burstcal.project.headway import Snapshot
from burstcal.project.labels import ledger_in
from burstcal.project.standing import Standing, standing_of
from burstcal.stats.arrays import uniform_keys
from burstcal.stored.answer_log import StepKind

# So many random answers can check the model. Each takes a screen of its own, so then fewer come.
_ENOUGH_RANDOM, _LATER_RANDOM_SHARE = 300, 0.05


@dataclass(frozen=True)
class Batch:
    asked: pl.DataFrame  # sequence, place, number, images, at_random, again, guess, chance
    snapshot: Snapshot

    def enter(self, project: Project, kind: StepKind, name: str = "") -> None:
        """Before the lock is let go, so that no other batch has the same sequences."""
        project.ledger.add_batch(kind, name, self.asked, self.snapshot)


def draw_batch(project: Project, n: int, aim: Aim | None) -> Batch:
    """With no `aim`, all are random. The caller holds the project's lock."""
    standing = standing_of(project)
    in_order = next_in_order(standing.order, n)
    random = in_order.head(n if aim is None else _n_random(standing, n))
    held = pl.concat([random, _spoken_for(standing)])
    aimed = _aimed(standing, aim, n - len(random), held) if aim else None
    picked = _picked(standing, aimed, held, n).head(n - len(random))
    # The order fills in where the model has too few to ask for.
    spare = in_order.slice(len(random))
    random = pl.concat([random, spare.filter(~spare.is_in(picked.implode()))]).head(n - len(picked))
    if not len(random) + len(picked):
        raise _nothing_left(standing)
    rows = pl.concat(
        part.to_frame().with_columns(at_random=part is random) for part in (random, picked)
    )
    # Shuffled, so that the labeller cannot tell the kinds apart.
    keys = uniform_keys(rows["sequence"], f"batch {project.settings.plan.seed}")
    rows = _with_guesses(rows[np.argsort(keys)].with_row_index("place", 1), standing, aimed)
    snapshot = Snapshot(len(standing.answers), aimed.state if aimed else None)
    return Batch(project.with_images(rows), snapshot)


def next_for_the_page(project: Project, n: int, aim: Aim | None) -> pl.DataFrame:
    with locked(project.folder):
        batch = draw_batch(project, n, aim)
        batch.enter(project, "page")
    return batch.asked.drop("at_random")


def questions_of(project: Project, asked: pl.DataFrame, looks: pl.DataFrame) -> list[Question]:
    """For rows of `next_for_the_page` or `Standing.asked`. `looks` is `Standing.looks`."""
    rows = asked.select("number", "guess", "chance").join(
        project.register.select("number", "sequence"), "number", maintain_order="left"
    )
    shown = tiles(project.survey, rows.drop_nulls("guess"))
    seen = looks.group_by("number").agg(seen_by=pl.col("labeller").unique().sort())
    rows = rows.join(shown, "sequence", "left", maintain_order="left").drop("sequence")
    rows = rows.join(seen, "number", "left", maintain_order="left")
    return msgspec.convert(
        rows.with_columns(pl.col("seen_by").fill_null([])).to_dicts(), list[Question]
    )


def _n_random(standing: Standing, n: int) -> int:
    ahead = n_ahead(standing.order)
    share = RANDOM_SHARE if ahead < _ENOUGH_RANDOM else _LATER_RANDOM_SHARE
    behind = max(FIRST_RANDOM - ahead, min(n // 2, arrears(standing.order)))
    return min(n, max(int(np.ceil(share * n)), behind))


def _spoken_for(standing: Standing) -> pl.Series:
    """What is out. And what the order has called for must not be picked by its looks instead."""
    return standing.asked.filter(pl.col("out") | (pl.col("waiting") & pl.col("at_random")))["now"]


def _aimed(standing: Standing, aim: Aim, n: int, held: pl.Series) -> Aimed | None:
    """None until there is a model to aim with."""
    project = standing.project
    ledger = ledger_in(standing)[0]
    columns_of(aim, project.survey, ledger)  # a wrong name is refused from the first batch on
    if not n or not len(ledger.answers):
        return None
    with project.workers() as workers:
        block = labelled_block(project.for_aiming, ledger, False, workers)
        recipe = project.settings.plan.recipe
        return next_batch(project.for_aiming, ledger, block, recipe, aim, n, held, workers)


def _picked(standing: Standing, aimed: Aimed | None, held: pl.Series, n: int) -> pl.Series:
    """Checks of earlier answers, then what gains most, new or again."""
    best = pl.Series("sequence", aimed.sequences if aimed else [], pl.String)
    if aimed is None or aimed.weighed is None:
        return best
    parts = [checks(aimed.weighed, standing.sample.rows["sequence"], held, n), best]
    if standing.order["blind"].all():
        parts.append(loose_ends(aimed.weighed))
    picked = pl.concat(parts).unique(maintain_order=True)
    return picked.filter(~picked.is_in(held.implode()))


def _with_guesses(rows: pl.DataFrame, standing: Standing, aimed: Aimed | None) -> pl.DataFrame:
    """Random questions and second looks get none: they stay blind."""
    answered = standing.answers["now"].drop_nulls()
    rows = rows.with_columns(again=pl.col("sequence").is_in(answered.implode()))
    if aimed is None:
        return rows.with_columns(guess=pl.lit(None, pl.String), chance=pl.lit(None, pl.Float64))
    open_ = rows.filter(~pl.col("again"), ~pl.col("at_random"))
    claims = aimed.claims.join(open_, "sequence", how="semi")
    emptiness = aimed.weighed.contents.emptiness if aimed.weighed else 1.0
    guessed = guesses(standing.project.survey, claims, emptiness)
    return rows.join(guessed, "sequence", "left", maintain_order="left")


def _nothing_left(standing: Standing) -> InputError:
    if out := int(standing.asked["out"].sum()):
        return InputError(
            f"There is nothing to draw: all is answered but {counted(out, 'burst')} of batches "
            f"that are out. They are asked again after {standing.project.settings.own.sheet_days:g}"
            " days.",
            Cure("Add those sheets once they are filled in", "labels", command="add"),
        )
    return InputError("Every burst is answered, so there is nothing to draw.")
