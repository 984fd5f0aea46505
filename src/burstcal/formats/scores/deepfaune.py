"""DeepFaune's export. Only the base columns are read: they stay the model's own, image by image."""

from dataclasses import replace

import polars as pl

from burstcal.errors import counted
from burstcal.formats.scores.rows import scores_from_rows
from burstcal.formats.source import Source
from burstcal.formats.tables import has_columns, read_table
from burstcal.options import Reading
from burstcal.survey.names import ANIMAL, EMPTY, PERSON, VEHICLE
from burstcal.survey.paths import sites_of
from burstcal.survey.scores import Scores

# In the languages of its interface. These three always score exactly 1.
_EMPTY = ["empty", "vide", "vuoto", "leer", "vacío"]
_PERSON = ["human", "humain", "umano", "mensch", "humano"]
_VEHICLE = ["vehicle", "vehicule", "veicolo", "fahrzeug", "vehículo"]
_UNDEFINED = ["undefined", "indéfini", "indeterminato", "undefiniert", "indefinido"]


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
    base = pl.col("class").str.to_lowercase()
    # A manual correction sets the sequence's score to 1, which the model does for these alone.
    own = pl.col("verdict").is_in([*_EMPTY, *_PERSON, *_VEHICLE]) & (
        (base == pl.col("verdict")).any().over("sequence")
    )
    corrected = rows.filter(pl.col("certain") & ~own)["sequence"].n_unique()
    # `top1` names the class hidden under the threshold, but only for a whole sequence.
    alone = (pl.len().over("sequence") == 1) & ~pl.col("certain")
    hidden = pl.when(alone).then("top1").fill_null(pl.lit(ANIMAL))
    name = pl.when(base.is_in(_EMPTY)).then(pl.lit(EMPTY)).when(base.is_in(_UNDEFINED)).then(hidden)
    rows = rows.with_columns(name.otherwise("class").alias("class"), failed=base.is_null())
    meanings = dict.fromkeys(_PERSON, (PERSON,)) | dict.fromkeys(_VEHICLE, (VEHICLE,))
    warning = (
        f"{source.name}: a person has overwritten the prediction of "
        f"{counted(corrected, 'sequence')}. That would leak the labels, so only the model's own "
        "`predictionbase` and `scorebase` are read."
    )
    return scores_from_rows(
        source,
        "deepfaune",
        rows,
        classifier="DeepFaune",
        exclusive=True,
        ids_restart=True,
        synonyms={c: meanings.get(c.lower(), ()) for c in rows["class"].drop_nulls().unique()},
        warnings=(warning,) if corrected else (),
    )
