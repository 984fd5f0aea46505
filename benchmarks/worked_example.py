"""The figures and the pictures of docs/guide.md, from the demo's simulated project.

The simulator's truth answers in a person's place. `--pictures docs/images` needs Chromium.
"""

import argparse
import io
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from PIL import Image
from playwright.sync_api import sync_playwright

import burstcal
from burstcal.api.demo_review import _SURVEY, demo_project
from burstcal.api.review import project_page
from burstcal.options import SEED
from burstcal.report.numbers import figure, spelled
from burstcal.survey.simulator import survey_tables

BATCHES, BATCH, WIDTH, TILES = 3, 100, 1100, 12


def true_labels() -> pl.DataFrame:
    """The `class` of each image's whole sequence."""
    tables = survey_tables(_SURVEY, SEED)
    truth = tables["labels"].group_by("sequence").agg(pl.col("class").sort().str.join("|"))
    return tables["scores"].select("sequence", "image").unique().join(truth, "sequence")


def answer(project: Path, truth: pl.DataFrame, n: int) -> None:
    sheet = burstcal.sample(project, n).sheet
    sheet = sheet.with_columns(image=pl.col("images").str.split("|").list.first())
    filled = sheet.update(truth.select("image", "class"), on="image").drop("image")
    print(str(burstcal.add(project, labels=filled)).partition("Next:")[0])


def photograph(project: Path, report: Path, pictures: Path) -> None:
    """The report's first page, and a full grid of the next batch."""

    def save(name: str, png: bytes) -> None:
        Image.open(io.BytesIO(png)).quantize(200).save(pictures / f"{name}.png", optimize=True)

    with sync_playwright() as playwright, project_page(project) as address:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 700})
        page.goto(report.as_uri())
        end = page.get_by_role("heading", name="Species", exact=True).bounding_box()["y"] - 16
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": end}
        save("report", page.screenshot(full_page=True, clip=clip))
        page.context.add_cookies([{"name": "burstcal-labeller", "value": "Ada", "url": address}])
        page.goto(f"{address}#label")
        row = None
        while True:
            shown = page.wait_for_selector(f"body[data-row]:not([data-row='{row}'])")
            row = shown.get_attribute("data-row")
            page.wait_for_timeout(500)
            tiles = page.locator(".cell").count()
            if tiles >= TILES and "empty" not in page.inner_text("#answer"):
                break
            page.keyboard.press("Enter" if tiles else "?")
        save("grid", page.screenshot())
        browser.close()


def for_a_paper(tables: burstcal.EstimateResult, full: burstcal.EstimateResult) -> Iterator[str]:
    rates = tables.rates.filter(by="survey")
    ratios = tables.contrasts.filter(group="forest").select("class", "ratio", "lower", "upper")
    counted = full.rates.filter(by="survey").select("class", full_review="events")
    rows = rates.join(ratios, "class").join(counted, "class").sort("events", descending=True)
    for row in rows.iter_rows(named=True):
        events = "{} ({})".format(*spelled(row, "events"))
        ratio = "{} ({} to {})".format(*(figure(row[n]) for n in ("ratio", "lower", "upper")))
        cells = row["class"], events, figure(row["rate"]), ratio, str(row["full_review"])
        yield f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path)
    pictures, truth = parser.parse_args().pictures, true_labels()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = demo_project(folder, SEED)
        for _ in range(BATCHES):
            answer(project, truth, BATCH)
        tables = burstcal.estimate(project, folder / "tables", by="habitat")
        full = burstcal.run(
            folder / "simulated/scores.json",
            truth.select("image", "class"),
            deployments=folder / "simulated/deployments.csv",
        )
        print(tables, *for_a_paper(tables, burstcal.estimate(full)), sep="\n")
        if pictures:  # last, since it gives the project careless answers
            photograph(project, folder / "tables/report.html", pictures)


if __name__ == "__main__":
    main()
