"""Runs each page's `console` and `python` blocks in order, on simulated files."""

import re
import shlex
import urllib.request
from pathlib import Path

import polars as pl
import pytest
from projects import label as label_project
from tool_files import write_tool_files

import burstcal

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"```(console|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def label(path, survey):
    """Give the true answers in a person's place."""
    if Path(path).is_dir():
        for _ in range(2):  # the first batch is random, and the second aimed
            label_project(path, survey)
        return
    truth = survey.truth.join(survey.scores.select("sequence", "image"), "sequence")
    truth = truth.group_by(first="image").agg(pl.col("class").unique().str.join("|"))
    sheet = pl.read_csv(path, infer_schema=False)
    sheet = sheet.with_columns(first=pl.col("images").str.split("|").list.first())
    sheet.update(truth, on="first").drop("first").write_csv(path)


@pytest.fixture
def brief_visits(monkeypatch, capsys):
    """A command that serves the page ends once the page has answered."""

    def visit():
        address = re.search(r"http://\S+", capsys.readouterr().out)[0]
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        with browser.open(address) as response:
            assert b"<script" in response.read()

    monkeypatch.setattr("burstcal.api.review.wait_for_ctrl_c", visit)
    monkeypatch.setattr("webbrowser.open", lambda address: None)


@pytest.mark.usefixtures("brief_visits")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_commands_run(page, cli, survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tool_files(survey, tmp_path)
    if page.name != "guide.md":  # drawing the report takes most of a small run
        monkeypatch.setattr(burstcal.Result, "_report", lambda self: "")
    if page.name == "labelling.md":  # it begins where `start` has left off
        burstcal.start("megadetector.json", "park", images="photos")
    names = {}
    for kind, text in blocks(page):
        if kind == "python":
            exec(text, names)
            continue
        for line in text.splitlines():
            program, *words = shlex.split(line)
            assert program == "burstcal"
            done = cli(*words)
            assert done.status == 0, f"{line}\n{done.err}"
            if words[0] == "review":
                label(words[1], survey)


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    titles = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(name, anchor):
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
