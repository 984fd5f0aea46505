"""Each species' pictures in a folder of its own, the confirmed apart from the likely."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.exports import records
from burstcal.exports.privacy import handed_on, privacy_of
from burstcal.exports.request import ExportRequest, file_stems
from burstcal.notices import Notice
from burstcal.progress import track
from burstcal.reading.image_folder import find_files
from burstcal.tabular.csv_output import write_csv

INDEX = "pictures.csv"
_NAME_THE_FOLDER = Cure("Name the folder of the pictures", option="images")


def write(request: ExportRequest) -> str:
    images = _images_folder(request)
    privacy, sequences = privacy_of(request), request.sequences()
    pairs = records.taken(request, privacy.shown).join(sequences, "sequence", how="semi")
    kept = pairs.filter(~privacy.covers())
    rows = _placed(_found(request, request.files(kept), images).join(kept, "sequence"))
    try:
        _fill(request.output, rows, images, link=request.options.link)
    except OSError as error:
        cure = Cure("Check that the drive has room, and that you may write to it")
        if request.options.link:
            cure = Cure("Links need the pictures' own drive. For copies, leave out", option="link")
        raise InputError(
            f"Cannot fill {request.output}: {error.strerror}. Nothing was changed.", cure
        ) from error
    lines = [
        f"It has {counted(len(rows), 'file')} of "
        f"{counted(rows['class'].n_unique(), 'class', 'classes')}, listed in {INDEX}. A burst "
        "is there whole, so some of its pictures may show nothing."
    ]
    if request.options.link:
        lines.append("They are links: deleting one is safe, but editing one edits the original.")
    return "\n".join([*lines, *handed_on(request, privacy, sequences)])


def _images_folder(request: ExportRequest) -> Path:
    output, images = request.output.resolve(), request.options.images
    if images is None:
        raise InputError("It is not known where the pictures are.", _NAME_THE_FOLDER)
    if output.is_relative_to(Path(images).resolve()):
        raise InputError(
            f"{request.output} is among the survey's pictures, which would then be there twice.",
            Cure("Choose a folder outside them", option="output"),
        )
    # People sort, tag and add to such folders, so not even an earlier export is replaced.
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(
            f"{request.output} exists already.", Cure("Choose a new folder", option="output")
        )
    return Path(images)


def _found(request: ExportRequest, files: pl.DataFrame, images: Path) -> pl.DataFrame:
    if not len(files):
        raise InputError("There is no record to export yet.", Cure("Label more", command="sample"))
    files = files.with_columns(original=find_files(files["file"], images))
    lost = files.filter(pl.col("original").is_null())["file"]
    if len(lost):
        text = f"{len(lost):,} of {len(files):,} files are not in {images}, such as {lost[0]!r}."
        if len(lost) == len(files):
            raise InputError(text, _NAME_THE_FOLDER)
        request.warnings.append(Notice("missing-files", text, cure=_NAME_THE_FOLDER))
    return files.drop_nulls("original")


def _placed(rows: pl.DataFrame) -> pl.DataFrame:
    """Cameras reuse their file names, so each name begins with its site and time."""
    rows = rows.sort("class", "confirmed", "site", "timestamp", "original", "sequence")
    # A recording can be in several bursts.
    rows = rows.unique(["class", "original"], keep="last", maintain_order=True)
    folder, site = (
        pl.col(name).replace_strict(file_stems(rows[name].drop_nulls().unique().sort().to_list()))
        for name in ("class", "site")
    )
    time = pl.col("timestamp").dt.strftime("%Y-%m-%d_%H-%M-%S")
    status = pl.when("confirmed").then(pl.lit("confirmed")).otherwise(pl.lit("likely"))
    rows = rows.with_columns(
        status=status,
        front=pl.format(
            "{}/{}/{}", folder, status, pl.concat_str(site, time, separator="_", ignore_nulls=True)
        ),
        name=pl.col("original").str.extract("([^/]*)$"),
    )
    again = pl.int_range(pl.len()).over(pl.col("front"), pl.col("name").str.to_lowercase())
    number = pl.when(again > 0).then(pl.format("({})", again + 1)).otherwise(pl.lit(""))
    return rows.select(
        pl.format("{}{}_{}", "front", number, "name").alias("file"),
        *("class", "status", "probability", "site", "timestamp", "sequence", "original"),
    )


def _fill(output: Path, rows: pl.DataFrame, images: Path, *, link: bool) -> None:
    """The folder appears whole or not at all."""
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    size = 0 if link else sum((images / name).stat().st_size for name in rows["original"])
    if size > (free := shutil.disk_usage(output.parent).free):
        raise InputError(
            f"The copies need {size / 1e9:,.1f} GB, and the drive has {free / 1e9:,.1f} GB free.",
            Cure("Export fewer species, or make links on the pictures' own drive", option="link"),
        )
    with TemporaryDirectory(prefix=".burstcal-", dir=output.parent) as draft:
        (staged := Path(draft) / "new").mkdir()
        files = rows.select("file", "original").iter_rows()
        for file, original in track(files, "Sorting pictures", len(rows)):
            (staged / file).parent.mkdir(parents=True, exist_ok=True)
            (os.link if link else shutil.copy2)(images / original, staged / file)
        write_csv(rows, staged / INDEX, for_excel=True)
        if output.exists():
            output.rmdir()
        staged.rename(output)
