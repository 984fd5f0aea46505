"""Detection histories for occupancy models, and the queue that would settle their open cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.exports import completed
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.results.fitted import FittedSurvey
from burstcal.stored.sheet import About, publish_sheet, queue_rows, refuse_existing_sheet
from burstcal.survey.names import CANNOT_TELL
from burstcal.survey.occasions import Occasions
from burstcal.tabular.csv_output import write_csv

_CELL = ("site", "occasion")
_FOUND, _OPEN = pl.col("decision") == "accept", pl.col("decision") == "review"

_Files = Iterator[tuple[str, pl.DataFrame]]  # of one class, each with the end of its name


@dataclass(frozen=True)
class _Survey:
    occasions: Occasions
    effort: pl.DataFrame
    placed: pl.DataFrame  # sequences with their cell
    pairs: pl.DataFrame  # with their cell, and whether a person could still settle them
    unread: pl.DataFrame  # cells with a sequence that failed, or that nobody could tell

    def cells(self, species: str) -> pl.DataFrame:
        chance = pl.coalesce(pl.col("label").cast(pl.Float64), "probability")
        own = (
            self.pairs.filter(pl.col("class") == species)
            .group_by(_CELL)
            .agg(
                found=_FOUND.any(),
                open=(_OPEN & pl.col("readable")).any(),
                chance=1 - (1 - chance).product(),
            )
        )
        cells = self.effort.join(own, _CELL, how="left").join(self.unread, _CELL, how="left")
        cells = cells.with_columns(
            pl.col("found", "open", "failed").fill_null(False),
            unread=pl.col("failed").is_not_null(),
        )
        return cells.with_columns(
            open=pl.col("open") & ~pl.col("found"),
            y=pl.when("found").then(1).when(~pl.col("open") & ~pl.col("unread")).then(0),
            chance=pl.when(~pl.col("failed") | pl.col("found")).then(
                pl.col("chance").fill_null(0.0)
            ),
        )

    def matrix(self, cells: pl.DataFrame, name: str) -> pl.DataFrame:
        """Every table has the sites in one order, since R matches rows by position."""
        numbers = list(range(1, self.occasions.count + 1))
        wide = cells.pivot("occasion", on_columns=numbers, index="site", values=name)
        wide = self.occasions.sites.to_frame().join(wide, "site", how="left", maintain_order="left")
        return wide.rename({str(number): f"o{number}" for number in numbers})


def write(request: Request) -> str:
    survey = _survey(request)
    tables, advice = (_completed if completed.is_asked(request) else _accepted)(request, survey)
    with request.to_folder() as staged:
        write_csv(survey.matrix(survey.effort, "effort"), staged / "effort.csv", null_value="NA")
        write_csv(survey.occasions.dates(), staged / "occasions.csv")
        for stem, files in zip(_stems(list(tables)), tables.values(), strict=True):
            for suffix, table in files:
                write_csv(table, staged / f"{stem}_{suffix}.csv", null_value="NA")
    return (
        f"It has {counted(len(survey.occasions.sites), 'site')} by "
        f"{counted(survey.occasions.count, 'occasion')}. {advice}"
    )


def _completed(request: Request, survey: _Survey) -> tuple[dict[str, _Files], str]:
    """Every surveyed cell is 0 or 1, unless a sequence failed there and no other has the class."""
    chances, count = FittedSurvey(request.record, request.deployments()), request.options.surveys
    rows = chances.table.select("sequence").with_row_index("row").join(survey.placed, "sequence")
    cells = survey.effort.join(survey.unread, _CELL, how="left")
    y = pl.when("found").then(1).when(~pl.col("failed").fill_null(False)).then(0)

    def files(name: str) -> _Files:
        found = completed.records(request, chances, [name]).join(rows, "row")
        found = found.select("survey", *_CELL, found=True).unique()
        histories = [
            survey.matrix(
                cells.join(found.filter(survey=number), _CELL, how="left").with_columns(y=y), "y"
            ).select(pl.lit(number).alias("survey"), pl.all())
            for number in range(1, max(1, count) + 1)
        ]
        yield (
            ("surveys", pl.concat(histories)) if count else ("history", histories[0].drop("survey"))
        )

    advice = (
        f"Each *_surveys.csv holds {counted(count, 'plausible survey')}: fit a model to each, and "
        "pool the fits."
        if count
        else "The *_history.csv files take the likely records as true, so a model fitted to them "
        "leaves the classifier's errors out of its intervals."
    )
    return {name: files(name) for name in completed.usable_species(request, chances)}, advice


def _accepted(request: Request, survey: _Survey) -> tuple[dict[str, _Files], str]:
    histories = {name: survey.cells(name) for name in request.species()}
    refusals = {
        name: why for name, cells in histories.items() if (why := _refusal(request, name, cells))
    }
    if len(refusals) == len(histories):
        raise InputError(next(iter(refusals.values())))
    if refusals:
        request.warnings.append(
            Notice(
                "classes-left-out",
                f"Left out {', '.join(refusals)}. {next(iter(refusals.values()))}",
            )
        )
    histories = {name: cells for name, cells in histories.items() if name not in refusals}
    unknown = [
        f"{name} {count:,}"
        for name, cells in histories.items()
        if (count := cells["y"].null_count())
    ]
    if unknown:
        request.warnings.append(
            Notice(
                "under-review",
                f"Of {len(survey.effort):,} surveyed cells, these are NA since a pair is still "
                f"under review and there is no detection: {', '.join(unknown)}. That biases "
                "occupancy. Add --surveys or --likely, or settle them: `--to occupancy-queue`.",
            )
        )

    def files(cells: pl.DataFrame) -> _Files:
        yield "history", survey.matrix(cells, "y")
        yield "probability", survey.matrix(cells, "chance")

    return {name: files(cells) for name, cells in histories.items()}, (
        "Fit occupancy models to the *_history.csv files, never to the probabilities.\n"
        "One false detection makes a site occupied: check the cells whose probability is not "
        "near 1."
    )


def write_queue(request: Request) -> str:
    refuse_existing_sheet(request.output)
    survey, species = _survey(request), request.species()
    settled = _FOUND.any().over("class", *_CELL)
    pairs = survey.pairs.filter(_OPEN, ~settled, pl.col("readable"), pl.col("class").is_in(species))
    pairs = pairs.join(survey.effort, _CELL, how="semi").sort(
        "probability", "sequence", descending=True
    )
    # Each cell's best hope comes first, since one find settles the cell.
    worth = pl.col("probability") - pl.int_range(pl.len()).over("class", *_CELL)
    best = pairs.select("sequence", "probability", suggestion="class", worth=worth).sort(
        "worth", "suggestion"
    )
    images = request.record.tables["images"].group_by("sequence").agg(images="image")
    rows = (
        best.unique("sequence", keep="last")
        .lazy()
        .join(request.record.tables["sequences"], "sequence")
        .join(images, "sequence")
    )
    queue = queue_rows(rows).collect()
    common = request.record.commonest_classes
    first = species if request.options.species else []
    about = About(list(dict.fromkeys([*first, *common])), request.record.summary.command_line)
    publish_sheet(queue, about, request.output)
    cells = pairs.select("class", *_CELL).n_unique()
    return (
        f"{counted(len(queue), 'sequence')} can settle {counted(cells, 'cell')}. Label them with "
        "`burstcal review`, and add the file to `burstcal run` as --labels.\n"
        f"One find settles a cell, so after the first {cells:,} rows a new run gives a shorter "
        "queue."
    )


def _survey(request: Request) -> _Survey:
    deployments, options = request.deployments(), request.options
    occasions = Occasions(
        deployments.rows,
        deployments.problems,
        options.occasion_days,
        options.occasions_from == "site",
    )
    sequences, effort = request.timed_sequences(), occasions.effort()
    sequences = sequences.with_columns(site=deployments.sites_of(sequences["site"]))
    placed = occasions.place(sequences).join(effort, _CELL, how="semi")
    if not len(placed):
        raise InputError(
            "No sequence falls within the dates of its deployment. Check them, and --date-order."
        )
    if outside := len(sequences) - len(placed):
        request.warnings.append(
            Notice(
                "outside-deployment",
                f"Left out {counted(outside, 'sequence')} from outside the deployment's dates or "
                "inside a problem period.",
            )
        )
    unsure = request.table("labels_used").filter(pl.col("class") == CANNOT_TELL)["sequence"]
    failed = pl.col("top_probability").is_null()
    unread = sequences.filter(_OPEN, failed | pl.col("sequence").is_in(unsure.implode())).select(
        "sequence", failed=failed
    )
    pairs = (
        request.record.tables["probabilities"]
        .filter(pl.col("class").is_in(request.species()))
        .collect()
    )
    pairs = pairs.join(placed, "sequence").with_columns(
        readable=~pl.col("sequence").is_in(unread["sequence"].implode())
    )
    return _Survey(
        occasions,
        effort,
        placed,
        pairs,
        placed.join(unread, "sequence").group_by(_CELL).agg(pl.col("failed").any()),
    )


def _refusal(request: Request, name: str, cells: pl.DataFrame) -> str | None:
    summary = request.record.summary
    row = next((row for row in summary.tables.decisions if row.name == name), None)
    if row is None:
        if summary.work.labelled == summary.survey.sequences:
            return None
        return f"The classifier never scores {name}, so an unlabelled sequence says nothing of it."
    if row.accepted or not cells["open"].any():
        return None
    reason = row.no_precision_promise
    lack = (
        f"has no accept threshold ({reason})"
        if reason
        else "has no pair above the accept threshold"
    )
    return (
        f"{name} {lack}, so its {counted(int(cells['open'].sum()), 'open cell')} would be NA and "
        f"occupancy far too low. Review them first: `--to occupancy-queue --species {name}` "
        "writes their queue. Or add --surveys."
    )


def _stems(names: list[str]) -> list[str]:
    """File names that are safe and distinct on Windows too."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"\W+", "_", name).strip("_")[:60] or "class"
        while stem.casefold() in stems:
            stem += "_"
        stems[stem.casefold()] = stem
    return list(stems.values())
