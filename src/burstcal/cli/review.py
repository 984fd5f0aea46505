from pathlib import Path

import burstcal
from burstcal.cli.flags import Browser
from burstcal.options import ENCODING


def review(
    sheet: Path,
    /,
    *,
    images: Path | None = None,
    port: int = 0,
    browser: Browser = True,
    encoding: str = ENCODING,
) -> None:
    """Label sequences in a browser.

    Args:
        sheet: A sheet from `sample`, or a review queue.
        images: The folder that holds the images.
        port: The default is any free one.
        browser: Open the page in the browser.
        encoding: Text encoding of the sheet, if Excel saved it again, such as cp1252.
    """
    burstcal.review(sheet, images, port=port, browser=browser, encoding=encoding)
