"""A simulated survey as each tool would have saved it, under the names that the manual uses."""

import json

import polars as pl
from surveys import megadetector_file

_IDS = {"deer": "0", "fox": "7", "boar": "8"}


def write_tool_files(survey, folder):
    images = survey.scores.select("image", "sequence", "site", "timestamp").unique(
        maintain_order=True
    )
    labels = survey.labels.join(images, "sequence")
    (folder / "photos").mkdir()
    images.select("image", "timestamp").write_csv(folder / "times.csv")
    labels.select("image", "class").write_csv(folder / "labels.csv")
    dates = {"deploymentStart": "2024-05-01", "deploymentEnd": "2024-08-01"}
    sites = pl.DataFrame(
        {"deploymentID": images["site"].unique(), "latitude": 1, "longitude": 2, **dates}
    )
    in_turn = pl.Series(["forest", "grassland"] * len(sites)).head(len(sites))
    sites.sort("deploymentID").with_columns(habitat=in_turn).write_csv(folder / "deployments.csv")
    _json_scores(survey.scores, folder)
    _table_scores(survey.scores, folder)
    _labels(labels, folder)


def _json_scores(scores, folder):
    entries, predictions = [], []
    for (image, time), rows in (
        scores.select("image", "timestamp", "class", "score")
        .rows_by_key(["image", "timestamp"])
        .items()
    ):
        rows = sorted((row for row in rows if row[0]), key=lambda row: -row[1])
        box = {"category": "1", "label": "animal", "conf": 0.99, "bbox": [0.1, 0.1, 0.5, 0.5]}
        boxes = [box | {"classifications": [[_IDS[name], score]]} for name, score in rows]
        entries.append(
            {"file": image, "datetime": f"{time:%Y:%m:%d %H:%M:%S}", "detections": boxes}
        )
        top = {"classes": [f"id;;;;;;{name}" for name, _ in rows], "scores": [s for _, s in rows]}
        predictions.append({"filepath": image, "classifications": top, "detections": [box]})
    for name in ("megadetector.json", "image_recognition_file_original.json"):
        megadetector_file(folder / name, entries)
    (folder / "predictions.json").write_text(json.dumps({"predictions": predictions}))


def _table_scores(scores, folder):
    best = scores.sort("score").unique("image", keep="last")
    name, score = pl.col("class"), pl.col("score")
    best.select(
        filename="image",
        date="timestamp",
        seqnum="sequence",
        predictionbase=name.fill_null("empty"),
        scorebase=score.fill_null(1),
    ).write_csv(folder / "deepfaune.csv")
    best.select(
        filepath="image",
        datetime="timestamp",
        conf=0.99,
        prediction=name.fill_null("empty"),
        confidence=score.fill_null(1),
    ).write_csv(folder / "Results.csv")
    (folder / "names.csv").write_text("class,scientificName\nfox,Vulpes vulpes\n")
    start = 3 * pl.col("image").rank("dense").over("sequence")
    scores.select(
        start.alias("Start (s)"),
        name.fill_null("nocall").alias("Common name"),
        Confidence=score.fill_null(1),
        File=pl.col("sequence") + ".wav",
    ).write_csv(folder / "BirdNET_CombinedTable.csv")


def _labels(labels, folder):
    name, file = pl.col("class"), pl.col("image").str.split("/").list.last()
    labels.select("class", sequence=pl.col("sequence") + ".wav").write_csv(
        folder / "recordings.csv"
    )
    labels.select(File=file, RelativePath="site", Species=name.replace("empty", None)).write_csv(
        folder / "timelapse.csv"
    )
    (folder / "download").mkdir()
    labels.select(
        deployment_id="site",
        filename=file,
        identified_by=pl.lit("simulated"),
        wi_taxon_id=name,
        common_name=name,
    ).write_csv(folder / "download/images.csv")
    coco = {
        "images": labels.select(id="image", file_name="image").unique().to_dicts(),
        "categories": labels.select(id=name, name=name).unique().to_dicts(),
        "annotations": labels.select(image_id="image", category_id=name).to_dicts(),
    }
    (folder / "coco.json").write_text(json.dumps(coco))
