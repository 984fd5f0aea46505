"""From a project's answers to its downloads. The tests share one project and one launch."""

import io
import json
import re
import zipfile

import polars as pl
import pytest
from labelling_page import HOSTILE, Client, ask, opened, press, shown
from page_projects import Park
from playwright.sync_api import expect

import burstcal
from burstcal.api.review import project_page
from burstcal.project.folder import open_project

FOR_THE_TERMINAL = re.compile(
    r"(?<![\w-])--[a-z]|burstcal (add|run|sample|export|estimate|start|review|budget)\b"
    r"|\.sqlite|\.toml|summary\.json|labels_used"
)


@pytest.fixture(scope="module")
def park(browser, tmp_path_factory):
    park = Park.made_in(tmp_path_factory.mktemp("park"), 400)
    with project_page(park.folder) as address:
        park.address, park.kim = address, Client(address)
        park.page = opened(browser, address, view="")
        yield park
        assert park.page.faults == []
        park.page.close()


def go(page, view):
    page.evaluate("view => location.hash = view", view)
    if view == "results":
        page.wait_for_selector("#verdict")


def saved(page, target):
    with page.expect_download() as download:
        page.click(target)
    return download.value.suggested_filename, download.value.path().read_bytes()


def upload(page, role, text, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files(f"[type=file][name={role}]", file)


def assert_plain(page):
    for frame in page.frames:
        assert not FOR_THE_TERMINAL.findall(frame.text_content("body"))


def test_it_shows_what_was_read_and_says_when_there_are_too_few_answers(park):
    page = park.page
    expect(page.locator("#read")).to_contain_text("400")
    expect(page.locator(".track")).to_have_count(8)
    expect(page.locator("#view")).to_contain_text(HOSTILE)
    assert_plain(page)
    park.kim.answer(400, "empty", how="picked")
    page.click("#tabs >> text=Results")
    expect(page.locator("#view h1")).to_have_text("No results yet")
    expect(page.locator("#view .card").first).to_contain_text("about 100 more")
    assert_plain(page)
    park.kim("undo", {})


def test_a_sheet_goes_out_and_comes_back(park):
    page = park.page
    go(page, "survey")
    page.fill("#sheets [type=number]", "150")
    name, content = saved(page, "text=Download a sheet")
    sheet = pl.read_csv(content, infer_schema=False)
    # Whoever filled it in wrote `roe` for deer.
    found = ("|".join(park.classes_in(each.split("|"))) for each in sheet["images"])
    said = pl.Series("class", [each.replace("deer", "roe") for each in found])
    page.fill("[name=who]", "Ana")
    upload(page, "labels", sheet.with_columns(said).write_csv(), name)
    expect(page.locator("#sheets")).to_contain_text("Added 150 answers")
    expect(page.locator("#sheets .merged")).to_contain_text(name)
    assert set(park.looks["labeller"]) == {"Ana"}


def test_a_doubt_is_cured_by_its_button(park):
    page = park.page
    park.kim.answer(400, "martne", how="picked", revision=park.kim("looks/400")["revision"])
    go(page, "results")
    assert_plain(page)
    expect(page.locator("text=“martne” means marten")).to_be_visible()
    page.click("text=“roe” means deer")
    expect(page.locator("#verdict")).not_to_contain_text("roe")
    assert "roe" not in park.kim("state")["classes"]
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(HOSTILE)


def test_the_model_deals_grids_and_blind_bursts(park):
    kinds = set()
    while len(kinds) < 2:
        screen = park.kim.once("screens", "screens", {})["screens"][0]
        kinds.add(screen["grid"])
        frames = {t["row"]: park.kim(f"rows/{t['row']}")["frames"] for t in screen["tiles"]}
        answers = [
            {
                "row": row,
                "classes": park.classes_in(f["name"] for f in own),
                "guess": screen["guess"],
            }
            for row, own in frames.items()
        ]
        assert len(park.kim("answers", {"how": "asked", "answers": answers})["revisions"]) == len(
            frames
        )
        assert screen["grid"] or set(screen["tiles"][0]) == {"row", "revision", "place", "count"}


def test_each_download_is_what_its_tab_shows(park, browser):
    page = park.page
    go(page, "survey")
    go(page, "results")
    assert page.locator("[aria-label=Compare] option").all_text_contents()[1] == "by habitat"
    page.select_option("[aria-label=Compare]", "habitat")
    page.fill("#options [type=number]", "120")
    page.click("text=Apply")
    page.wait_for_selector("text=Ratios between groups")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("120 minutes")
    expect(page.locator("text=Apply")).to_be_focused()
    other = opened(browser, park.address, view="#results")
    expect(other.locator("#options [type=number]")).to_have_value("120")
    other.close()
    name, content = saved(page, "text=Events and detection rates")
    assert name == "park_rates_by-habitat_120-minutes.csv"
    rates = pl.read_csv(content)
    assert set(rates.filter(by="habitat")["group"]) == {"forest", "meadow"}
    events = rates.filter(pl.col("class") == "deer", by="survey")["events"].item()
    line = page.frame_locator("iframe").locator("tr", has_text="deer").first
    expect(line).to_contain_text(f"{events:,.0f}")
    links = page.eval_on_selector_all(".file", "all => all.map((a) => a.pathname + a.search)")
    of_tables = [each for each in links if "/figures/" not in each]
    figures = [each for each in links if "/figures/" in each]
    assert not list((park.folder / "result/estimate").glob("*.xlsx"))
    for link in (*of_tables, *figures[:2]):
        status, content = ask(park.address, link)
        assert status == 200, link
        name = link.split("/", 3)[3].removesuffix("?save")
        if name.endswith(".csv"):
            place = name.removeprefix("calibration/") if "/" in name else f"estimate/{name}"
            assert content == (park.folder / "result" / place).read_bytes()
    assert saved(page, "text=The survey's report")[0] == "park_report_by-habitat_120-minutes.html"
    key = links[0].split("/")[2]
    (park.folder / "result/notes.csv").write_text("private")
    for name in ("calibration/notes.csv", "calibration/..%2flabels.sqlite", "../burstcal.toml"):
        assert ask(park.address, f"/results/{key}/{name}")[0] == 404
    (park.folder / "result/notes.csv").unlink()


def test_printing_gives_the_report(park):
    pages = len(re.findall(rb"/Type /Page\b", park.page.pdf()))
    assert pages > 2
    park.page.emulate_media(media="print")
    expect(park.page.locator("iframe")).to_be_visible()
    expect(park.page.locator("#options")).to_be_hidden()
    park.page.emulate_media(media="screen")


def test_the_exports(park):
    page = park.page
    page.click("text=Detection histories, for occupancy")
    page.select_option("form[name=detection-history] select", "surveys")
    with zipfile.ZipFile(
        io.BytesIO(saved(page, "form[name=detection-history] button")[1])
    ) as archive:
        assert pl.read_csv(archive.read("deer_surveys.csv"))["survey"].n_unique() == 20
    page.click("text=Camtrap DP package")
    form = page.locator("form[name=camtrap-dp]")
    for name, value in {"title": "Park", "contributor": "Kim", "utc_offset": "+02:00"}.items():
        form.locator(f"[name={name}]").fill(value)
    form.locator("[name=sampling_design]").select_option("targeted")
    form.locator("text=Scientific names").click()
    form.locator("[title=fox]").fill("Vulpes vulpes")
    with zipfile.ZipFile(io.BytesIO(saved(page, "form[name=camtrap-dp] button")[1])) as archive:
        assert b"Vulpes vulpes" in archive.read("observations.csv")
    assert_plain(page)
    results = park.kim("results")["id"]
    for to in ("camtrapr", "timelapse", "megadetector", "parquet", "answers", "occupancy-queue"):
        made = park.kim("exports", {"to": to, "results": results})
        assert not FOR_THE_TERMINAL.findall(json.dumps(made)), to
        assert ask(park.address, made["file"])[1]
    assert park.kim("exports", {"to": "folders", "results": results})["file"] is None
    assert list(park.folder.glob("pictures-by-species-1/fox/confirmed/**/*.jpg"))
    assert "no burst" in park.kim.refused("options", {"options": {"until": "1999"}})["text"]
    park.kim("options", {"options": {"from_": "2024-06"}})
    assert "changed" in park.kim.refused("exports", {"to": "camtrapr", "results": results})["text"]
    park.kim("results", {})
    results = park.kim.once("results", "files")["id"]
    rates = pl.read_csv(ask(park.address, f"/results/{results}/rates.csv")[1])
    assert set(rates.filter(by="month")["group"]) <= {"2024-06"}
    made = park.kim("exports", {"to": "camtrapr", "results": results})
    assert pl.read_csv(ask(park.address, made["file"])[1])["Date"].min() >= "2024-06-01"


def test_field_dates_that_are_wrong_change_nothing(park):
    page, settings = park.page, park.folder / "burstcal.toml"
    go(page, "survey")
    expect(page.locator("#field-dates")).to_contain_text("In use: deployments.csv")
    good, before = saved(page, "text=Download them")[1].decode(), settings.read_text()
    upload(page, "deployments", good.replace("site03", "sight03"))
    expect(page.locator("#field-dates .doubt")).to_contain_text("site03")
    assert settings.read_text() == before
    dates = pl.read_csv(good.encode()).with_columns(
        start=pl.lit("01/05/2024"), end=pl.lit("01/07/2024")
    )
    upload(page, "deployments", dates.write_csv(), "field.csv")
    expect(page.locator("text=Day first")).to_be_visible()
    assert_plain(page)
    page.click("text=Day first")
    expect(page.locator(".axis")).to_contain_text("2024-07-0")
    page.click("text=Stop using them")
    expect(page.locator("#field-dates")).to_contain_text("None are given")
    assert open_project(park.folder).settings.own.by == ()


def test_merges_are_taken_back_one_by_one(park):
    def counts():
        return [park.kim(f"answers?name={name}")["total"] for name in ("marten", "fox", "boar")]

    marten, fox, boar = before = counts()
    for old, new in (("marten", "fox"), ("fox", "boar")):
        park.kim("merge", {"old": old, "new": new})
    park.kim("unmerge", {"name": "fox"})
    assert counts()[::2] == [0, boar]
    assert fox < counts()[1] <= fox + marten
    park.kim("unmerge", {"name": "marten"})
    assert counts() == before
    for old, new in (("|", "fox"), ("empty", "fox"), ("unicorn", "fox")):
        park.kim.refused("merge", {"old": old, "new": new})


@pytest.mark.parametrize("way", ["overwritten", "added"])
def test_an_open_page_follows_a_new_card(park, way):
    page, path = park.page, park.folder.parent / "md.json"
    go(page, "look?name=deer")
    grid, answered = shown(page), len(park.looks)
    press(page, "Enter")
    shown(page, grid)
    go(page, "look")
    page.wait_for_selector(".tile")
    scores, species = json.loads(path.read_text()), f"{way} otter"
    key = str(len(scores["classification_categories"]))
    scores["classification_categories"][key] = species
    box = {"category": "1", "conf": 0.95, "bbox": [0.1] * 4, "classifications": [[key, 0.9]]}
    card = [{"file": f"{way}/1.jpg", "datetime": "2024:06:01 12:00:00", "detections": [box]}]
    if way == "overwritten":
        path.write_text(json.dumps(scores | {"images": scores["images"] + card}))
    else:
        path.with_name("card.json").write_text(json.dumps(scores | {"images": card}))
        burstcal.add(park.folder, scores=path.with_name("card.json"))
    expect(page.locator(".tile b", has_text=species)).to_be_visible()
    assert species in park.kim("state")["classes"]
    assert len(park.looks) > answered
    page.click("#tabs >> text=Answers")
    page.click("#view >> text=Undo")
    expect(page.locator("#message")).to_contain_text("Undone")
    assert len(park.looks) == answered
