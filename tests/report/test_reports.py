import copy
from itertools import pairwise

import polars as pl
import pytest

import burstcal
from burstcal.api.result import record_of
from burstcal.report import verdict
from burstcal.tools.check.result import _repair_curve

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def pages(survey, tmp_path_factory):
    folder, rename = tmp_path_factory.mktemp("pages"), pl.col("class").replace("deer", HOSTILE)
    found = burstcal.run(
        survey.scores.with_columns(rename),
        survey.labels.with_columns(rename),
        folder / "run",
        scope="class",
    )
    pairs = found.probabilities.drop_nulls("label")
    burstcal.check(
        pairs,
        folder / "check",
        probability="probability",
        outcome="label",
        by="class",
        repair="platt",
    )
    burstcal.thresholds(
        pairs,
        folder / "thresholds",
        class_column="class",
        confidence_column="probability",
        verdict_column="label",
    )
    return folder


@pytest.mark.parametrize(
    "name", ["run/report.html", "check/report.html", "thresholds/calibration.html"]
)
def test_a_page_stands_alone_and_shows_names_as_text(browser, pages, name):
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on(
        "request", lambda request: request.url.startswith("data:") or events.append(request.url)
    )
    page.goto((pages / name).as_uri())
    assert events == [(pages / name).as_uri()]
    assert HOSTILE in page.inner_text("body")
    assert page.locator("script").count() == 0
    assert page.locator("figure").count() >= 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size({"width": 700, "height": 900})
    tables = "[...document.querySelectorAll('.scroll')]"
    assert page.evaluate(f"{tables}.every(each => each.scrollWidth <= each.clientWidth)")
    page.close()


def test_no_legend_covers_data(result):
    for figure in result.figures.values():
        figure.draw_without_rendering()
        legend = figure.legends[0].get_window_extent()
        assert not legend.overlaps(figure.axes[0].get_window_extent())
        assert legend.x0 >= 0


def test_a_class_that_is_off_gets_a_next_step(result):
    def steps(judged):
        summary = copy.deepcopy(record_of(result).summary)
        summary.metrics.calibration = "holds"
        for row in summary.tables.classes:
            row.calibration = judged
        return " ".join(verdict.of_survey(summary)["What next?"])

    assert "--favour" in steps("off")
    assert "--favour" not in steps("holds")


@pytest.mark.parametrize("rows", [400, 20_000])
def test_the_labels_of_the_repair_curve_stand_apart(rows):
    sizes = [size for size in (25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000) if size < rows]
    curve = pl.DataFrame({"model": "platt", "rows": sizes, "gain": 0.01})
    figure = _repair_curve(curve)
    figure.draw_without_rendering()
    labels = [each for each in figure.axes[0].get_xticklabels(which="both") if each.get_text()]
    assert [each.get_text() for each in labels] == [f"{size:,}" for size in sizes]
    assert not any(
        a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(labels)
    )
