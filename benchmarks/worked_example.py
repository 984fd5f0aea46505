"""The figures and the report's pictures in docs/guide.md, from the demo's simulated project.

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
from burstcal.options import SEED
from burstcal.report.estimate_text import figure, spelled
from burstcal.survey.simulator import survey_tables

BATCHES, BATCH, WIDTH = 3, 100, 1000
# Each picture's report, and the headings at which it starts and ends.
PICTURES = {
    "survey-rates": ("tables", "How often each was recorded", "Through the months"),
    "survey-activity": ("tables", "Activity", "Overlap"),
    "report": ("project/result", "Calibration report", "Decisions"),
}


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


def photograph(folder: Path, pictures: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 600})
        for name, (report, *titles) in PICTURES.items():
            page.goto((folder / report / "report.html").as_uri())
            top, end = (
                page.get_by_role("heading", name=title).first.bounding_box()["y"] - 16
                for title in titles
            )
            clip = {"x": 0, "y": top, "width": WIDTH, "height": end - top}
            taken = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
            taken.quantize(128).save(pictures / f"{name}.png", optimize=True)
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
        if pictures:
            photograph(folder, pictures)
        answer(project, truth, truth["sequence"].n_unique() - BATCHES * BATCH)
        print(tables, *for_a_paper(tables, burstcal.estimate(project)), sep="\n")


if __name__ == "__main__":
    main()
