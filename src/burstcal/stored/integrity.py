"""Noticing that a result's files were changed after the run, as by saving a filtered table."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.results.summary import Summary

_CHUNK = 2**22


def checksum(path: Path) -> str:
    """It guards against accidents, so it can be a fast one. Line endings do not count."""
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            value = zlib.crc32(chunk.replace(b"\r", b""), value)
    return f"crc32:{value:08x}"


def require_checksum(path: Path, expected: str) -> None:
    try:
        found = checksum(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Close it in other programs, or run "
            "burstcal again to restore it."
        ) from error
    if found != expected:
        raise _changed(path)


def require_unchanged(folder: Path, summary: Summary, tables: Mapping[str, pl.LazyFrame]) -> None:
    """Results of the first release have no checksums, and are held against their own counts."""
    for name, expected in summary.checksums.items():
        require_checksum(folder / Path(name).name, expected)
    for name, agrees in () if summary.checksums else _agreements(summary, tables):
        if not agrees:
            raise _changed(folder / f"{name}.csv")


def _changed(path: Path) -> InputError:
    return InputError(
        f"{path} was changed after burstcal wrote it, perhaps saved from Excel. Run burstcal "
        "again to restore it, and make your own changes in a copy."
    )


def _agreements(summary: Summary, tables: Mapping[str, pl.LazyFrame]) -> Iterator[tuple[str, bool]]:
    def count(name: str, which: pl.Expr | None = None) -> int:
        rows = tables[name] if which is None else tables[name].filter(which)
        return int(rows.select(pl.len()).collect().item())

    survey, work = summary.survey, summary.work
    confirmed = {row.name: row.confirmed for row in summary.tables.counts}
    yield (
        "counts",
        dict(tables["counts"].select("class", "confirmed").collect().rows()) == confirmed,
    )
    yield "probabilities", _pairs_agree(summary, tables["probabilities"])
    yield "sequences", count("sequences") == survey.sequences
    yield "sequences", count("sequences", pl.col("decision") == "review") == work.to_review
    yield "images", count("images") == survey.images
    yield "images", count("images", ~pl.col("keep")) == work.skipped_images
    yield "site_counts", count("site_counts") >= survey.sites * survey.classes
    found = pl.col("present") & pl.col("class").is_in(list(confirmed))
    yield "labels_used", count("labels_used", found) == sum(confirmed.values())
    if summary.metrics and "held_out" in tables:
        yield "held_out", count("held_out") == summary.metrics.n


def _pairs_agree(summary: Summary, pairs: pl.LazyFrame) -> bool:
    decision, label = pl.col("decision"), pl.col("label")
    sums = pairs.group_by("class").agg(
        confirmed=((label == 1) & (decision == "accept")).sum(),
        unseen=(label.is_null() & (decision == "accept")).sum(),
        to_review=(decision == "review").sum(),
    )
    found = {name: rest for name, *rest in sums.collect().rows()}
    decided = {row.name: (row.accepted, row.to_review) for row in summary.tables.decisions}
    partly = summary.labels.partial + summary.labels.cannot_tell
    for total in summary.tables.counts:
        confirmed, unseen, to_review = found.get(total.name, (0, 0, 0))
        accepted, queued = decided.get(total.name, (0, 0))
        # The summary's accepted pairs include the labels of partly labelled sequences.
        if (confirmed, to_review) != (total.confirmed, queued) or not (
            0 <= accepted - unseen <= min(partly, confirmed)
        ):
            return False
    return True
