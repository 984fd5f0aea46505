import polars as pl
import pytest

import burstcal
from burstcal.asking.guesses import guesses
from burstcal.project.batches import next_for_the_page, questions_of
from burstcal.project.folder import open_project
from burstcal.project.standing import standing_of

SCORES = pl.DataFrame(
    [
        ("a1.jpg", "a", "deer", 0.9, 0.5),
        ("a2.jpg", "a", "fox", 0.4, 0.125),
        ("a2.jpg", "a", "fox", 0.6, 0.25),
        ("b1.jpg", "b", "deer", 0.3, 0.125),
        ("b2.jpg", "b", "deer", 0.5, 0.75),
        ("c1.jpg", "c", "deer", 0.9, 0.5),
        ("d1.jpg", "d", None, None, None),
    ],
    ["image", "sequence", "class", "score", "x"],
    orient="row",
).with_columns(pl.col("x").alias("y"), site=pl.lit("A"), width=pl.col("x") * 0 + 0.125)
CLAIMS = pl.DataFrame(
    {
        "sequence": ["a", "a", "b", "c", "c", "d"],
        "class": ["deer", "fox", "deer", "deer", "fox", "deer"],
        "probability": [0.25, 0.5, 0.25, 0.9, 0.8, 0.1],
    }
)


def asked_of(scores, folder):
    scores.write_csv(folder / "scores.csv")
    burstcal.start(folder / "scores.csv", output=folder / "project")
    project = open_project(folder / "project")
    asked = next_for_the_page(project, 4, None).drop("guess", "chance").sort("sequence")
    asked = asked.join(guesses(project.survey, CLAIMS), "sequence", "left", maintain_order="left")
    return questions_of(project, asked, standing_of(project).looks)


def test_a_tile_shows_the_guess_and_two_claims_or_no_box_are_asked_alone(tmp_path):
    a, b, c, d = asked_of(SCORES.with_columns(height="width"), tmp_path)
    assert (a.guess, a.chance, a.image, a.boxes, a.site) == ("fox", 0.5, "a2.jpg", 2, "A")
    assert a.box == pytest.approx((0.25, 0.25, 0.125, 0.125))
    assert (b.guess, b.chance, b.image, b.boxes) == ("empty", 0.75, "b2.jpg", None)
    assert (c.guess, d.guess) == (None, None)


def test_without_boxes_a_tile_is_the_best_scored_frame(tmp_path):
    found = asked_of(
        SCORES.drop("x", "y", "width").filter(pl.col("score").ne_missing(0.4)), tmp_path
    )
    assert [each.image for each in found] == ["a2.jpg", "b2.jpg", None, "d1.jpg"]
    assert {each.box for each in found} == {None}
