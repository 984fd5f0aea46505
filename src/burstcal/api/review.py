"""Labelling in a browser: a whole project, or one sheet."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from burstcal.api.command_line import as_typed
from burstcal.api.next_command import images_of, next_command, project_of
from burstcal.api.projects import opened
from burstcal.api.review_jobs import COMMANDS
from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice, announce
from burstcal.options import ENCODING, PathLike
from burstcal.page.hosting import hosted, wait_for_ctrl_c
from burstcal.page.labelling import LabellingDesk
from burstcal.page.launch import Launch
from burstcal.page.open_sheet import OpenSheet
from burstcal.project.settings import settings_from, text_of
from burstcal.stored.project_files import LEDGER, project_folder
from burstcal.stored.review_store import store_path
from burstcal.stored.sheet import Sheet, read_sheet
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns


def review(
    sheet: PathLike | None = None,
    images: PathLike | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    encoding: str = ENCODING,
) -> None:
    """Label in a browser, until Ctrl-C. A project's page also gives its tables and its report.

    A sheet's answers go into a store beside it, which is read when the sheet is given as labels.

    Args:
        sheet: A project; or a sheet from `sample`, or a review queue. With none, a start page
            opens, to make a project or to go on with one.
        images: The folder that holds the images, unless the project or the sheet knows it.
        port: The default is any free one.
        browser: Open the page in the browser.
        encoding: Text encoding of the sheet, if Excel saved it again, such as cp1252.
    """
    if sheet is None:
        if images is not None:
            raise InputError("The start page asks for the pictures, so leave --images out.")
        page, saved = project_page(None, None, port, browser), ""
    elif folder := project_folder(sheet):
        page, saved = project_page(folder, images, port, browser), _saved_in(folder / LEDGER)
    else:
        page = sheet_page(Path(sheet), images, port, encoding, browser)
        saved = _saved_in(store_path(Path(sheet)))
    with page as address:
        print(f"Labelling page: {address}\n{saved}Ctrl-C stops.", flush=True)
        wait_for_ctrl_c()


@contextmanager
def project_page(
    folder: Path | None, images: PathLike | None = None, port: int = 0, browser: bool = False
) -> Iterator[str]:
    launch = Launch(COMMANDS)
    if folder:
        project = opened(folder, None, {"images": images})
        launch.take(project)
        announce([*project.notices, *_missing(launch.work, project.reading.images)])
    with hosted(launch, port, browser=browser) as address:
        yield address
    if launch.opened:
        again = as_typed(["burstcal", "review", str(launch.project.project.folder)])
        print(f"{counted(len(launch.work.book().answers), 'burst')} answered. To go on: {again}")


@contextmanager
def sheet_page(
    path: Path,
    images: PathLike | None = None,
    port: int = 0,
    encoding: str = ENCODING,
    browser: bool = False,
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
    page = OpenSheet(sheet, path, folder)
    announce(_missing(page, folder))
    with hosted(Launch(COMMANDS, page), port, browser=browser) as address:
        yield address
    print(f"{len(page.book().answers):,} of {len(sheet.rows):,} are answered. Next:\n{command}")


def _saved_in(store: Path) -> str:
    return f"Answers are saved in {store}. "


def _images_of(path: Path, sheet: Sheet) -> PathLike | None:
    with suppress(InputError):
        if folder := project_of(path, sheet):
            return settings_from(folder, text_of(folder)).to_read().images
    return images_of(path, sheet)


def _missing(page: LabellingDesk, folder: Path | None) -> list[Notice]:
    if (tally := page.bursts.media.tally) is None:
        return []
    listed, found = tally["listed"], tally["found"]
    what = f"{counted(listed - found, 'image')} of {listed:,} not" if found else "No image was"
    where = f" under {folder}" if folder else ""
    cure = Cure("Give the folder that holds them", "images")
    return [Notice("missing-images", f"{what} found{where}.", cure=cure)]
