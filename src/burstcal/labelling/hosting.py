"""Running the labelling server on this machine alone."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from burstcal.errors import InputError
from burstcal.labelling.open_sheet import OpenSheet
from burstcal.labelling.server import create_app

_LOOPBACK = "127.0.0.1"


def serve(open_sheet: OpenSheet, port: int, started: Callable[[str], None]) -> None:
    """Until Ctrl-C. `started` is given the page's address."""
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        started(f"http://{_LOOPBACK}:{port}/")
        config = uvicorn.Config(
            create_app(open_sheet, port),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            timeout_graceful_shutdown=1,
        )
        _run(uvicorn.Server(config), listener)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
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
