"""DeepFaune's export. Only the base columns are read: they stay the model's own, image by image."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from burstcal.errors import counted
from burstcal.formats.scores.rows import scores_from_rows
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.survey.names import ANIMAL, EMPTY, PERSON, VEHICLE
from burstcal.survey.paths import sites_of
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

# In the languages of its interface. These three always score exactly 1.
_EMPTY = ["empty", "vide", "vuoto", "leer", "vacío"]
_PERSON = ["human", "humain", "umano", "mensch", "humano"]
_VEHICLE = ["vehicle", "vehicule", "veicolo", "fahrzeug", "vehículo"]
_UNDEFINED = ["undefined", "indéfini", "indeterminato", "undefiniert", "indefinido"]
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
        }
    )
    # `top1` names the class hidden under the threshold, but only for a whole sequence.
    alone = (pl.len().over("sequence") == 1) & ~pl.col("certain")
    hidden = pl.when(alone).then("top1").fill_null(pl.lit(ANIMAL))
    name = pl.when(_BASE.is_in(_UNDEFINED)).then(hidden).otherwise("class")
    name = pl.when(_BASE.is_in(_EMPTY)).then(pl.lit(EMPTY)).otherwise(name)
    scores = rows.with_columns(name.alias("class"), failed=_BASE.is_null())
    meanings = dict.fromkeys(_PERSON, (PERSON,)) | dict.fromkeys(_VEHICLE, (VEHICLE,))
    return scores_from_rows(
        source,
        "deepfaune",
        scores,
        classifier="DeepFaune",
        exclusive=True,
        ids_restart=True,
        synonyms={c: meanings.get(c.lower(), ()) for c in scores["class"].drop_nulls().unique()},
        warnings=tuple(_corrected_warnings(source, rows)),
    )


def _corrected_warnings(source: Source, rows: pl.DataFrame) -> Iterator[Notice]:
    """A manual correction sets a sequence's score to 1, as the model does for three classes."""
    verdict = pl.col("verdict")
    own = verdict.is_in([*_EMPTY, *_PERSON, *_VEHICLE]) & (verdict == _BASE).any().over("sequence")
    if corrected := rows.filter(pl.col("certain") & ~own)["sequence"].n_unique():
        yield Notice(
            "overwritten-scores",
            f"{source.name}: a person has overwritten the prediction of "
            f"{counted(corrected, 'sequence')}. That would leak the labels, so only the "
            "model's own `predictionbase` and `scorebase` are read.",
        )
