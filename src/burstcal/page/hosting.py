"""Running the labelling server on this machine alone."""

import socket
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import uvicorn

from burstcal.errors import Cure, InputError
from burstcal.page.guard import Tokens
from burstcal.page.launch import Launch
from burstcal.page.server import create_app

_LOOPBACK = "127.0.0.1"


@contextmanager
def hosted(launch: Launch, port: int = 0, *, browser: bool = False) -> Iterator[str]:
    """Yields the address. It runs in a thread, since a notebook's main one has an event loop."""
    with closing(launch), _listening(port) as listener:
        port, tokens = listener.getsockname()[1], Tokens()
        # asyncio omits this on a socket that it did not make, and each reply then waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            create_app(launch, port, tokens),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        address = f"http://{_LOOPBACK}:{port}/?token="
        if browser:
            opening = [address + tokens.once]
            threading.Thread(target=webbrowser.open, args=opening, daemon=True).start()
        try:
            yield address + tokens.printed
        finally:
            server.should_exit = True
            thread.join(3)


def wait_for_ctrl_c() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(0.2)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}).",
            Cure("Leave the port out, or give another", "port"),
        ) from error
