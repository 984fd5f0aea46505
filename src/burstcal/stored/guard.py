"""The one place that decides whether a file that exists may be written over.

It goes by what a file holds, since a remembered path is wrong once a project has moved.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from burstcal.errors import Cure, InputError
from burstcal.reading.columns import CLASS, IMAGE, SEQUENCE
from burstcal.stored.project_files import BACKUPS, INPUTS, LEDGER, SETTINGS, project_folder
from burstcal.stored.review_store import is_store, is_store_name
from burstcal.stored.sheet import is_sheet
from burstcal.survey.inputs import Input
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns

_ELSEWHERE = Cure("Choose another output")
# These columns are in our own exports and tables, and in no file that a person answers in.
_WORKED_OUT = ("probability", "decision", "estimate", "said", "threshold")


def require_replaceable(
    paths: Iterable[Path], inputs: Collection[Input] = (), *, ours: Collection[Path] = ()
) -> None:
    """Refuse answers, inputs and a project's own files. `ours` were written by this command."""
    for path in sorted(paths):
        if _is_an_input(path, inputs):
            raise InputError(f"Writing {path} would replace an input.", _ELSEWHERE)
        if path not in ours and (what := _precious(path)):
            raise InputError(f"Writing {path} would replace {what}.", _ELSEWHERE)


def _is_an_input(path: Path, inputs: Collection[Input]) -> bool:
    if any(each.path == str(path.resolve()) for each in inputs):
        return True
    alike = [each for each in inputs if each.path and Path(each.path).suffix == path.suffix]
    moved = {each.sha256 for each in alike if not Path(str(each.path)).exists()}
    return bool(moved) and path.is_file() and Source(path).checksum() in moved


def _precious(path: Path) -> str | None:
    path = path.resolve()
    in_project = path.parent.name.lower() in (INPUTS, BACKUPS) and project_folder(path.parents[1])
    if path.name.lower() in (LEDGER, SETTINGS) or in_project:
        return "an input or the answers of a project"
    if is_store_name(path) or (path.is_file() and (is_store(path) or _holds_labels(path))):
        return "a file of answers"
    return None


def _holds_labels(path: Path) -> bool:
    """A sheet counts even while it is blank, since someone may be filling it in."""
    with suppress(InputError):
        if (source := Source(path)).kind in ("text", "workbook"):
            if is_sheet(source) or has_columns(source, [["sequence"], ["question"]]):
                return True
            labels = has_columns(source, [(*SEQUENCE, *IMAGE), (CLASS[0], "label")])
            return labels and not has_columns(source, [_WORKED_OUT])
    return False
