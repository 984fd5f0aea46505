"""No committed answer is lost to a killed process, a full disk or two commands at once."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from projects import filled, label, standing

import burstcal
from burstcal import InputError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

# Adds answers 25 at a time until it is stopped, and prints how many are committed.
WRITER = """
import resource, signal, sys
from pathlib import Path
import polars as pl
from burstcal.errors import InputError
from burstcal.stored.ledger_file import LedgerFile
ledger, how = LedgerFile(Path(sys.argv[1])), sys.argv[2]
rows = pl.concat([ledger.read().answers.head(1).drop("id")] * 25)
if how != "free":
    size = ledger.path.stat().st_size + 21_000
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if how == "dies mid-page" else signal.SIG_IGN)
for count in range(25, 10**6, 25):
    try:
        ledger.add_answers([("", rows, {})], "")
    except InputError as error:
        sys.exit(str(error))
    print(count, flush=True)
"""


@pytest.fixture
def park(survey, tmp_path):
    folder = burstcal.start(survey.scores_path, tmp_path / "park").output
    label(folder, survey, 30)
    return folder


def writer(park, how):
    command = [sys.executable, "-B", "-c", WRITER, park / "labels.sqlite", how]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def n_written(park):
    return len(standing(park).history) - 30


@posix
def test_two_writers_that_are_killed_at_any_moment(park):
    writers = [writer(park, "free") for _ in range(2)]
    lines = [each.stdout.readline() for each in writers]
    for each in writers:
        time.sleep(0.05)
        each.kill()
    last = [
        (line + each.communicate()[0]).split()[-1]
        for line, each in zip(lines, writers, strict=True)
    ]
    # A commit may have been made and not yet printed, but never part of one.
    assert n_written(park) - sum(map(int, last)) in (0, 25, 50)


@posix
@pytest.mark.parametrize("how", ["dies mid-page", "disk is full"])
def test_a_write_that_stops_part_of_the_way(park, survey, how):
    stopped = writer(park, how)
    out, err = stopped.communicate()
    if how == "disk is full":
        assert "the disk not full" in err
    else:
        assert stopped.returncode < 0
        assert (park / "labels.sqlite-journal").exists()
    assert n_written(park) == int(out.split()[-1])
    label(park, survey, 10)
    assert len(standing(park).answers) == 40


def test_commands_at_once_share_no_sequence_and_add_no_answer_twice(park, survey):
    with ThreadPoolExecutor(4) as pool:
        sheets = list(pool.map(lambda _: burstcal.sample(park, 15).sheet, range(4)))
        sheets = [filled(survey, sheet) for sheet in sheets] * 2
        added = pool.map(lambda sheet: burstcal.add(park, labels=sheet).summary["added"], sheets)
        assert sum(added) == 60
    assert len(standing(park).history) == len(standing(park).answers) == 90


def test_a_start_that_was_cut_short_can_be_repeated(park, survey):
    (park / "burstcal.toml").unlink()
    with pytest.raises(InputError, match="keeps any answers"):
        burstcal.run(park)
    burstcal.start(survey.scores_path, park)
    assert len(standing(park).sample.rows) == 30


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-100], "cut short|malformed"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:63] + b"\3" + data[64:], "newer burstcal"),
    ],
)
def test_a_damaged_ledger_is_refused_and_left_as_it_is(park, damage, words):
    path = park / "labels.sqlite"
    path.write_bytes(data := damage(path.read_bytes()))
    with pytest.raises(InputError, match=words):
        burstcal.sample(park, 5)
    assert path.read_bytes() == data
