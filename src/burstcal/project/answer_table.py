"""The whole ledger as a plain table."""

from pathlib import Path

import polars as pl

from burstcal.project.labels import as_used
from burstcal.project.standing import Standing
from burstcal.stored.project_files import LEDGER, SETTINGS
from burstcal.stored.sheet import CELL_LIMIT
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file, refuse_inputs


def answer_table(standing: Standing) -> pl.DataFrame:
    """A row for each answer, oldest first.

    Only one that stands has a `class`, and the origin that it counts with. So the table can serve
    as a file of labels.
    """
    used = as_used(standing).select(
        "id", counts_as="origin", stands_for="weight", batch="batch", as_manner="manner"
    )
    given = pl.concat([standing.history, standing.taken_back]).sort("id")
    rows = given.join(used, "id", how="left", maintain_order="left")
    details, said = pl.col("details"), pl.element().struct
    found = details.list.filter(said["present"]).list.eval(said["class"]).list.unique().list.sort()
    classes = pl.when(pl.col("classes").list.len() > 0).then("classes").otherwise(found)
    phrase = pl.format(
        "{}{}{}",
        (said["image"] + ": ").fill_null(""),
        pl.when(said["present"]).then(pl.lit("")).otherwise(pl.lit("no ")),
        said["class"],
    )
    status = (
        pl.when(classes.list.len() + details.list.len() == 0)
        .then(pl.lit("taken back"))
        .when(pl.col("id").is_in(standing.taken_back["id"].implode()))
        .then(pl.lit("taken back"))
        .when(pl.col("counts_as").is_null())
        .then(pl.lit("replaced"))
        .when(pl.col("now").is_null())
        .then(pl.lit("regrouped"))
        .otherwise(pl.lit("stands"))
    )
    joined = classes.list.join(SEPARATOR)
    return rows.select(
        pl.col("id").alias("answer"),
        pl.coalesce("now", "sequence").alias("sequence"),
        pl.when(status == "stands", "whole").then(joined).alias("class"),
        said=joined,
        status=status,
        origin=pl.coalesce("counts_as", "origin"),
        weight="stands_for",
        batch="batch",
        look=pl.col("id").min().over("number", "look"),
        manner=pl.coalesce("as_manner", "manner"),
        count=pl.when(pl.col("counts").list.len() > 0).then(
            _counts(rows.with_columns(classes=classes))
        ),
        notes="notes",
        guess="guess",
        chance="chance",
        who="labeller",
        at=pl.col("at").dt.replace_time_zone(None),
        source="name",
        details=details.list.eval(phrase).list.join(SEPARATOR),
        files=pl.col("images").list.join(SEPARATOR),
    )


def _counts(rows: pl.DataFrame) -> pl.Series:
    """As on a sheet: one for each class, in their order."""
    cells = (
        SEPARATOR.join(
            str({c["class"]: c["count"] for c in counts}.get(name, "")) for name in classes
        )
        for classes, counts in rows["classes", "counts"].rows()
    )
    return pl.Series(cells, dtype=pl.String)


def write_answers(standing: Standing, output: Path) -> str:
    project, table = standing.project, answer_table(standing)
    own = [str((project.folder / name).resolve()) for name in (LEDGER, SETTINGS)]
    refuse_inputs([output], [*own, *(each.path for each in project.survey.inputs)])
    with publish_file(output) as draft:
        write_csv(table, draft, for_excel=True)
    long = (table["files"].str.len_chars() > CELL_LIMIT).any()
    return (
        "`said` has every answer that was ever given, and `class` those that are in use."
        + " Some lists of files are too long for Excel." * long
    )
