"""The whole way, from `start` to a downloaded table. The tests share one project and one launch."""

import io
import json
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from labelling_page import HOSTILE, PATIENCE, ask, opened, press
from PIL import Image
from playwright.sync_api import expect
from projects import standing

import burstcal
from burstcal.api.demo_review import demo_project
from burstcal.api.review import project_page
from burstcal.page.project_routes import PROJECT_ROUTES
from burstcal.project.answer_table import answer_table
from burstcal.project.headway import headway_of


@dataclass
class Park:
    folder: Path
    address: str
    page: object
    truth: dict  # the classes in each image: here those that score high

    def get(self, path):
        status, body = ask(self.address, path)
        assert status == 200, body
        return json.loads(body)

    def once(self, path, key):
        """What the work in the background brings."""
        deadline = time.monotonic() + PATIENCE / 1000
        while not (found := self.get(path).get(key)):
            assert time.monotonic() < deadline, path
            time.sleep(0.2)
        return found

    def post(self, path, body, **headers):
        return ask(self.address, path, json.dumps(body), **headers)

    def classes_in(self, row):
        frames = self.get(f"/api/rows/{row}")["frames"]
        return sorted({name for each in frames for name in self.truth[each["name"]]}) or ["empty"]

    @property
    def answers(self):
        return answer_table(standing(self.folder)).filter(status="stands")

    def go(self, view):
        self.page.evaluate("view => location.hash = view", view)


@pytest.fixture(scope="module")
def park(browser, tmp_path_factory):
    """The demo's survey, with a hostile name for one species, and 100 answers from a sheet."""
    folder = tmp_path_factory.mktemp("park")
    demo_project(folder, 0, sequences=300)
    scores = json.loads((folder / "simulated/scores.json").read_text())
    scores["classification_categories"]["3"] = HOSTILE
    (folder / "md.json").write_text(json.dumps(scores))
    names = scores["classification_categories"]
    truth = {
        image["file"]: [
            names[box["classifications"][0][0]] for box in image["detections"] if box["conf"] > 0.7
        ]
        for image in scores["images"]
    }
    simulated = {"images": folder / "simulated/images"}
    simulated["deployments"] = folder / "simulated/deployments.csv"
    project = Path(burstcal.start(folder / "md.json", folder / "park", **simulated))
    sheet = burstcal.sample(project, 100).sheet
    found = [{n for image in each.split("|") for n in truth[image]} for each in sheet["images"]]
    # Whoever filled in the sheet wrote `roe` for deer.
    said = ["|".join(sorted(each)).replace("deer", "roe") or "empty" for each in found]
    burstcal.add(project, labels=sheet.with_columns(pl.Series("class", said)))
    with project_page(project) as address:
        page = opened(browser, address, (1200, 700))
        expect(page.locator("dialog")).to_be_visible()
        press(page, *"Kim", "Enter")
        yield Park(project, address, page, truth)
        assert page.faults == []


def next_row(page, after=None):
    selector = f"body[data-row]:not([data-row=done], [data-row='{after}'])"
    return page.wait_for_selector(selector).get_attribute("data-row")


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"The keyboard does not reach {selector}.")


def test_by_keyboard_to_a_downloaded_table(park):
    page, row, given = park.page, next_row(park.page), {}
    first_batch = park.get("/api/progress")["waiting"]
    # All but the last few of a batch, so that the keys carry on into the next.
    for number in first_batch[5:]:
        reply = {"classes": park.classes_in(number), "revision": 0}
        assert park.post(f"/api/rows/{number}", reply)[0] == 200
    for _ in range(7):
        facts = park.get(f"/api/rows/{row}")
        assert set(facts) == {"sequence", "place", "frames", "classes", "marked", "revision"}
        given[facts["sequence"]] = park.classes_in(row)
        page.keyboard.press("x")  # any letter opens the search box
        page.keyboard.press("Backspace")
        page.keyboard.insert_text(", ".join(given[facts["sequence"]]))
        page.keyboard.press("Enter")
        last, row = row, next_row(page, row)
    assert int(last) not in first_batch
    press(page, "Control+z", then=last)
    del given[facts["sequence"]]
    mine = park.answers.filter(pl.col("sequence").is_in([*given, facts["sequence"]]))
    assert {name: said.split("|") for name, said in mine["sequence", "said"].rows()} == given
    assert set(mine["who"]) == {"Kim"}
    assert set(mine["origin"]) <= {"sample", "aimed"}
    headway, gains = headway_of(standing(park.folder)), park.get("/api/progress")["gains"]
    assert (gains["species"], gains["entries"]) == (len(headway.species), headway.entries)
    assert gains["new_entries"] == headway.new_entries
    expect(page.locator("#progress")).to_have_text(f"{headway.answers} answered")
    tab_to(page, "[href='#results']")
    page.keyboard.press("Enter")
    page.wait_for_selector("#verdict")
    tab_to(page, "[download='species.csv']")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    species = pl.read_csv(download.value.path())
    assert set(species.filter(status="confirmed")["class"]) == set(headway.species)


