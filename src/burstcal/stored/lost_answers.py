"""Answers that an output folder knows of, and that the run which replaces its result lacks."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from burstcal.errors import InputError, counted, listed
from burstcal.notices import Notice
from burstcal.results.record import Record
from burstcal.stored.result_folder import QUEUE, read_summary
from burstcal.stored.review_store import store_path, stored_labels
from burstcal.stored.typed_answers import answered_in, kept_in, place_to_keep
from burstcal.tabular.publishing import settle


def lost_answers(folder: Path, record: Record) -> list[Notice]:
    """To be asked before `record` is written to `folder`."""
    settle(folder)
    given = {each.path for each in record.summary.inputs}
    notices, named = [], pl.Series("sequence", [], pl.String)
    for path, answered in _answers_in(folder):
        if answered is None:
            text = f"{path} may hold answers, but cannot be read. Pass it as --labels to see why."
            if str(path.resolve()) not in given:
                notices.append(Notice("unused-answers", text))
        elif len(unused := _unused(answered, named, record)):
            named = pl.concat([named, unused])
            text = (
                f"This run does not use {counted(len(unused), 'answer')} given to an earlier "
                f"review queue. To use them, run again and add --labels {path}."
            )
            notices.append(Notice("unused-answers", text))
    # A project's ledger loses nothing.
    earlier = None if record.summary.ledger else answered_in(folder / "labels_used.csv")
    if earlier is not None and len(lost := _unused(earlier, named, record)):
        text = (
            f"The result that this run replaces had {counted(len(lost), 'answer')} that this run "
            f"does not use. To use them, run again and add {_left_out(folder, given)} as --labels."
        )
        notices.append(Notice("unused-answers", text))
    if str((folder / QUEUE).resolve()) in given and (kept := place_to_keep(folder / QUEUE)):
        text = (
            f"The answers typed into {QUEUE} are used, and are now kept in {kept}. Pass that file "
            "as --labels from now on."
        )
        notices.append(Notice("moved-answers", text))
    return notices


def _answers_in(folder: Path) -> Iterator[tuple[Path, pl.Series | None]]:
    """What to pass as labels after this run, and the sequences that it answers."""
    queue, kept = folder / QUEUE, kept_in(folder)
    yield from ((path, answered_in(path)) for path in kept)
    if (place := place_to_keep(queue)) and place not in kept:
        yield place, answered_in(queue)
    try:
        yield queue, stored_labels(store_path(queue))["sequence"]
    except InputError:
        yield store_path(queue), None


def _unused(answered: pl.Series, named: pl.Series, record: Record) -> pl.Series:
    """Those of this survey that have no label now, and that no warning has counted yet."""
    if not len(answered):
        return answered
    sequence = pl.col("sequence")
    ours = record.tables["sequences"].filter(sequence.is_in(answered.implode()))
    unlabelled = ours.join(record.tables["labels_used"], "sequence", how="anti")
    return (
        unlabelled.select(sequence).filter(~sequence.is_in(named.implode())).collect()["sequence"]
    )


def _left_out(folder: Path, given: set[str | None]) -> str:
    paths = []
    with suppress(InputError):
        inputs = read_summary(folder).inputs
        paths = [each.path for each in inputs if each.role == "labels" and each.path not in given]
    return listed([path for path in paths if path]) or "the file that holds them"
