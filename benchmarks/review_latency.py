"""How long the page keeps a person waiting, with 12-megapixel JPEGs. Run it on a quiet machine.

`sheet` and `project` time a key to the next screen, complete and painted. `project` is on
malawi-large with its boxes, which is refitted meanwhile. It also times opening a tile's burst.
`renewal` times a saved answer to the renewed tables, by turns with the checkout of `--against`.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from filelock import FileLock, Timeout
from PIL import Image
from playwright.sync_api import sync_playwright

import burstcal
from benchmarks.replay import DATA, show
from burstcal.project.folder import open_project
from tests.review_server import serving

LINKS_TO_A_FILE = 1000  # Windows allows no more
ON_A_SCREEN = "body[data-row]:not([data-row=done])"
# The second animation frame begins once the first, which holds the new pictures, has been painted.
WATCH_A_KEY = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const kind = () => document.getElementById("label").dataset.shows;
  const name = () => kind() + (kind() === "grid"
    ? all(".cell")[0].dataset.row : document.getElementById("sequence").textContent);
  const isComplete = () => kind() === "grid"
    ? all(".cell").length === all(".cell .loaded").length : all("#stage img")[0]?.naturalWidth;
  const before = name();
  window.waited = new Promise((resolve) => addEventListener("keydown", (event) => {
    const done = () => resolve([kind(), performance.now() - event.timeStamp]);
    const look = () => requestAnimationFrame(name() !== before && isComplete() ? done : look);
    requestAnimationFrame(look);
  }, { capture: true, once: true }));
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


def opened(page, address):
    page.set_default_timeout(600_000)
    page.goto(f"{address}#label")
    page.fill("dialog input", "benchmark")
    page.keyboard.press("Enter")
    page.wait_for_selector(ON_A_SCREEN)


def timed(page, key):
    """What the key brings, `grid` or `burst`, and the milliseconds that this takes."""
    page.wait_for_selector(ON_A_SCREEN)
    page.evaluate(WATCH_A_KEY)
    page.keyboard.press(key)
    waited = page.evaluate("waited")
    page.wait_for_selector(ON_A_SCREEN)
    return waited


def figures(what, waits):
    median, high, longest = np.quantile(waits, [0.5, 0.95, 1]) if len(waits) else [np.nan] * 3
    return {"what": what, "n": len(waits), "median": median, "95th": high, "longest": longest}


def sheet(page, folder, options):
    scores = burstcal.simulate(sequences=options.screens + 1).scores
    images = photographs(scores["image"].unique(), folder / "images")
    burstcal.sample(scores, options.screens + 1, folder / "sheet.csv")
    waits = []
    with serving("review", folder / "sheet.csv", "--images", images) as address:
        opened(page, address)
        for _ in range(options.screens):
            page.wait_for_timeout(1000 * options.pause)
            waits.append(timed(page, "1")[1])
    yield figures("next burst of a sheet", waits)


def is_refitting(project):
    try:
        with FileLock(project / ".project.lock", timeout=0):
            return False
    except Timeout:
        return True


def malawi(folder, answers):
    """A project with so many answers, and the true classes by each sequence's number."""
    scores, boxes, labels = (
        pl.read_csv(DATA / "malawi-large" / f"{name}.csv.gz")
        for name in ("scores", "boxes", "labels")
    )
    places = scores.drop("class", "score").unique()
    boxed = pl.concat([scores, places.join(boxes, "image")], how="diagonal")
    truth = labels.group_by("sequence").agg("class")
    images = photographs(places["image"], folder / "images")
    park = Path(burstcal.start(boxed, folder / "park", images=images))
    drawn = burstcal.sample(park, answers).sheet
    burstcal.add(
        park, labels=drawn.update(truth.with_columns(pl.col("class").list.join("|")), "sequence")
    )
    return park, dict(open_project(park).register.join(truth, "sequence")["number", "class"].rows())


def project(page, folder, options):
    park, truth = malawi(folder, options.answers)
    waits, opening = [], []
    with serving("review", park) as address:
        opened(page, address)
        keyed = page.evaluate("fetch('/api/state').then((reply) => reply.json())")["keys"]
        keys = {name: str(key) for key, name in enumerate(["empty", *keyed])}
        for _ in range(options.screens):
            begun, row = time.monotonic(), page.get_attribute("body", "data-row")
            if row.startswith("grid"):
                size, key = mark_exceptions(page, truth, keys), "Enter"
                opening.append(timed(page, "+")[1])
                timed(page, "Escape")
            else:
                size, key = 0, keys.get(truth[int(row)][0], "/")
            due = begun + options.pause + size * options.tile_pause
            # A refit may be shorter than the pause, so a single burst's key comes at once in one.
            while time.monotonic() < due and (size or not is_refitting(park)):
                page.wait_for_timeout(50)
            waits.append((is_refitting(park), *timed(page, key)))
    waits = pl.DataFrame(waits, ["refitting", "kind", "wait"], orient="row")
    yield figures("next screen of malawi-large", waits["wait"].to_numpy())
    yield figures("of those, grids", waits.filter(kind="grid")["wait"].to_numpy())
    yield figures("of those, during a refit", waits.filter("refitting")["wait"].to_numpy())
    yield figures("a tile's whole burst", opening)


