"""A project on a simulated survey with drawn pictures, so that a newcomer can try the page."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.api.demo import SURVEY, simulated_deployments
from burstcal.options import SEED
from burstcal.page.drawings import box_of, drawing
from burstcal.progress import track
from burstcal.project.changing import new_project
from burstcal.stored.project_files import project_folder
from burstcal.survey.names import ANIMAL, EMPTY, SEPARATOR
from burstcal.survey.simulator import SPECIES, survey_tables
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.documents import write_json
from burstcal.tabular.publishing import publish_file

_SURVEY = replace(
    SURVEY, sequences=1500, length=3, species=7, sites=8, activity=1.5, visits=0.2, cutoff=0.01
)
# Few drawings serve all the images, so that the demo starts in seconds.
_SCENES, _STEPS = 4, 3
_FALSE_BOX = (0.42, 0.62, 0.16, 0.18)


def demo_project(output: Path, seed: int = SEED, sequences: int = _SURVEY.sequences) -> Path:
    """An earlier one is taken up again."""
    folder, inputs = output / "project", output / "simulated"
    if project_folder(folder):
        return folder
    tables = survey_tables(replace(_SURVEY, sequences=sequences), seed)
    images = _images(tables["scores"], tables["image_labels"])
    _draw(images, inputs / "images")
    with publish_file(inputs / "scores.json") as draft:
        write_json(_as_megadetector(images), draft)
    spans = images.select("site", start="timestamp", end="timestamp")
    with publish_file(inputs / "deployments.csv") as draft:
        write_csv(simulated_deployments(spans, seed), draft)
    options = {"images": inputs / "images", "deployments": inputs / "deployments.csv"}
    new_project(
        folder,
        inputs / "scores.json",
        options | {"seed": seed, "utc_offset": "+00:00", "simulated": True},
    )
    return folder


def _images(scores: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """Each with its scores, and with all that its drawing depends on."""
    rows = scores.group_by("image", "sequence", "site", "timestamp", maintain_order=True).agg(
        scores=pl.struct("class", "score").filter(pl.col("score").is_not_null())
    )
    return rows.join(shown, "image", maintain_order="left").with_columns(
        animals=pl.col("class").str.split(SEPARATOR).list.filter(pl.element() != EMPTY),
        scene=pl.col("site").rank("dense") % _SCENES,
        progress=(pl.int_range(pl.len()) * _STEPS // pl.len()).over("sequence") / (_STEPS - 1),
        night=~pl.col("timestamp").first().over("sequence").dt.hour().is_between(5, 20),
    )


def _draw(images: pl.DataFrame, folder: Path) -> None:
    moves = pl.col("progress") * (pl.col("class") != EMPTY)
    alike = images.group_by("animals", "scene", "night", moves, maintain_order=True).agg("image")
    for site in images["site"].unique():
        (folder / site).mkdir(parents=True, exist_ok=True)
    for animals, scene, night, progress, names in track(alike.rows(), "Drawing", len(alike)):
        first, *others = (folder / name for name in names)
        first.unlink(missing_ok=True)
        drawing(animals, scene, progress, night=night).save(first, quality=70)
        for path in others:
            path.unlink(missing_ok=True)
            try:
                path.hardlink_to(first)
            except OSError:  # a memory stick has no links
                shutil.copyfile(first, path)


def _as_megadetector(images: pl.DataFrame) -> dict[str, Any]:
    def detection(image: dict[str, Any], name: str, score: float) -> dict[str, Any]:
        meant = name if name in image["animals"] else next(iter(image["animals"]), None)
        box = box_of(meant, image["progress"]) if meant else _FALSE_BOX
        # The box's confidence times the class's gives the simulated score.
        root = round(score**0.5, 4)
        found = {"category": "1", "conf": root, "bbox": [round(each, 4) for each in box]}
        return found | {"classifications": [[str(SPECIES.index(name)), root]]}

    return {
        "info": {"detector": "a simulated detector", "format_version": "1.4"},
        "detection_categories": {"1": ANIMAL},
        "classification_categories": dict(enumerate(SPECIES[: _SURVEY.species])),
        "images": [
            {
                "file": image["image"],
                "datetime": f"{image['timestamp']:%Y:%m:%d %H:%M:%S}",
                "detections": [detection(image, *each.values()) for each in image["scores"]],
            }
            for image in images.iter_rows(named=True)
        ],
    }
