"""A package's observations: at least one for every sequence."""

import polars as pl

from burstcal.errors import Cure, listed
from burstcal.exports import records
from burstcal.exports.camtrap_dp.descriptor import their_taxa
from burstcal.exports.privacy import Privacy
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.reading.side_tables import read_scientific_names
from burstcal.results.estimate.animals import counts_of
from burstcal.survey.names import ANIMAL, CANNOT_TELL, EMPTY, PERSON, VEHICLE, meaning_of, name_key
from burstcal.tabular.source import Source

_TYPES = {PERSON: "human", VEHICLE: "vehicle", EMPTY: "blank", CANNOT_TELL: "unknown"}
_NAME = pl.col("class")


def observations_of(
    request: ExportRequest, sequences: pl.DataFrame, privacy: Privacy
) -> pl.DataFrame:
    """By `sequence`, the standard's columns that say what was seen."""
    rows = _records(request, sequences, privacy.shown)
    if not request.options.species:
        rest = _without_a_class(request, sequences.join(rows, "sequence", how="anti"), privacy)
        rows = pl.concat([rows, rest], how="diagonal_relaxed")
    by_machine = pl.when(~pl.col("by_person"))
    return rows.sort("class", "sequence").with_columns(
        observationLevel=pl.lit("event"),
        classificationMethod=by_machine.then(pl.lit("machine"))
        .when("by_person")
        .then(pl.lit("human")),
        classifiedBy=by_machine.then(pl.lit(f"burstcal {request.record.summary.burstcal}")),
    )


def _records(request: ExportRequest, sequences: pl.DataFrame, shown: list[str]) -> pl.DataFrame:
    found = records.taken(request, shown).join(sequences, "sequence", how="semi")
    found = found.join(counts_of(request.fitted), ["sequence", "class"], how="left")
    names, taxa = found["class"].unique().sort().to_list(), request.fieldwork.taxa
    vague = [name for name in names if name_key(name) == ANIMAL]
    types = {
        name: _TYPES.get(meaning_of(name), _TYPES.get(taxa.of(name).kind, ANIMAL)) for name in names
    }
    animals = [name for name in names if types[name] == ANIMAL and name not in vague]
    # `animal` beside a species is the same animal.
    found = found.filter(~_NAME.is_in(vague) | ~_NAME.is_in(animals).any().over("sequence"))
    latin = _scientific_names(request, animals)
    return found.select(
        "sequence",
        "class",
        "count",
        by_person="named",
        observationType=_NAME.replace(types),
        scientificName=_NAME.replace_strict(latin, default=None, return_dtype=pl.String),
        # camtrapdp calls a record verified only if a person's, with a probability of 1.
        classificationProbability=pl.when("confirmed")
        .then(1.0)
        .otherwise(pl.col("probability").round(6)),
        observationTags=pl.when(~pl.col("counted")).then(pl.lit("countFrom:boxes")),
    )


def _without_a_class(
    request: ExportRequest, sequences: pl.DataFrame, privacy: Privacy
) -> pl.DataFrame:
    """A person's `empty`, `cannot tell` or vague answer; else blank where that is likely."""
    answers = request.table("labels_used").filter("present")
    answers = answers.sort(_NAME == CANNOT_TELL, _NAME).unique("sequence", keep="first")
    rows = request.table("sequences").join(sequences, "sequence", how="semi")
    rows = rows.join(answers.select("sequence", "class"), "sequence", how="left")
    # A class that a person named and that is no record waits for its second look.
    said = _NAME.is_not_null() & ~_NAME.is_in(request.classes)
    blank = pl.col("p_not_empty") < 0.5
    if request.options.accepted:
        skipped = request.table("images").filter(~pl.col("keep"))["sequence"]
        blank = pl.col("sequence").is_in(skipped.implode())
    blank = (blank & _NAME.is_null()).fill_null(False)
    types = {EMPTY: "blank", CANNOT_TELL: "unknown"}
    top = pl.when(~pl.col("top_class").is_in(privacy.hidden)).then("top_class")
    hint = pl.format("Most probable: {} ({})", top, pl.col("top_probability").round(3))
    return rows.select(
        "sequence",
        by_person=pl.when(said).then(True).when(blank).then(False),
        observationType=pl.when(said)
        .then(_NAME.replace_strict(types, default=ANIMAL))
        .when(blank)
        .then(pl.lit("blank"))
        .otherwise(pl.lit("unclassified")),
        classificationProbability=pl.when(blank).then((1 - pl.col("p_not_empty")).round(6)),
        observationComments=pl.when(said & ~_NAME.is_in(list(types)))
        .then(_NAME)
        .when(~said & ~blank)
        .then(hint),
    )


def _scientific_names(request: ExportRequest, animals: list[str]) -> dict[str, str]:
    """Where nothing vouches for one, the class stands."""
    known = {
        name_key(str(name)): taxon["scientificName"]
        for taxon in their_taxa(request)
        for name in (*dict(taxon.get("vernacularNames") or {}).values(), taxon["scientificName"])
    }
    taxa = request.fieldwork.taxa
    latin = {name: taxa.of(name).scientific_name or name for name in animals}
    known |= {
        name_key(name): latin[name]
        for name in animals
        if taxa.of(name).scientific_name and taxa.of(name).vouched
    }
    if (given := request.options.scientific_names) is not None:
        source = Source(given, name="the scientific names", encoding=request.options.encoding)
        known |= read_scientific_names(source)
    if unsure := [name for name in animals if name_key(name) not in known]:
        text = f"These classes stand, unchecked, as their own scientificName: {listed(unsure)}."
        cure = Cure(
            "To publish, give a table of `class` and `scientificName`", option="scientific_names"
        )
        request.warnings.append(Notice("common-names", text, cure=cure))
    return {name: known.get(name_key(name), latin[name]) for name in animals}
