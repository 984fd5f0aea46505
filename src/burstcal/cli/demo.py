from pathlib import Path

import burstcal
from burstcal.cli.flags import Browser, Output
from burstcal.options import SEED


def demo(
    *,
    output: Output = Path("burstcal-demo"),
    review: bool = False,
    port: int = 0,
    browser: Browser = True,
    seed: int = SEED,
) -> None:
    """Try the whole job on a survey that is simulated on the spot.

    Args:
        output: Folder for the result.
        review: Try the page of a project instead, on drawn pictures.
        port: With --review, the page's port. The default is any free one.
        browser: With --review, open the browser.
        seed: Another seed gives another survey.
    """
    if review:
        from burstcal.api.demo_review import demo_project

        burstcal.review(demo_project(output, seed), port=port, browser=browser)
    else:
        from burstcal.api.demo import saved_demo

        print(*saved_demo(output, seed=seed), sep="\n\n")
        print("\nTo try the labelling page: burstcal demo --review")
