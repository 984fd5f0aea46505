"""How long the page keeps a person waiting, with 12-megapixel JPEGs.

`sheet` and `project` time a key to the next burst on screen; `project` is on malawi-large, which is
refitted meanwhile. `grid` times the first row of 60 crops. Run it on a quiet machine.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock, Timeout
from PIL import Image
from playwright.sync_api import sync_playwright

import burstcal
from benchmarks.replay import DATA, show
from burstcal.api.demo_review import demo_project
from tests.review_server import serving

LINKS_TO_A_FILE = 1000  # Windows allows no more
ON_A_BURST = "body[data-row]:not([data-row=done])"
# The second animation frame begins once the first, which holds the new image, has been painted.
WATCH_KEYS = """() => {
  window.waits = [];
  const shown = () => document.getElementById("sequence").textContent;
  addEventListener("keydown", (event) => {
    const before = shown();
    const look = () => shown() !== before && document.querySelector("#stage img")?.naturalWidth
      ? requestAnimationFrame(() => waits.push(performance.now() - event.timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""
TIME_A_GRID = """async (name) => {
  const frame = () => new Promise(requestAnimationFrame);
  const begun = performance.now();
  const tiles = () => [...document.querySelectorAll(".gallery .tile")];
  async function until(wanted) {
    do await frame();
    while (!tiles().length || !tiles().filter(wanted).every((t) => t.querySelector(".loaded")));
    await Promise.all(tiles().filter(wanted).map((tile) => tile.querySelector("img").decode()));
    await frame();
    return performance.now() - begun;
  }
  location.hash = `look?name=${name}`;
  const row = await until((tile) => tile.offsetTop === tiles()[0].offsetTop);
  const screen = await until((tile) => tile.getBoundingClientRect().top < innerHeight);
  return { row, screen, tiles: tiles().length };
}"""


def photographs(names, folder):
    """All are links to one picture of noise, which is as slow to decode as foliage."""
    noise = np.random.default_rng(0).integers(0, 256, (750, 1000, 3), dtype=np.uint8)
    folder.mkdir(exist_ok=True)
    source = folder.with_name("noise.jpg")
    Image.fromarray(noise).resize((4000, 3000), Image.Resampling.BICUBIC).save(source, quality=80)
    for number, path in enumerate(folder / name for name in names):
        path.parent.mkdir(exist_ok=True)
        if number % LINKS_TO_A_FILE:
            path.hardlink_to(source)
        else:
            source = shutil.copyfile(source, path)
    return folder


def opened(page, address, *, asks_name):
    page.set_default_timeout(120_000)
    page.goto(address)
    if asks_name:
        page.fill("dialog input", "benchmark")
        page.keyboard.press("Enter")
        page.wait_for_selector("dialog", state="detached")
    page.wait_for_selector(ON_A_BURST)


def waits_of(page, options, next_key, hurry=lambda: False):
    page.evaluate(WATCH_KEYS)
    for number in range(options.answers):
        due = time.monotonic() + options.pause
        while time.monotonic() < due and not hurry():
            page.wait_for_timeout(50)
        page.wait_for_selector(ON_A_BURST)
        page.keyboard.press(next_key())
        page.wait_for_function("n => waits.length > n", arg=number, polling=100)
    return np.array(page.evaluate("waits"))


def figures(what, waits):
    median, high, longest = np.quantile(waits, [0.5, 0.95, 1]) if len(waits) else [np.nan] * 3
    return {"what": what, "n": len(waits), "median": median, "95th": high, "longest": longest}


def sheet(page, folder, options):
    scores = burstcal.simulate(sequences=options.answers + 1).scores
    images = photographs(scores["image"].unique(), folder / "images")
    burstcal.sample(scores, options.answers + 1, folder / "sheet.csv")
    with serving("review", folder / "sheet.csv", "--images", images) as address:
        opened(page, address, asks_name=False)
        yield figures("next burst of a sheet", waits_of(page, options, lambda: "1"))


def is_refitting(project):
    try:
        with FileLock(project / ".project.lock", timeout=0):
            return False
    except Timeout:
        return True


def project(page, folder, options):
    scores, labels = (DATA / "malawi-large" / f"{name}.csv.gz" for name in ("scores", "labels"))
    truth = pl.read_csv(labels).group_by("sequence").agg(pl.col("class").str.join("|"))
    truth = dict(truth.rows())
    images = photographs(pl.read_csv(scores)["image"].unique(), folder / "images")
    park = Path(burstcal.start(scores, folder / "park", images=images))
    drawn = burstcal.sample(park, 300).sheet
    said = pl.col("sequence").replace_strict(truth).alias("class")
    burstcal.add(park, labels=drawn.with_columns(said))
    refitting = []
    with serving("review", park) as address:
        opened(page, address, asks_name=True)
        keyed = page.request.get(f"{address}api/sheet").json()["keys"]
        keys = {name: str(key) for key, name in enumerate(["empty", *keyed])}

        def next_key():
            refitting.append(is_refitting(park))
            return keys.get(truth[page.text_content("#sequence")], "/")

        # A refit is shorter than the pause, so the keys come at once while one runs.
        waits = waits_of(page, options, next_key, hurry=lambda: is_refitting(park))
    yield figures("next burst of malawi-large", waits)
    refits = (np.diff(refitting, prepend=0) > 0).sum()
    yield figures(f"of those, during {refits} refits", waits[refitting])


def grid(page, folder, options):
    park, images = demo_project(folder, 0), folder / "simulated" / "images"
    names = [path.relative_to(images) for path in images.rglob("*.jpg")]
    shutil.rmtree(images)
    photographs(names, images)
    times = []
    with serving("review", park) as address:
        opened(page, address, asks_name=True)
        for name in ("deer", "boar", "fox", "badger", "hare") * 2:
            page.goto(f"{address}#look")
            page.reload()  # which leaves no picture in the browser's cache
            page.wait_for_selector(".tile .loaded")
            page.wait_for_load_state("networkidle")
            times.append(page.evaluate(TIME_A_GRID, name))
    full = [each for each in times if each["tiles"] == 60]
    yield figures("first row of 60 crops", [each["row"] for each in full])
    yield figures("all of them that are in view", [each["screen"] for each in full])


def main():
    parts = {part.__name__: part for part in (sheet, project, grid)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--answers", type=int, default=200)
    parser.add_argument("--pause", type=float, default=1, help="seconds before each key")
    options, rows = parser.parse_args(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for part in [parts[options.only]] if options.only else parts.values():
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                rows += part(page, Path(folder), options)
            page.close()
    show("Milliseconds", rows, 0)


if __name__ == "__main__":
    main()
