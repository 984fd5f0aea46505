"""Drawing the detections that a threshold for each named species needs."""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import InputError, listed
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.reading.loading import score_sources
from burstcal.reading.score_files import open_source, scores_in
from burstcal.reading.scores import birdnet
from burstcal.reading.scores.rows import completed
from burstcal.reading.side_tables import read_class_map
from burstcal.stats.arrays import uniform_keys
from burstcal.survey.classes import Catalogue, catalogue_of, with_class_map
from burstcal.survey.names import name_key
from burstcal.survey.paths import sites_of
from burstcal.survey.profile import CUT
from burstcal.survey.scores import IMAGE_KEY, Scores
from burstcal.tabular.csv_output import TIME_LAYOUT
from burstcal.tools.thresholds.detection_sheet import COLUMNS, VERSION, DetectionDraw, rounds_of
from burstcal.tools.thresholds.next_round import NextRound, plan, ranks_of

_SLIM_CHANCE = 0.15
# What the other readers warn of bears on sequences, and not on a detection's own score.
_OF_THE_SCORES = ("smoothed-scores", "overwritten-scores", "corrected-scores")


def detections_of(
    scores: TableSource, species: Sequence[str], reading: Reading
) -> tuple[dict[str, pl.DataFrame], list[Notice]]:
    """Each species' detections, from the highest score down."""
    if reading.score_scale != "probability":
        raise InputError("--precision needs scores from 0 to 1. Leave out --score-scale.")
    class_map = {}
    if reading.class_map is not None:
        class_map = read_class_map(open_source(reading.class_map, reading, "the class map"))
    sources = birdnet.gathered(score_sources([] if scores is None else scores), reading)
    files = [with_class_map(scores_in(each, reading)[0], class_map) for each in sources]
    catalogue = Catalogue.merged(map(catalogue_of, files))
    if not species:
        raise InputError(
            "Name each species that needs a threshold with --species. Those with the most "
            f"detections are {listed(_commonest(files), 10)}."
        )
    names = dict.fromkeys(_class_named(name, catalogue, files) for name in species)
    warnings = [each for file in files for each in file.warnings if each.kind in _OF_THE_SCORES]
    return {name: _of_one(name, files) for name in names}, warnings


def _class_named(name: str, catalogue: Catalogue, files: Sequence[Scores]) -> str:
    # BirdNET's species lists give both names: Turdus merula_Eurasian Blackbird.
    if found := catalogue.find(name, name.split("_", 1)):
        return found
    near = catalogue.suggestions(name) or _commonest(files)[:5]
    raise InputError(f"There is no detection of {name!r}. Choose a species such as {listed(near)}.")


def _commonest(files: Sequence[Scores]) -> list[str]:
    names = pl.concat(
        pl.Series("name", f.classes, pl.String).gather(f.scores["class_index"]) for f in files
    )
    return names.value_counts().sort("count", "name", descending=[True, False])["name"].to_list()


def _of_one(name: str, files: Sequence[Scores]) -> pl.DataFrame:
    parts = []
    for file in files:
        own = [at for at, each in enumerate(file.classes) if name_key(each) == name_key(name)]
        rows = completed(
            file.scores.filter(pl.col("class_index").is_in(own)), {"seconds": pl.Float64()}
        )
        images = file.images[rows["image_index"]].with_columns(rows["score"], rows["seconds"])
        parts.append(images.filter(~pl.col("failed")).select(*IMAGE_KEY, "score", "seconds"))
    rows = pl.concat(parts).sort("score", "seconds", *IMAGE_KEY, descending=True)
    rows = rows.unique(IMAGE_KEY, keep="first", maintain_order=True)
    if not len(rows):
        raise InputError(f"There is no detection of {name!r}. Leave it out.")
    again = pl.int_range(pl.len()).over("image")
    suffix = pl.when(again > 0).then(pl.format(" ({})", again + 1)).otherwise(pl.lit(""))
    return rows.select(
        "score",
        sequence=pl.lit(f"{name}: ") + pl.col("image") + suffix,
        question=pl.lit(name),
        site=pl.col("site").fill_null(sites_of(rows["image"])),
        start=pl.col("timestamp").dt.to_string(TIME_LAYOUT),
        seconds=pl.col("seconds").round(3),
        images=pl.concat_list("image"),
    )


def next_round(
    detections: pl.DataFrame, earlier: pl.DataFrame | None, size: int, precision: float, seed: int
) -> tuple[pl.DataFrame, NextRound] | None:
    """The new rows of one species. `earlier` are its rows on the sheets so far."""
    name, scores = detections["question"][0], detections["score"].to_numpy()
    detections = detections.with_columns(rank=ranks_of(scores))
    rounds, fresh = [], np.ones(len(scores), dtype=bool)
    if earlier is not None:
        _require_same(detections, earlier, precision)
        rounds = rounds_of(earlier)
        fresh = ~detections["sequence"].is_in(earlier["sequence"].implode()).to_numpy()
    if (chosen := plan(scores, fresh, rounds, size, precision)) is None:
        return None
    pool = detections.head(chosen.reach).filter(fresh[: chosen.reach])
    keys = uniform_keys(pool["sequence"], f"detections {seed} {len(rounds) + 1}")
    rows = pool[np.argsort(keys)[:size]]
    survey = VERSION, name, precision, len(scores), int((scores >= CUT).sum())
    design = len(rounds) + 1, len(rows), float(scores[chosen.reach - 1]), chosen.reach
    drawn = [
        msgspec.json.encode(DetectionDraw(*survey, *design, score, rank)).decode()
        for score, rank in rows.select("score", "rank").iter_rows()
    ]
    unfilled = pl.lit(None, pl.String).alias("class")
    return rows.with_columns(unfilled, drawn=pl.Series(drawn)).select(COLUMNS), chosen


def slim_chances(plans: dict[str, NextRound]) -> list[Notice]:
    slim = [
        n for n, each in plans.items() if each.chance is not None and each.chance < _SLIM_CHANCE
    ]
    text = (
        f"Going by the answers so far, this sheet is unlikely to give a new threshold for "
        f"{listed(slim)}. Draw it again with a larger -n, or without those species."
    )
    return [Notice("slim-chance", text)] if slim else []


def _require_same(detections: pl.DataFrame, earlier: pl.DataFrame, precision: float) -> None:
    name, before = earlier["species"][0], earlier["precision"][0]
    if before != precision:
        raise InputError(
            f"The earlier sheet of {name} was drawn for --precision {before}. Keep to that, or "
            "start afresh without --labels."
        )
    lost = earlier.join(detections, ["sequence", "score", "rank"], how="anti")
    if len(lost) or earlier["detections"][0] != len(detections):
        raise InputError(
            f"The detections of {name} are not those from which the earlier sheet was drawn. "
            "Pass the same scores as then, or start afresh without --labels."
        )
