"""The whole ledger as a plain table."""

from pathlib import Path

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.project.folder import open_project
from burstcal.project.importing import take_in_queue
from burstcal.project.labels import as_used
from burstcal.project.standing import standing_of
from burstcal.stored.guard import require_replaceable
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.logged_looks import standing_looks
from burstcal.stored.project_files import LEDGER
from burstcal.stored.sheet import CELL_LIMIT
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_OWN_COLUMNS = [["answer"], ["said"], ["status"]]
_ADVICE = "`said` has every answer that was ever given, and `class` those that are in use."


def answer_table(given: pl.DataFrame, used: pl.DataFrame, taken_back: pl.Series) -> pl.DataFrame:
    """A row for each answer that was `given`, oldest first.

    Only one that is `used` has a `class`, and the origin that it counts with. So the table can
    serve as a file of labels.
    """
    used = used.select("id", "batch", counts_as="origin", stands_for="weight", as_manner="manner")
    rows = given.sort("id").join(used, "id", how="left", maintain_order="left")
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
        .when(pl.col("id").is_in(taken_back.implode()))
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


def write_answers(folder: Path, output: Path) -> str:
    """It takes no more than the ledger, so the answers can always be had."""
    entries, inputs, advice = LedgerFile(folder / LEDGER).read(), [], [_ADVICE]
    try:
        take_in_queue(project := open_project(folder))
        standing, inputs = standing_of(project), project.survey.inputs
        given, used = pl.concat([standing.history, standing.taken_back]), as_used(standing)
        entries = standing.books
    except InputError as error:
        given = pl.concat([entries.answers, entries.taken_back]).with_columns(now="sequence")
        given = given.join(entries.steps.drop("facts"), "step")
        used = standing_looks(entries.answers, "number").with_columns(batch="first_step")
        advice.append(f"It cannot say which answers are random, for this reason: {error}")
    table = answer_table(given, used, entries.taken_back["id"])
    require_replaceable([output], inputs)
    _refuse_longer_table(output, len(table))
    with publish_file(output) as draft:
        write_csv(table, draft, for_excel=True)
    if (table["files"].str.len_chars() > CELL_LIMIT).any():
        advice.append("Some lists of files are too long for Excel.")
    return " ".join(advice)


def _refuse_longer_table(path: Path, size: int) -> None:
    """A ledger only grows, so an earlier table with more rows has answers that this one lacks."""
    is_one = path.is_file() and path.stat().st_size and has_columns(Source(path), _OWN_COLUMNS)
    if is_one and len(read_table(Source(path), _OWN_COLUMNS, may_be_empty=True)) > size:
        raise InputError(
            f"{path} lists more answers than this project has, so it stays as it is.",
            Cure("Choose another output"),
        )
