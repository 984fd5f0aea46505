"""From label files to the ledger: in the survey's own names, and free of contradictions."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from burstcal.answers.label_file import LabelFile, Worded
from burstcal.answers.ledger import Ledger
from burstcal.answers.looks import LOOKS
from burstcal.answers.rounds import rounds_of
from burstcal.errors import Cure, InputError, counted, listed
from burstcal.notices import Notice
from burstcal.reading.matching.contradictions import (
    IS_CLASS,
    refuse_contradictions,
    refuse_disagreements,
)
from burstcal.reading.matching.locating import locate
from burstcal.reading.matching.looks import counts_of, looks_of, with_look_numbers
from burstcal.reading.matching.regrouping import united
from burstcal.reading.matching.vocabulary import UNIDENTIFIED, Vocabulary
from burstcal.survey.classes import Catalogue, is_species
from burstcal.survey.names import ANIMAL, CANNOT_TELL, EMPTY, UNNAMED, name_key

_UNSCORED_SHOWN = 25
_CLASS, _PRESENT = pl.col("class"), pl.col("present")
FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def match_labels(
    files: Sequence[LabelFile],
    sequences: pl.LazyFrame,
    images: pl.LazyFrame,
    vocabulary: Vocabulary,
) -> tuple[Ledger, list[Notice]]:
    """Combine label files, each of which has an answer."""
    parts, warnings = [], []
    vocabulary.learn(files)
    for number, file in enumerate(files):
        rows, notes = locate(file, sequences, images)
        rows = in_our_names(rows, file.name, file, vocabulary)
        parts.append(rows.with_columns(file=number, name=pl.lit(file.name)))
        warnings += notes
    rows, notes = united(pl.concat(parts), sequences)
    lineages = {name: lineage for file in files for name, lineage in file.lineages.items()}
    as_read = pl.concat(file.rows for file in files)
    ledger, of_ledger = ledger_of_rows(rows, as_read, sequences, vocabulary, lineages)
    return ledger, [*warnings, *notes, *of_ledger]


def ledger_of_rows(
    rows: pl.DataFrame,
    as_read: pl.DataFrame,
    sequences: pl.LazyFrame,
    vocabulary: Vocabulary,
    lineages: Mapping[str, tuple[str, ...]],
) -> tuple[Ledger, list[Notice]]:
    """The one way in. `rows` are label rows in the survey's own ids and class names.

    Each also has `framed`, and the `file` and `name` of its source. `as_read` has the rows that
    matched nothing too.
    """
    classes = tuple(vocabulary.classes)
    animal = next((name for name in classes if name_key(name) == ANIMAL), None)
    every = with_look_numbers(rows)
    refuse_contradictions(every)
    every = _explained(every, vocabulary.meanings)
    statements = _statements(every, sequences, classes)
    refuse_disagreements(every.filter(~pl.col("vague")), statements, ["sequence", "look"])
    looks = looks_of(every, _words_of(every, animal), statements)
    rows, statements = (
        each.join(looks.filter("agrees"), ["sequence", "look"], "semi")
        for each in (every, statements)
    )
    firm = rows.filter(~pl.col("vague"))
    refuse_disagreements(firm, statements, ["sequence"])
    pairs = firm.filter(IS_CLASS).select("sequence", "class", "present").unique()
    found = every.filter(~pl.col("vague"), IS_CLASS, _PRESENT, _CLASS != ANIMAL)["class"]
    unscored = tuple(name for name in found.unique().sort() if name not in set(classes))
    unclear = ((_CLASS == CANNOT_TELL) | pl.col("vague")).any().over("sequence", "image")
    frames = rows.filter("framed", ~unclear).select(
        "sequence", "image", pl.when(_PRESENT).then(_CLASS).otherwise(pl.lit(EMPTY)).alias("class")
    )
    answers = _one_row_a_sequence(statements)
    vague = rows.filter("vague", _PRESENT).join(answers.filter(~pl.col("complete")), "sequence")
    ledger = Ledger(
        classes,
        unscored,
        rounds_of(every, as_read),
        answers,
        _with_implied(pairs, animal).sort("sequence", "class"),
        _with_implied(frames, animal).sort(pl.all()),
        vague.select("sequence", "class").unique().sort(pl.all()),
        vocabulary.meanings,
        looks=looks.select(*LOOKS),
        counts=counts_of(firm),
    )
    never_scored = _unscored_notes(unscored, vocabulary.catalogue, classes, lineages)
    return ledger, [*never_scored, *_unknown_notes(ledger)]


def _words_of(rows: pl.DataFrame, animal: str | None) -> pl.DataFrame:
    """sequence, look, class: what each look found."""
    found = rows.filter(_PRESENT & IS_CLASS).select("sequence", "look", "class", "vague")
    firm = _with_implied(found.filter(~pl.col("vague")), animal)
    return pl.concat([firm, found.filter("vague")]).drop("vague")


def in_our_names(
    rows: pl.DataFrame, source: str, wording: Worded, vocabulary: Vocabulary
) -> pl.DataFrame:
    classes = vocabulary.classes
    names = vocabulary.names_in(wording, rows["class"].unique().sort().to_list())
    known = {*classes, EMPTY, CANNOT_TELL}
    strange = {word for word, ours in names.items() if ours[0] not in known}
    if strange == {"0"} and any(ours[0] in classes for ours in names.values()):
        names["0"] = [EMPTY]
    elif strange and all(word.lower() in FLAGS or word == UNNAMED for word in strange):
        only = [name for name in classes if len(classes) == 1 or name_key(name) == ANIMAL]
        if not only:
            raise InputError(
                f"{source} labels with 0 and 1, but the scores have {len(classes)} classes. "
                "Add a `class` column that names what was found."
            )
        absent = [word for word in strange if FLAGS.get(word.lower()) is False]
        rows = rows.with_columns(present=_PRESENT & ~_CLASS.is_in(absent))
        names |= {word: [ANIMAL if name_key(only[0]) == ANIMAL else only[0]] for word in strange}
    elif tuple(classes) == (UNNAMED,) and [UNNAMED] not in names.values():
        if len({names[word][0] for word in strange}) > 1:
            raise InputError(
                f"The scores name no class, but {source} has several: "
                f"{', '.join(sorted(strange)[:5])}. Add a `class` column to the scores."
            )
        names |= {word: [UNNAMED] for word in strange}
    # A class that the map makes nothing leaves the answers that also hold something.
    nothing = _CLASS.is_in([word for word, ours in names.items() if ours == [EMPTY]])
    merged = _CLASS.is_in(
        [w for w in names if name_key(w) in vocabulary.class_map.keys() - {EMPTY}]
    )
    beside = (~nothing & _PRESENT).any().over("sequence", "image", "look", "order", "labeller")
    rows = rows.filter(~(nothing & merged & beside))
    ours = _CLASS.replace_strict(names, return_dtype=pl.List(pl.String))
    one_for_one = {word: each[0] for word, each in names.items() if len(each) == 1}
    # The count of `deer, fox` is of neither.
    count = pl.when(_CLASS.is_in(list(one_for_one))).then("count")
    return rows.with_columns(ours, count).explode("class", empty_as_null=True) if names else rows


def _explained(rows: pl.DataFrame, meanings: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Mark the `vague` rows. `mammal` in one frame is the deer of the next, so it is not one."""
    rows = rows.with_row_index("key").with_columns(vague=_CLASS.is_in(list(meanings)))
    firm = rows.filter(~pl.col("vague"), _PRESENT & IS_CLASS)
    firm = firm.select("file", "look", "sequence", named="class", frame="image")
    beside = rows.filter("vague", _PRESENT).join(firm, ["file", "look", "sequence"])
    fits = [
        (vague, named)
        for vague, named in beside.select("class", "named").unique().rows()
        if named in meanings[vague] or (vague in (ANIMAL, UNIDENTIFIED) and is_species(named))
    ]
    # In one answer, such as `baboon|unidentified antelope`, they are two animals.
    together = pl.col("image").eq_missing(pl.col("frame")) & (_CLASS != ANIMAL)
    beside = beside.filter(~together).join(
        pl.DataFrame(fits, {"class": str, "named": str}, orient="row"), ["class", "named"]
    )
    explained = beside.with_columns(pl.col("named").alias("class"), vague=False, framed=False)
    others = rows.join(beside, "key", how="anti")
    return pl.concat([others, explained.select(rows.columns)]).drop("key")


