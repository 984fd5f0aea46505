"""A slip of the hand must not become a wrong label."""

import wave
from contextlib import ExitStack

import av
import numpy as np
import polars as pl
import pytest
from labelling_page import ask, opened, press, watched
from PIL import Image
from playwright.sync_api import expect

from burstcal.page.hosting import hosted
from burstcal.page.open_sheet import OpenSheet
from burstcal.stored.review_store import read_answers, store_path
from burstcal.stored.sheet import About, read_sheet, write_sheet
from burstcal.tabular.source import Source

CLASSES = ["deer", "red fox", "badger", "wildcat"]
MANY = [*CLASSES, "hare", "lynx", "wolf", "boar", "otter", "cattle", "stoat", "Duiker, blue"]


class Desk:
    """A sheet of eight bursts, and a page on it."""

    def __init__(self, page, folder, stack):
        self.page, self.sheet, self.stack = page, folder / "sheet.csv", stack
        for name in "ab":
            Image.new("RGB", (64, 48), "green").save(folder / f"{name}.jpg")

    def open(self, classes=CLASSES, images=("a.jpg", "b.jpg"), columns=None, **options):
        rows = pl.DataFrame({"sequence": list("01234567"), "images": [list(images)] * 8})
        write_sheet(rows.with_columns(**columns or {}), About(classes), self.sheet)
        rows = OpenSheet(read_sheet(Source(self.sheet)), self.sheet, self.sheet.parent, "")
        self.address = self.stack.enter_context(hosted(rows))
        if options:
            self.page = opened(self.page.context.browser, self.address, **options)
            return self.page
        return watched(self.page, self.address)

    @property
    def stored(self):
        return [answer for _, answer in sorted(read_answers(store_path(self.sheet)).items())]

    @property
    def answers(self):
        return [answer.classes for answer in self.stored]

    def says(self, words):
        expect(self.page.locator("#message")).to_contain_text(words)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1000, "height": 640})


@pytest.fixture
def desk(tab, tmp_path):
    with ExitStack() as stack:
        desk = Desk(tab, tmp_path, stack)
        yield desk
        assert desk.page.faults == []


def test_a_double_click_or_a_held_key_answers_once(desk):
    page = desk.open()
    page.click("#choices [value=deer]")
    press(page, then=1)
    page.mouse.down(click_count=2)  # the second half of a slow double click
    page.mouse.up(click_count=2)
    desk.says("A double click counts once")
    page.keyboard.press("Enter")  # the clicked button has not kept the focus
    page.keyboard.down("3")
    press(page, then=2)
    page.keyboard.down("3")
    page.keyboard.up("3")
    expect(page.locator("#last b")).to_have_text("badger")
    page.click("#undo")
    press(page, then=1)
    assert desk.answers == [["deer"], []]


def test_a_key_that_comes_too_early_is_refused_aloud(desk):
    page, held = desk.open(), []
    page.route("**/api/rows/0", lambda route: held.append(route), times=1)
    page.keyboard.press("1")
    page.keyboard.press("2")
    desk.says("before this burst was on screen")
    # And again at the very moment when the next burst appears, for which the clock stands still.
    page.evaluate("""const now = performance.now();
    performance.now = () => now;
    new MutationObserver((_, self) => setTimeout(() => {
        self.disconnect();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "3", bubbles: true }));
    })).observe(document.getElementById("sequence"), { childList: true })""")
    held[0].continue_()
    press(page, then=1)
    desk.says("before this burst was on screen")
    assert desk.answers == [["deer"]]


def test_an_answer_is_not_replaced_by_accident(desk):
    page = desk.open(columns={"origin": pl.lit("queue"), "suggestion": pl.lit("deer")})
    press(page, "3", then=1)
    press(page, "x", *["Backspace"] * 3, "0", then=2)
    press(page, "Backspace", then=1)
    press(page, "Backspace", then=0)
    press(page, "Enter", then=2)
    press(page, "Enter", then=3)
    assert desk.answers == [["badger"], ["empty"], ["deer"]]


def test_the_number_keys_never_move(desk):
    page = desk.open(["deer"])
    press(page, *"zebra", "Enter", then=1)
    press(page, *"aardvark", "Enter", then=2)
    press(page, "Backspace", then=1)
    press(page, "Backspace", then=0)
    press(page, "0", then=2)  # no zebra is left
    page = desk.open(["boar", "deer"])  # as when a new run has replaced a queue
    assert page.locator("#choices button").all_text_contents()[3:] == [
        "1deer",
        "2zebra",
        "3aardvark",
        "4boar",
    ]


