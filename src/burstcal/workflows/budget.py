"""How many sequences must I label?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM, candidates
from burstcal.decisions.promises import equal_chances
from burstcal.errors import InputError
from burstcal.formats.csv_output import write_csv
from burstcal.formats.model_file import MODEL
from burstcal.formats.result_folder import FORMAT_VERSION, Record, publish_result, reading_tables
from burstcal.models.diagnosis import Column, Row
from burstcal.options import (
    CONFIDENCE,
    PRECISION,
    SEED,
    Generator,
    PathLike,
    ReadingKeywords,
    TableSource,
    names_from,
    require_seed,
)
from burstcal.report import figures
from burstcal.report.budget_text import budget_text
from burstcal.sampling import budget as planning
from burstcal.stats.arrays import logit, require_share, uniform_keys
from burstcal.survey.classes import spelled_as
from burstcal.workflows.command_line import paths_of
from burstcal.workflows.result import Result, record_of
from burstcal.workflows.run import run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOGETHER = "(all classes together)"
_MOST_SIMULATED_IMAGES = 4_000_000


@dataclass(frozen=True)
class BudgetResult:
    """`labels` is the answer, or None where the pilot cannot tell; `print` it for a summary."""

    labels: int | None
    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame]  # chances, riley, acceptance

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        if "chances" not in self.tables:
            return {}
        return {"chances": figures.budget_figure(self.tables["chances"], self.summary["chance"])}

    def __str__(self) -> str:
        return budget_text(self.summary)


def budget(
    pilot: TableSource = None,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    s: float | None = None,
    pf: float | None = None,
    length: int | None = None,
    prevalence: float | None = None,
    tolerance: float = 0.1,
    chance: float = 0.8,
    n: int | Sequence[int] = (),
    auc: float | None = None,
    slope_width: float = 0.2,
    ratio_width: float = 0.2,
    auc_width: float = 0.1,
    species: str | Sequence[str] = (),
    precision: float = PRECISION,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
    **reading: Unpack[ReadingKeywords],
) -> BudgetResult:
    """Plan the labelling, from a `pilot` (a result, or scores with `labels`) or by simulation.

    The keywords are the flags of `burstcal budget`.
    """
    require_seed(seed)
    targets = {
        "tolerance": tolerance,
        "chance": chance,
        "precision": precision,
        "confidence": confidence,
    }
    require_share(**targets, auc=0.5 if auc is None else auc)
    sizes, widths = np.atleast_1d(n).astype(int).tolist(), (slope_width, ratio_width, auc_width)
    if not all(0 < value < 1e9 for value in (*sizes, *widths)):
        raise InputError("-n and the widths of the intervals must be above 0. Correct them.")
    bursts: Row = {"s": s, "pf": pf, "length": length, "prevalence": prevalence}
    bursts = {name: value for name, value in bursts.items() if value is not None}
    if pilot is None and labels is None and not species:
        basis, acceptance, about = _from_model(bursts, precision, confidence, seed)
    elif bursts or pilot is None:
        raise InputError(
            "Give either a pilot (a result folder, or scores with --labels), or --s and --pf."
        )
    else:
        with reading_tables(pilot):
            record = _record(pilot, labels, seed, reading)
            basis, acceptance, about = _from_pilot(record, species, precision, confidence)
    summary: Row = {"format_version": FORMAT_VERSION, "command": "budget", "labels": None}
    summary |= about | targets
    tables = {"acceptance": pl.DataFrame(acceptance, infer_schema_length=None)}
    if estimate := basis.slope_and_spread():
        resampled = [] if pilot is None else basis.resampled(seed)
        answer, tables["chances"] = planning.recalibration(
            estimate, resampled, sizes, tolerance, chance
        )
        summary |= answer
        assumed = about.get("bursts", {}).get("prevalence")
        tables["riley"] = planning.riley(basis, auc, assumed, widths)
    summary["tables"] = {name: table.to_dicts() for name, table in tables.items()}
    result = BudgetResult(summary["labels"], summary, tables)
    if output is not None:
        _save(result, Path(output))
    return result


def _from_model(
    bursts: Row, precision: float, confidence: float, seed: int
) -> tuple[planning.Basis, list[Row], Row]:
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
    probability, correct = planning.recalibrated(basis.column).round(3), basis.column.outcome == 1
    row = planning.to_accept(probability, correct, basis.n_sequences, precision, confidence, None)
    assumed = {name: getattr(generator, name) for name in ("s", "pf", "length", "prevalence")}
    return basis, [{"class": TOGETHER} | row], {"bursts": assumed}


def _record(pilot: TableSource, labels: TableSource, seed: int, reading: ReadingKeywords) -> Record:
    if labels is not None:
        return record_of(run(pilot, labels, seed=seed, **reading))
    paths = paths_of(pilot)
    if isinstance(pilot, Result) or (len(paths) == 1 and (Path(paths[0]) / MODEL).exists()):
        return record_of(pilot if isinstance(pilot, Result) else paths[0])
    raise InputError(
        "A pilot is a result folder, or scores with --labels. With no labels yet, give --s and "
        "--pf alone."
    )


def _from_pilot(
    record: Record, species: str | Sequence[str], precision: float, confidence: float
) -> tuple[planning.Basis, list[Row], Row]:
    if "held_out" not in record.tables:
        raise InputError(
            "That result has no random sample of labels to plan from. Use one of `burstcal run`."
        )
    rows, count = record.tables["held_out"].collect(), record.summary["labels"]["sample"]
    y, p, w = (
        rows[name].cast(pl.Float64).to_numpy() for name in ("label", "probability", "weight")
    )
    sequence = rows["sequence"].rank("dense").cast(pl.Int64).to_numpy() - 1
    basis = planning.Basis(Column(y, p, logit(p), w, sequence), count)
    keys = uniform_keys(rows["sequence"], f"thin {record.summary['settings']['seed']}")
    fair = equal_chances(w, keys) if len(w) else np.zeros(0, dtype=bool)
    names = [spelled_as(name, record.model.classes) for name in names_from(species)]
    if not names:
        likely = rows.filter(pl.col("probability") >= CANDIDATE_FROM).group_by("class").len()
        names = likely.sort("len", "class", descending=True)["class"].to_list()
    groups = {TOGETHER: candidates(sequence, p, "survey")}
    groups |= {name: (rows["class"] == name).to_numpy() for name in names}
    population = record.summary["survey"]["sequences"]
    acceptance = [
        {"class": name}
        | planning.to_accept(
            p[own & fair], y[own & fair] == 1, count, precision, confidence, population
        )
        for name, own in groups.items()
    ]
    return basis, acceptance, {"pilot": {"labels": count, "sequences": population}}


def _save(result: BudgetResult, folder: Path) -> None:
    with publish_result(folder, result.summary, [], "budget.json") as staged:
        for name, table in result.tables.items():
            write_csv(table, staged / f"budget_{name}.csv")
        for figure in result.figures.values():
            figure.savefig(staged / "budget.png", dpi=150)
