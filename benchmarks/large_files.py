"""Simulated MegaDetector files at the size of an archive, written where git does not look."""

from datetime import datetime

import numpy as np
import polars as pl

BURST, IMAGES_AT_A_SITE, CHUNK = 4, 5000, 100_000


def megadetector_file(path, n_images, n_classes, part=0):
    """About 700 bytes an image, with top-5 scores. Returns the labels of all its sequences."""
    random, labels = np.random.default_rng([part, n_classes]), []
    names = ",".join(f'"{k}": "species {k}"' for k in range(n_classes))
    with path.open("wb") as file:
        file.write(b'{"images": [\n')
        for start in range(0, n_images, CHUNK):
            entries, truth = _chunk(
                random, part * n_images + start, min(CHUNK, n_images - start), n_classes
            )
            file.write(b",\n" * bool(start) + entries.encode())
            labels.append(truth)
        detector = '"detection_categories": {"1": "animal", "2": "person", "3": "vehicle"}'
        info = '"info": {"format_version": "1.4", "detector": "simulated"}'
        file.write(f'], {detector}, "classification_categories": {{{names}}}, {info}}}'.encode())
    return pl.concat(labels)


def _chunk(random, first, size, n_classes):
    shares = 1 / np.arange(1, n_classes + 1) ** 1.3
    species = random.choice(n_classes, size // BURST, p=shares / shares.sum())
    present = random.random(size // BURST) < 0.7
    number = first + np.arange(size)
    seconds = number % IMAGES_AT_A_SITE // BURST * 3600 + number % BURST
    images = pl.DataFrame({"number": number, "seconds": seconds}).select(
        site=pl.format("site{}", (pl.col("number") // IMAGES_AT_A_SITE).cast(str).str.zfill(4)),
        name=pl.format("IMG_{}.JPG", pl.col("number").cast(str).str.zfill(8)),
        time=datetime(2024, 1, 1) + pl.duration(seconds="seconds"),
    )
    real, own = np.repeat(present, BURST), np.repeat(species, BURST)
    boxes = [
        _box(random, own, real & (random.random(size) < seen), n_classes) for seen in (0.9, 0.3)
    ]
    entry = (
        ' {\n  "file": "' + images["site"] + "/100RECNX/" + images["name"] + '",\n  "datetime": "'
    )
    entry += (
        images["time"].dt.strftime("%Y:%m:%d %H:%M:%S")
        + '",\n  "detections": [\n'
        + boxes[0]
        + ",\n"
        + boxes[1]
        + "\n  ]\n }"
    )
    truth = images.gather_every(BURST).select(
        pl.format("{}_{}", "site", pl.col("time").dt.strftime("%Y%m%dT%H%M%S")).alias("sequence"),
        pl.when(pl.Series(present))
        .then("species " + pl.Series(species).cast(str))
        .otherwise(pl.lit("empty"))
        .alias("class"),
    )
    return entry.str.join(",\n").item(), truth


def _box(random, species, real, n_classes):
    size = len(real)
    right = real & (random.random(size) < 0.85)
    top = np.where(right, species, random.integers(0, n_classes, size))
    scores = -np.sort(-random.dirichlet([1.5, 0.5, 0.3, 0.2, 0.2, 0.2], size), axis=1)
    scores = np.where(right[:, None], scores * 0.3 + [0.7, 0, 0, 0, 0, 0], scores)
    conf = np.where(real, random.beta(6, 1.2, size), random.beta(1, 6, size))

    def text(values):
        return pl.Series(values).round(3).cast(str)

    box = (
        '   {\n    "category": "1",\n    "conf": '
        + text(conf.clip(0.005))
        + ',\n    "bbox": [\n     '
    )
    box += (
        text(random.random(size) / 2)
        + ",\n     0.25,\n     0.25,\n     "
        + text(random.random(size) / 2)
    )
    box += '\n    ],\n    "classifications": ['
    for rank in range(5):
        column = pl.Series((top + rank * 3) % n_classes).cast(str)
        box += (
            ("," if rank else "")
            + '\n     [\n      "'
            + column
            + '",\n      '
            + text(scores[:, rank])
            + "\n     ]"
        )
    return box + "\n    ]\n   }"
