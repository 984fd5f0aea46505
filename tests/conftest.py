import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from surveys import simulated_survey

import burstcal
from burstcal.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference values that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data in ../shared, which is not part of this repository")
    return folder


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("run", path, "-o", folder)`."""

    def call(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        return Finished(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Without one the test skips, unless BURSTCAL_REQUIRE_BROWSER is set."""
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable = next(found, None)
    if executable is None:
        stop = pytest.fail if os.environ.get("BURSTCAL_REQUIRE_BROWSER") else pytest.skip
        stop("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        yield chromium
        chromium.close()


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    return simulated_survey(tmp_path_factory.mktemp("survey"))


@pytest.fixture(scope="session")
def result(survey):
    """The default run on `survey`, also saved in `survey.folder / "result"`. Do not change it."""
    return burstcal.run(survey.scores_path, survey.labels_path, survey.folder / "result")
