"""For the grid of pictures: how likely each class is in each sequence, and where it shows best."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.project.folder import RESULT, Project, open_project
from burstcal.results.summary import Summary
from burstcal.stats.arrays import expit
from burstcal.stored.result_folder import read_result, reading_tables
from burstcal.survey.block import Block

_LEAST = 0.01


@dataclass(frozen=True)
class Ranking:
    # number, site, class, probability, and `image`: the place in its sequence of the best score
    pairs: pl.DataFrame
    answers: int | None  # that the model had; None where these are the classifier's scores


def ranking_of(folder: Path) -> Ranking:
    """From the latest result, so nothing is fitted here."""
    project = open_project(folder)
    classes, numbers = project.survey.classes, project.register.select("sequence", "number")
    numbers = (
        project.survey.sequences.select("sequence", "site").collect().join(numbers, "sequence")
    )
    pairs = pl.concat(_best_images(each.load(), classes) for each in project.survey.blocks)
    pairs, answers = pairs.with_columns(probability="score"), None
    with suppress(InputError), reading_tables(folder):
        record = read_result(folder / RESULT)
        fitted = record.tables["probabilities"].select("sequence", "class", "probability").collect()
        if _is_of(project, record.summary):
            both = pairs.drop("probability").join(
                fitted, ["sequence", "class"], "full", coalesce=True
            )
            pairs, answers = both, record.summary.work.labelled
    pairs = pairs.filter(pl.max_horizontal("probability", "score") >= _LEAST).join(
        numbers, "sequence"
    )
    pairs = pairs.with_columns(pl.col("probability").fill_null(0).cast(pl.Float32))
    pairs = pairs.sort("probability", "score", "number", descending=True, nulls_last=True)
    return Ranking(
        pairs.select(
            "number", pl.col("site", "class").cast(pl.Categorical), "probability", "image"
        ),
        answers,
    )


def _is_of(project: Project, summary: Summary) -> bool:
    """A result from before new cards or a merged class is of no use."""
    made_from = {each.sha256 for each in summary.inputs}
    is_same = all(each.sha256 in made_from for each in project.survey.inputs)
    return is_same and summary.survey.sequences == project.survey.profile.n_sequences


def _best_images(block: Block, classes: tuple[str, ...]) -> pl.DataFrame:
    rows = block.scores.filter(pl.col("class_index") < len(classes))
    rows = rows.group_by("sequence_index", "class_index").agg(
        pl.max("logit"), pl.col("image_index").get(pl.col("logit").arg_max())
    )
    sizes, sequence = block.sequences["n_images"].to_numpy(), rows["sequence_index"].to_numpy()
    first = np.cumsum(sizes, dtype=np.int64) - sizes
    return pl.DataFrame(
        {
            "sequence": block.sequences["sequence"].gather(sequence),
            "class": pl.Series(classes, dtype=pl.String).gather(rows["class_index"]),
            "score": expit(rows["logit"].to_numpy()),
            "image": (rows["image_index"].to_numpy() - first[sequence]).astype(np.uint32),
        }
    )
