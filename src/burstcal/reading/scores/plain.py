"""The plain tables: long, with `class` and `score`, or wide, with a column for each class."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.box_columns import shapes_in
from burstcal.reading.columns import (
    CLASS,
    IMAGE,
    SEQUENCE,
    SITE,
    TIME_LAPSE,
    TIMESTAMP,
    class_columns,
    guess_warnings,
    image_facts,
    name_columns,
    present,
    synonyms_in,
)
from burstcal.reading.scores.rows import scores_from_rows
from burstcal.reading.scores.wide import is_measure, score_columns
from burstcal.stats.arrays import expit
from burstcal.survey.boxes import SHAPE
from burstcal.survey.names import UNNAMED
from burstcal.survey.scores import Scores
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.csv_output import unescaped
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, missing_column, read_table

_PREDICTED = ("prediction", "predicted", "pred", "top", "top1", "classification")
_PREDICTION = [f"{a}_{b}" for a in _PREDICTED for b in ("class", "label", "species")]
_PREDICTION = ["prediction", "predicted", *_PREDICTION, "classification"]
# Beside a prediction, `species` or `label` is more likely what a person saw.
_CLASS = (CLASS[0], *_PREDICTION, *CLASS[1:], "label", "category")
_PLAIN_SCORE = ("score", "confidence", "conf", "probability", "prob", "logit")
_CLASS_SCORE = [f"{a}_{b}" for a in (*_PREDICTED, "class", "species") for b in _PLAIN_SCORE]
_SCORE = (_PLAIN_SCORE[0], *_CLASS_SCORE, *_PLAIN_SCORE[1:])
_BOX = ("box", "box_confidence", "detection_confidence", "detection_conf", "detection_score")
_NOT_CLASSES = (IMAGE, SEQUENCE, SITE, TIMESTAMP, TIME_LAPSE, _BOX, ("date", "time", "failed"))


def recognises(source: Source) -> bool:
    return source.kind not in ("json", "bundle")


def holds_scores(source: Source) -> bool:
    """Whether it is a long table, or a wide one with fractions. Labels have only 0 and 1."""
    if has_columns(source, [IMAGE, _SCORE]) or not has_columns(source, [IMAGE]):
        return has_columns(source, [IMAGE])
    table = read_table(source, [IMAGE])
    titles = score_columns(table, table.other_columns(*_NOT_CLASSES), logits=False)
    fractions = (table.numbers(title, strict=False).is_between(0, 1, "none") for title in titles)
    return not table.find(*CLASS) and any(each.any() for each in fractions)


def read(source: Source, reading: Reading) -> Scores:
    is_long = has_columns(source, [IMAGE, _SCORE])
    table = read_table(source, [IMAGE, _SCORE] if is_long else [IMAGE])
    facts = image_facts(table).with_columns(failed=table.flags("failed"), box=table.shares(*_BOX))
    shapes, notes = shapes_in(table)
    facts = facts.with_columns(**shapes)
    rows, warnings = (_long if is_long else _wide)(table, facts, reading.score_scale == "logit")
    synonyms = synonyms_in(table, rows["class"]) if is_long else {}
    if not is_long and table.find("detection_category"):  # as Zamba names its columns
        titles = [each for each in rows["class"].unique() if each.startswith("species_")]
        synonyms = {each.removeprefix("species_"): (each,) for each in titles}
        rows = rows.with_columns(pl.col("class").str.strip_prefix("species_"))
    return scores_from_rows(source, "plain", rows, synonyms=synonyms, warnings=(*warnings, *notes))


def array_as_table(scores: ArrayLike) -> pl.DataFrame:
    """An n-by-m array of one class's scores. NaN pads the shorter bursts."""
    try:
        matrix = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("scores must be paths, a DataFrame or an array of numbers.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError("An array of scores needs a row per burst and a column per image.")
    listed = ~np.isnan(matrix)
    listed[:, 0] |= ~listed.any(axis=1)
    row, column = np.nonzero(listed)
    sequence = row_ids(len(matrix))[row]
    return pl.DataFrame(
        {
            "image": sequence + "_" + row_ids(matrix.shape[1])[column],
            "sequence": sequence,
            "score": pl.Series(matrix[listed], nan_to_null=True),
        }
    )


def predicted_columns(table: Table) -> list[str]:
    return class_columns(table, _CLASS)


def row_ids(count: int) -> pl.Series:
    """Row numbers from 0, padded so that they sort as the rows lie."""
    return pl.int_range(count, eager=True).cast(pl.String).str.zfill(len(str(count - 1)))


def _scores(table: Table, names: tuple[str, ...], logits: bool) -> dict[str, pl.Series]:
    if not logits:
        return {
            "score": table.shares(
                *names, cure=Cure("If they are logits, say so", "score_scale", ("logit",))
            )
        }
    values = table.numbers(*names)
    return {"score": pl.Series(expit(values.to_numpy()), nan_to_null=True), "logit": values}


def _long(table: Table, facts: pl.DataFrame, logits: bool) -> tuple[pl.DataFrame, list[Notice]]:
    titles = predicted_columns(table)
    names = table.text(titles[0]) if titles else pl.lit(UNNAMED)
    rows = facts.with_columns(names.alias("class"), **_scores(table, _SCORE, logits))
    named, scored = rows["class"].is_not_null(), rows["score"].is_not_null()
    table.refuse(scored & ~named, titles[:1], "is empty beside a score", "Name the class.")
    if SHAPE[0] in rows.columns:
        rows = rows.with_columns(box_index=pl.struct("box", *SHAPE).hash().rank("dense"))
    elif table.find(*_BOX):
        rows = rows.with_columns(box_index=pl.col("box").rank("dense"))
    warnings = [
        *guess_warnings(table, _rivals(table, titles, _PREDICTION), CLASS[0]),
        *guess_warnings(table, _rivals(table, present(table, _SCORE), _CLASS_SCORE), _SCORE[0]),
    ]
    if not titles:
        return rows, [*warnings, *_unnamed_warnings(table)]
    warnings = warnings or list(_code_warnings(table, titles[0]))
    if len(blank := table.rows.filter(named & ~scored)):
        warnings.append(
            Notice(
                "blank-scores",
                f"{table.source.name}: {counted(len(blank), 'row')}, such as row {blank[0]}, name "
                "a class and no score. That counts as cut off.",
            )
        )
    return rows, warnings


def _rivals(table: Table, titles: list[str], strong: list[str]) -> list[str]:
    """A column with our own name for it has only those rivals that name a classifier."""
    if titles and header_key(titles[0]) in (CLASS[0], _SCORE[0]):
        return [titles[0], *present(table, strong)]
    return titles


def _unnamed_warnings(table: Table) -> Iterator[Notice]:
    for title in table.other_columns(*_NOT_CLASSES, _SCORE):
        words = table.text(title).drop_nulls()
        if 1 < words.n_unique() < len(words) and not table.numbers(title, strict=False).count():
            yield Notice(
                "guessed-column",
                f"{table.source.name} has no `class` column, so all its scores count as those of "
                f"one class. If `{title}` names the species, call it `class`.",
            )
            return


def _code_warnings(table: Table, taken: str) -> Iterator[Notice]:
    """Classes that are numbers may be the detector's categories, or have their names elsewhere."""
    codes = table.text(taken)
    if not codes.drop_nulls().unique().str.contains(r"^\d+(\.0)?$").all():
        return
    names = [
        title
        for title in table.other_columns(*_NOT_CLASSES, _SCORE, name_columns(table))
        if not table.numbers(title, strict=False).count()
        and 1 < codes.n_unique() == table.text(title).n_unique()
        and pl.DataFrame([codes.alias(""), table.text(title)]).n_unique() == codes.n_unique()
    ]
    seen = f"{table.source.name}: the classes are the numbers in the column `{taken}`."
    if names:
        advice = f"If `{names[0]}` names the species, call it `class` and delete `{taken}`."
        yield Notice("guessed-column", f"{seen} {advice}")
    elif header_key(taken) == "category" and not name_columns(table):
        advice = "If they are a detector's, name them animal, person and vehicle"
        yield Notice("guessed-column", seen, cure=Cure(advice, "class_map"))


def _wide(table: Table, facts: pl.DataFrame, logits: bool) -> tuple[pl.DataFrame, list[Notice]]:
    others = table.other_columns(*_NOT_CLASSES)
    titles = score_columns(table, others, logits=logits)
    if table.find(*CLASS, "label", "category") or not titles:
        raise missing_column(table.source, [IMAGE, _PLAIN_SCORE])
    ignored = sorted(set(others) - set(titles), key=others.index)
    warning = Notice(
        "ignored-columns",
        f"{table.source.name}: left out, as they hold no scores: {', '.join(ignored)}.",
        harmless=all(map(is_measure, ignored)),
    )
    return _lengthened(table, facts, titles, logits), [warning] if ignored else []


def _lengthened(table: Table, facts: pl.DataFrame, titles: list[str], logits: bool) -> pl.DataFrame:
    parts: list[pl.DataFrame] = []
    for run, stack in table.stacks(titles):
        try:
            scores = _scores(stack, (run[0],), logits)
        except InputError:
            for title in run:  # to name the very column
                _scores(table, (title,), logits)
            raise
        column, row = np.divmod(np.arange(len(stack)), len(table))
        names = unescaped(pl.Series(run).str.strip_chars())
        cells = pl.DataFrame({"index": row, "class": names.gather(column), **scores})
        # The first class lists every image, and the first image every class.
        needed = (row == 0) | ((column == 0) & (not parts))
        parts.append(cells.filter(pl.col("score").is_not_null() | pl.Series(needed)))
    rows = pl.concat(parts).sort("index")
    return facts[rows["index"]].hstack(rows).rename({"index": "box_index"})
