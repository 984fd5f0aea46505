"""What every export works from, and where it may write."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.exports.options import ExportFormat, Exporting
from burstcal.notices import Notice, texts
from burstcal.results.fitted import FittedSurvey
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.stored.fieldwork import fieldwork_of
from burstcal.stored.guard import require_replaceable
from burstcal.stored.manifest import publish_result
from burstcal.survey.classes import spelled_as
from burstcal.survey.fieldwork import Fieldwork
from burstcal.survey.inputs import Input
from burstcal.survey.paths import file_of, folder_of
from burstcal.tabular.publishing import publish_file

GIVE_TIMES = Cure("Give the pictures' folder or a table of times, and run again", option="images")
_NEED_EFFORT = ("camtrap-dp", "detection-history", "occupancy-queue")
_WINDOWS_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")


@dataclass(frozen=True)
class ExportRequest:
    record: Record
    format: ExportFormat
    output: Path
    options: Exporting
    own_files: list[Path]  # of the result folder
    warnings: list[Notice]

    @cached_property
    def fieldwork(self) -> Fieldwork:
        asked = self.options
        reading = asked.deployments, asked.encoding, asked.date_order, asked.utc_offset
        try:
            return fieldwork_of(self.record, *reading)
        except InputError as error:
            # An earlier release's result only names its table, which may be gone.
            if asked.deployments is not None or self.format in _NEED_EFFORT:
                raise
            summary = msgspec.structs.replace(self.record.summary, inputs=[])
            bare = fieldwork_of(replace(self.record, summary=summary), *reading)
            self.warnings.append(Notice("no-deployments", error.text, cure=error.cure))
            return bare

    @cached_property
    def fitted(self) -> FittedSurvey:
        return FittedSurvey(self.record, self.fieldwork)

    @cached_property
    def classes(self) -> list[str]:
        return self.table("counts")["class"].to_list()

    def table(self, name: str) -> pl.DataFrame:
        return self.record.tables[name].collect()

    def pairs(self, decision: str) -> pl.DataFrame:
        return self.record.tables["probabilities"].filter(decision=decision).collect()

    def named(self, names: Sequence[str]) -> list[str]:
        """The classes that an option names, as the result spells them."""
        known = (self.fieldwork.taxa.catalogue.find(name) or name for name in names)
        return list(dict.fromkeys(spelled_as(name, self.classes) for name in known))

    def sequences(self) -> pl.DataFrame:
        """The fieldwork's sequences that began in the period."""
        period = self.options.period
        rows = self.fieldwork.sequences.filter(period.holds(pl.col("start"))).collect()
        if not len(rows):
            raise InputError(f"The survey has no burst {period}.", Cure("Check", option="from"))
        return rows

    def surveyed(self) -> pl.DataFrame:
        """Of those, the ones that began while their camera ran."""
        rows = self.sequences()
        untimed = rows.filter(pl.col("start").is_null())
        if len(untimed) == len(rows):
            raise InputError(f"{self.format} needs capture times, and there are none.", GIVE_TIMES)
        self.warnings.extend(self.fieldwork.effort.notices)
        if len(untimed):
            text = (
                f"Left out {counted(len(untimed), 'burst')} with no capture time, such as "
                f"{untimed['sequence'][0]!r}."
            )
            self.warnings.append(Notice("untimed", text, cure=GIVE_TIMES))
        rows = rows.drop_nulls("start").filter("in_effort")
        if not len(rows):
            raise InputError(
                "No burst falls within the dates of its deployment.",
                Cure("Check them, and the order of day and month", option="date_order"),
            )
        return rows

    def triggered(self) -> pl.DataFrame:
        """Of those, the ones that can be events."""
        return self.surveyed().filter(~pl.col("time_lapse"))

    def files(self, sequences: pl.DataFrame) -> pl.DataFrame:
        """The first image of each file in these, with `path`, `folder` and `name` under --root."""
        images = self.fieldwork.images.join(
            sequences.lazy(), "sequence", how="semi", maintain_order="left"
        )
        files = images.with_columns(file=file_of(pl.col("image"))).collect()
        files = files.unique(["file", "sequence"], keep="first", maintain_order=True)
        path = files["file"].str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
        if self.options.root:
            root = self.options.root.replace("\\", "/").rstrip("/") + "/"
            if len(outside := path.filter(~path.str.to_lowercase().str.starts_with(root.lower()))):
                raise InputError(
                    f"The image {outside[0]!r} is not under {self.options.root}.",
                    Cure("Name a folder that holds every image", option="root"),
                )
            path = path.str.slice(len(root))
        return files.with_columns(path=path).with_columns(
            folder=folder_of(pl.col("path")), name=pl.col("path").str.extract("([^/]*)$")
        )

    def distinct_files(self, sequences: pl.DataFrame) -> pl.DataFrame:
        files = self.files(sequences)
        if len(twice := files.filter(pl.col("path").is_duplicated())):
            raise InputError(
                f"{twice['path'][0]!r} is in several bursts, and {self.format} has one entry for "
                "each file.",
                Cure("Run again on scores whose paths include their folders"),
            )
        return files

    @contextmanager
    def to_file(self) -> Iterator[Path]:
        if self.output.is_dir():
            raise InputError(
                f"{self.output} is a folder, and {self.format} is one file. Name the file."
            )
        require_replaceable([self.output], self._inputs())
        with publish_file(self.output) as draft:
            yield draft

    @contextmanager
    def to_folder(self, *, with_warnings: bool = True) -> Iterator[Path]:
        manifest = {
            "format_version": SUMMARY_VERSION,
            "command": f"export {self.format}",
            "warnings": texts(self.warnings) if with_warnings else (),
        }
        with publish_result(
            self.output, manifest, self._inputs(), f"export-{self.format}.json"
        ) as staged:
            yield staged

    def _inputs(self) -> list[Input]:
        given = self.options.deployments, self.options.scientific_names
        paths = [*self.own_files, *(Path(each) for each in given if isinstance(each, str | Path))]
        return [
            *self.record.summary.inputs,
            *(Input("export", str(path.resolve()), "plain", None) for path in paths),
        ]


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """For each name, one that is safe and distinct on Windows too.

    >>> file_stems(["red fox", "Red/fox", "aux"])
    {'red fox': 'red_fox', 'Red/fox': 'Red_fox_', 'aux': 'aux_'}
    """
    stems, taken = {}, set()
    for name in names:
        stem = re.sub(r"\W+", "_", name).strip("_")[:60] or "class"
        while stem.casefold() in taken or _WINDOWS_DEVICE.fullmatch(stem):
            stem += "_"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems
