"""camtrapR's record table: of the likely pairs, the accepted ones, or plausible surveys."""

import polars as pl

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.exports import records
from burstcal.exports.privacy import Privacy, privacy_of
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.options import INDEPENDENCE_MINUTES
from burstcal.results.estimate.animals import counts_of
from burstcal.results.estimate.events import independent, require_independence
from burstcal.tabular.csv_output import write_csv

MOST_RECORDS = 5_000_000
_UNITS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400}
# Enough plausible surveys to say roughly how many records a full review would give.
_SURVEYS_FOR_A_FIGURE = 20
_NOTICEABLE = 0.02


def write(request: ExportRequest) -> str:
    asked, minutes = request.options, request.options.independence_minutes
    require_independence(minutes)
    sequences, privacy = request.triggered(), privacy_of(request)
    if asked.surveys:
        names = records.usable(request, privacy.shown)
        _require_room(sum(request.fitted.of(name).expected for name in names), asked.surveys)
        pairs = records.drawn(request, names, asked.surveys)
    else:
        pairs = records.taken(request, privacy.shown).select("sequence", "class", survey=1)
    pairs = pairs.join(counts_of(request.fitted), ["sequence", "class"], how="left")
    rows = _events(pairs, sequences, minutes)
    if asked.accepted:
        request.warnings.extend(_undercount(request, privacy.shown, sequences, rows))
    with request.to_file() as draft:
        write_csv(_record_table(request, rows, privacy), draft, time_layout="%Y-%m-%d %H:%M:%S")
    return "\n".join(_advice(request, rows, privacy))


def _events(pairs: pl.DataFrame, sequences: pl.DataFrame, minutes: float) -> pl.DataFrame:
    """The first pair of each event, with the largest `count` of its pairs where they have one."""
    rows = pairs.join(sequences.select("sequence", "site", "start"), "sequence")
    rows = rows.sort("survey", "site", "class", "start", "sequence")
    rows = rows.with_columns(group=pl.struct("survey", "site", "class").rle_id().cast(pl.Int64))
    seconds = rows["start"].dt.epoch("s").to_numpy()
    rows = rows.with_columns(kept=independent(rows["group"].to_numpy(), seconds, minutes))
    if "count" in rows.columns:
        largest = pl.col("count", "counted").sort_by("count", "counted").last()
        rows = rows.with_columns(largest.over(pl.col("kept").cum_sum()))
    return rows.filter("kept")


def _record_table(request: ExportRequest, rows: pl.DataFrame, privacy: Privacy) -> pl.DataFrame:
    """An animal beside a person keeps its record, so that rates hold, but names no picture."""
    first = request.files(rows.filter(~privacy.covers())).unique("sequence", keep="first")
    start = pl.col("start")
    pause = pl.when(pl.col("group").diff() == 0).then(start.diff().dt.total_seconds()).otherwise(0)
    rows = rows.join(
        first.select("sequence", "folder", "name"), "sequence", how="left", maintain_order="left"
    )
    return rows.select(
        **({"Survey": pl.col("survey")} if request.options.surveys else {}),
        Station="site",
        Species="class",
        DateTimeOriginal=start,
        Date=start.dt.date(),
        Time=start.dt.strftime("%H:%M:%S"),
        **{f"delta.time.{unit}": (pause / size).round(1) for unit, size in _UNITS.items()},
        Directory="folder",
        FileName="name",
        Count="count",
        CountFrom=pl.when("counted")
        .then(pl.lit("person"))
        .when(~pl.col("counted"))
        .then(pl.lit("boxes")),
        **({"Year": start.dt.year()} if request.options.by else {}),
    )


def _advice(request: ExportRequest, rows: pl.DataFrame, privacy: Privacy) -> list[str]:
    asked = request.options
    size = counted(len(rows), "accepted record" if asked.accepted else "likely record")
    if asked.surveys:
        size = f"{counted(asked.surveys, 'plausible survey')}, with records"
    lines = [
        f"It has {size}, at least {asked.independence_minutes:g} minutes apart for each site and "
        "species."
        if asked.independence_minutes
        else f"It has {size}, one for each burst and species. One visit can give several: for "
        f"rates, keep them apart as the survey's tables do ({INDEPENDENCE_MINUTES:g} minutes by "
        "default)."
    ]
    if asked.surveys:
        lines.append("Analyse each value of the column Survey by itself, and pool the answers.")
    if privacy.hidden:
        lines.append(
            f"Left out the records of {listed(privacy.hidden)}, and the file names of the "
            f"{counted(len(privacy.sequences), 'burst')} that may hold one."
        )
    return lines


def _require_room(each: float, surveys: int) -> None:
    if surveys > 1 and each * surveys > MOST_RECORDS:
        raise InputError(
            f"{surveys:,} surveys of about {each:,.0f} bursts each are past the limit of "
            f"{MOST_RECORDS:,} rows.",
            Cure("Ask for some species at a time, or for fewer", option="surveys"),
        )


def _undercount(
    request: ExportRequest, shown: list[str], sequences: pl.DataFrame, rows: pl.DataFrame
) -> list[Notice]:
    """The figure is of the classes for which the model may be believed."""
    names = [name for name in shown if request.fitted.basis(name).is_drawn]
    kept, minutes = int(rows["class"].is_in(names).sum()), request.options.independence_minutes
    drawn = (records.drawn(request, [name], _SURVEYS_FOR_A_FIGURE) for name in names)
    full = sum(len(_events(each, sequences, minutes)) for each in drawn) / _SURVEYS_FOR_A_FIGURE
    waiting = request.pairs("review").filter(pl.col("class").is_in(shown))
    sentences = []
    if count := len(waiting.join(sequences, "sequence", how="semi")):
        sentences.append(
            f"Left out {counted(count, 'pair')} still under review, so a missing record is not "
            "an absence."
        )
    if kept < (1 - _NOTICEABLE) * full:
        sentences.append(
            f"Accepted records undercount by about {1 - kept / full:.0%}: {kept:,}, where a full "
            f"review would give about {full:,.0f}."
        )
    cure = Cure("For numbers to quote, leave out", option="accepted")
    return [Notice("under-review", " ".join(sentences), cure=cure)] if sentences else []
