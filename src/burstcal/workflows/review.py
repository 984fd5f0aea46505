"""Labelling a sheet in a browser."""

import socket
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from burstcal.errors import InputError, announce, counted
from burstcal.formats.result_folder import QUEUE, SUMMARY, read_summary
from burstcal.formats.review_store import store_path
from burstcal.formats.sheet import read_sheet
from burstcal.formats.source import Source
from burstcal.labelling.desk import Desk
from burstcal.labelling.server import create_app
from burstcal.options import ENCODING, PathLike
from burstcal.workflows.command_line import as_typed

_LOOPBACK = "127.0.0.1"


def review(
    sheet: PathLike,
    images: PathLike | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    encoding: str = ENCODING,
) -> None:
    """Serve the labelling page for a sample sheet or a review queue, until Ctrl-C.

    Answers go into a store beside the sheet, which `run` reads when the sheet is given as labels.
    """
    path, folder = Path(sheet), None if images is None else Path(images)
    rows = read_sheet(Source(path, encoding=encoding))
    command = _next_command(path, rows.about.command)
    desk = Desk(rows, path, folder if folder and folder.is_dir() else None, command)
    announce(_missing(desk, folder))
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        address = f"http://{_LOOPBACK}:{port}/"
        print(
            f"Labelling page: {address}\nAnswers are saved in {store_path(path)}. Ctrl-C stops.",
            flush=True,
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            create_app(desk, port),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            timeout_graceful_shutdown=1,
        )
        _serve(uvicorn.Server(config), listener)
    print(f"{sum(desk.overview()['answered']):,} of {len(desk):,} are answered. Next:\n{command}")


def _serve(server: uvicorn.Server, listener: socket.socket) -> None:
    """In a thread, since in a notebook the main one has an event loop already."""
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    with suppress(KeyboardInterrupt):
        while thread.is_alive():
            time.sleep(0.2)
    server.should_exit = True
    thread.join(3)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Leave out --port.") from error


def _missing(desk: Desk, folder: Path | None) -> list[str]:
    if desk.n_found == desk.n_files:
        return []
    what = (
        f"{counted(desk.n_files - desk.n_found, 'image')} of {desk.n_files:,} not"
        if desk.n_found
        else "No image was"
    )
    where = f" under {folder}" if folder else ""
    return [f"{what} found{where}. Pass the folder that holds them as --images."]


def _next_command(sheet: Path, words: list[str]) -> str:
    output = "result"
    if not words and sheet.name == QUEUE and sheet.with_name(SUMMARY).is_file():
        words, output = read_summary(sheet.parent)["command_line"], str(sheet.parent)
    words = list(words or ["burstcal", "run", "SCORES", "--labels", "EARLIER_LABELS"])
    words += [] if str(sheet) in words else ["--labels", str(sheet)]
    return as_typed([*words, "-o", output])
