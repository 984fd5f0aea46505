"""From a folder of pictures to a first answer, with no path typed."""

import pytest
from labelling_page import Client, opened, press, shown
from PIL import Image
from playwright.sync_api import expect
from projects import standing

from burstcal.api.review import project_page


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("platformdirs.user_documents_path", lambda: tmp_path / "Documents")
    monkeypatch.setattr("burstcal.stored.page_settings._recent_file", lambda: tmp_path / ".recent")
    lines = ["image,timestamp,class,score"]
    for site in ("north", "south"):
        (tmp_path / "Wald Süd" / site).mkdir(parents=True)
        for day in range(1, 6):
            Image.new("RGB", (64, 48), "green").save(tmp_path / "Wald Süd" / site / f"{day}.jpg")
            lines.append(f"{site}/{day}.jpg,0{day}/05/2024 10:00:00,deer,0.{day}")
    (tmp_path / "Wald Süd/scores.csv").write_text("\n".join(lines))
    (tmp_path / "Wald Süd/salaries.csv").write_text("name,pay\nKim,1")
    (tmp_path / ".ssh").mkdir()
    return tmp_path


def test_from_a_folder_to_a_first_answer_and_back_the_next_day(browser, home):
    (home / "Classifier").mkdir()
    (home / "Wald Süd/scores.csv").rename(home / "Classifier/scores.csv")
    with project_page(None) as address:
        page = opened(browser, address, name=None, view="")
        page.click("text=Choose a folder")
        page.click(".folders >> text=Wald Süd")
        expect(page.locator(".folders button")).to_have_text(["north", "south"])
        page.click("text=Use this folder")
        expect(page.locator("dialog h1")).to_have_text(["Where are the classifier's files?"])
        page.click(f".trail >> text={home.name}")
        page.click(".folders >> text=Classifier")
        expect(page.locator(".files label")).to_have_text(["scores.csv"])
        page.click("text=Use this folder")
        page.click("text=Read the survey")
        page.click("text=Day first")
        expect(page.locator(".axis")).to_contain_text("2024-05-05")
        page.click("text=Start labelling")
        page.fill("dialog input", "Kim")
        press(page, "Enter")
        row = shown(page)
        expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 64)
        press(page, "1")
        shown(page, row)
        assert page.faults == []
        page.close()
    project = home / "Documents/burstcal/Wald Süd"
    assert standing(project).looks.select("labeller", "classes").rows() == [("Kim", ["deer"])]
    with project_page(None) as address:
        assert Client(address)("state")["recent"] == [{"name": "Wald Süd", "path": str(project)}]


def test_only_folders_and_readable_files_are_named(home):
    with project_page(None) as address:
        kim = Client(address)
        assert [each["name"] for each in kim("folders", {"path": ""})["folders"]] == ["Wald Süd"]
        files = kim("score-files", {"path": str(home)})["files"]
        assert [each["path"] for each in files] == [str(home / "Wald Süd/scores.csv")]
        assert "no folder" in kim.refused("folders", {"path": files[0]["path"]})["text"]
        assert "no project" in kim.refused("open", {"path": str(home)})["text"]
        new = {"images": str(home), "scores": [files[0]["path"]], "options": {}}
        for name in ("../elsewhere", "", "con", "a:b"):
            assert "Name the project" in kim.refused("new", new | {"name": name})["text"]
    assert not (home / "Documents").exists()
