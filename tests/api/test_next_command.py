import shlex
import sys
from pathlib import Path

import burstcal
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.api.next_command import next_command
from burstcal.stored.review_store import record, store_path
from burstcal.stored.sheet import read_sheet
from burstcal.tabular.source import Source


def after_answering(name):
    sheet = read_sheet(Source(Path(name)))
    row = sheet.rows.head(1)
    record(store_path(Path(name)), row, [Reply(row["sequence"][0], ["deer"])], Manner.BLIND, "")
    command = next_command(Path(name), sheet)
    return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)


def test_the_last_command_has_every_answer_and_the_same_folder(survey, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    burstcal.run(survey.scores_path, survey.labels_path, "out/first", images="photos")
    printed = cli("sample", "--audit", "out/first", "-n", 20, "-o", "audit.csv").out
    assert "burstcal review audit.csv --images photos\n" in printed
    queue, first = str(Path("out/first/review_queue.csv")), str(Path("out/first"))
    assert after_answering("audit.csv")[-4:] == ["--labels", "audit.csv", "-o", first]
    words = after_answering(queue)
    assert {str(survey.labels_path), queue, "audit.csv"} < set(words)
    assert words[-2:] == ["-o", first]
    assert "does not use" not in cli(*words[1:]).err
    burstcal.sample(survey.scores_path, 5, "out/more.csv", labels=survey.labels_path)
    words = after_answering("out/more.csv")
    assert {queue, "audit.csv", str(Path("out/more.csv")), first} < set(words)
