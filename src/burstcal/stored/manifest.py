"""Publishing a command's files beside a JSON manifest that says which files are ours."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from burstcal.errors import InputError
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.stored.guard import require_replaceable
from burstcal.stored.versions import version_of
from burstcal.survey.inputs import Input
from burstcal.tabular.documents import decode, write_json
from burstcal.tabular.publishing import files_in, publish, remove, within
from burstcal.tabular.source import Source

SUMMARY = "summary.json"


@contextmanager
def publish_result(
    folder: Path, summary: dict[str, Any], inputs: Sequence[Input], manifest: str = SUMMARY
) -> Iterator[Path]:
    """Publish files and their summary. They replace an earlier result of that kind only."""
    earlier: set[str] = set()
    with publish(folder, replaces=earlier) as staged:
        earlier |= _files_of(folder / manifest, summary["command"])
        yield staged
        files = sorted([manifest, *files_in(staged)])
        write_json(summary | {"files": files}, staged / manifest)
        paths = [folder / name for name in {*files, *earlier}]
        require_replaceable(paths, inputs, ours=paths)
        for name in files:
            if name not in earlier and (folder / name).is_file():
                raise InputError(
                    f"{folder / name} is not from an earlier call of this command, and burstcal "
                    "never replaces other files. Move it, or choose another output folder."
                )


def withdraw(folder: Path, command: str) -> None:
    """Remove what that command wrote there, and nothing else. The manifest goes last."""
    remove(folder, sorted(_files_of(folder / SUMMARY, command), key=SUMMARY.__eq__))


def _files_of(manifest: Path, command: str) -> set[str]:
    with suppress(InputError):
        source = Source(manifest)
        version_of(source, SUMMARY_VERSION)
        earlier = decode(source, dict[str, Any])
        alike = ("run", "apply") if command in ("run", "apply") else (command,)
        if earlier.get("command") in alike:
            return set(filter(within, map(str, earlier.get("files", ()))))
    return set()