def test_typed_names_mean_what_they_say(desk):
    page = desk.open(MANY)
    press(page, *"red fox, badger", "Enter", then=1)
    press(page, "Backspace", then=0)
    press(page, ",", "1", "Enter", then=1)
    press(page, *"cat", "Enter", then=1)  # there are cattle and a wildcat
    desk.says("Do you mean cat (new class)?")
    press(page, "Enter", then=2)
    press(page, *"bagder", "Enter", then=2)
    desk.says("Do you mean badger?")
    page.click("#choices [value=stoat]")
    press(page, then=3)
    expect(page.locator("#typed")).to_have_value("")
    press(page, *"duiker, b", "Enter", then=4)
    press(page, *"ott", "Enter", then=5)
    assert desk.answers == [
        ["red fox", "badger", "deer"],
        ["cat"],
        ["stoat"],
        ["Duiker, blue"],
        ["otter"],
    ]


def test_frame_marks_are_never_dropped_in_silence(desk):
    page = desk.open()
    press(page, ".", "PageDown", then=0)
    desk.says("not saved yet")
    press(page, "0", then=0)
    desk.says("Frame marks count only with one class")
    press(page, "1", then=1)
    assert sum(desk.stored[0].frames.values()) == 1
    press(page, "Backspace", then=0)
    press(page, ".", "ArrowRight", ".", "Enter", then=1)  # the mark moves to the other frame
    assert (desk.answers, desk.stored[0].revision) == ([["deer"]], 2)
    assert sum(desk.stored[0].frames.values()) == 1


def test_a_phone_reaches_everything_by_touch(desk):
    page = desk.open(MANY, size=(390, 760), has_touch=True, is_mobile=True)
    assert page.evaluate("document.querySelector('#stage img').clientHeight") > 270
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    def tap(*targets, then):
        for target in targets:
            page.tap(target)
        press(page, then=then)

    tap("[value=stoat]", then=1)
    tap("text=Several", "[value=cattle]", "[value=deer]", "text=Save all", then=2)
    tap("#mark", "[value=otter]", then=3)
    tap("[value=empty]", then=4)
    tap("#undo", then=3)
    tap("#back", then=2)
    assert desk.answers == [["stoat"], ["cattle", "deer"], ["otter"], []]
    assert any(desk.stored[2].frames.values())


def test_an_azerty_keyboard(desk):
    page = desk.open([*CLASSES, "hare", "lynx", "éléphant"])
    keyboard = page.context.new_cdp_session(page)

    def strike(key, code, shift=False):
        event = {"key": key, "code": code, "modifiers": 8 * shift}
        keyboard.send("Input.dispatchKeyEvent", event | {"type": "keyDown", "text": key})
        keyboard.send("Input.dispatchKeyEvent", event | {"type": "keyUp"})

    strike("&", "Digit1")
    desk.says("need Shift")
    strike("-", "Digit6")
    strike("1", "Digit1", shift=True)
    press(page, then=1)
    strike("é", "Digit2")
    press(page, "l", "Enter", then=2)
    strike("?", "KeyM", shift=True)
    press(page, then=3)
    strike("/", "Period", shift=True)
    press(page, then=4)
    assert desk.answers == [["deer"], ["éléphant"], ["cannot tell"], ["animal"]]


def test_a_detection_is_a_question_with_its_window_of_sound(desk):
    with wave.open(str(desk.sheet.with_name("dawn.wav")), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 14))
    asked = {"question": pl.lit("Ovenbird"), "seconds": pl.lit(3)}
    page = desk.open(["Ovenbird"], ["dawn.wav#t=6"], asked)
    expect(page.locator("#answer")).to_have_text("Is this Ovenbird?")
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 900)
    expect(page.locator("#stage audio")).to_have_js_property("duration", 3)
    page.keyboard.press("+")
    expect(page.locator("#stage audio")).to_have_js_property("duration", 9)
    press(page, "1", then=1)
    press(page, "0", then=2)
    assert desk.answers == [["Ovenbird"], ["no"]]


def write_video(path, codec, pixels):
    """Three seconds at ten frames a second, each frame 8 levels lighter than the last."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, width=64, height=48, pix_fmt=pixels)
        for number in range(30):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 8 * number, np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.AVI", "mjpeg", "yuvj420p"), ("a.mp4", "mpeg4", "yuv420p")]
)
def test_a_video_that_the_browser_cannot_play_shows_as_frames(desk, name, codec, pixels):
    write_video(desk.sheet.with_name(name), codec, pixels)
    desk.sheet.with_name("cut.avi").write_bytes(b"RIFF")
    page = desk.open(images=[f"{name}#frame=0", f"{name}#frame=9", "cut.avi"])
    expect(page.locator("#strip button")).to_have_count(6 + 1)
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 64)
    desk.sheet.with_name("still.jpg").write_bytes(
        ask(desk.address, "/media/x/0/0/view?still=25")[1]
    )
    with Image.open(desk.sheet.with_name("still.jpg")) as still:
        assert still.getpixel((9, 9))[0] == pytest.approx(8 * 25, abs=3)
    assert ask(desk.address, "/media/x/0/1/view?still=0") == (422, b"damaged, or not a video")
