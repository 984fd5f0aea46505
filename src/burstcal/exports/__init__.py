"""Writers of other tools' formats. A new one is one module and one entry in `FORMATS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace

from burstcal.errors import Cure, InputError, listed
from burstcal.exports import (
    camtrap_dp,
    camtrapr,
    deployments_template,
    detection_history,
    folders,
    megadetector,
    parquet,
    timelapse,
)
from burstcal.exports.options import ExportFormat, Exporting
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice


@dataclass(frozen=True)
class Format:
    write: Callable[[ExportRequest], str] | None  # returns what to do with it; None needs no result
    suffix: str  # of its one file; empty for a folder
    options: frozenset[str] = frozenset()  # those that take effect


_PERIOD = frozenset({"from_", "until"})
_FIELD = frozenset({"deployments", "utc_offset", "encoding", "date_order"})
_RECORDS = _PERIOD | _FIELD | {"by", "species", "accepted", "likely", "keep_people", "hide"}
_FOR_R = _RECORDS | {"surveys", "seed"}
_OCCASIONS = {"occasion_days", "occasions_from"}
_PACKAGE = {"sampling_design", "title", "contributor", "license", "media_license"}
_PACKAGE |= {"scientific_names", "round_coordinates", "root"}
# To ignore one of these would write other records than were asked for.
_BINDING = (_FOR_R - _FIELD - {"seed", "keep_people"}) | {"round_coordinates"}

FORMATS: dict[ExportFormat, Format] = {
    "camtrap-dp": Format(camtrap_dp.write, "", _RECORDS | _PACKAGE),
    "camtrapr": Format(camtrapr.write, ".csv", _FOR_R | {"independence_minutes", "root"}),
    "detection-history": Format(detection_history.write, "", _FOR_R | _OCCASIONS),
    "occupancy-queue": Format(
        detection_history.write_queue, ".csv", _PERIOD | _FIELD | _OCCASIONS | {"species"}
    ),
    "folders": Format(folders.write, "", _RECORDS | {"images", "link"}),
    "timelapse": Format(timelapse.write, ".csv", _PERIOD | {"hide", "root"}),
    "megadetector": Format(megadetector.write, ".json", _PERIOD | {"hide", "root"}),
    "parquet": Format(parquet.write, ""),
    "deployments-template": Format(deployments_template.write, ".csv"),
    "answers": Format(None, ".csv"),
}


def idle_options(to: ExportFormat, options: Exporting) -> Iterator[Notice]:
    """An option that the format cannot follow is refused, or named if it can do no harm."""
    for each in fields(options):
        value = getattr(options, each.name)
        unset = value is None if each.default is None else value == each.default
        if unset or each.name in FORMATS[to].options:
            continue
        takers: list[str] = [name for name in FORMATS if each.name in FORMATS[name].options]
        text = f"One of the options is for {listed(takers)}, and not for {to}."
        cure = Cure("Leave it out", option=each.name.rstrip("_"))
        # Only a package holds coordinates, and only pictures could still give them away.
        if each.name in _BINDING and (each.name != "round_coordinates" or to == "folders"):
            raise InputError(text, cure)
        yield Notice("idle-option", text, cure=cure)


def write_export(request: ExportRequest) -> str:
    """By year, a format that is a folder gets one for each year."""
    form = FORMATS[request.format]
    assert form.write is not None
    if request.options.by is None or form.suffix:
        return form.write(request)
    advice = []
    for year in request.surveyed()["start"].dt.year().unique().sort():
        period = request.options.period
        options = replace(
            request.options,
            from_=max(str(period.opens.date()), f"{year}-01-01"),
            until=min(str(period.last_day or "9999"), f"{year}-12-31"),
        )
        part = replace(request, output=request.output / str(year), options=options)
        advice.append(f"{year}: {form.write(part)}")
    return "\n".join(advice)