def _statements(
    rows: pl.DataFrame, sequences: pl.LazyFrame, classes: Sequence[str]
) -> pl.DataFrame:
    """What each look in each file says, and whether that settles every class."""
    keys = {ANIMAL if name_key(name) == ANIMAL else name for name in classes}
    unsure = (_CLASS == CANNOT_TELL).any()
    denies_all = _CLASS.filter(_CLASS.is_in(keys)).n_unique() == len(keys)
    about = ["row", "name"]
    units = rows.group_by("file", "look", "sequence", "image").agg(
        pl.col(about).sort_by("row").drop_nulls().first(),
        unsure=unsure,
        settled=(_PRESENT.any() | denies_all) & ~unsure,
        found=(_PRESENT & IS_CLASS).any(),
        vague=(_PRESENT & pl.col("vague")).any(),
    )
    sizes = sequences.filter(pl.col("sequence").is_in(units["sequence"].implode()))
    whole = pl.col("image").is_null()
    every_image = (pl.col("settled") & ~whole).sum() >= pl.col("n_images").first()
    return (
        units.join(sizes.select("sequence", "n_images").collect(), "sequence")
        .group_by("file", "look", "sequence")
        .agg(
            pl.col(about).sort_by("row").drop_nulls().first(),
            pl.col("unsure", "found", "vague").any(),
            closed=(pl.col("settled") & whole).any() | every_image,
        )
        .with_columns(complete=pl.col("closed") & ~pl.col("vague"))
    )


