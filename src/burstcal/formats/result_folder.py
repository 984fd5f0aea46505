"""The result folder, and the `summary.json` that says which of its files are ours."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.errors import InputError
from burstcal.formats.csv_output import TIME_LAYOUT, unescaped, write_csv
from burstcal.formats.folder import publish, refuse_inputs, settle
from burstcal.formats.model_file import MODEL, Model, read_model, read_versioned, write_json
from burstcal.formats.sheet import About, read_sheet, write_sheet
from burstcal.formats.source import Source
from burstcal.progress import track

FORMAT_VERSION = 1
SUMMARY, REPORT, QUEUE = "summary.json", "report.html", "review_queue.csv"
TABLES = (
    "probabilities",
    "sequences",
    "images",
    "counts",
    "site_counts",
    "labels_used",
    "held_out",
)
_ANSWERS = "review_answers"
_NUMBERS = "probability top_probability p_not_empty estimate lower upper expected weight"
# Any other column is text, so that the ids 001 and 1 stay apart.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(_NUMBERS.split(), pl.Float64),
    **dict.fromkeys(["label", "n_images", "confirmed", "over_half", "round", "order"], pl.Int64),
    **dict.fromkeys(["keep", "present"], pl.Boolean),
}
_TIMES = ("start", "end", "timestamp")


class Input(msgspec.Struct, frozen=True):
    role: str
    path: str | None  # None for a frame from Python
    format: str
    sha256: str | None


@dataclass(frozen=True)
class Record:
    """A result, in memory or on disk."""

    model: Model
    summary: dict[str, Any]
    tables: dict[str, pl.LazyFrame]

    @property
    def inputs(self) -> list[Input]:
        return msgspec.convert(self.summary["inputs"], list[Input])

    @property
    def commonest_classes(self) -> list[str]:
        ranked = self.tables["counts"].sort("estimate", "class", descending=[True, False])
        return ranked.collect()["class"].to_list()


def write_result(
    folder: Path, record: Record, queue: pl.LazyFrame, about: About, report: Callable[[], str]
) -> list[str]:
    """Returns warnings. `report` is called last, so that it can be drawn in the meantime."""
    # What these two hold goes into the new result, so they may be inputs.
    inputs = [
        each
        for each in record.inputs
        if Path(each.path or "").name not in (QUEUE, "labels_used.csv")
    ]
    with publish_result(folder, record.summary, inputs) as staged:
        for name, table in track(record.tables.items(), "Writing", len(record.tables)):
            write_csv(table, staged / f"{name}.csv")
        write_sheet(queue, about, staged / QUEUE)
        write_json(record.model, staged / MODEL)
        _keep_typed_answers(folder)
        (staged / REPORT).write_text(report(), encoding="utf-8")
    given = {each.path for each in record.inputs}
    return [
        f"Answers typed into an earlier review queue are kept in {path}. Pass that file as "
        "--labels from now on."
        for path in sorted(folder.glob(f"{_ANSWERS}*.csv"))
        if str(path.resolve()) not in given
    ]


@contextmanager
def publish_result(
    folder: Path, summary: dict[str, Any], inputs: Sequence[Input], manifest: str = SUMMARY
) -> Iterator[Path]:
    """Publish files and their summary. They replace an earlier result of that kind only."""
    earlier: set[str] = set()
    with publish(folder, replaces=earlier) as staged:
        earlier |= _files_of(folder / manifest, summary["command"])
        yield staged
        files = sorted([manifest, *(path.name for path in staged.iterdir())])
        write_json(summary | {"files": files}, staged / manifest)
        refuse_inputs(
            [folder / name for name in {*files, *earlier}], [each.path for each in inputs]
        )
        for name in files:
            if name not in earlier and (folder / name).is_file():
                raise InputError(
                    f"{folder / name} is not from an earlier call of this command, and burstcal "
                    "never replaces other files. Move it, or choose another output folder."
                )


def read_result(folder: Path) -> Record:
    folder = folder.parent if folder.name in (MODEL, SUMMARY) else folder
    settle(folder)
    if not (folder / SUMMARY).is_file() or not (folder / MODEL).is_file():
        raise InputError(f"{folder} holds no result. Give the output folder of `burstcal run`.")
    summary = read_summary(folder)
    names = [name for name in TABLES if f"{name}.csv" in summary.get("files", ())]
    return Record(
        read_model(folder), summary, {name: _scan(folder / f"{name}.csv") for name in names}
    )


def read_summary(folder: Path) -> dict[str, Any]:
    return read_versioned(Source(folder / SUMMARY), dict[str, Any], FORMAT_VERSION)


@contextmanager
def reading_tables(where: object) -> Iterator[None]:
    """A result's tables are read lazily, so a fault in one shows only when it is used."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A table in {where} was changed after burstcal wrote it, perhaps saved from Excel "
            f"({str(error).splitlines()[0]}). Run burstcal again to restore it."
        ) from error


def _scan(path: Path) -> pl.LazyFrame:
    if not path.is_file():
        raise InputError(f"{path} is missing from the result. Run burstcal again to restore it.")
    table = pl.scan_csv(path, infer_schema=False, glob=False)
    with reading_tables(path.parent):
        return table.select(_typed(name) for name in table.collect_schema())


def _typed(name: str) -> pl.Expr:
    if name in _TIMES:
        return pl.col(name).str.to_datetime(TIME_LAYOUT, time_unit="us")
    if _TYPES.get(name) is pl.Boolean:
        return pl.col(name).replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
    if name in _TYPES:
        return pl.col(name).cast(_TYPES[name])
    return pl.col(name).map_batches(unescaped, pl.String, is_elementwise=True)


def _files_of(manifest: Path, command: str) -> set[str]:
    with suppress(InputError):
        earlier = read_versioned(Source(manifest), dict[str, Any], FORMAT_VERSION)
        alike = ("run", "apply") if command in ("run", "apply") else (command,)
        if earlier.get("command") in alike:
            return {Path(str(name)).name for name in earlier.get("files", ())}
    return set()


def _keep_typed_answers(folder: Path) -> None:
    queue = folder / QUEUE
    if not queue.is_file() or not _may_hold_answers(queue):
        return
    for number in itertools.count(1):
        kept = folder / f"{_ANSWERS}_{number}.csv".replace("_1.", ".")
        if not kept.exists():
            shutil.copyfile(queue, kept)
        if kept.read_bytes() == queue.read_bytes():
            return


def _may_hold_answers(queue: Path) -> bool:
    try:
        return read_sheet(Source(queue)).rows["class"].count() > 0
    except InputError:  # saved in a way that we cannot read, so someone has worked on it
        return True
