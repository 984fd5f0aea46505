"""Labelling in a browser: a whole project, or one sheet."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from burstcal.api.command_line import as_typed, images_in
from burstcal.api.next_command import next_command, project_of
from burstcal.api.projects import opened
from burstcal.api.review_jobs import JOBS
from burstcal.errors import InputError, counted
from burstcal.notices import Notice, announce
from burstcal.options import ENCODING, PathLike
from burstcal.page.hosting import hosted, wait_for_ctrl_c
from burstcal.page.media_folder import MediaFolder
from burstcal.page.open_project import OpenProject
from burstcal.page.open_sheet import OpenSheet
from burstcal.page.project_routes import PROJECT_ROUTES
from burstcal.project.settings import settings_from, text_of
from burstcal.stored.project_files import LEDGER, project_folder
from burstcal.stored.review_store import store_path
from burstcal.stored.sheet import Sheet, read_sheet
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns


def review(
    sheet: PathLike,
    images: PathLike | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    encoding: str = ENCODING,
) -> None:
    """Label in a browser, until Ctrl-C. A project's page also gives its tables and its report.

    A sheet's answers go into a store beside it, which is read when the sheet is given as labels.

    Args:
        sheet: A project; or a sheet from `sample`, or a review queue.
        images: The folder that holds the images, unless the project or the sheet knows it.
        port: The default is any free one.
        browser: Open the page in the browser.
        encoding: Text encoding of the sheet, if Excel saved it again, such as cp1252.
    """
    if folder := project_folder(sheet):
        page, store = project_page(folder, images, port, browser), folder / LEDGER
    else:
        page, store = (
            sheet_page(Path(sheet), images, port, encoding, browser),
            store_path(Path(sheet)),
        )
    with page as address:
        print(f"Labelling page: {address}\nAnswers are saved in {store}. Ctrl-C stops.", flush=True)
        wait_for_ctrl_c()


@contextmanager
def project_page(
    folder: Path, images: PathLike | None = None, port: int = 0, browser: bool = False
) -> Iterator[str]:
    project = opened(folder, None, {"images": images})
    announce(project.notices)
    with closing(OpenProject(project, JOBS)) as page:
        if not page.media.seems_whole():
            announce(_missing(page.media, project.reading.images))
        with hosted(page, port, PROJECT_ROUTES, browser=browser) as address:
            yield address
    again = as_typed(["burstcal", "review", str(folder)])
    print(f"{counted(len(page.book.all()), 'sequence')} answered. To go on: {again}")


@contextmanager
def sheet_page(
    path: Path, images: PathLike | None, port: int, encoding: str, browser: bool
) -> Iterator[str]:
    if path.is_dir():
        raise InputError(
            f"{path} is a folder, but no project. Give one from `burstcal start`, or a sheet."
        )
    source = Source(path, encoding=encoding)
    if path.is_file() and not has_columns(source, [["images"]]):
        start = as_typed(["burstcal", "start", str(path), "-o", "park"])
        raise InputError(
            f"{path} is no sheet, as it has no `images` column. If it holds scores, make a project "
            f"of them with `{start}`, and then run `burstcal review park`."
        )
    sheet = read_sheet(source)
    images, command = images or _images_of(path, sheet), next_command(path, sheet)
    folder = None if images is None else Path(images)
    page = OpenSheet(sheet, path, folder, command)
    announce(_missing(page.media, folder))
    with hosted(page, port, browser=browser) as address:
        yield address
    answered = page.overview()["answered"]
    print(f"{sum(answered):,} of {len(answered):,} are answered. Next:\n{command}")


def _images_of(path: Path, sheet: Sheet) -> PathLike | None:
    with suppress(InputError):
        if folder := project_of(path, sheet):
            return settings_from(folder, text_of(folder)).to_read().images
    return images_in(sheet.about.command)


def _missing(media: MediaFolder, folder: Path | None) -> list[Notice]:
    listed, found = media.counts()
    if found == listed:
        return []
    what = f"{counted(listed - found, 'image')} of {listed:,} not" if found else "No image was"
    where = f" under {folder}" if folder else ""
    advice = "Pass the folder that holds them as --images."
    return [Notice("missing-images", f"{what} found{where}. {advice}")]
