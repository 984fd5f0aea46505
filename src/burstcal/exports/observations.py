"""The observations of a Camtrap DP package: at least one for every sequence, and its taxa."""

from typing import Any

import polars as pl

from burstcal.errors import listed
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.reading.side_tables import read_scientific_names
from burstcal.survey.classes import is_species
from burstcal.survey.names import ANIMAL, CANNOT_TELL, EMPTY, PERSON, VEHICLE, is_binomial, name_key
from burstcal.tabular.source import Source

_TYPES = {PERSON: "human", VEHICLE: "vehicle", EMPTY: "blank", CANNOT_TELL: "unknown"}
_NAME = pl.col("class")


def observations(request: Request, sequences: pl.DataFrame, taxa: list[Any]) -> pl.DataFrame:
    """By `sequence`, the standard's columns that say what was seen. `taxa` are a package's own."""
    found = request.pairs("accept").select(
        "sequence", "class", "probability", by_person=pl.col("label").is_not_null()
    )
    names = found["class"].unique().sort().to_list()
    species = _scientific_names(request, names, taxa)
    # `animal` beside a labelled species is the same animal.
    vague = _NAME.is_in([each for each in names if name_key(each) == ANIMAL])
    found = found.filter(~vague | ~_NAME.is_in(list(species)).any().over("sequence"))
    rest = _without_a_class(request, sequences.join(found, "sequence", how="anti"))
    rows = pl.concat([found, rest], how="diagonal_relaxed")
    kinds = {
        name: _TYPES.get(name_key(name), ANIMAL) for name in rows["class"].drop_nulls().unique()
    }
    by_machine = pl.when(~pl.col("by_person"))
    return rows.sort("class").select(
        "sequence",
        observationLevel=pl.lit("event"),
        observationType=_NAME.replace(kinds).fill_null("unclassified"),
        scientificName=_NAME.replace_strict(species, default=None, return_dtype=pl.String),
        classificationMethod=by_machine.then(pl.lit("machine"))
        .when("by_person")
        .then(pl.lit("human")),
        classifiedBy=by_machine.then(pl.lit(f"burstcal {request.record.summary.burstcal}")),
        classificationProbability=by_machine.then("probability"),
        observationComments="comment",
    )


def _without_a_class(request: Request, sequences: pl.DataFrame) -> pl.DataFrame:
    """A person's `empty`, `cannot tell` or vague answer; else blank if skipped; else no class."""
    answers = request.table("labels_used").filter("present")
    answers = answers.sort(_NAME == CANNOT_TELL, _NAME).unique("sequence", keep="first")
    skipped = request.record.tables["images"].filter(~pl.col("keep")).select("sequence").collect()
    rows = sequences.join(answers.select("sequence", "class"), "sequence", how="left")
    said, blank = _NAME.is_not_null(), pl.col("sequence").is_in(skipped["sequence"].implode())
    sure = _NAME.is_in([EMPTY, CANNOT_TELL])
    hint = pl.format(
        "Most probable: {} ({})", "top_class", pl.col("top_probability").round(3).cast(pl.String)
    )
    return rows.select(
        "sequence",
        pl.when(sure).then(_NAME).when(said).then(pl.lit(ANIMAL)).when(blank).then(pl.lit(EMPTY)),
        probability=1 - pl.col("p_not_empty"),
        by_person=pl.when(said).then(True).when(blank).then(False),
        comment=pl.when(said & ~sure).then(_NAME).when(~said & ~blank).then(hint),
    )


def _scientific_names(request: Request, classes: list[str], taxa: list[Any]) -> dict[str, str]:
    """Of the classes that are species. Where nothing gives one, the class stands."""
    known = {
        name_key(str(name)): taxon["scientificName"]
        for taxon in taxa
        for name in (*dict(taxon.get("vernacularNames") or {}).values(), taxon["scientificName"])
    }
    from_scores = request.record.summary.survey.scientific_names
    known |= {name_key(name): latin for name, latin in from_scores.items()}
    if (given := request.options.scientific_names) is not None:
        source = Source(given, name="the scientific names", encoding=request.options.encoding)
        known |= read_scientific_names(source)
    species = {name: known.get(name_key(name)) for name in classes if is_species(name)}
    if unsure := [name for name, latin in species.items() if not latin and not is_binomial(name)]:
        request.warnings.append(
            Notice(
                "common-names",
                f"These classes stand as their own scientificName: {listed(unsure)}. To publish, "
                "pass --scientific-names, a table of `class` and `scientificName`.",
            )
        )
    return {name: latin or name for name, latin in species.items()}
