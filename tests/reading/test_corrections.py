"""A person's corrections never count as scores, and wide tables are read in stacks."""

import polars as pl
import pytest
from surveys import loaded, megadetector_file, pairs_of

from burstcal import InputError
from burstcal.notices import ALL_NUMBERS
from burstcal.tabular import cells


def addaxai(path, *boxes):
    images = [
        {
            "file": f"{number}.jpg",
            "detections": [
                {"category": "1", "conf": 1, "verified": seen, "classifications": [["0", score]]}
            ],
        }
        for number, (seen, score) in enumerate(boxes)
    ]
    return loaded(megadetector_file(path / "a.json", images, {"addaxai": {}}), gap=0)


def deepfaune(extension, *rows):
    table = pl.DataFrame(rows, ["predictionbase", "scorebase", "top1"], orient="row")
    number = pl.int_range(pl.len())
    return loaded(
        table.with_columns(
            filename=pl.format(f"A/{{}}.{extension}", number),
            seqnum=number,
            prediction="predictionbase",
            score="scorebase",
        )
    )


def doubts(survey):
    return [each.doubts for each in survey.warnings if each.doubts]


def test_boxes_verified_in_addaxai_are_unknown_whether_corrected_or_confirmed(tmp_path):
    survey = addaxai(tmp_path, (False, 0.8), (True, 1.0), (True, 0.9))
    assert pairs_of(survey) == pytest.approx({("0.jpg", "deer"): 0.8})
    assert (survey.profile.n_failed_images, doubts(survey)) == (2, [])
    assert "overwritten the scores of 2 images" in survey.warnings[0].text


def test_where_only_the_mistakes_are_marked_the_rest_is_in_doubt(tmp_path):
    assert doubts(addaxai(tmp_path, (False, 0.8), (True, 1.0))) == [ALL_NUMBERS]


@pytest.mark.parametrize("corrected", ["fox", "empty"])
def test_a_corrected_deepfaune_video_is_no_score(corrected):
    own = [("deer", 0.99, "deer"), ("empty", 1.0, "empty"), ("human", 1.0, "human")]
    assert not deepfaune("MP4", *own).warnings
    survey = deepfaune("MP4", *own, (corrected, 1.0, "deer"))
    assert survey.images.collect().filter("failed")["image"].to_list() == ["A/3.MP4"]
    assert doubts(survey) == [ALL_NUMBERS]
    assert not any("only the model's own" in each.text for each in survey.warnings)


def test_a_deepfaune_score_that_may_have_rounded_to_one_raises_no_doubt():
    rows = ("deer", 0.9, "deer"), ("fox", 1.0, "fox")
    assert doubts(deepfaune("MP4", *rows)) == []
    assert pairs_of(deepfaune("JPG", *rows))["A/1.JPG", "fox"] == 1


@pytest.mark.parametrize("at_once", [1, 6, 1000])
def test_a_wide_table_reads_the_same_in_stacks_of_any_size(monkeypatch, at_once):
    monkeypatch.setattr(cells, "_CELLS_IN_A_STACK", at_once)
    table = pl.DataFrame(
        {
            "image": ["a", "b", "c"],
            "fox": ["0.1", None, None],
            "note": ["x", "y", None],
            "deer": [None, "0.2", None],
            "hare": ["30%", "0.4", None],
            "boar": [None, 0.5, None],
        }
    )
    survey = loaded(table, gap=0)
    expected = {("a", "fox"): 0.1, ("b", "deer"): 0.2, ("a", "hare"): 0.3, ("b", "hare"): 0.4}
    assert pairs_of(survey) == pytest.approx(expected | {("b", "boar"): 0.5})
    assert (survey.profile.n_images, survey.warnings[0].text[-5:]) == (3, "note.")
    table[1, "hare"] = "4"
    with pytest.raises(InputError, match=r"row 2: `hare` \('4'\) is outside"):
        loaded(table, gap=0)
