"""Labelling a sheet in a browser."""

import threading
import webbrowser
from pathlib import Path

from burstcal.api.command_line import images_in
from burstcal.api.next_command import next_command
from burstcal.errors import counted
from burstcal.formats.stored.review_store import store_path
from burstcal.formats.stored.sheet import read_sheet
from burstcal.labelling.hosting import hosted, wait_for_ctrl_c
from burstcal.labelling.media_folder import MediaFolder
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
    path = Path(sheet)
    rows = read_sheet(Source(path, encoding=encoding))
    images = images or images_in(rows.about.command)
    folder = None if images is None else Path(images)
    command = next_command(path, rows)
    open_sheet = OpenSheet(rows, path, folder, command)
    announce(_missing(open_sheet.media, folder))

    with hosted(open_sheet, port) as address:
        saved = f"Answers are saved in {store_path(path)}. Ctrl-C stops."
        print(f"Labelling page: {address}\n{saved}", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        wait_for_ctrl_c()
    answered = sum(open_sheet.overview()["answered"])
    print(f"{answered:,} of {len(open_sheet):,} are answered. Next:\n{command}")


def _missing(media: MediaFolder, folder: Path | None) -> list[Notice]:
    if media.n_found == media.n_files:
        return []
    what = (
        f"{counted(media.n_files - media.n_found, 'image')} of {media.n_files:,} not"
        if media.n_found
        else "No image was"
    )
    where = f" under {folder}" if folder else ""
    return [
        Notice(
            "missing-images", f"{what} found{where}. Pass the folder that holds them as --images."
        )
    ]
