"""Files of labels as rows for a project's ledger: sheets of its own or not, and others' exports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from burstcal.answers.coverage import has_grown
from burstcal.answers.label_file import LabelFile
from burstcal.answers.ledger import Ledger
from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.answers.rounds import Origin
from burstcal.errors import Cure, InputError, counted
from burstcal.fitting.doubts.slipped_column import slip_in
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.labelled_block import labelled_block
from burstcal.notices import Notice
from burstcal.project.folder import Project
from burstcal.project.standing import Standing
from burstcal.reading.matching.gathering import ledger_of, names_of
from burstcal.reading.matching.locating import locate
from burstcal.reading.matching.regrouping import united
from burstcal.stored.logged_looks import PROVENANCE

_ORIGIN, _SEQUENCE = pl.col("origin"), pl.col("sequence")
_IS_SAMPLE = _ORIGIN.fill_null(Origin.SAMPLE.value) == Origin.SAMPLE.value
_NOT_RANDOM = {
    "not-random": "they do not look like a random sample",
    "rows-passed-over": "rows of a sheet were passed over (fill them in, and add it again)",
    "answers-missing": "a sheet left rows to an audit or a queue (add them together)",
    "unsampled-part": "they were drawn from only a part of these scores",
}


def answers_in(
    files: Sequence[LabelFile], standing: Standing
) -> tuple[list[tuple[LabelFile, pl.DataFrame]], list[Notice]]:
    """For each file a row for each look, with the origin and weight that it has earned."""
    notices: list[Notice] = []
    parts: list[tuple[LabelFile, pl.DataFrame]] = []
    here = []
    for file in files:
        own, regrouped = _apart_from_regrouped(file, standing)
        if len(regrouped):
            parts.append((file, regrouped))
        if not len(regrouped) or own.rows["class"].count():
            here.append(own)
    for group in _groups(here, standing) if here else ():
        answers, found = _answers_of(group, standing.project)
        parts, notices = [*parts, *zip(group, answers, strict=True)], [*notices, *found]
    return parts, notices


def _apart_from_regrouped(file: LabelFile, standing: Standing) -> tuple[LabelFile, pl.DataFrame]:
    """A sheet may come back after its sequences were regrouped, or given other ids."""
    images = pl.col("images").list
    asked = standing.books.asked.select(
        "number", "sequence", "images", first_image=images.first(), n_images=images.len().cast(int)
    )
    still = standing.project.register.select("number", "sequence")
    gone = asked.join(still, ["number", "sequence"], how="anti").unique("number")
    key = ["sequence", "first_image", "n_images"]
    rows = file.rows.join(gone, key).drop_nulls("class")
    answers = _by_look(rows.with_columns(framed=True), "number").with_columns(whole=True)
    answers = answers.join(gone.select("number", "sequence", "images"), "number")
    return replace(file, rows=file.rows.join(gone, key, how="anti")), answers


def _groups(files: Sequence[LabelFile], standing: Standing) -> list[list[LabelFile]]:
    """Files that say how they were drawn are judged apart from those that do not."""
    if not any(file.rows["class"].count() for file in files):
        return [list(files)]  # to be refused
    files = [_as_a_reply(file, standing) for file in files]
    ours = [file for file in files if file.rows["origin"].count() or not len(file.rows)]
    others = [file for file in files if len(file.rows) and not file.rows["origin"].count()]
    return [each for each in (ours, others) if any(file.rows["class"].count() for file in each)]


def _as_a_reply(file: LabelFile, standing: Standing) -> LabelFile:
    """A plain table that is mostly about what the project chose is no random sample of its own."""
    is_plain = _IS_SAMPLE & pl.col("design").is_null()
    if not file.rows.select(is_plain.all()).item() or not file.rows["class"].count():
        return file
    survey, asked = standing.project.survey, standing.asked["now"].implode()
    found = locate(file, survey.sequences, survey.images)[0].unique("row")
    picked = standing.answers.filter(~_IS_SAMPLE)["now"].drop_nulls().implode()
    ours = found.unique("sequence").select(_SEQUENCE.is_in(asked) | _SEQUENCE.is_in(picked))
    if 2 * ours.to_series().sum() <= len(ours):
        return file
    blind = pl.col("row").is_in(found.filter(_SEQUENCE.is_in(asked))["row"].implode())
    origin = pl.when(blind).then(pl.lit(Origin.AIMED.value)).otherwise(pl.lit(Origin.CHOSEN.value))
    manner = pl.coalesce("manner", pl.when(blind).then(pl.lit(Manner.BLIND.value)))
    return replace(file, rows=file.rows.with_columns(origin=origin, manner=manner))


def _answers_of(
    files: Sequence[LabelFile], project: Project
) -> tuple[list[pl.DataFrame], list[Notice]]:
    survey = project.survey
    ledger, notices = ledger_of(survey, files)
    weights, of_sample = _sample_in(ledger, project, names_of(files))
    whole = ledger.answers.filter(pl.col("closed") | pl.col("unsure"))["sequence"].implode()
    is_drawn = pl.col("drawn").is_not_null()
    # Labels that are no random sample were still given blind, if they are on a sheet of ours.
    otherwise = pl.when(pl.col("design").is_null()).then(pl.lit(Origin.CHOSEN.value))
    origin = pl.when(is_drawn).then(pl.lit(Origin.SAMPLE.value)).when(~_IS_SAMPLE).then(_ORIGIN)
    located = (locate(file, survey.sequences, survey.images)[0] for file in files)
    numbered = pl.concat(rows.with_columns(file=at) for at, rows in enumerate(located))
    every = united(numbered, survey.sequences)[0]
    _refuse_slipped_columns(files, every, ledger, project)
    parts = []
    for at in range(len(files)):
        rows = _by_look(every.filter(file=at), "sequence")
        rows = project.with_images(rows).join(weights, "sequence", "left", maintain_order="left")
        parts.append(
            rows.with_columns(
                whole=_SEQUENCE.is_in(whole),
                origin=origin.otherwise(otherwise.otherwise(pl.lit(Origin.AIMED.value))),
                weight=pl.coalesce("drawn", "weight"),
            )
        )
    return parts, [*notices, *of_sample]


def _refuse_slipped_columns(
    files: Sequence[LabelFile], rows: pl.DataFrame, ledger: Ledger, project: Project
) -> None:
    sheets = [at for at, file in enumerate(files) if file.sheet is not None]
    if not sheets or project.reading.all_reviewed:
        return
    with project.workers() as workers:
        block = labelled_block(project.for_aiming, ledger, False, workers)
    for at in sheets:
        own = rows.filter(pl.col("order").is_not_null(), file=at).sort("row")
        if slip := slip_in(own.select("sequence", "order"), ledger, block):
            raise InputError(
                f"{files[at].name} does not fit its scores: {slip}. Was its `class` column moved "
                "or sorted without the others? Put it back. Nothing was added.",
                Cure("If every row is right as it stands, say so", "all_reviewed"),
                "slipped-column",
            )


def _by_look(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """`key` names the sequence. All of a file's final labels for one are one look."""
    plain = pl.col("image").is_null() & pl.col("present")
    event = pl.col("image").is_not_null() & ~pl.col("framed")
    rows = rows.with_columns(pl.col("manner").fill_null(Manner.FINAL.value))
    look = pl.when(~IS_FINAL).then(pl.struct("look", "order", "labeller")).alias("which")
    rows = rows.with_columns(look).with_columns(pl.max("count").over(key, "which", "class"))
    counted_class = pl.col("present") & (pl.col("count") > 0) & pl.col("class").is_first_distinct()
    return (
        rows.sort("row", maintain_order=True)
        .group_by(key, "which", maintain_order=True)
        .agg(
            pl.first(*PROVENANCE, "look", "manner", "guess", "chance"),
            pl.col("labeller", "notes").drop_nulls().first(),
            classes=pl.col("class").filter(plain).unique().sort(),
            details=pl.struct("image", "class", "present", event=event).filter(~plain).sort(),
            counts=pl.struct("class", "count").filter(counted_class),
        )
        .drop("which")
    )


