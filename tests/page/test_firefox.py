"""The main path in a stock Firefox, which Playwright cannot drive. See `make test-firefox`."""

import shutil
import socket

import polars as pl
import pytest
from labelling_page import PATIENCE
from page_projects import Park
from projects import standing

import burstcal
from burstcal.api.review import project_page

marionette = pytest.importorskip("marionette_driver", reason="needs marionette-driver")
# The driver leaves a socket open for each try at connecting.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = str(tmp_path / "firefox.log")
    driver = marionette.marionette.Marionette(bin=program, port=port, headless=True, gecko_log=log)
    driver.start_session()
    driver.set_window_rect(width=1400, height=900)
    driver.timeout.implicit = PATIENCE / 1000
    yield driver
    driver.quit()
    driver.cleanup()


def test_from_a_grid_to_the_report(firefox, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def keys(*strokes):
        firefox.actions.sequence("key", "keyboard").send_keys("".join(strokes)).perform()

    key, park = marionette.keys.Keys, Park.made_in(tmp_path, 300)
    sheet = burstcal.sample(park.folder, 120).sheet
    said = ["|".join(park.classes_in(each.split("|"))) for each in sheet["images"]]
    burstcal.add(park.folder, labels=sheet.with_columns(pl.Series("class", said)))
    park.ask_for(("deer", 24), (None, 1))
    with project_page(park.folder) as address:
        firefox.navigate(address)
        find("dialog input").send_keys("Kim" + key.ENTER)
        grid = find("body[data-row^=grid]").get_attribute("data-row")
        find("#cell-2").click()
        keys("0", key.ARROW_RIGHT, "fox", key.ENTER, key.ENTER)
        find(f"body[data-row]:not([data-row='{grid}'])")
        given = standing(park.folder).looks.filter(labeller="Kim")["classes"].to_list()
        assert given == [["fox"], ["deer"], ["empty"], *[["deer"]] * 21]
        firefox.refresh()
        find("body[data-row] #undo").click()
        find(f"body[data-row='{grid}'] .exception")
        assert len(park.looks) == 120
        keys(key.ENTER)
        find(f"body[data-row]:not([data-row='{grid}'])")
        for view, sign in {"survey": ".took", "look": ".loaded", "answers": "tbody a"}.items():
            find(f"#tabs [href='#{view}']").click()
            find(f"#view {sign}")
        find("#tabs [href='#results']").click()
        find(".report .print:not([hidden])")
        assert "144" in find("#verdict").text
        firefox.switch_to_frame(find("iframe"))
        assert "deer" in find("body").text
