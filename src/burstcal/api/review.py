"""Labelling a sheet in a browser."""

import threading
import webbrowser
from pathlib import Path

from burstcal.api.command_line import as_typed
from burstcal.errors import counted
from burstcal.formats.stored.manifest import SUMMARY
from burstcal.formats.stored.result_folder import QUEUE, read_summary
from burstcal.formats.stored.review_store import store_path
from burstcal.formats.stored.sheet import read_sheet
from burstcal.labelling.hosting import serve
from burstcal.labelling.open_sheet import OpenSheet
from burstcal.notices import Notice, announce
from burstcal.options import ENCODING, PathLike
from burstcal.tabular.source import Source


def review(
    sheet: PathLike,
    images: PathLike | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    encoding: str = ENCODING,
) -> None:
    """Label sequences in a browser, until Ctrl-C.

    Answers go into a store beside the sheet, which `run` reads when the sheet is given as labels.

    Args:
        sheet: A sheet from `sample`, or a review queue.
        images: The folder that holds the images.
        port: The default is any free one.
        browser: Open the page in the browser.
        encoding: Text encoding of the sheet, if Excel saved it again, such as cp1252.
    """
    path, folder = Path(sheet), None if images is None else Path(images)
    rows = read_sheet(Source(path, encoding=encoding))
    command = _next_command(path, rows.about.command)
    open_sheet = OpenSheet(rows, path, folder if folder and folder.is_dir() else None, command)
    announce(_missing(open_sheet, folder))

    def started(address: str) -> None:
        saved = f"Answers are saved in {store_path(path)}. Ctrl-C stops."
        print(f"Labelling page: {address}\n{saved}", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(open_sheet, port, started)
    answered = sum(open_sheet.overview()["answered"])
    print(f"{answered:,} of {len(open_sheet):,} are answered. Next:\n{command}")


def _missing(open_sheet: OpenSheet, folder: Path | None) -> list[Notice]:
    if open_sheet.n_found == open_sheet.n_files:
        return []
    what = (
        f"{counted(open_sheet.n_files - open_sheet.n_found, 'image')} of {open_sheet.n_files:,} not"
        if open_sheet.n_found
        else "No image was"
    )
    where = f" under {folder}" if folder else ""
    return [
        Notice(
            "missing-images", f"{what} found{where}. Pass the folder that holds them as --images."
        )
    ]


def _next_command(sheet: Path, words: list[str]) -> str:
    output = "result"
    if not words and sheet.name == QUEUE and sheet.with_name(SUMMARY).is_file():
        words, output = read_summary(sheet.parent).command_line, str(sheet.parent)
    words = list(words or ["burstcal", "run", "SCORES", "--labels", "EARLIER_LABELS"])
    words += [] if str(sheet) in words else ["--labels", str(sheet)]
    return as_typed([*words, "-o", output])
