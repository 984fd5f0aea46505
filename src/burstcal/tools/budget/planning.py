"""The steps of `budget`: rows to plan from, and the labels that they call for."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM, candidates
from burstcal.decisions.promises import equal_chances
from burstcal.errors import InputError
from burstcal.fitting.checks.metrics import ProbabilityRows, Row
from burstcal.options import Generator
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.stats.arrays import logit, require_share, uniform_keys
from burstcal.survey.classes import spelled_as
from burstcal.tools.budget import sizes as planning
from burstcal.tools.budget.summary import BudgetSummary, Pilot

TOGETHER = "(all classes together)"


_MOST_SIMULATED_IMAGES = 4_000_000


@dataclass(frozen=True)
class Wishes:
    """The fields are options of `budget`, which explains them."""

    tolerance: float
    chance: float
    precision: float
    confidence: float
    sizes: list[int]
    auc: float | None
    widths: tuple[float, float, float]
    seed: int

    def __post_init__(self) -> None:
        shares = ("tolerance", "chance", "precision", "confidence")
        auc = 0.5 if self.auc is None else self.auc
        require_share(**{name: getattr(self, name) for name in shares}, auc=auc)
        if not all(0 < value < 1e9 for value in (*self.sizes, *self.widths)):
            raise InputError("-n and the widths of the intervals must be above 0. Correct them.")


def plan_labels(
    wishes: Wishes, pilot: Record | None, bursts: Row, species: Sequence[str]
) -> tuple[BudgetSummary, dict[str, pl.DataFrame]]:
    """Without a pilot, `bursts` are options of the simulator."""
    summary = BudgetSummary(
        format_version=SUMMARY_VERSION,
        command="budget",
        labels=None,
        tolerance=wishes.tolerance,
        chance=wishes.chance,
        precision=wishes.precision,
        confidence=wishes.confidence,
        tables={},
    )
    wanted = wishes.precision, wishes.confidence
    if pilot is None:
        basis, acceptance, summary.bursts = _from_model(bursts, *wanted, wishes.seed)
    else:
        basis, acceptance, summary.pilot = _from_pilot(pilot, species, *wanted)
    tables = {"acceptance": pl.DataFrame(acceptance, infer_schema_length=None)}
    if estimate := basis.slope_and_spread():
        resampled = [] if pilot is None else basis.resampled(wishes.seed)
        answer, tables["chances"] = planning.recalibration(
            estimate, resampled, wishes.sizes, wishes.tolerance, wishes.chance
        )
        summary = msgspec.structs.replace(summary, **answer)
        prevalence = (summary.bursts or {}).get("prevalence")
        tables["riley"] = planning.riley(basis, wishes.auc, prevalence, wishes.widths)
    summary.tables = {name: table.to_dicts() for name, table in tables.items()}
    return summary, tables


def _from_model(
    bursts: Row, precision: float, confidence: float, seed: int
) -> tuple[planning.PlanningRows, list[Row], Row]:
    length = bursts.get("length", Generator.length)
    if not 1 <= length <= 100:
        raise InputError(
            f"--length is {length}. Give the usual number of images in a burst, from 1 to 100."
        )
    generator = Generator(
        sequences=min(planning.SIMULATED_SEQUENCES, _MOST_SIMULATED_IMAGES // length), **bursts
    )
    basis = planning.simulated_basis(generator, seed)
    # Rounded, so that there are few thresholds to try.
    probability, correct = planning.recalibrated(basis.rows).round(3), basis.rows.outcome == 1
    row = planning.to_accept(probability, correct, basis.n_sequences, precision, confidence, None)
    assumed = {name: getattr(generator, name) for name in ("s", "pf", "length", "prevalence")}
    return basis, [{"class": TOGETHER} | row], assumed


def _from_pilot(
    record: Record, species: Sequence[str], precision: float, confidence: float
) -> tuple[planning.PlanningRows, list[Row], Pilot]:
    if "held_out" not in record.tables:
        raise InputError(
            "That result has no random sample of labels to plan from. Use one of `burstcal run`."
        )
    rows, count = record.tables["held_out"].collect(), record.summary.labels.sample
    y, p, w = (
        rows[name].cast(pl.Float64).to_numpy() for name in ("label", "probability", "weight")
    )
    sequence = rows["sequence"].rank("dense").cast(pl.Int64).to_numpy() - 1
    basis = planning.PlanningRows(ProbabilityRows(y, p, logit(p), w, sequence), count)
    keys = uniform_keys(rows["sequence"], f"thin {record.summary.asked.seed}")
    fair = equal_chances(w, keys) if len(w) else np.zeros(0, dtype=bool)
    names = [spelled_as(name, record.model.classes) for name in species]
    if not names:
        likely = rows.filter(pl.col("probability") >= CANDIDATE_FROM).group_by("class").len()
        names = likely.sort("len", "class", descending=True)["class"].to_list()
    groups = {TOGETHER: candidates(sequence, p, "survey")}
    groups |= {name: (rows["class"] == name).to_numpy() for name in names}
    population = record.summary.survey.sequences
    acceptance = [
        {"class": name}
        | planning.to_accept(
            p[own & fair], y[own & fair] == 1, count, precision, confidence, population
        )
        for name, own in groups.items()
    ]
    return basis, acceptance, Pilot(count, population)
