import json
import shlex
import wave

import polars as pl
import pytest
from labelling_page import HOSTILE, Client, ask, opened, press
from PIL import Image
from playwright.sync_api import expect
from review_server import serving

import burstcal
from burstcal.api.review import sheet_page
from burstcal.stored.review_store import looks_in, store_path


def answers(sheet):
    return dict(looks_in(store_path(sheet)).select("sequence", "classes").rows())


@pytest.fixture
def sheet(survey, tmp_path):
    """Of twelve sequences, with their pictures in `images` beside it."""
    drawn = burstcal.sample(survey.scores_path, 12, tmp_path / "sample.csv").sheet
    for name in drawn["images"].str.split("|").explode(empty_as_null=False):
        (tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (64, 48), "green").save(tmp_path / "images" / name)
    return tmp_path / "sample.csv"


def test_label_by_keyboard_kill_resume_and_run(
    browser, cli, survey, sheet, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    with serving("review", sheet, "--images", "images") as address:
        page, ids = opened(browser, address), pl.read_csv(sheet)["sequence"]
        assert page.locator("#stage img").evaluate("image => image.naturalWidth") > 0
        assert "suggestion" not in json.loads(ask(address, "/api/rows/0")[1])
        press(page, "0", then=1)
        press(page, "ArrowRight", ".", "+", "ArrowUp", *"fo", "Enter", then=2)
        press(page, ",", "1", *"Pine marten", "ArrowDown", "Enter", "Enter", then=3)
        press(page, "?", then=4)
        press(page, "2", then=5)
        press(page, "Control+z", then=4)
        press(page, "Backspace", then=3)
        expect(page.locator("#answer")).to_have_text("Answered: cannot tell")
    press(page, "0", then=3)
    expect(page.locator("#message")).to_contain_text("Not saved")
    assert [answers(sheet)[name] for name in ids[:4]] == [
        ["empty"],
        ["fox"],
        ["deer", "Pine marten"],
        ["cannot tell"],
    ]
    (marks,) = looks_in(store_path(sheet)).filter(sequence=ids[1])["details"]
    assert [each["class"] for each in marks].count("fox") == 1
    partly = burstcal.run(survey.scores_path, sheet).summary["labels"]
    assert (partly["sample"], partly["cannot_tell"]) == (3, 1)
    with sheet_page(sheet, "images") as address:
        page = opened(browser, address)
        expect(page.locator("#progress")).to_have_text("4 of 12 answered")
        press(page, "/", then=5)
        press(page, ",", "1", *"fo", "Enter", "?", then=6)
        press(page, ",", "1", "?", then=7)
        for row in range(7, 12):
            press(page, "01"[row % 2], then=row + 1 if row < 11 else "done")
        expect(page.locator("#done")).to_contain_text("All answered")
        page.click("#tabs >> text=Answers")
        expect(page.locator("tbody tr")).to_have_count(12)
    command = shlex.split(capsys.readouterr().out.partition("Next:")[2])
    assert page.faults == []
    assert [answers(sheet)[name] for name in ids[4:7]] == [["animal"], ["deer or fox"], ["deer?"]]
    assert cli(*command[1:]).status == 0
    used = pl.read_csv(tmp_path / "result/labels_used.csv")
    assert set(used["sequence"]) == set(ids)


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queue")
    (folder / "images").mkdir()
    for name in ("images/a.jpg", "images/unlisted.jpg", "outside.jpg"):
        Image.new("RGB", (64, 48), "green").save(folder / name)
    Image.new("1", (9000, 9000)).save(folder / "images/huge.png")
    (folder / "images/corrupt.jpg").write_text("<html>")
    (folder / "images/link.jpg").symlink_to(folder / "outside.jpg")
    with wave.open(str(folder / "images/call.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    ways_out = f"../outside.jpg|{folder / 'outside.jpg'}|link.jpg|huge.png"
    images = [
        "a.jpg",
        "corrupt.jpg|gone.jpg",
        "call.wav#t=0|call.wav#t=3",
        "|".join(["a.jpg"] + [f"{n}.jpg" for n in range(300)]),
        ways_out,
    ]
    rows = pl.DataFrame(
        {"sequence": [HOSTILE, *"bcde"], "suggestion": HOSTILE, "origin": "queue", "images": images}
    )
    rows.write_csv(folder / "queue.csv")
    with sheet_page(folder / "queue.csv", folder / "images") as address:
        yield folder / "queue.csv", address


def test_a_queue_two_tabs_and_images_that_cannot_be_shown(browser, queue):
    sheet, address = queue
    first, second = opened(browser, address), opened(browser, address)
    assert first.inner_text("#sequence") == HOSTILE
    press(first, "Enter", then=1)
    press(second, "0", then=1)
    expect(second.locator("#message")).to_contain_text("answered elsewhere")
    expect(first.locator("#stage")).to_contain_text("damaged, or not an image")
    press(first, "0", then=1)
    expect(first.locator("#message")).to_contain_text("could not be shown")
    assert answers(sheet) == {HOSTILE: [HOSTILE]}
    press(first, "PageDown", then=2)
    expect(first.locator("#stage audio")).to_have_js_property("duration", 1)
    press(first, "PageDown", then=3)
    expect(first.locator("#strip button")).to_have_count(40)
    assert first.faults == []


def test_two_labellers_share_a_sheet(sheet, monkeypatch):
    def rows(client):
        return [screen["tiles"][0]["row"] for screen in client("screens", {})["screens"]]

    with sheet_page(sheet) as address:
        kim, ana = Client(address), Client(address, "Ana Müller")
        hers, his = rows(ana), rows(kim)
        assert not set(hers) & set(his)
        ana.answer(hers[0], "fox")
        kim.answer(his[0], "deer")
        assert ana("undo", {})["words"] == "fox"
        monkeypatch.setattr("burstcal.asking.screens.ABANDONED_AFTER", 0)
        assert rows(ana)[0] == hers[0]
        ana.answer(hers[0], "boar")
        while left := rows(kim):
            kim.answer(left[0], "empty")
        ana.answer(hers[1], "fox")  # she comes back to a burst that he has answered meanwhile
    looks = looks_in(store_path(sheet))
    assert looks["sequence"].n_unique() == 12
    assert looks.filter(labeller="Ana Müller")["classes"].to_list() == [["boar"], ["fox"]]
    assert len(looks.filter(labeller="Kim")) == 11


def test_only_listed_files_inside_the_folder_are_served(queue):
    address = queue[1]
    assert ask(address, "/media/x/0/0/view")[0] == 200
    refused = [f"/media/x/4/{frame}/view" for frame in (0, 1, 2, 9)]
    refused += [
        "/media/x/9/0/view",
        "/unlisted.jpg",
        "/static/../server.py",
        "/static/..%2fserver.py",
    ]
    assert {ask(address, path)[0] for path in refused} == {404}
    assert ask(address, "/media/x/4/3/view") == (422, b"larger than the limit of 80 megapixels")


def test_it_starts_with_no_image_and_says_so(browser, survey, tmp_path):
    burstcal.sample(survey.scores, 5, tmp_path / "sheet.csv")
    with sheet_page(tmp_path / "sheet.csv", tmp_path / "nowhere") as address:
        expect(opened(browser, address).locator("#message")).to_contain_text("No image was found")


def test_scores_in_place_of_a_sheet_lead_to_start(survey):
    with pytest.raises(burstcal.InputError, match=r"is no sheet.*burstcal start"):
        burstcal.review(survey.scores_path, browser=False)