def test_by_pointer_from_a_doubt_to_a_downloaded_export(park):
    page = park.page
    page.click("#tabs >> text=Label")
    row = next_row(page)
    page.click(f"#choices [value={json.dumps(park.classes_in(row)[0])}]")
    next_row(page, row)
    tile = park.once("/api/look?name=fox", "tiles")[-1]
    slip = {tile["row"]: {"classes": ["martne"], "revision": tile["revision"]}}
    assert park.post("/api/answers", {"answers": slip})[0] == 200
    page.click("#tabs >> text=Results")
    expect(page.locator("text=“martne” means marten")).to_be_visible()
    page.click("text=“roe” means deer")
    expect(page.locator("#verdict")).not_to_contain_text("roe")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(HOSTILE)
    assert "roe" not in park.get("/api/sheet")["classes"]
    with page.expect_download() as download:
        page.click("text=Events and detection rates")
    rates = pl.read_csv(download.value.path()).filter(pl.col("class") == "deer", by="survey")
    assert rates["events_lower"][0] <= rates["events"][0] <= rates["events_upper"][0]
    page.click("text=Detection histories, for occupancy")
    with page.expect_download() as download:
        page.click("form[name=detection-history] button")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert pl.read_csv(archive.read("deer_surveys.csv"))["survey"].n_unique() == 20
    page.click("text=Camtrap DP package")
    page.click("form[name=camtrap-dp] button")
    expect(page.locator("form[name=camtrap-dp] .doubt")).to_contain_text("time zone")


def test_many_answers_in_the_grid_are_chosen_and_can_be_reopened(park):
    page, before = park.page, park.answers
    park.go("look?name=deer")
    page.wait_for_selector(".tile")
    listed = park.get("/api/look?name=deer")["tiles"]
    chances = [tile["probability"] for tile in listed]
    assert chances == sorted(chances, reverse=True)
    tiles = page.locator(".tile:not(.mixed) > button")
    for at in range(3):
        expect(tiles.nth(at).locator(".loaded")).to_be_visible()
    tiles.nth(0).click()
    tiles.nth(2).click(modifiers=["Shift"])
    page.click(".bar >> text=Empty")
    page.click(".bar >> text=Undo")
    expect(page.locator(".tile.answered")).to_have_count(0)
    tiles.nth(0).click()
    press(page, "ArrowRight", "ArrowLeft", "Enter")
    expect(page.locator(".tile.answered")).to_have_count(1)
    (new,) = park.answers.join(before, "sequence", how="anti").to_dicts()
    assert (new["class"], new["origin"], new["who"]) == ("deer", "chosen", "Kim")
    page.click("text=Confirmed (")
    expect(page.locator(".tile b").first).to_have_text("deer")
    page.click("#tabs >> text=Answers")
    page.select_option("[aria-label='How it was chosen']", "chosen")
    page.fill("[type=search]", new["sequence"].upper())
    expect(page.locator("tbody tr")).to_have_count(1)
    page.click("tbody a")
    next_row(page)
    expect(page.locator("#answer")).to_have_text("Answered: deer")
    expect(page.locator("#stage .boxes rect").first).to_be_visible()
    page.click("#choices [value=fox]")
    expect(page.locator("tbody a")).to_have_text("fox")
    assert park.answers.filter(sequence=new["sequence"])["class", "origin"].rows() == [
        ("fox", "chosen")
    ]


def test_an_answer_from_the_grid_is_asked_again_blind(park):
    row = park.get("/api/progress")["waiting"][-1]
    sequence = park.get(f"/api/rows/{row}")["sequence"]

    def answer(path, classes, **more):
        revision = park.get(f"/api/rows/{row}")["revision"]
        reply = {"classes": classes, "revision": revision, **more}
        assert park.post(path, {"answers": {row: reply}} if "rows" not in path else reply)[0] == 200
        waits = row in park.get("/api/progress")["waiting"]
        return *park.answers.filter(sequence=sequence)["class", "origin"].row(0), waits

    assert answer("/api/answers", ["fox"]) == ("fox", "chosen", True)
    assert park.get(f"/api/rows/{row}")["classes"] == []
    name, origin, waits = answer(f"/api/rows/{row}", ["boar"])
    assert (name, waits, origin != "chosen") == ("boar", False, True)
    assert answer(f"/api/rows/{row}", [], undo=True) == ("fox", "chosen", True)
    assert park.post(f"/api/rows/{row}", {"classes": ["boar"], "revision": 0})[0] == 409


