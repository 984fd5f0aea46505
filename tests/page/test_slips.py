"""A slip of the hand must not become a wrong label."""

import io
import wave
from contextlib import ExitStack

import av
import numpy as np
import polars as pl
import pytest
from labelling_page import PHONE, ask, opened, press, watched
from PIL import Image
from playwright.sync_api import expect

from burstcal.api.review import sheet_page
from burstcal.page.media import rendered
from burstcal.stored.review_store import looks_in, store_path
from burstcal.stored.sheet import About, write_sheet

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
        self.address = self.stack.enter_context(sheet_page(self.sheet, self.sheet.parent))
        if options:
            self.page = opened(self.page.context.browser, self.address, **options)
            return self.page
        return watched(self.page, self.address)

    @property
    def stored(self):
        return looks_in(store_path(self.sheet)).sort("sequence")

    def marks(self, at):
        return [each["image"] for each in self.stored["details"][at] if each["class"] != "empty"]

    @property
    def answers(self):
        return self.stored["classes"].to_list()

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
        tab.unroute_all()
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
    assert desk.answers == [["deer"]]


def test_a_key_that_comes_too_early_is_refused_aloud(desk):
    held = []
    desk.page.route("**/api/answers", lambda route: held.append(route), times=1)
    page = desk.open()
    with page.expect_request("**/api/answers"):
        page.keyboard.press("1")
    page.keyboard.press("2")
    desk.says("before the pictures were on screen")
    # And again at the very moment when the next burst appears, for which the clock stands still.
    page.evaluate("""const now = performance.now();
    performance.now = () => now;
    new MutationObserver((_, self) => setTimeout(() => {
        self.disconnect();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "3", bubbles: true }));
    })).observe(document.getElementById("sequence"), { childList: true })""")
    held[0].continue_()
    press(page, then=1)
    desk.says("before the pictures were on screen")
    assert desk.answers == [["deer"]]


def test_an_answer_is_not_replaced_by_accident(desk):
    page = desk.open(columns={"origin": pl.lit("queue"), "suggestion": pl.lit("deer")})
    press(page, "3", then=1)
    press(page, "x", *["Backspace"] * 3, "0", then=2)
    press(page, "Backspace", then=1)
    press(page, "Backspace", then=0)
    press(page, "Enter", then=1)  # the next one, and not the newest
    press(page, "Enter", then=2)
    press(page, "Enter", then=3)
    assert desk.answers == [["badger"], ["empty"], ["deer"]]


def test_a_new_class_takes_a_deliberate_step_and_goes_with_its_last_answer(desk):
    def keyed():
        return page.locator("#choices button").all_text_contents()[3:]

    page = desk.open(["deer"])
    press(page, *"zebra", "Enter", "Enter", then=0)
    assert desk.answers == []
    press(page, "ArrowDown", "Enter", then=1)
    press(page, *"aardvark", "ArrowDown", "Enter", then=2)
    press(page, *"rock", "ArrowDown", "Enter", then=3)
    press(page, "Control+z", then=2)
    assert keyed() == ["1deer", "2zebra", "3aardvark"]
    page = desk.open(["boar", "deer"])  # as when a new run has replaced a queue
    assert keyed() == ["1deer", "2zebra", "3aardvark", "4boar"]


def test_odd_names_are_classes_and_words_for_nothing_are_none(desk):
    page = desk.open(["rabbit or hare", "dog (domestic or feral)"])
    press(page, "1", then=1)
    press(page, *"dog", "Enter", "Enter", then=2)
    press(page, *"Blank", "Enter", then=3)
    press(page, *"unknown", "Enter", then=4)
    assert desk.answers == [
        ["rabbit or hare"],
        ["dog (domestic or feral)"],
        ["empty"],
        ["cannot tell"],
    ]
    page.fill("#typed", "x" * 300)
    press(page, "ArrowDown", "Enter")
    desk.says("at most 200 characters")


def test_typed_names_mean_what_they_say(desk):
    page = desk.open(MANY)
    press(page, *"red fox, badger", "Enter", then=1)
    press(page, "Backspace", then=0)
    press(page, ",", "1", "Enter", then=1)
    press(page, *"cat", "Enter", then=1)  # there are cattle and a wildcat
    desk.says("There is no class “cat”")
    press(page, "ArrowDown", "Enter", then=2)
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
    (first,) = desk.marks(0)
    press(page, "Backspace", then=0)
    press(page, ".", "ArrowRight", ".", "Enter", then=1)  # the mark moves to the other frame
    assert desk.answers == [["deer"]]
    assert desk.marks(0) == list({"a.jpg", "b.jpg"} - {first})


def test_a_phone_reaches_everything_by_touch(desk):
    page = desk.open(MANY, **PHONE)
    assert page.evaluate("document.querySelector('#stage img').clientHeight") > 270
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    def tap(*targets, then):
        for target in targets:
            page.tap(target)
        press(page, then=then)

    tap("[value=stoat]", then=1)
    tap("text=Several", "[value=cattle]", "[value=deer]", "text=All of them", then=2)
    tap("#mark", "[value=otter]", then=3)
    tap("[value=empty]", then=4)
    tap("#undo", then=3)
    tap("#back", then=2)
    assert desk.answers == [["stoat"], ["cattle", "deer"], ["otter"]]
    assert desk.marks(2)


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


def test_a_still_is_counted_as_decoded_whatever_the_clock_says(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", rate=30, width=64, height=48, pix_fmt="yuv420p")
        for number in range(30):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 8 * number, np.uint8))
            frame.pts = number + 2 * max(0, number - 10)  # the rate drops to a third
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    for number in (0, 9, 20, 29):
        with Image.open(io.BytesIO(rendered(tmp_path / "a.mp4", "view", still=number))) as still:
            assert still.getpixel((9, 9))[0] == pytest.approx(8 * number, abs=3)


@pytest.mark.parametrize("share", [0.999, 0.97, 0.6])
def test_a_photograph_that_was_cut_short_shows_what_is_there(tmp_path, share):
    noise = np.random.default_rng(0).integers(200, 256, (240, 320, 3), dtype=np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with Image.open(io.BytesIO(rendered(path, "view"))) as shown:
        assert min(shown.getpixel((9, 9))) > 180
