"""The files that are made from a survey's tables, each only when it is asked for."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from burstcal.report.estimate_charts import Chart, charts_of
from burstcal.report.estimate_page import estimate_page
from burstcal.report.figures import ImageKind, image_of, styled
from burstcal.report.workbook import workbook_of
from burstcal.results.estimate.estimating import Estimated
from burstcal.stored.result_folder import REPORT
from burstcal.tabular.csv_output import write_csv

WORKBOOK, FIGURES = "tables.xlsx", "figures"
_KINDS: tuple[ImageKind, ...] = ("svg", "png")


def names_of(found: Estimated) -> list[str]:
    figures = [f"{FIGURES}/{stem}.{kind}" for stem in charts_of(found) for kind in _KINDS]
    return [REPORT, WORKBOOK, *(f"{name}.csv" for name in found.tables), *figures]


def content_of(found: Estimated, name: str) -> bytes:
    """Of one of `names_of`."""
    stem, _, kind = name.removeprefix(f"{FIGURES}/").rpartition(".")
    if name == WORKBOOK:
        return _workbook(found)
    if name == REPORT:
        charts = charts_of(found)
        return estimate_page(found, charts, lambda stem: _images(charts[stem], ["svg"])[0]).encode()
    if kind == "csv":
        return _csv(found.tables[stem])
    return _images(charts_of(found)[stem], [each for each in _KINDS if each == kind])[0]


def handed_on(found: Estimated) -> Iterator[tuple[str, bytes]]:
    """Every file but the CSVs, with each figure drawn once."""
    svgs, charts = {}, charts_of(found)
    for stem, chart in charts.items():
        svgs[stem], png = _images(chart, list(_KINDS))
        yield f"{FIGURES}/{stem}.svg", svgs[stem]
        yield f"{FIGURES}/{stem}.png", png
    yield WORKBOOK, _workbook(found)
    yield REPORT, estimate_page(found, charts, svgs.__getitem__).encode()


def _images(chart: Chart, kinds: list[ImageKind]) -> list[bytes]:
    with styled():
        figure = chart.draw()
        return [image_of(figure, kind) for kind in kinds]


def _workbook(found: Estimated) -> bytes:
    summary = found.summary
    verdict = [f"{title} {' '.join(lines)}" for title, lines in summary.verdict.items()]
    return workbook_of(found.tables, [*verdict, *summary.warnings, summary.methods])


def _csv(table: pl.DataFrame) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_csv(table, path := Path(folder, "table.csv"))
        return path.read_bytes()
