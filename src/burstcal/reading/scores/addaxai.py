"""AddaxAI's tables, of version 6 and of version 7. Its JSON files are MegaDetector's."""

import re

import polars as pl

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.box_columns import shapes_in
from burstcal.reading.scores import megadetector
from burstcal.reading.scores.rows import (
    overwritten_warnings,
    scores_from_rows,
    smoothing_warning,
    taxonomy,
)
from burstcal.survey.names import ANIMAL
from burstcal.survey.paths import folder_of
from burstcal.survey.scores import Scores
from burstcal.tabular.cells import Table
from burstcal.tabular.source import Source
from burstcal.tabular.tables import Required, has_columns, read_table

_DETECTIONS_6 = [["relative_path"], ["data_type"], ["human_verified"], ["label"], ["confidence"]]
_FILES_6 = [["relative_path"], ["data_type"], ["human_verified"], ["n_detections"]]
_DETECTIONS_7 = [["file_id"], ["classification_label"], ["detection_id", "detection_category"]]
_FILES_7 = [["file_id"], ["relative_path"]]
_NAMES_7 = ("classification_label", "scientific_name", "common_name")
_RANKS_7 = ("taxon_class", "taxon_order", "taxon_family", "taxon_genus", "taxon_species")
_MODELS_OWN = "ai_classification_label"  # the `ai_` columns survive a person's edit


def recognises(source: Source) -> bool:
    layouts = (_DETECTIONS_6, _FILES_6, _DETECTIONS_7, [*_FILES_7, ["observation_type"]])
    return any(has_columns(source, layout) for layout in layouts)


def read(source: Source, reading: Reading) -> Scores:
    if source.kind == "json":
        return megadetector.read(source, reading)
    return _version_7(source) if has_columns(source, [["file_id"]]) else _version_6(source)


def deployments_beside(source: Source) -> Source | None:
    """A project's export has that table too, which alone names the sites."""
    name = (
        re.sub("(detections|files)(?!.*(detections|files))", "deployments", source.path.name)
        if source.path
        else ""
    )
    beside = source.member(name) if name in source.members() else None
    return beside if beside and has_columns(beside, [["deployment_id"], ["site_name"]]) else None


def _table(source: Source, required: Required, role: str) -> Table | None:
    """The export is two tables: sheets of one workbook, or files side by side."""
    if has_columns(source, required):
        return read_table(source, required, may_be_empty=True)
    other = "files" if role == "detections" else "detections"
    name = role.join(source.path.name.rsplit(other, 1)) if source.path else ""
    if name and name in source.members():
        return read_table(source.member(name), required, may_be_empty=True)
    return None


def _needed(source: Source, required: Required, role: str) -> Table:
    table = _table(source, required, role)
    if table is None:
        raise InputError(
            f"{source.name} needs AddaxAI's {role} table too. Keep the two in one folder, under "
            "the names that AddaxAI gave them."
        )
    return table


def _version_6(source: Source) -> Scores:
    boxes, files = _needed(source, _DETECTIONS_6, "detections"), _table(source, _FILES_6, "files")
    rows = _images_6(boxes).with_columns(
        boxes.text("label").replace(megadetector.UNIDENTIFIED, ANIMAL).alias("class"),
        score=boxes.shares("confidence"),
        box_index=pl.int_range(pl.len()),
        **shapes_in(boxes)[0],
    )
    warnings = [
        Notice(
            "smoothed-scores",
            f"{source.name}: AddaxAI 6 tables hold one thresholded class per box, and mix detector "
            "and classifier scores. image_recognition_file_original.json does better.",
        )
    ]
    if files is None:
        warnings.append(
            Notice(
                "missing-blanks",
                f"{source.name}: without results_files.csv beside it, blanks are missing.",
            )
        )
    else:
        rows = pl.concat([rows, _images_6(files)], how="diagonal_relaxed")
    rows = rows.with_columns(pl.col("timestamp").max().over("image"))
    warnings += overwritten_warnings(source.name, rows.filter("failed")["image"].n_unique())
    return scores_from_rows(source, "addaxai", rows, exclusive=True, warnings=tuple(warnings))


def _images_6(table: Table) -> pl.DataFrame:
    times = table.times("DateTimeOriginal", day_first=True)
    return pl.DataFrame(
        {
            "image": table.text("relative_path", required=True),
            "timestamp": times.fill_null(table.times("DateTime", day_first=True)),
            "failed": table.flags("human_verified"),
        }
    )