def _sample_in(ledger: Ledger, project: Project, names: str) -> tuple[pl.DataFrame, list[Notice]]:
    """`sequence` and `drawn`, its relative weight, of the labels that are a random sample."""
    none, survey = pl.DataFrame(schema={"sequence": str, "drawn": float}), project.survey
    if not ledger.rounds_from(Origin.SAMPLE):
        return none, []
    with project.workers() as workers:
        block = labelled_block(survey, ledger, False, workers)
        ledger, notices = vetted(survey, ledger, block, project.reading, workers)
    for each in notices:
        # Later runs do not ask again, so answers that nobody gave must not get in.
        if each.kind == "unreviewed":
            raise InputError(f"{names}: nothing was added. {each.text}")
    faults = [each.kind for each in notices if each.kind in _NOT_RANDOM]
    if _is_of_whole_strata(ledger, project):
        faults = [kind for kind in faults if kind != "unsampled-part"]
    others = [each for each in notices if each.kind not in _NOT_RANDOM]
    if faults:
        return none, [*others, *_not_random(ledger, names, _NOT_RANDOM[faults[0]])]
    weights = ledger.drawn_weights(block, survey.profile.n_usable)
    drawn = block.sequences.select("sequence", drawn=weights).filter(pl.col("drawn") > 0)
    return drawn.with_columns(pl.col("drawn") / pl.col("drawn").mean()), others


def _is_of_whole_strata(ledger: Ledger, project: Project) -> bool:
    """Whether each sheet was drawn from all of the strata that it has answers in."""
    usable = project.register.filter("usable")
    for each in ledger.rounds_from(Origin.SAMPLE):
        strata = usable.join(each.rows, "sequence")["stratum"].unique().implode()
        if each.design and has_grown(each.design, int(usable["stratum"].is_in(strata).sum())):
            return False
    return True


def _not_random(ledger: Ledger, names: str, reason: str) -> Iterator[Notice]:
    yield Notice(
        "not-a-sample",
        f"{names}: {counted(ledger.count(Origin.SAMPLE), 'label')} are kept, but cannot check the "
        f"model, because {reason}. The project's next batches give it a random sample.",
    )
