"""Who can reach the page."""

import queue
import webbrowser

import polars as pl
import pytest
from labelling_page import ask

from burstcal.api.review import sheet_page
from burstcal.page.routes import READS, WRITES


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """The printed address, and the one that the browser was given."""
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    pl.DataFrame({"sequence": ["a"], "images": ["a.jpg"]}).write_csv(tmp_path / "sheet.csv")
    with sheet_page(tmp_path / "sheet.csv", None, 0, "utf-8", True) as address:
        yield address, opened.get()


def test_nothing_is_read_without_the_token(launch):
    address = launch[0]
    assert address.startswith("http://127.0.0.1:")
    assert ask(address, "/")[0] == 200
    for path in ("/", "/?token=old", "/?token=%C3%A9", "/static/main.js", "/media/x/0/0/view"):
        status, words = ask(address, path, Cookie="")
        assert status == 403
        assert b"window in which burstcal runs" in words
    assert ask(address + "x", "/")[0] == 403
    assert ask(address, "/", Host="example.invalid")[0] == 403
    assert ask(address, "/", Origin="http://example.invalid")[0] == 403


def test_no_route_answers_without_it(launch):
    for path, body in [*((name, None) for name in READS), *((name, "{}") for name in WRITES)]:
        assert ask(launch[0], f"/api/{path}", body, Cookie="")[0] == 403
        assert ask(launch[0], f"/api/{path}", body, Origin="http://example.invalid")[0] == 403
    for path in WRITES:
        assert ask(launch[0], f"/api/{path}", '{"output": "elsewhere"}')[0] == 400
    assert ask(launch[0], "/api/answers", " " * (2**20 + 1))[0] == 413


def test_the_token_on_the_browsers_command_line_works_once(launch):
    printed, given = (each[each.index("/?") :] for each in launch)
    statuses = [ask(launch[0], path, Cookie="")[0] for path in (given, given, printed, printed)]
    assert statuses == [303, 403, 303, 303]
