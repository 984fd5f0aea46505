"""Whatever goes wrong, a folder holds the earlier result or the new one, and the user's files."""

import errno
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from surveys import contents, some

import burstcal
from burstcal.stored import result_folder
from burstcal.tabular.publishing import publish_file, settle

# Publishes three files, and sends itself a signal just before the n-th rename.
SIGNALLED = """
import os, sys
from burstcal.tabular.publishing import publish
folder, number, left = sys.argv[1], int(sys.argv[2]), [int(sys.argv[3])]
def count(event, arguments):
    if event == "os.rename":
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), number)
sys.addaudithook(count)
with publish(folder) as staged:
    for name in "abc":
        (staged / name).write_text("new")
"""


@pytest.fixture(scope="module")
def other(survey, tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    return burstcal.run(survey.scores, some(survey.labels, 15), folder), contents(folder)


@pytest.fixture
def folder(result, survey, tmp_path):
    folder = shutil.copytree(survey.folder / "result", tmp_path / "out")
    (folder / "notes.txt").write_text("mine")
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("signal", [2, 9])
@pytest.mark.parametrize("rename", range(1, 8))
def test_a_signal_at_any_rename(tmp_path, signal, rename):
    for name in "abcx":
        (tmp_path / name).write_text("old")
    command = [sys.executable, "-c", SIGNALLED, tmp_path, str(signal), str(rename)]
    assert subprocess.run(command, capture_output=True).returncode != 0
    assert len({data for name, data in contents(tmp_path).items() if name != "x"}) <= 1
    settle(tmp_path)
    expected = b"old" if (signal, rename) == (9, 1) else b"new"
    assert contents(tmp_path) == dict.fromkeys("abc", expected) | {"x": b"old"}


@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left"), burstcal.InputError),
    ],
)
def test_ctrl_c_or_a_full_disk_while_writing(other, folder, monkeypatch, fault, seen):
    def fail(*arguments):
        raise fault

    before = contents(folder)
    monkeypatch.setattr(result_folder, "write_sheet", fail)
    with pytest.raises(seen):
        other[0].save(folder)
    assert contents(folder) == before
    assert [path.name for path in folder.iterdir() if path.is_dir()] == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("form", ["parquet", "timelapse"])
def test_a_full_disk_under_polars(result, tmp_path, monkeypatch, form):
    def opened(path, mode="r", *arguments, original=Path.open, **options):
        if mode == "wb":
            return original(Path("/dev/full"), mode, 0)
        return original(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", opened)
    with pytest.raises(burstcal.InputError, match=r"No space left.*Free some disk space"):
        burstcal.export(result, tmp_path / "out", to=form)


def test_a_result_file_that_excel_holds(other, folder, monkeypatch):
    def replace(path, target, original=Path.replace):
        if path == folder / "sequences.csv":
            raise PermissionError(13, "in use", str(path))
        return original(path, target)

    before = contents(folder)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(burstcal.InputError, match=r"sequences\.csv.*Excel"):
        other[0].save(folder)
    assert contents(folder) == before


def test_two_runs_into_one_folder(survey, folder):
    inputs, before = (survey.scores_path, survey.labels_path), contents(folder)
    # With the same labels, so that neither order has lost answers to warn of.
    results = [burstcal.run(*inputs, folder.parent / "raw", model="none"), burstcal.run(*inputs)]
    raw = contents(folder.parent / "raw")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: each.save(folder), results))
    assert contents(folder) in (before, raw | {"notes.txt": b"mine"})


@pytest.mark.parametrize(
    ("number", "advice"),
    [
        (errno.EINVAL, "name that the system does not allow"),
        (errno.ENAMETOOLONG, "too long"),
        (errno.ENOENT, "drive or network folder is not there"),
        (errno.EROFS, "read-only"),
        (errno.EIO, "still connected"),
    ],
)
def test_only_a_full_disk_is_called_one(tmp_path, number, advice):
    with pytest.raises(burstcal.InputError, match=advice) as refusal, publish_file(tmp_path / "a"):
        raise OSError(number, "no")
    assert "space" not in str(refusal.value)


def test_a_project_with_an_impossible_name(survey, tmp_path):
    with pytest.raises(burstcal.InputError, match=r"too long|not allow|limit of 260"):
        burstcal.start(survey.scores_path, output=tmp_path / ("park" * 100))


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' rules for names")
@pytest.mark.parametrize(("output", "advice"), [("a?b", "does not allow"), (r"Q:\a", "drive")])
def test_an_output_that_windows_cannot_have(survey, tmp_path, output, advice):
    with pytest.raises(burstcal.InputError, match=advice):
        burstcal.start(survey.scores_path, output=tmp_path / output)
    with pytest.raises(burstcal.InputError, match=advice):
        burstcal.simulate(tmp_path / output, sequences=10)


def test_a_users_file_with_one_of_our_names_is_not_replaced(other, tmp_path):
    (tmp_path / "images.csv").write_text("mine")
    with pytest.raises(burstcal.InputError, match="never replaces"):
        other[0].save(tmp_path)
    assert contents(tmp_path) == {"images.csv": b"mine"}


@pytest.mark.parametrize("output", ["notes.txt", "notes.txt/result"])
def test_an_output_that_is_a_file_is_refused_before_any_reading(tmp_path, output):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(burstcal.InputError, match="a file stands where a folder is needed"):
        burstcal.run("absent.csv", "absent.csv", tmp_path / output)
    assert contents(tmp_path) == {"notes.txt": b"mine"}
