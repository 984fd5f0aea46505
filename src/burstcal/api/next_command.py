"""The command that follows a sheet. A `run` has every answer given so far, and the same folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from pathlib import Path

from burstcal.api.command_line import as_typed, images_in
from burstcal.errors import InputError
from burstcal.stored.manifest import SUMMARY
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import QUEUE, read_summary
from burstcal.stored.review_store import looks_in, store_path
from burstcal.stored.sheet import Sheet, is_sheet, read_sheet
from burstcal.stored.typed_answers import kept_in
from burstcal.tabular.source import Source

# Limits on the search for results and sheets nearby.
_MOST_NEIGHBOURS, _LARGEST_SHEET = 200, 50_000_000
_UNKNOWN = ["burstcal", "run", "SCORES", "--labels", "EARLIER_LABELS"]


def next_command(path: Path, sheet: Sheet) -> str:
    if sheet.rows["question"].count():
        return as_typed(["burstcal", "thresholds", str(path), "-o", "thresholds"])
    if project := project_of(path, sheet):
        return as_typed(["burstcal", "add", str(project), "--labels", str(path)])
    return _next_run(path, sheet.about.command)


def project_of(path: Path, sheet: Sheet) -> Path | None:
    """The project that a sheet or a queue came from, as it was named then."""
    words = sheet.about.command or _command_of(path.parent)
    if words[1:2] == ["add"]:
        return Path(words[2])
    return project_folder(words[2:3]) if words else None


def images_of(path: Path, sheet: Sheet) -> str | None:
    """The folder of pictures that was named when a loose sheet, or a queue's result, was made."""
    return images_in(sheet.about.command or _command_of(path.parent))


def _next_run(sheet: Path, stored: list[str]) -> str:
    """`stored` is the command that the sheet holds, which is that of the time it was drawn."""
    output = None
    if stored[-2:-1] == ["-o"]:  # an audit names its result
        stored, output = stored[:-2], Path(stored[-1])
    output = output or _result_of(sheet, stored)
    words = list((output and _command_of(output)) or stored or _UNKNOWN)
    labels = [*_labels_in(stored), *_answered_nearby(sheet, output, words), sheet]
    given = {path.resolve() for path in _labels_in(words)}
    for path in labels:
        if path.resolve() not in given:
            given.add(path.resolve())
            words += ["--labels", str(path)]
    return as_typed([*words, "-o", str(output or _unused_folder())])


def _result_of(sheet: Path, stored: list[str]) -> Path | None:
    """The folder of a queue, or else the latest result of the same scores."""
    if not stored:
        return sheet.parent if _command_of(sheet.parent) else None
    found = [*_near(sheet, f"*/{SUMMARY}"), *_near(sheet, SUMMARY)]
    ours = [path for path in found if _scores_in(_command_of(path.parent)) == _scores_in(stored)]
    return max(ours, key=os.path.getmtime).parent if ours else None


def _answered_nearby(sheet: Path, result: Path | None, words: list[str]) -> Iterator[Path]:
    """The result's queue, and the other samples and audits of the same scores."""
    if result:
        yield from kept_in(result)
    queues = [result / QUEUE] if result else []
    for path in [*queues, *_near(sheet, "*.csv", *([result.parent] if result else []))]:
        with suppress(InputError, OSError):
            is_queue = path in queues
            if is_queue or (path.stat().st_size < _LARGEST_SHEET and is_sheet(Source(path))):
                other = read_sheet(Source(path))
                stored = len(looks_in(store_path(path)))
                ours = is_queue or _scores_in(other.about.command) == _scores_in(words)
                if ours and (stored or other.rows["class"].count()):
                    yield path


def _near(sheet: Path, pattern: str, *folders: Path) -> Iterator[Path]:
    for folder in dict.fromkeys([sheet.parent, *folders, Path()]):
        yield from sorted(islice(folder.glob(pattern), _MOST_NEIGHBOURS))


def _command_of(result: Path) -> list[str]:
    with suppress(InputError):
        words, queue = read_summary(result).command_line, result / QUEUE
        return read_sheet(Source(queue)).about.from_here(words) if queue.is_file() else words
    return []


def _scores_in(words: list[str]) -> list[Path]:
    return [Path(each).resolve() for each in takewhile(lambda w: not w.startswith("-"), words[2:])]


def _labels_in(words: list[str]) -> list[Path]:
    return [Path(path) for flag, path in pairwise(words) if flag == "--labels"]


def _unused_folder() -> str:
    """A result of other scores must not be replaced."""
    names = (f"result_{number}".removesuffix("_1") for number in range(1, 1000))
    return next((name for name in names if not Path(name, SUMMARY).exists()), "result_new")
