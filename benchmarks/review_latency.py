"""From a key to the next burst on screen: 12-megapixel JPEGs, five to a burst, a key every 2 s."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import burstcal
from benchmarks.replay import show
from tests.review_server import serving

BURSTS = 61
# The second animation frame begins once the first, which holds the new image, has been painted.
WATCH = """() => {
  window.waits = [];
  addEventListener("keydown", (event) => {
    const before = document.body.dataset.row;
    const moved = () => document.body.dataset.row !== before;
    const look = () => moved() && document.querySelector("#stage img").naturalWidth
      ? requestAnimationFrame(() => waits.push(performance.now() - event.timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, scores = Path(name), burstcal.simulate(sequences=BURSTS).scores
        noise = np.random.default_rng(0).integers(0, 256, (750, 1000, 3), dtype=np.uint8)
        Image.fromarray(noise).resize((4000, 3000), Image.Resampling.BICUBIC).save(
            folder / "a.jpg", quality=80
        )
        (folder / "site01").mkdir()
        for image in scores["image"]:
            (folder / image).hardlink_to(folder / "a.jpg")
        burstcal.sample(scores, BURSTS, folder / "sheet.csv")
        with serving("review", folder / "sheet.csv", "--images", folder) as address:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.wait_for_selector("#stage img")
            page.evaluate(WATCH)
            for _ in range(BURSTS - 1):
                page.wait_for_timeout(2000)
                page.keyboard.press("1")
            page.wait_for_function("n => waits.length === n", arg=BURSTS - 1)
            waits = page.evaluate("waits")
        size = (folder / "a.jpg").stat().st_size / 1e6
    figures = {
        "median": np.median(waits),
        "95th percentile": np.quantile(waits, 0.95),
        "longest": max(waits),
    }
    show(f"Milliseconds over {len(waits)} answers, {size:.1f} MB an image", [figures], 0)


if __name__ == "__main__":
    main()