def _one_row_a_sequence(statements: pl.DataFrame) -> pl.DataFrame:
    rows = statements.group_by("sequence").agg(
        pl.col("complete", "closed", "found", "unsure", "vague").any()
    )
    return rows.sort("sequence").select(
        "sequence",
        "complete",
        not_empty=pl.when(pl.col("found") | pl.col("complete")).then("found"),
        unsure=(pl.col("unsure") | pl.col("vague")) & ~pl.col("complete"),
        closed="closed",
    )


def _with_implied(rows: pl.DataFrame, animal: str | None) -> pl.DataFrame:
    """Any species implies `animal`. That is a class only where the scores have no species."""
    if animal is None:
        return rows.filter(_CLASS != ANIMAL).unique()
    species = [name for name in rows["class"].unique() if is_species(name)]
    implied = rows.filter(_CLASS.is_in(species), _PRESENT if "present" in rows.columns else True)
    rows = pl.concat([rows, implied.with_columns(pl.lit(ANIMAL).alias("class"))])
    return rows.with_columns(_CLASS.replace(ANIMAL, animal)).unique()


def _unscored_notes(
    unscored: Sequence[str],
    catalogue: Catalogue,
    classes: Sequence[str],
    lineages: Mapping[str, tuple[str, ...]],
) -> list[Notice]:
    if not unscored:
        return []
    entries = list(unscored)
    for at, name in enumerate(unscored[:_UNSCORED_SHOWN]):
        suggestions = catalogue.suggestions(name, lineages.get(name, ()))
        if near := [each for each in suggestions if each != name]:
            entries[at] = f"{name} (near: {', '.join(near)})"
    animal = ", and species count as `animal`" if ANIMAL in map(name_key, classes) else ""
    return [
        Notice(
            "never-scored",
            f"Labelled but never scored by the classifier: {listed(entries, _UNSCORED_SHOWN)}. "
            f"Their bursts are not empty{animal}.",
            harmless=True,
            cure=Cure("If one is another name for a scored class, say so", option="class_map"),
        )
    ]


def _unknown_notes(ledger: Ledger) -> Iterator[Notice]:
    answers, vague = ledger.answers, ledger.vague["sequence"].n_unique()
    if unsure := int(answers["unsure"].sum()) - vague:
        yield Notice(
            "cannot-tell",
            f'"Cannot tell" was the answer for {counted(unsure, "burst")}. They count as '
            "unknown, not as empty, and widen the intervals of the totals.",
            harmless=True,
        )
    if vague:
        yield Notice(
            "vague-labels",
            f"The label of {counted(vague, 'burst')} says that something is there, but not "
            "which species. Each species that it may mean counts as unknown there, not as absent.",
            harmless=True,
        )
    if partial := int((~answers["complete"] & ~answers["unsure"]).sum()):
        yield Notice(
            "partly-labelled",
            f"Only partly labelled: {counted(partial, 'burst')}. What was found there "
            "stands, but only labels for all images can prove a class absent, so they stay "
            "out of the fit.",
        )
