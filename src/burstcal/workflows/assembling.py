"""From a model and a survey to a whole result: every block's part, the totals and the summary."""

from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import counted
from burstcal.formats.model_file import Model
from burstcal.formats.result_folder import FORMAT_VERSION, Input, Record
from burstcal.models.validation import HeldOut
from burstcal.survey.labels import AUDIT, QUEUE, Labels
from burstcal.survey.names import name_key
from burstcal.workflows import result_tables
from burstcal.workflows.fitting import Proof
from burstcal.workflows.gathering import Gathered
from burstcal.workflows.loading import Survey
from burstcal.workflows.predicting import Known, Part, predict_block
from burstcal.workflows.result import Result
from burstcal.workflows.workers import Workers

_NO_LABELS = Labels(
    sequences=pl.DataFrame(
        schema={
            "sequence": pl.String,
            "origin": pl.String,
            "design": pl.String,
            "weight": pl.Float64,
        }
        | dict.fromkeys(["round", "order"], pl.Int64)
        | dict.fromkeys(["complete", "not_empty", "unsure", "audited"], pl.Boolean)
    ),
    pairs=pl.DataFrame(schema={"sequence": pl.String, "class": pl.String, "present": pl.Boolean}),
    frames=pl.DataFrame(),
    unscored=(),
    warnings=(),
)


@dataclass(frozen=True)
class Job:
    """What was asked for, as the summary records it."""

    command: str
    settings: dict[str, Any]
    inputs: list[Input]
    command_line: list[str] = field(default_factory=list)
    simulated: bool = False


def assemble(
    job: Job,
    survey: Survey,
    model: Model,
    gathered: Gathered | None,
    proof: Proof | None,
    workers: Workers,
    warnings: list[str],
) -> Result:
    labels = gathered.labels if gathered else _NO_LABELS
    known = _known(survey, labels, proof)
    predict = partial(predict_block, model=model, known=known, folder=workers.folder)
    parts = workers.map(predict, survey.blocks, "Predicting")
    sums, work = _added([p.by_class for p in parts]), _added([p.counts for p in parts])
    confidence = model.policy.targets.confidence
    counts = result_tables.counts(survey, known, proof, sums["elsewhere"], confidence)
    small = {
        "counts": counts,
        "decisions": result_tables.decisions(known, model.policy, proof, sums),
    }
    tables = _joined(parts) | {
        "counts": counts.lazy(),
        "labels_used": result_tables.labels_used(labels).lazy(),
    }
    if proof is not None:
        small |= proof.assessment.tables
        small["losses"] = result_tables.losses(labels, model.policy, proof)
        tables["held_out"] = result_tables.held_out(proof, survey.classes).lazy()
    if work["failed"]:
        warnings.append(
            f"Every image failed in {counted(work['failed'], 'sequence')}. They have no "
            "probability, go to review, and count in the totals only once labelled."
        )
    summary = {
        "format_version": FORMAT_VERSION,
        "burstcal": version("burstcal"),
        **vars(job),
        "survey": _about(survey, tables["site_counts"]),
        "labels": _label_counts(labels, proof),
        **(proof.assessment.figures if proof else {}),
        "policy": model.policy,
        "work": work | {"expected_lost": float(sums["expected_lost"].sum())},
        "tables": {name: table.to_dicts() for name, table in small.items()},
        "warnings": list(dict.fromkeys(warnings)),
    }
    record = Record(model, msgspec.to_builtins(summary), tables)
    return Result(record, pl.concat(part.queue.scan() for part in parts), workers.scratch)


def _known(survey: Survey, labels: Labels, proof: Proof | None) -> Known:
    held = proof.held if proof else HeldOut(np.empty((0, len(survey.classes))), np.empty(0))
    ids = proof.labelled.block.sequences if proof else labels.sequences.clear()
    sample = ids.select("sequence").with_row_index("held_row")
    sequences = labels.sequences.select("sequence", "complete", "not_empty", "unsure")
    columns = pl.DataFrame({"class": [*survey.classes, *labels.unscored]}).with_row_index("column")
    # A class that is never scored has its smoothed share of the other sampled sequences.
    weights = proof.labelled.weights / proof.labelled.weights.mean() if proof else np.empty(0)
    own = pl.col("weight").fill_null(0.0)
    found = (own * pl.col("present")).sum().over("class")
    pairs = labels.pairs.join(columns, "class").join(
        sample.with_columns(weight=weights), "sequence", how="left"
    )
    pairs = pairs.sort("sequence", "column").select(
        "sequence",
        pl.col("column").cast(pl.Int64),
        "present",
        base_rate=(found - own + 0.5) / (len(weights) - own + 1) if proof else pl.lit(np.nan),
    )
    return Known(
        sequences.join(sample, "sequence", how="left"), pairs, held, survey.classes, labels.unscored
    )


def _added(parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: sum(part[name] for part in parts) for name in parts[0]}


def _joined(parts: list[Part]) -> dict[str, pl.LazyFrame]:
    names = ("probabilities", "sequences", "images", "site_counts")
    return {name: pl.concat(getattr(part, name).scan() for part in parts) for name in names}


def _about(survey: Survey, site_counts: pl.LazyFrame) -> dict[str, Any]:
    return {
        "images": survey.profile.n_images,
        "failed_images": survey.profile.n_failed_images,
        "sequences": survey.profile.n_sequences,
        "sites": site_counts.select(pl.col("site").n_unique()).collect().item(),
        "classes": len(survey.classes),
        "classifier": survey.classifier,
        "gap": survey.gap,
        "scientific_names": _scientific_names(survey),
    }


def _scientific_names(survey: Survey) -> dict[str, str]:
    """Of the classes whose classifier gave a taxonomy."""
    catalogue, keys = survey.catalogue, {name: name_key(name) for name in survey.classes}
    known = {name: key for name, key in keys.items() if catalogue.lineages.get(key)}
    return {name: catalogue.lineages[key][-1].capitalize() for name, key in known.items()}


def _label_counts(labels: Labels, proof: Proof | None) -> dict[str, Any]:
    rows = labels.sequences
    return {
        "sample": len(proof.labelled.weights) if proof else 0,
        "weighted": bool(proof and np.ptp(proof.labelled.weights) > 1e-6),
        "audit": int((rows["origin"] == AUDIT).sum()),
        "queue": int((rows["origin"] == QUEUE).sum()),
        "cannot_tell": int(rows["unsure"].sum()),
        "partial": int((~rows["complete"] & ~rows["unsure"]).sum()),
        "never_scored": labels.unscored,
    }
