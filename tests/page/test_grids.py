"""Labelling by grids, in Label and in Look. The batches are set here, so nothing is fitted."""

import io
import shutil
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace

import polars as pl
import pytest
from labelling_page import HOSTILE, PHONE, Client, ask, opened, press, shown
from page_projects import Park
from PIL import Image
from playwright.sync_api import expect

from burstcal.api.review import project_page
from burstcal.page.background import Background
from burstcal.page.supply import Prospect, Supply


@pytest.fixture(scope="module")
def first_park(tmp_path_factory):
    return Park.made_in(tmp_path_factory.mktemp("grids"), 300)


@pytest.fixture
def park(first_park, browser, request, monkeypatch):
    """A copy, whose page does its background work at once and draws no batch."""

    def at_once(_, work, *arguments):
        job = Future()
        job.set_result(work(*arguments))
        return job

    def open_page(**options):
        page = opened(browser, park.address, **options)
        stack.callback(page.close)
        pages.append(page)
        return page

    monkeypatch.setattr(Background, "submit", at_once)
    monkeypatch.setattr(Supply, "top_up", lambda *_, **__: None)
    copy = first_park.folder.with_name(request.node.name)
    park, pages = replace(first_park, folder=shutil.copytree(first_park.folder, copy)), []
    with ExitStack() as stack:
        park.address, park.open = stack.enter_context(project_page(park.folder)), open_page
        park.kim = Client(park.address)
        yield park
    assert not any(page.faults for page in pages)


def rows_in(page):
    return page.eval_on_selector_all(".cell", "all => all.map((each) => +each.dataset.row)")


def said(park, rows):
    found = dict(park.looks.select("number", pl.col("classes").list.join("+")).rows())
    return [found.get(row) for row in rows]


def fits_the_window(page):
    panel, boxes = page.locator("#panel").bounding_box(), page.locator(".cell").all()
    return all(
        box["width"] > 100 and (box["x"] + box["width"] <= panel["x"] or box["y"] < panel["y"])
        for box in (each.bounding_box() for each in boxes)
    ) and page.evaluate("document.documentElement.scrollWidth === innerWidth")


def test_by_keyboard_and_an_undo_after_a_reload(park):
    park.ask_for(("deer", 24), (None, 1), ("empty", 5))
    page = park.open()
    grid, rows = shown(page), rows_in(page)
    expect(page.locator("#answer")).to_have_text("Are these all deer?")
    assert len(rows) == 24
    assert fits_the_window(page)
    press(page, "0")
    expect(page.locator("#message")).to_contain_text("First mark")
    press(page, "ArrowRight", "Space", "ArrowRight", "Space", "Enter")
    expect(page.locator("#message")).to_contain_text("Say what the marked pictures are")
    press(page, "0", "ArrowRight", *"fox", "Enter", "ArrowRight", "+", then=rows[3])
    press(page, ",", "1", *"boar", "Enter", "Enter", then=grid)
    assert park.looks.is_empty()
    press(page, "Enter")
    shown(page, grid)
    expected = ["empty", "empty", "fox", "deer+boar", *["deer"] * 20]
    assert said(park, rows) == expected
    kinds = park.looks.select("manner", "labeller", "guess", "chance", "step").unique()
    assert kinds.drop("step").rows() == [("grid", "Kim", "deer", 0.7)]
    page.reload()
    single = shown(page)
    expect(page.locator("#last b")).to_contain_text("20 deer, 2 empty")
    press(page, "Control+z", then=grid)
    assert park.looks.is_empty()
    assert rows_in(page) == rows
    press(page, "ArrowRight", "1", "Enter", then=single)  # only the slip is mended
    assert said(park, rows) == ["deer", *expected[1:]]
    expect(page.locator("#stage .boxes")).to_have_count(0)
    press(page, "Backspace", then=grid)
    press(page, "ArrowRight", "0", "Enter", then=single)
    assert (said(park, rows), len(park.looks), set(park.looks["manner"])) == (
        expected,
        24,
        {"grid"},
    )
    press(page, "0")
    shown(page, single)
    assert park.looks.select("manner", "guess").row(-1) == ("blind", None)


