"""Detection histories for occupancy models, and the queue that would settle their open cells."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.exports import records
from burstcal.exports.privacy import privacy_of
from burstcal.exports.request import ExportRequest, file_stems
from burstcal.notices import Notice
from burstcal.stored.sheet import About, publish_sheet, queue_rows, refuse_existing_sheet
from burstcal.survey.names import CANNOT_TELL
from burstcal.survey.occasions import Occasions
from burstcal.tabular.csv_output import write_csv

_CELL = ("site", "occasion")
_FOUND, _OPEN = pl.col("decision") == "accept", pl.col("decision") == "review"

_SETTLE = Cure(
    "Take the likely records instead, or review the open cells first",
    option="to",
    choices=("occupancy-queue",),
)

_Files = Iterable[tuple[str, pl.DataFrame]]  # of one class, each with the end of its name


@dataclass(frozen=True)
class _Grid:
    occasions: Occasions
    effort: pl.DataFrame
    placed: pl.DataFrame  # sequences with their cell
    unread: pl.DataFrame  # cells with a sequence that failed, or that nobody could tell
    unreadable: pl.Series  # those sequences

    def cells(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """By the decisions on one class's pairs."""
        chance = pl.coalesce(pl.col("label").cast(pl.Float64), "probability")
        own = pairs.group_by(_CELL).agg(
            found=_FOUND.any(),
            open=(_OPEN & pl.col("readable")).any(),
            chance=1 - (1 - chance).product(),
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


def write(request: ExportRequest) -> str:
    grid, privacy = _grid(request), privacy_of(request)
    histories = _accepted if request.options.accepted else _completed
    tables, advice = histories(request, grid, privacy.shown)
    if idle := sorted(set(grid.occasions.sites) - set(grid.effort["site"])):
        text = (
            f"No camera ran at {listed(idle)}. Drop such rows, which are all NA, before you fit a "
            "model: spOccupancy stops at them."
        )
        request.warnings.append(Notice("idle-sites", text))
    with request.to_folder() as staged:
        write_csv(grid.matrix(grid.effort, "effort"), staged / "effort.csv", null_value="NA")
        write_csv(grid.occasions.dates(), staged / "occasions.csv")
        for name, stem in file_stems(list(tables)).items():
            for suffix, table in tables[name]:
                write_csv(table, staged / f"{stem}_{suffix}.csv", null_value="NA")
    size = (
        f"It has {counted(len(grid.occasions.sites), 'site')} by "
        f"{counted(grid.occasions.count, 'occasion')}, and {grid.effort['effort'].sum():,.0f} "
        "trap-days."
    )
    hidden = [f"Left out {listed(privacy.hidden)}."] if privacy.hidden else []
    return " ".join([size, *hidden, advice])


def _completed(
    request: ExportRequest, grid: _Grid, names: list[str]
) -> tuple[dict[str, _Files], str]:
    """Every surveyed cell is 0 or 1, unless a sequence failed there and no other has the class."""
    count, names = request.options.surveys, records.usable(request, names)
    cells = grid.effort.join(grid.unread, _CELL, how="left")
    y = pl.when("found").then(1).when(~pl.col("failed").fill_null(False)).then(0)

    def history(pairs: pl.DataFrame) -> pl.DataFrame:
        found = pairs.join(grid.placed, "sequence").select(*_CELL, found=True).unique()
        return grid.matrix(cells.join(found, _CELL, how="left").with_columns(y=y), "y")

    def surveys(name: str) -> _Files:
        pairs = records.drawn(request, [name], count)
        histories = (
            history(pairs.filter(survey=number)).select(pl.lit(number).alias("survey"), pl.all())
            for number in range(1, count + 1)
        )
        yield "surveys", pl.concat(histories)

    if count:
        return {name: surveys(name) for name in names}, (
            f"Each *_surveys.csv holds {counted(count, 'plausible survey')}: fit a model to each, "
            "and pool the fits."
        )
    likely = records.taken(request, names)
    return {
        name: [("history", history(likely.filter(pl.col("class") == name)))] for name in names
    }, (
        "The *_history.csv files take the likely records as true, so a model fitted to them "
        "leaves the classifier's errors out of its intervals. Plausible surveys bring those in."
    )


def _accepted(
    request: ExportRequest, grid: _Grid, names: list[str]
) -> tuple[dict[str, _Files], str]:
    pairs = _decided(request, grid, names)
    histories = {name: grid.cells(pairs.filter(pl.col("class") == name)) for name in names}
    refusals = {
        name: why for name, cells in histories.items() if (why := _refusal(request, name, cells))
    }
    if len(refusals) == len(histories):
        raise InputError(next(iter(refusals.values())), _SETTLE)
    if refusals:
        request.warnings.append(
            Notice(
                "classes-left-out",
                f"Left out {', '.join(refusals)}. {next(iter(refusals.values()))}",
                cure=_SETTLE,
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
                f"Of {len(grid.effort):,} surveyed cells, these are NA since a pair is still "
                f"under review and there is no detection: {', '.join(unknown)}. That biases "
                "occupancy.",
                cure=_SETTLE,
            )
        )

    def files(cells: pl.DataFrame) -> _Files:
        yield "history", grid.matrix(cells, "y")
        yield "probability", grid.matrix(cells, "chance")

    return {name: files(cells) for name, cells in histories.items()}, (
        "Fit occupancy models to the *_history.csv files, never to the probabilities.\n"
        "One false detection makes a site occupied: check the cells whose probability is not "
        "near 1."
    )


def write_queue(request: ExportRequest) -> str:
    refuse_existing_sheet(request.output)
    grid, species = _grid(request), request.named(request.options.species)
    settled = _FOUND.any().over("class", *_CELL)
    pairs = _decided(request, grid, species or request.classes)
    pairs = pairs.filter(_OPEN, ~settled, pl.col("readable")).sort(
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
    about = About(list(dict.fromkeys([*species, *common])), request.record.summary.command_line)
    publish_sheet(queue, about, request.output)
    cells = pairs.select("class", *_CELL).n_unique()
    return (
        f"{counted(len(queue), 'burst')} can settle {counted(cells, 'cell')}. Label them, "
        "and add the filled sheet to your labels.\n"
        f"One find settles a cell, so after the first {cells:,} rows a new run gives a shorter "
        "queue."
    )


def _grid(request: ExportRequest) -> _Grid:
    sequences, options, effort = request.triggered(), request.options, request.fieldwork.effort
    if effort.source is None:
        text = (
            "The effort rests on each site's first and last image, so it is too low if a camera "
            "ran for longer or a site took no image."
        )
        cure = Cure("Give the field dates", option="deployments")
        request.warnings.append(Notice("effort-from-images", text, cure=cure))
    occasions = Occasions(
        options.period.cut(effort.deployments.drop_nulls("start")),
        options.period.cut(effort.periods),
        options.occasion_days,
        options.occasions_from == "site",
    )
    placed = occasions.place(sequences)
    unsure = request.table("labels_used").filter(pl.col("class") == CANNOT_TELL)["sequence"]
    failed = pl.col("top_probability").is_null()
    failed = pl.col("top_probability").is_null()
    unread = request.table("sequences").filter(
        _OPEN, failed | pl.col("sequence").is_in(unsure.implode())
    )
    unread = placed.join(unread.select("sequence", failed=failed), "sequence")
    cells = unread.group_by(_CELL).agg(pl.col("failed").any())
    return _Grid(occasions, occasions.effort(), placed, cells, unread["sequence"])


def _decided(request: ExportRequest, grid: _Grid, names: list[str]) -> pl.DataFrame:
    """The pairs with their decision and cell, and whether a person could still settle them."""
    pairs = request.record.tables["probabilities"].filter(pl.col("class").is_in(names)).collect()
    readable = ~pl.col("sequence").is_in(grid.unreadable.implode())
    return pairs.join(grid.placed, "sequence").with_columns(readable=readable)


def _refusal(request: ExportRequest, name: str, cells: pl.DataFrame) -> str | None:
    summary = request.record.summary
    row = next((row for row in summary.tables.decisions if row.name == name), None)
    if row is None:
        if summary.work.labelled == summary.survey.sequences:
            return None
        return f"The classifier never scores {name}, so an unlabelled burst says nothing of it."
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
        "occupancy far too low."
    )
