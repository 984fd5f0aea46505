"""What every export works from, and where it may write."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.exports.options import Exporting
from burstcal.notices import Notice, texts
from burstcal.reading.deployments import Deployments
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.stored.manifest import publish_result
from burstcal.stored.result_deployments import deployments_source, read_for
from burstcal.survey.classes import spelled_as
from burstcal.survey.inputs import Input
from burstcal.survey.paths import file_of, folder_of
from burstcal.tabular.publishing import publish_file, refuse_inputs
from burstcal.tabular.source import Source


@dataclass(frozen=True)
class Request:
    record: Record
    format: str
    output: Path
    options: Exporting
    own_files: list[Path]  # of the result folder
    warnings: list[Notice] = field(default_factory=list)

    def table(self, name: str) -> pl.DataFrame:
        return self.record.tables[name].collect()

    def pairs(self, decision: str) -> pl.DataFrame:
        return self.record.tables["probabilities"].filter(decision=decision).collect()

    def species(self) -> list[str]:
        classes = self.table("counts")["class"].to_list()
        named = dict.fromkeys(spelled_as(name, classes) for name in self.options.species)
        return list(named) or classes

    def files(self) -> pl.DataFrame:
        """A row of `images.csv` for each file, with `path`, `folder` and `name` under --root."""
        images = self.table("images").with_columns(file=file_of(pl.col("image")))
        files = images.unique(["file", "sequence"], keep="first", maintain_order=True)
        path = files["file"].str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
        if self.options.root:
            root = self.options.root.replace("\\", "/").rstrip("/") + "/"
            if len(outside := path.filter(~path.str.to_lowercase().str.starts_with(root.lower()))):
                raise InputError(
                    f"The image {outside[0]!r} is not under --root {self.options.root}. Correct it."
                )
            path = path.str.slice(len(root))
        return files.with_columns(path=path).with_columns(
            folder=folder_of(pl.col("path")), name=pl.col("path").str.extract("([^/]*)$")
        )

    def distinct_files(self) -> pl.DataFrame:
        files = self.files()
        if len(twice := files.filter(pl.col("path").is_duplicated())):
            raise InputError(
                f"{twice['path'][0]!r} is in several sequences, and {self.format} has one entry "
                "for each file. Run again on scores whose paths include their folders."
            )
        return files

    def timed_sequences(self) -> pl.DataFrame:
        sequences = self.table("sequences")
        if len(untimed := sequences.filter(pl.col("start").is_null())):
            raise InputError(
                f"{self.format} needs capture times, and there is none for "
                f"{counted(len(untimed), 'sequence')} such as {untimed['sequence'][0]!r}. Run "
                "again with --times or --images."
            )
        return sequences

    def deployments_source(self) -> Source:
        if (source := self._stated_deployments()) is None:
            raise InputError(
                f"{self.format} needs --deployments, a table of when and where each camera ran. "
                "`--to deployments-template` writes one to fill in."
            )
        return source

    def _stated_deployments(self) -> Source | None:
        asked = self.options
        return deployments_source(
            self.record.summary, asked.deployments, asked.encoding, asked.date_order
        )

    def deployments(self) -> Deployments:
        return read_for(self.record.summary, self.deployments_source(), self.options.utc_offset)

    @contextmanager
    def to_file(self) -> Iterator[Path]:
        if self.output.is_dir():
            raise InputError(
                f"{self.output} is a folder, and {self.format} is one file. Name the file."
            )
        refuse_inputs([self.output], [each.path for each in self._inputs()])
        with publish_file(self.output) as draft:
            yield draft

    @contextmanager
    def to_folder(self) -> Iterator[Path]:
        manifest = {
            "format_version": SUMMARY_VERSION,
            "command": f"export {self.format}",
            "warnings": texts(self.warnings),
        }
        with publish_result(
            self.output, manifest, self._inputs(), f"export-{self.format}.json"
        ) as staged:
            yield staged

    def _inputs(self) -> list[Input]:
        given = self.options.deployments
        paths = [*self.own_files, *([Path(given)] if isinstance(given, str | Path) else [])]
        return [
            *self.record.summary.inputs,
            *(Input("export", str(path.resolve()), "plain", None) for path in paths),
        ]