@pytest.mark.parametrize("options", [PHONE, {}], ids=["touch", "mouse"])
def test_by_pointer_alone(park, options):
    park.ask_for(("deer", 30))
    page = park.open(**options)
    hit = page.tap if options else page.click
    grid, rows = shown(page), rows_in(page)
    assert len(rows) == (9 if options else 24)
    assert fits_the_window(page)
    for each in page.locator("#choices button").all():
        expect(each).to_be_in_viewport(ratio=1)
    for target in ("#cell-1", "#cell-2", "#choices [value=fox]", "#cell-4 .open"):
        hit(target)
    press(page, then=rows[4])
    hit("#choices [value=empty]")
    press(page, then=grid)
    hit("#offers >> text=Save all")
    shown(page, grid)
    assert said(park, rows[:6]) == ["deer", "fox", "fox", "deer", "empty", "deer"]
    hit("#undo")
    press(page, then=grid)
    assert park.looks.is_empty()


def test_two_labellers_at_once(park):
    park.ask_for(("deer", 24 * 7))
    his, hers = park.open(), park.open(name=None)
    hers.fill("dialog input", "Ana")
    press(hers, "Enter")
    given = {}
    for _ in range(2):
        for name, page in {"Kim": his, "Ana": hers}.items():
            grid = shown(page)
            assert not given.keys() & set(rows_in(page))
            given |= dict.fromkeys(rows_in(page), name)
            press(page, "ArrowRight", "0", "Enter")
            page.wait_for_selector(f"body[data-row]:not([data-row='{grid}'])")
    assert dict(park.looks.select("number", "labeller").rows()) == given
    assert len(given) == 96


def test_someone_who_only_presses_enter_is_told(park):
    park.ask_for(*((name, 24) for name in ("deer", "fox", "boar", "empty", "hare", "lynx")))
    page = park.open()
    for _ in range(4):
        grid = shown(page)
        press(page, "Enter")
        shown(page, grid)
    expect(page.locator(".note.rushed")).to_contain_text("look at each picture")
    assert not any(each["grid"] for each in park.kim("screens", {})["screens"])


def test_a_picture_that_cannot_be_shown_gets_no_answer_by_default(park):
    park.ask_for(("deer", 3))
    page = park.open()
    rows = rows_in(page)
    page.route(f"**/{rows[1]}/*/tile*", lambda route: route.fulfill(status=422))
    page.reload()
    grid = shown(page)
    press(page, "Enter", then=rows[1])
    press(page, "?", then=grid)
    press(page, "Enter", then="done")
    assert said(park, rows) == ["deer", "cannot tell", "deer"]


def test_counting(park):
    park.ask_for((None, 3), ("deer", 12))
    page = park.open(view="#survey")
    page.check("text=Ask how many animals")
    expect(page.locator("#counting .waiting")).to_have_count(0)
    page.click("#tabs >> text=Label")
    row = shown(page)
    for keys in (["1", "3"], ["1", "0", *"14", "Enter"], ["1", "?"]):
        press(page, *keys)
        row = shown(page, row)
    rows = rows_in(page)
    boxes = {each["row"]: each["count"] for each in park.kim("screens", {})["screens"][0]["tiles"]}
    press(page, "ArrowRight", "1", "7", "ArrowRight", "0", "Enter", then="done")
    counts = [[each["count"] for each in own] for own in park.looks["counts"].to_list()]
    assert counts[:5] == [[3], [14], [], [7], []]
    assert counts[5:] == [[boxes[row]] if boxes[row] else [] for row in rows[2:]]
    assert any(counts[5:])


def test_a_whole_page_of_look_trains_and_picked_tiles_do_not(park):
    page = park.open(view="#look?name=deer")
    grid, rows = shown(page), rows_in(page)
    tiles = park.kim("look?name=deer")["tiles"]
    two = [each["row"] for each in tiles if each["also"]]
    first, second, *plain = (row for row in rows if row not in two)
    assert two
    page.click(f"[data-row='{first}'].cell")
    press(page, "0")
    page.click("text=Only these 1")
    grid = shown(page, grid) if first == rows[0] else shown(page)
    expect(page.locator(f"[data-row='{first}'].cell")).to_have_count(0)
    grid = shown(page)
    assert park.looks.select("number", "manner").rows() == [(first, "picked")]
    park.kim.answer(second, "fox", how="picked")
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("1 burst was answered elsewhere")
    assert said(park, [second, *two]) == ["fox"] + [None] * len(two)
    assert set(said(park, plain)) == {"deer"}
    assert set(park.looks.filter(pl.col("number").is_in(plain))["manner"]) == {"grid"}


def test_a_tile_is_corrected_again_and_again(park):
    one, two = (each["row"] for each in park.kim.once("look?name=deer", "tiles")["tiles"][:2])
    park.kim.answer(one, "deer", how="picked")
    Client(park.address, "Ana").answer(two, "deer", "boar", how="picked")
    page = park.open(view="#look?name=deer&seen=true")
    for name in ("hare", "fox", "empty"):
        shown(page)
        press(page, "Control+a")
        page.click(f"#choices [value={name}]")
        press(page, "Enter")
        expect(page.locator("#offers .primary")).to_contain_text("Keep")
        assert said(park, [one, two]) == [name, f"boar+{name}".removesuffix("+empty")]
    assert [each["row"] for each in park.kim("look?name=empty&seen=true")["tiles"]] == [one]


def test_cannot_tell_undoes_nothing_and_a_disagreement_is_settled(park):
    park.ask_for((None, 2))
    one, two = (each["tiles"][0]["row"] for each in park.kim("screens", {})["screens"])
    for row, blind in ((one, "cannot tell"), (two, "fox")):
        park.kim.answer(row, HOSTILE, how="picked")
        Client(park.address, "Ana").answer(row, blind)
    assert len(park.looks) == 4
    page = park.open(view="#answers", name="Expert")
    expect(page.locator("tbody a")).to_have_text([f"{HOSTILE} / fox", HOSTILE])
    page.click("text=Disagreements (1)")
    page.fill("[type=search]", page.locator("tbody td >> nth=2").inner_text().splitlines()[0])
    page.wait_for_url("**words=*")
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.click("tbody a")
    press(page, then=two)
    expect(page.locator("#heading")).to_contain_text("Ana: fox")
    press(page, "Enter")  # it must not take a side
    page.click("#choices [value=boar]")
    expect(page.locator("text=Disagreements (0)")).to_be_visible()
    assert park.looks.select("labeller", "manner", "classes").row(-1) == (
        "Expert",
        "final",
        ["boar"],
    )
    page.click("#view >> text=Undo")
    expect(page.locator("text=Disagreements (1)")).to_be_visible()


def test_going_back_corrects_ones_own_second_look_and_not_the_first(park):
    park.ask_for((None, 2))
    row = park.kim("screens", {})["screens"][0]["tiles"][0]["row"]
    Client(park.address, "Ana").answer(row, "deer", how="picked")
    page = park.open()
    press(page, then=row)
    press(page, "?")
    following = shown(page, row)
    press(page, "Backspace", then=row)
    press(page, "0", then=following)
    assert sorted(park.looks["labeller", "classes"].rows()) == [
        ("Ana", ["deer"]),
        ("Kim", ["empty"]),
    ]


def test_a_labeller_hears_which_two_they_mix_up(park):
    for row in (1, 2, 3):
        park.kim.answer(row, "fox")
        revision = park.kim(f"looks/{row}")["revision"]
        Client(park.address, "Expert").answer(row, "marten", how="final", revision=revision)
    (note,) = park.kim("screens", {})["notes"]
    assert note["text"].startswith("Fox and marten")
    assert not Client(park.address, "Expert")("screens", {})["notes"]


def test_a_crop_shows_its_box_and_only_the_surveys_media_are_served(park):
    tiles = park.kim.once("look?name=fox", "tiles")["tiles"]
    tile = next(each for each in tiles if "12:00" < each["place"][-5:] < "20:00")
    box = zip(("left", "top", "width", "height"), tile["boxes"][0], strict=True)
    query = "&".join(f"{name}={value}" for name, value in box)
    picture = ask(park.address, f"/media/x/{tile['row']}/{tile['frame']}/tile?{query}")[1]
    with Image.open(io.BytesIO(picture)) as crop:
        red, _, blue = crop.getpixel((crop.width * 6 // 10, crop.height // 2))
    assert red > 180 > 60 > blue  # the coat of a fox
    paths = ["/media/x/0/0/view", "/media/x/999999/0/view", "/media/x/1/999/view"]
    assert {ask(park.address, path)[0] for path in paths} == {404}
    assert ask(park.address, "/media/x/1/0/tile?left=nan")[0] == 400
    assert ask(park.address, "/media/x/1/0/tile?left=1&width=0&height=0")[0] == 200


def test_the_advice_to_stop_is_in_plain_sight(park, monkeypatch):
    def advise(supply, *_, **__):
        supply.prospect = Prospect(3, can_stop=True)

    monkeypatch.setattr(Supply, "top_up", advise)
    park.ask_for((None, 1))
    page = park.open()
    expect(page.locator(".note.enough")).to_contain_text("You can stop")
    press(page, "0", then="done")
    expect(page.locator("#progress")).to_have_text("1 answered")
    expect(page.locator("#gains")).not_to_contain_text("in doubt")
