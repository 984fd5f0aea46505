"""The deployments table of a result: the one given, or else the one that its run read."""

from datetime import timedelta
from pathlib import Path

from burstcal.errors import InputError
from burstcal.options import ENCODING, DateOrder, TableSource
from burstcal.reading.deployments import Deployments, read_deployments
from burstcal.results.summary import Summary
from burstcal.tabular.source import Source


def deployments_source(
    summary: Summary, given: TableSource, encoding: str, date_order: DateOrder | None
) -> Source | None:
    """A file that the run read is read in the same way, unless an option says otherwise."""
    tables = [each for each in summary.inputs if each.role == "deployments"]
    packages = [each for each in summary.inputs if each.format == "camtrap-dp"]
    known = {each.path: each for each in (*tables, *packages) if each.path}
    if given is None:
        if (given := next(iter(known), None)) is None:
            return None
        if not Path(given).exists():
            raise InputError(
                f"The deployments of this result were in {given}, which is no longer there. Pass "
                "--deployments with its new place."
            )
    if isinstance(given, str | Path) and (before := known.get(str(Path(given).resolve()))):
        encoding = before.encoding if encoding == ENCODING else encoding
        date_order = date_order or before.date_order
    return Source(given, name="the deployments", encoding=encoding, date_order=date_order)


def read_for(summary: Summary, source: Source, utc_offset: str | None) -> Deployments:
    """Clocks are corrected as the scores are read, so a table that comes later is too late."""
    deployments = read_deployments(source, utc_offset)
    corrects = (deployments.rows["correction"] != timedelta(0)).any()
    if corrects and "deployments" not in [each.role for each in summary.inputs]:
        raise InputError(
            f"{source.name} corrects a camera's clock, and this result was made without it. Run "
            "again with that table as --deployments; your labels still count."
        )
    return deployments
