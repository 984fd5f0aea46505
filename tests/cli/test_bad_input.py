import json
import shutil

import pytest
from surveys import contents

SCORES = "image,sequence,class,score\n" + "".join(f"{n}.jpg,s{n},fox,0.{n}\n" for n in range(1, 7))
LABELS = "sequence,class\ns1,empty\ns2,fox\ns3,empty\ns6,fox\n"


@pytest.fixture
def earlier(result, survey, tmp_path):
    return shutil.copytree(survey.folder / "result", tmp_path / "out")


@pytest.mark.parametrize(
    ("scores", "labels", "words"),
    [
        (None, LABELS, ["scores.txt does not exist"]),
        ("", LABELS, ["scores.txt is empty"]),
        ('{"images": [\n{"file": "a', LABELS, ["scores.txt, line 2", "cut short"]),
        (SCORES.replace("score", "value"), LABELS, ["scores.txt", "no `score`"]),
        (SCORES.replace("0.3", "1.3"), LABELS, ["scores.txt, row 4", "outside [0, 1]"]),
        (SCORES.replace("0.3", "high"), LABELS, ["scores.txt, row 4", "not a number"]),
        (SCORES.replace("0.3", "nan"), LABELS, ["scores.txt, row 4", "not a number"]),
        ("image,score\na.jpg,0.5\n", LABELS, ["no capture times and no burst ids", "--times"]),
        (SCORES, LABELS.replace("\ns", "\nt"), ["labels.txt", "'t1'", "'s1'"]),
        (SCORES, LABELS + "s2,empty\n", ["row 3 says fox", "row 6 says empty"]),
        (SCORES, LABELS.replace("fox", "empty"), ["labels.txt: no positive"]),
        (SCORES, LABELS.replace("empty", "fox"), ["labels.txt: no negative"]),
        (SCORES, "sequence,class\ns1,\n", ["labels.txt: no label is filled in"]),
        (SCORES, "sequence,class,origin\ns1,fox,queue\ns2,empty,queue\n", ["no random sample"]),
    ],
)
def test_one_message_and_the_earlier_result_stays(cli, tmp_path, earlier, scores, labels, words):
    before = contents(earlier)
    for name, text in (("scores.txt", scores), ("labels.txt", labels)):
        if text is not None:
            (tmp_path / name).write_text(text)
    done = cli("run", tmp_path / "scores.txt", "--labels", tmp_path / "labels.txt", "-o", earlier)
    assert (done.status, done.out, done.err.count("Error: ")) == (1, "", 1)
    assert [word for word in words if word not in done.err] == []
    assert contents(earlier) == before


def test_a_few_unmatched_labels_are_counted(cli, tmp_path):
    (tmp_path / "s.csv").write_text(SCORES)
    (tmp_path / "l.csv").write_text(LABELS + "x,fox\ny,fox\n")
    done = cli("run", tmp_path / "s.csv", "--labels", tmp_path / "l.csv", "-o", tmp_path / "out")
    assert done.status == 0
    assert "left out 2 labels" in done.err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 99}, "newer burstcal"),
        ({"format_version": None}, "not written by burstcal"),
        ({"classes": []}, "do not fit together"),
    ],
)
def test_a_model_that_cannot_be_used(cli, survey, earlier, tmp_path, change, words):
    (tmp_path / "m.json").write_text(
        json.dumps(json.loads((earlier / "model.json").read_text()) | change)
    )
    done = cli("apply", tmp_path / "m.json", survey.scores_path, "-o", tmp_path / "new")
    assert done.status == 1
    assert words in done.err


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--precision 95", 1),
        ("--gap -1", 1),
        ("--seed -1", 1),
        ("--model platt --context", 1),
        ("--model best", 2),
        ("--nonsense", 2),
    ],
)
def test_bad_options(cli, survey, tmp_path, flags, status):
    done = cli(
        "run",
        survey.scores_path,
        "--labels",
        survey.labels_path,
        "-o",
        tmp_path / "out",
        *flags.split(),
    )
    assert done.status == status
    assert not (tmp_path / "out").exists()
