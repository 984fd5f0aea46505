"""Working the labelling page, in a browser or by its routes."""

import http.client
import json
import time
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from playwright.sync_api import expect

PATIENCE = 90_000  # milliseconds: no test is about speed, and the machine may be busy
expect.set_options(timeout=PATIENCE)
_OURS = ("http://127.0.0.1:", "data:")
HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"size": (390, 760), "has_touch": True, "is_mobile": True}


def opened(browser, address, size=(1400, 800), name="Kim", view="#label", **options):
    page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
    return watched(page, address, name, view)


def watched(page, address, name="Kim", view="#label"):
    """`page.faults` gathers script errors, and requests that leave this machine."""
    page.set_default_timeout(PATIENCE)
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error.message))
    page.on("request", lambda r: r.url.startswith(_OURS) or page.faults.append(r.url))
    if name:
        page.context.add_cookies([{"name": "burstcal-labeller", "value": name, "url": address}])
    page.goto(address + view)
    if name and view == "#label":
        page.wait_for_selector("body[data-row]")
    return page


def press(page, *keys, then=None):
    for key in keys:
        page.keyboard.press(key)
    if then is not None:
        page.wait_for_selector(f"body[data-row='{then}']")


def shown(page, after=None):
    """The row of the burst in front, or `grid` and its first row."""
    selector = f"body[data-row]:not([data-row=done], [data-row='{after}'])"
    return page.wait_for_selector(selector).get_attribute("data-row")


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


@dataclass
class Client:
    """A labeller without a browser."""

    address: str
    name: str = "Kim"

    def send(self, route, body=None):
        sent = None if body is None else json.dumps(body)
        status, reply = ask(self.address, f"/api/{route}", sent, X_Labeller=quote(self.name))
        return status, json.loads(reply) if status in (200, 400) else reply

    def __call__(self, route, body=None):
        status, reply = self.send(route, body)
        assert status == 200, reply
        return reply

    def refused(self, route, body=None):
        status, reply = self.send(route, body)
        assert status == 400, reply
        return reply

    def once(self, route, key, body=None):
        """What the work in the background brings."""
        deadline = time.monotonic() + PATIENCE / 1000
        while not (found := self(route, body)).get(key):
            assert time.monotonic() < deadline, found
            assert not found.get("fault"), found
            time.sleep(0.1)
        return found

    def answer(self, row, *classes, how="asked", **more):
        answers = [{"row": int(row), "classes": classes, **more}]
        return self("answers", {"how": how, "answers": answers})["revisions"]
