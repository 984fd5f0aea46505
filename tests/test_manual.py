"""Runs each page's `console` and `python` blocks in order, on simulated files."""

import json
import re
import shlex
import urllib.request
from pathlib import Path

import polars as pl
import pytest
from review_server import serving
from tool_files import write_tool_files

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"```(console|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def label(words, survey):
    """Start the page as written, and type the truth into the sheet in a person's place."""
    with serving(*words) as address, urllib.request.urlopen(f"{address}api/sheet") as response:
        assert json.load(response)["answered"]
    if words[0] == "review":
        truth = survey.truth.join(survey.scores.select("sequence", "image"), "sequence")
        truth = truth.group_by(first="image").agg(pl.col("class").unique().str.join("|"))
        sheet = pl.read_csv(words[1], infer_schema=False)
        sheet = sheet.with_columns(first=pl.col("images").str.split("|").list.first())
        sheet.update(truth, on="first").drop("first").write_csv(words[1])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_commands_run(page, cli, survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tool_files(survey, tmp_path)
    names = {}
    for kind, text in blocks(page):
        if kind == "python":
            exec(text, names)
            continue
        for line in text.splitlines():
            program, *words = shlex.split(line)
            assert program == "burstcal"
            if words[0] == "review" or "--review" in words:
                label(words, survey)
            else:
                done = cli(*words)
                assert done.status == 0, f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