def _version_7(source: Source) -> Scores:
    boxes, files = _needed(source, _DETECTIONS_7, "detections"), _needed(source, _FILES_7, "files")
    images = pl.DataFrame(
        {
            "file_id": files.text("file_id", required=True),
            "image": _paths_7(files),
            "sequence": files.text("event_id"),
            "deployment": files.text("deployment_id"),
            "site": _sites_7(files),
            "timestamp": files.times("datetime"),
            "offset": files.offsets("datetime"),
        }
    )
    strays = ~boxes.text("file_id", required=True).is_in(images["file_id"].implode())
    boxes.refuse(strays, ["file_id"], "is not in the files table", "Export both tables again.")
    found = _boxes_7(boxes)
    detector = found.with_columns(pl.col("category").alias("class"), score="box", box=None)
    rows = images.join(pl.concat([found, detector], how="vertical_relaxed"), "file_id", how="left")
    warnings = [smoothing_warning(source)]
    lost = found.filter("failed")["file_id"].n_unique()
    warnings += overwritten_warnings(source.name, lost, only_errors=not boxes.find(_MODELS_OWN))
    if found["by_person"].any() and boxes.find(_MODELS_OWN):
        warnings.append(
            Notice(
                "overwritten-scores",
                f"{source.name}: a person has overwritten some classes. That would leak the "
                "labels, so the model's own `ai_` columns are read.",
                harmless=True,
            )
        )
    return scores_from_rows(
        source,
        "addaxai",
        rows,
        exclusive=True,
        ids_are_events=True,
        warnings=tuple(warnings),
        **_taxa_7(boxes, found),
    )


def _taxa_7(boxes: Table, found: pl.DataFrame) -> dict[str, dict[str, tuple[str, ...]]]:
    """`scientific_name` is cut short, as `V. vulpes`. The ranks have the whole name."""
    names = pl.DataFrame({title: boxes.text(title) for title in (*_NAMES_7, *_RANKS_7)})
    unedited = names.filter(pl.col("classification_label") == found["class"]).unique()
    synonyms, lineages = {}, {}
    for name, scientific, common, *ranks in unedited.sort(pl.all()).iter_rows():
        *above, genus, epithet = ((each or "").lower() for each in ranks)
        epithet = epithet.removeprefix(f"{genus} ")
        lineage = taxonomy(";".join(["", *above, genus, epithet, ""]))[1]
        synonyms[name] = tuple(filter(None, (scientific, common, *lineage[-1:])))
        lineages[name] = lineage
    return {"synonyms": synonyms, "lineages": lineages}


def _sites_7(files: Table) -> pl.Series:
    """A deployment's id is a UUID. Until a table names its site, its folder says more."""
    rows = pl.DataFrame({"id": files.text("deployment_id"), "whole": files.text("absolute_path")})
    folder = pl.col("whole").str.strip_suffix(pl.lit(files.text("relative_path")))
    rows = rows.with_columns(folder=folder_of(folder))
    pairs = rows.select("id", "folder").unique()
    fits = all(each.count() == each.n_unique() == len(pairs) for each in pairs)
    return rows["folder"] if fits and "" not in pairs["folder"] else rows["id"]


def _paths_7(files: Table) -> pl.Series:
    """In a project, `relative_path` starts at each deployment's folder, and so may repeat."""
    paths = files.text("relative_path", required=True)
    return files.text("absolute_path").fill_null(paths) if paths.is_duplicated().any() else paths


def _boxes_7(boxes: Table) -> pl.DataFrame:
    prefix = "ai_" if boxes.find(_MODELS_OWN) else ""
    method = boxes.text("classification_method").str.to_lowercase()
    return pl.DataFrame(
        {
            "file_id": boxes.text("file_id"),
            "category": boxes.text("detection_category"),
            "box": boxes.shares("detection_confidence"),
            "class": boxes.text(f"{prefix}classification_label"),
            "score": boxes.shares(f"{prefix}classification_confidence"),
            "by_person": method.eq_missing("human"),
            **shapes_in(boxes)[0],
        }
    ).with_columns(
        box_index=pl.int_range(pl.len()),
        failed=pl.col("by_person") & (pl.col("class").is_null() | (not prefix)),
    )
