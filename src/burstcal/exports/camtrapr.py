"""camtrapR's record table: of the accepted pairs, the likely ones, or plausible surveys."""

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted
from burstcal.exports import completed
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.results.estimate.events import events_among, independent, require_independence
from burstcal.results.fitted import FittedSurvey
from burstcal.tabular.csv_output import write_csv

MOST_RECORDS = 5_000_000
_UNITS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400}
# Enough plausible surveys to say roughly how many records a full review would give.
_SURVEYS_FOR_A_FIGURE = 20
_NOTICEABLE = 0.02


def write(request: Request) -> str:
    asked = request.options
    require_independence(asked.independence_minutes)
    request.timed_sequences()
    survey = FittedSurvey(request.record, None)
    sequences = survey.table.with_row_index("row").filter(~pl.col("time_lapse"))
    if completed.is_asked(request):
        names = completed.usable_species(request, survey)
        _require_room(sum(survey.of(name).expected for name in names), asked.surveys)
        rows = completed.records(request, survey, names).join(sequences, "row")
    else:
        rows = request.pairs("accept").filter(pl.col("class").is_in(request.species()))
        rows = rows.join(sequences, "sequence").with_columns(survey=1)
    rows = rows.sort("survey", "site", "class", "row")
    group = rows.select(pl.struct("survey", "site", "class").rle_id()).to_series()
    rows = rows.with_columns(group=group).filter(
        independent(
            group.cast(pl.Int64).to_numpy(),
            survey.sequences.seconds[rows["row"].to_numpy()],
            asked.independence_minutes,
        )
    )
    if not completed.is_asked(request):
        request.warnings.extend(_undercount(request, survey, rows))
    with request.to_file() as draft:
        write_csv(_record_table(request, rows), draft, time_layout="%Y-%m-%d %H:%M:%S")
    apart = f"at least {asked.independence_minutes:g} minutes apart for each site and species"
    if asked.surveys:
        return (
            f"It has {counted(asked.surveys, 'plausible survey')}, with records {apart}.\n"
            "Analyse each value of the column Survey by itself, and pool the answers."
        )
    return f"It has {counted(len(rows), 'record')}, {apart}."


def _record_table(request: Request, rows: pl.DataFrame) -> pl.DataFrame:
    first = request.files().unique("sequence", keep="first").select("sequence", "folder", "name")
    start = pl.col("start")
    pause = pl.when(pl.col("group").diff() == 0).then(start.diff().dt.total_seconds()).otherwise(0)
    return (
        rows.drop("name")
        .join(first, "sequence", maintain_order="left")
        .select(
            *[pl.col("survey").alias("Survey")] * bool(request.options.surveys),
            Station="site",
            Species="class",
            DateTimeOriginal=start,
            Date=start.dt.date(),
            Time=start.dt.strftime("%H:%M:%S"),
            **{f"delta.time.{unit}": (pause / size).round(1) for unit, size in _UNITS.items()},
            Directory="folder",
            FileName="name",
        )
    )


def _require_room(each: float, surveys: int) -> None:
    if surveys > 1 and each * surveys > MOST_RECORDS:
        raise InputError(
            f"{surveys:,} surveys of about {each:,.0f} sequences each are past the limit of "
            f"{MOST_RECORDS:,} rows. Ask for fewer --surveys, or for some --species at a time."
        )


def _undercount(request: Request, survey: FittedSurvey, rows: pl.DataFrame) -> list[Notice]:
    """The figure is of the classes for which the model may be believed."""
    names = [name for name in request.species() if survey.basis(name).is_drawn]
    kept = rows["class"].is_in(names).sum()
    full = sum(_events_of_a_full_review(request, survey, name) for name in names)
    waiting = len(request.pairs("review").filter(pl.col("class").is_in(request.species())))
    sentences = []
    if waiting:
        sentences.append(
            f"Left out {counted(waiting, 'pair')} still under review, so a missing record is not "
            "an absence."
        )
    if kept < (1 - _NOTICEABLE) * full:
        sentences.append(
            f"Accepted records undercount by about {1 - kept / full:.0%}: {kept:,}, where a full "
            f"review would give about {full:,}. Add --likely or --surveys, or use `burstcal "
            "estimate`."
        )
    return [Notice("under-review", " ".join(sentences))] if sentences else []


def _events_of_a_full_review(request: Request, survey: FittedSurvey, name: str) -> int:
    asked, triggered = request.options, ~survey.table["time_lapse"].to_numpy()
    counts = [
        events_among(each.take(triggered[each.row]), survey.sequences, asked.independence_minutes)
        for each in survey.surveys(survey.of(name), _SURVEYS_FOR_A_FIGURE, asked.seed)
    ]
    return int(np.median(np.concatenate([each.counts for each in counts])))