def mark_exceptions(page, truth, keys):
    """Returns the number of tiles."""
    guess = page.text_content("#answer").removeprefix("Are these all ").removesuffix("?")
    rows = page.eval_on_selector_all(".cell", "all => all.map((each) => +each.dataset.row)")
    for row in rows:
        page.keyboard.press("ArrowRight")
        if guess not in truth[row]:
            page.keyboard.press(keys.get(truth[row][0], "/"))
    return len(rows)


def renewal(page, folder, options):
    """Each checkout makes its own project, from the same scores and the same random answers."""
    scores = DATA / "malawi-large" / "scores.csv.gz"
    truth = pl.read_csv(scores.with_name("labels.csv.gz")).group_by("sequence")
    truth = truth.agg(pl.col("class").str.join("|"))
    images = photographs(pl.read_csv(scores)["image"].unique(), folder / "images")
    checkouts = {"this": Path(__file__).parents[1], "other": options.against}
    with ExitStack() as stack:
        pages = {}
        for name in filter(checkouts.get, checkouts):
            park, drawn = folder / name, folder / f"{name}.csv"
            env = os.environ | {"PYTHONPATH": str(checkouts[name].resolve() / "src")}
            command(env, "start", scores, "--images", images, "-o", park)
            command(env, "sample", park, "-n", options.answers, "-o", drawn)
            pl.read_csv(drawn, infer_schema=False).update(truth, "sequence").write_csv(drawn)
            command(env, "add", park, "--labels", drawn)
            pages[name] = page.context.browser.new_page()
            opened(pages[name], stack.enter_context(serving("review", park, env=env)))
        turns = [[renewed(each) for each in pages.values()] for _ in range(options.rounds + 1)]
    medians = dict(zip(pages, np.median(turns[1:], axis=0), strict=True))  # the first has imports
    if options.against:
        medians["ratio"] = medians["this"] / medians["other"]
    for name, row in medians.items():
        columns = ("tables", "their CPU", "report too", "its CPU")
        yield {"checkout": name, **dict(zip(columns, row, strict=True))}


def command(env, *words):
    words = [sys.executable, "-m", "burstcal", *map(str, words)]
    subprocess.run(words, env=env, check=True, capture_output=True)


def clocks():
    """The time, and the CPU time of the servers and their workers."""
    own = psutil.Process()
    servers = [each for each in own.children(recursive=True) if each.name() == own.name()]
    return np.array([time.monotonic(), sum(sum(each.cpu_times()[:2]) for each in servers)])


def renewed(page):
    page.click("#tabs >> text=Label")
    row = page.wait_for_selector(ON_A_SCREEN).get_attribute("data-row")
    page.keyboard.press("Enter" if row.startswith("grid") else "0")
    page.wait_for_selector(f"{ON_A_SCREEN}:not([data-row='{row}'])")
    begun = clocks()
    page.click("#tabs >> text=Results")
    page.wait_for_selector("#verdict")
    tables = clocks() - begun
    page.frame_locator("iframe").locator("h1").wait_for()
    return [*tables, *(clocks() - begun)]


def main():
    parts = {part.__name__: part for part in (sheet, project, renewal)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--screens", type=int, default=150)
    parser.add_argument("--answers", type=int, default=600, help="that the project begins with")
    parser.add_argument("--pause", type=float, default=1, help="seconds on each screen")
    parser.add_argument("--tile-pause", type=float, default=0.25, help="and on each of its tiles")
    parser.add_argument("--against", type=Path, help="another checkout, for `renewal`")
    parser.add_argument("--rounds", type=int, default=5, help="of `renewal`")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for part in [parts[options.only]] if options.only else parts.values():
            page = browser.new_page(viewport={"width": 1400, "height": 800})
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                rows = list(part(page, Path(folder), options))
            page.close()
            load = f"load {psutil.getloadavg()[1]:.1f} on {os.cpu_count()} cores"
            unit, digits = ("Median seconds", 2) if part is renewal else ("Milliseconds", 0)
            show(f"{unit}, at {load}", rows, digits)


if __name__ == "__main__":
    main()
