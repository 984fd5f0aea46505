"""A CSV that Timelapse imports into fields of our own, so that it overwrites none of the user's."""

from pathlib import Path

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.exports.privacy import privacy_of
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns


def write(request: ExportRequest) -> str:
    _refuse_users_file(request.output)
    privacy, sequences = privacy_of(request, people=False), request.sequences()
    files = request.distinct_files(sequences.filter(~privacy.covers()))
    keep = request.table("images").unique(["image", "sequence"]).select("image", "sequence", "keep")
    files = files.join(keep, ["image", "sequence"], maintain_order="left")
    if files["path"].str.contains(r"^(/|[A-Za-z]:)").any():
        request.warnings.append(
            Notice(
                "absolute-paths",
                "Timelapse silently skips paths that are not relative to its template's folder, "
                "and these are absolute.",
                cure=Cure("Name that folder", option="root"),
            )
        )
    accepted = (
        request.pairs("accept")
        .group_by("sequence")
        .agg(accepted=pl.col("class").str.join(SEPARATOR))
    )
    rows = files.join(request.table("sequences"), "sequence", maintain_order="left")
    rows = rows.join(accepted, "sequence", how="left", maintain_order="left").select(
        File="name",
        RelativePath=pl.col("folder").str.replace_all("/", "\\", literal=True).replace("", None),
        BurstcalSequence="sequence",
        BurstcalDecision="decision",
        BurstcalAccepted="accepted",
        BurstcalTopClass=pl.when(~pl.col("top_class").is_in(privacy.hidden)).then("top_class"),
        BurstcalProbability=pl.col("top_probability").round(4).cast(pl.Decimal(5, 4)),
        BurstcalReview=pl.col("decision") == "review",
        BurstcalKeep="keep",
    )
    with request.to_file() as draft:
        write_csv(rows, draft, paths=("File", "RelativePath"))
    kinds = {
        "BurstcalProbability": "DecimalPositive",
        "BurstcalReview": "Flag",
        "BurstcalKeep": "Flag",
    }
    fields = "\n".join(f"  {name} ({kinds.get(name, 'Note')})" for name in rows.columns[2:])
    add = "Add fields with these data labels to your Timelapse template, or the import aborts:"
    return "\n".join([*privacy.left_out(sequences), add, fields])


def _refuse_users_file(path: Path) -> None:
    filled = path.is_file() and path.stat().st_size
    if filled and not has_columns(Source(path), [["BurstcalSequence"]]):
        raise InputError(f"{path} exists and may hold someone's labels. Choose another output.")
