"""DeepFaune's export. Only the base columns are read, which for stills stay the model's own."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from burstcal.errors import counted
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.scores.rows import overwritten_warnings, scores_from_rows
from burstcal.survey.names import ANIMAL, EMPTY
from burstcal.survey.paths import sites_of
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

# In the languages of its interface. These three always score exactly 1.
_EMPTY = ["empty", "vide", "vuoto", "leer", "vacío"]
_PERSON = ["human", "humain", "umano", "mensch", "humano"]
_VEHICLE = ["vehicle", "vehicule", "veicolo", "fahrzeug", "vehículo"]
_UNDEFINED = ["undefined", "indéfini", "indeterminato", "undefiniert", "indefinido"]
_VIDEO = r"(?i)\.(avi|mp4|mpe?g|mov|m4v|mkv|wmv|asf)$"
_BASE = pl.col("class").str.to_lowercase()


def recognises(source: Source) -> bool:
    return has_columns(source, [["seqnum"], ["predictionbase"]])


def read(source: Source, reading: Reading) -> Scores:
    table = read_table(source, [["filename"], ["seqnum"], ["predictionbase"], ["scorebase"]])
    table = replace(table, missing=(*table.missing, "NaT"))
    images = table.text("filename", required=True)
    rows = pl.DataFrame(
        {
            "image": images,
            "sequence": table.text("seqnum"),
            "site": sites_of(images),
            "timestamp": table.times("date", "dates"),
            "class": table.text("predictionbase"),
            "score": table.shares("scorebase"),
            "verdict": table.text("prediction").str.to_lowercase(),
            "certain": (table.shares("score") == 1).fill_null(False),
            "top1": table.text("top1"),
            "people": table.numbers("humancount", strict=False) > 0,
            "row": table.rows,
        }
    )
    rows = rows.with_columns(overwritten=_overwritten())
    # `top1` names the class hidden under the threshold, but only for a whole sequence.
    alone = (pl.len().over("sequence") == 1) & ~pl.col("certain")
    hidden = pl.when(alone).then("top1").fill_null(pl.lit(ANIMAL))
    name = pl.when(_BASE.is_in(_UNDEFINED)).then(hidden).otherwise("class")
    name = pl.when(_BASE.is_in(_EMPTY)).then(pl.lit(EMPTY)).otherwise(name)
    scores = rows.with_columns(
        name.alias("class"), box_index=0, failed=_BASE.is_null() | pl.col("overwritten")
    )
    scores = pl.concat([scores, _people_beside(scores)]).sort("row", maintain_order=True)
    return scores_from_rows(
        source,
        "deepfaune",
        scores,
        classifier="DeepFaune",
        exclusive=True,
        ids_restart=True,
        warnings=tuple(_corrected_warnings(source, rows)),
    )


def _people_beside(scores: pl.DataFrame) -> pl.DataFrame:
    """An animal outranks a person, who then shows only in `humancount`. People always score 1."""
    name = min(scores.filter(_BASE.is_in(_PERSON))["class"], default=_PERSON[0])
    beside = scores.filter("people", ~_BASE.is_in(_PERSON))
    return beside.with_columns(pl.lit(name).alias("class"), score=1.0, box_index=1)


def _overwritten() -> pl.Expr:
    """A video's base columns are copies of the final ones, so a correction's 1 is in them too."""
    always_sure = _BASE.is_in([*_EMPTY, *_PERSON, *_VEHICLE])
    by_person = ~always_sure | (pl.col("top1").str.to_lowercase() != _BASE)
    is_video = pl.col("image").str.contains(_VIDEO)
    return (is_video & (pl.col("score") == 1) & by_person).fill_null(False)


def _corrected_warnings(source: Source, rows: pl.DataFrame) -> Iterator[Notice]:
    """A manual correction sets a sequence's score to 1, as the model does for three classes."""
    lost = rows.filter("overwritten")
    # Where `top1` agrees, the model was right, and may itself have rounded to 1.
    mistakes = lost.select(pl.col("top1").str.to_lowercase().ne_missing(_BASE).any()).item()
    yield from overwritten_warnings(source.name, len(lost), only_errors=mistakes)
    rows = rows.filter(~pl.col("overwritten"))
    verdict = pl.col("verdict")
    own = verdict.is_in([*_EMPTY, *_PERSON, *_VEHICLE]) & (verdict == _BASE).any().over("sequence")
    if corrected := rows.filter(pl.col("certain") & ~own)["sequence"].n_unique():
        yield Notice(
            "overwritten-scores",
            f"{source.name}: a person has overwritten the prediction of "
            f"{counted(corrected, 'burst')}. That would leak the labels, so only the "
            "model's own `predictionbase` and `scorebase` are read.",
            harmless=True,
        )
