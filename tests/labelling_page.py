"""Working the labelling page, in a browser or by its routes."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import expect

PATIENCE = 90_000  # milliseconds: no test is about speed, and the machine may be busy
expect.set_options(timeout=PATIENCE)
_OURS = ("http://127.0.0.1:", "data:")
HOSTILE = "<img src=x onerror=alert(1)>"


def opened(browser, address, size=(1366, 700), **options):
    page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
    return watched(page, address)


def watched(page, address):
    """`page.faults` gathers script errors, and requests that leave this machine."""
    page.set_default_timeout(PATIENCE)
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error.message))
    page.on("request", lambda r: r.url.startswith(_OURS) or page.faults.append(r.url))
    page.goto(address)
    page.wait_for_selector("body[data-row]")
    return page


def press(page, *keys, then=None):
    for key in keys:
        page.keyboard.press(key)
    if then is not None:
        page.wait_for_selector(f"body[data-row='{then}']")


def ask(address, path, body=None, **headers):
    """With the address's token in its cookie, unless another Cookie is given."""
    parts = urlsplit(address)
    headers.setdefault("Cookie", f"burstcal-{parts.port}={parts.query.removeprefix('token=')}")
    with closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request(
            "GET" if body is None else "POST",
            path,
            body,
            {k.replace("_", "-"): v for k, v in headers.items()},
        )
        response = connection.getresponse()
        return response.status, response.read()