def test_a_crop_shows_its_box(park):
    park.go("look")
    expect(park.page.locator(".tile b", has_text=HOSTILE)).to_be_visible()
    tiles = park.get("/api/look?name=fox&seen=true")["tiles"]
    tile = next(each for each in tiles if "12:00" < each["place"][-5:] < "20:00")
    box = zip(("left", "top", "width", "height"), tile["boxes"][0], strict=True)
    query = "&".join(f"{name}={value}" for name, value in box)
    picture = ask(park.address, f"/media/x/{tile['row']}/{tile['frame']}/tile?{query}")[1]
    with Image.open(io.BytesIO(picture)) as crop:
        red, _, blue = crop.getpixel((crop.width * 6 // 10, crop.height // 2))
    assert red > 180 > 60 > blue  # the coat of a fox


WRITES = {
    "/api/labeller": {"name": "x"},
    "/api/aim": {"species": [], "table": "all", "random": False},
    "/api/answers": {"answers": {"1": {"classes": ["fox"], "revision": 0}}},
    "/api/merge": {"old": "fox", "new": "deer"},
    "/api/deployments": {"table": "YSxiCjEsMgo="},
    "/api/unmerge": {"name": "unicorn"},
    "/api/results": {},
    "/api/exports": {"to": "answers"},
}


def test_the_guards_hold_on_every_route(park):
    before = park.answers, (park.folder / "burstcal.toml").read_text()
    routes = {(method, each.path) for each in PROJECT_ROUTES for method in each.methods}
    assert {path for method, path in routes if method == "POST"} == set(WRITES)
    for _, path in routes:
        assert ask(park.address, path, Host="example.invalid")[0] == 403
        assert ask(park.address, path, Origin="http://example.invalid")[0] == 403
    for path, body in WRITES.items():
        assert park.post(path, body, Cookie="")[0] == 403
        assert park.post(path, body, Origin="http://example.invalid")[0] == 403
        assert park.post(path, body | {"output": "elsewhere"})[0] == 400
        assert park.post(path, " " * 300_000)[0] == 413
    for path, body in [
        ("/api/labeller", {"name": "a\nb"}),
        ("/api/merge", {"old": "|", "new": "fox"}),
        ("/api/merge", {"old": "empty", "new": "fox"}),
        ("/api/merge", {"old": "unicorn", "new": "fox"}),
        ("/api/aim", WRITES["/api/aim"] | {"species": ["unicorn"]}),
        ("/api/unmerge", WRITES["/api/unmerge"]),
        ("/api/exports", {"to": "../x"}),
        ("/api/deployments", WRITES["/api/deployments"]),  # it has no dates
    ]:
        assert park.post(path, body)[0] == 400, body
    assert not list(park.folder.glob("inputs/deployments*"))
    assert before[0].equals(park.answers)
    assert before[1] == (park.folder / "burstcal.toml").read_text()


def test_only_the_projects_own_media_and_results_are_served(park):
    (park.folder / "result").mkdir(exist_ok=True)
    (park.folder / "result/notes.csv").write_text("private")
    refused = ["result/notes.csv", "result/..%2flabels.sqlite", "../burstcal.toml", "cache/x"]
    paths = [f"/results/{each}" for each in refused]
    paths += ["/media/x/0/0/view", "/media/x/999999/0/view", "/media/x/1/999/view"]
    assert {ask(park.address, path)[0] for path in paths} == {404}
    assert ask(park.address, "/media/x/1/0/tile?left=nan")[0] == 400
    assert ask(park.address, "/media/x/1/0/tile?left=1&width=0&height=0")[0] == 200


def test_the_page_takes_field_dates(park):
    table = (
        (park.folder.parent / "simulated/deployments.csv").read_text().replace("habitat", "soil")
    )
    park.go("answers")
    park.page.wait_for_selector("table")
    park.go("results")
    file = {"name": "field.csv", "mimeType": "text/csv", "buffer": table.encode()}
    park.page.set_input_files("[type=file]", file)
    expect(park.page.locator("[aria-label=Compare]")).to_contain_text("by soil")


def test_a_merge_can_be_taken_back(park):
    def foxes_and_boars():
        return [park.get(f"/api/answers?name={name}")["total"] for name in ("fox", "boar")]

    before = foxes_and_boars()
    assert park.post("/api/merge", {"old": "boar", "new": "fox"})[0] == 200
    assert foxes_and_boars()[1] == 0 < before[1]
    assert park.post("/api/unmerge", {"name": "boar"})[0] == 200
    assert foxes_and_boars() == before


def test_the_page_follows_commands_beside_it(park):
    row = park.once("/api/progress", "waiting")[0]
    seen = park.get(f"/api/rows/{row}")
    theirs = {"sequence": [seen["sequence"]], "class": ["hare"], "origin": ["queue"]}
    burstcal.add(park.folder, labels=pl.DataFrame(theirs))
    reply = {"classes": ["fox"], "revision": seen["revision"]}
    assert park.post(f"/api/rows/{row}", reply)[0] == 409
    assert park.answers.filter(sequence=seen["sequence"])["class"].to_list() == ["hare"]
    # So long a gap leaves hardly one of the waiting sequences as it was.
    before = set(park.get("/api/progress")["waiting"])
    burstcal.add(park.folder, gap=3 * 86_400)
    after = park.once("/api/progress", "waiting")
    assert len(before - set(after)) > 10
    assert park.post(f"/api/rows/{after[0]}", reply | {"revision": 0})[0] == 200
