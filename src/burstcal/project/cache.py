"""The survey as Parquet, keyed by the inputs' checksums and the reading options."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from burstcal.errors import InputError, listed
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.project.lean_survey import lean_scores
from burstcal.project.settings import FILES, OF_LABELS, OF_THE_MACHINE, Settings
from burstcal.reading.loading import load_survey
from burstcal.stored.project_files import SETTINGS
from burstcal.survey.block import StoredBlock, store_block
from burstcal.survey.effort import EffortData
from burstcal.survey.profile import Profile
from burstcal.survey.survey import Survey
from burstcal.tabular.publishing import publish_file
from burstcal.workers.pool import workers_for
from burstcal.workers.storage import Stored

CACHE = "cache"
# To be raised whenever reading gives other tables than before.
_LAYOUT = 4
_MANIFEST, _SEEN = "survey.json", "inputs.json"
_TABLES = (".csv", ".tsv", ".txt", ".json", ".gz", ".parquet")
_KEPT = 2  # an open page may still be reading the last but one


@dataclass(frozen=True)
class Cached:
    survey: Survey
    for_aiming: Survey  # a large one without its hopeless pairs
    folder: Path  # for anything else that is worked out from this survey alone
    notices: list[Notice]


class _Seen(msgspec.Struct):
    state: list[tuple[int, int]]  # size and time of change of each of its files
    checksum: str


class _Manifest(msgspec.Struct):
    blocks: list[list[str]]
    sizes: dict[str, int]
    profile: dict[str, Any]
    facts: dict[str, Any]
    effort: EffortData
    paths: dict[str, str]  # as typed, for each place where an input lay
    lean: list[str] = []  # each block's scores for aiming, if they differ


def cached_survey(settings: Settings, reading: Reading) -> Cached:
    """The caller holds the project's lock."""
    tables = [settings.reading[n] for n in FILES if n in settings.reading and n != "images"]
    inputs = {typed: settings.found(typed) for typed in (*settings.own.scores, *tables)}
    missing = [str(path) for path in inputs.values() if not path.exists()]
    cache = settings.folder.resolve() / CACHE
    folder = cache / _key(settings, _checksums(cache, inputs))
    if (found := _read(folder, inputs)) is None:
        if missing:
            raise InputError(
                f"The project's input {listed(missing)} is missing. Put it back, or correct its "
                f"path in {settings.folder / SETTINGS}."
            )
        found = _made(folder, settings, reading, inputs)
    notice = Notice(
        "missing-input",
        f"The project's input {listed(missing)} is missing, so the copy in its cache is used. "
        f"Put it back, or correct its path in {settings.folder / SETTINGS}.",
    )
    survey, lean = found
    blocks = [replace(b, scores=each) for b, each in zip(survey.blocks, lean, strict=False)]
    for_aiming = replace(survey, blocks=blocks or survey.blocks)
    return Cached(survey, for_aiming, folder, [notice] if missing else [])


def _key(settings: Settings, checksums: dict[str, str]) -> str:
    apart = (*OF_THE_MACHINE, *OF_LABELS)
    options = {name: value for name, value in settings.reading.items() if name not in apart}
    options |= {n: checksums.get(options[n], options[n]) for n in FILES if n in options}
    scores = [checksums.get(typed) for typed in settings.own.scores]
    facts = msgspec.json.encode([_LAYOUT, version("burstcal"), scores, options], order="sorted")
    return hashlib.sha256(facts).hexdigest()[:16]


def _checksums(cache: Path, inputs: dict[str, Path]) -> dict[str, str]:
    """An input is read only if it looks changed. One that is missing counts as it last was."""
    known: dict[str, _Seen] = {}
    with suppress(OSError, msgspec.MsgspecError):
        known = msgspec.json.decode((cache / _SEEN).read_bytes(), type=dict[str, _Seen])
    seen = dict(known)
    for typed, path in inputs.items():
        if path.exists():
            seen[typed] = _looked_at(path, known.get(typed), cache.parent)
    if seen != known:
        with suppress(InputError), publish_file(cache / _SEEN) as draft:
            draft.write_bytes(msgspec.json.encode(seen))
    return {typed: seen[typed].checksum for typed in inputs if typed in seen}


def _files_of(path: Path, project: Path) -> list[Path]:
    """A package or a folder of results is its tables, and not the media among them."""
    folder = path.parent if path.name == "datapackage.json" else path
    if not folder.is_dir():
        return [path]
    tables = (each for each in folder.rglob("*") if each.suffix.lower() in _TABLES)
    is_inside = project.is_relative_to(folder) and project != folder
    return sorted(
        p for p in tables if p.is_file() and not (is_inside and p.is_relative_to(project))
    )


def _looked_at(path: Path, before: _Seen | None, project: Path) -> _Seen:
    try:
        files = _files_of(path, project)
        state = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
        if before and before.state == state:
            return before
        digest = hashlib.sha256()
        for each in files:
            with each.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). If it is open in Excel or another "
            "program, close it."
        ) from error
    return _Seen(state, digest.hexdigest())


def _made(
    folder: Path, settings: Settings, reading: Reading, inputs: dict[str, Path]
) -> tuple[Survey, list[Stored]]:
    if not settings.scores:
        raise InputError(f"{settings.folder / SETTINGS} names no scores. List them in `scores`.")
    with workers_for(reading, settings.scores) as workers:
        survey = load_survey([*settings.scores], reading, workers)
        shutil.rmtree(folder, ignore_errors=True)
        blocks = [store_block(block.load(), folder, to_keep=True) for block in survey.blocks]
        lean = lean_scores(survey, folder)
    names = [[Path(str(table.place)).name for table in vars(block).values()] for block in blocks]
    of_lean = [Path(str(table.place)).name for table in lean]
    manifest = _Manifest(
        names,
        {name: (folder / name).stat().st_size for block in (*names, of_lean) for name in block},
        {name: np.asarray(value).tolist() for name, value in vars(survey.profile).items()},
        {name: msgspec.to_builtins(getattr(survey, name)) for name in _facts()},
        EffortData.of(survey.effort),
        {str(path.resolve()): typed for typed, path in inputs.items()},
        of_lean,
    )
    # This comes last, so a cache that has it is whole.
    with publish_file(folder / _MANIFEST) as draft:
        draft.write_bytes(msgspec.json.encode(manifest))
    others = sorted(
        folder.parent.glob("[0-9a-f]" * len(folder.name)), key=lambda p: p.stat().st_mtime
    )
    for old in [each for each in others if each != folder][: 1 - _KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return replace(survey, blocks=blocks), lean


def _read(folder: Path, inputs: dict[str, Path]) -> tuple[Survey, list[Stored]] | None:
    """None where the cache is absent or damaged."""
    try:
        manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Manifest)
        if any((folder / name).stat().st_size != size for name, size in manifest.sizes.items()):
            return None
        facts = {
            name: msgspec.convert(manifest.facts[name], kind) for name, kind in _facts().items()
        }
        sums: dict[str, Any] = {
            n: np.array(v) if np.ndim(v) else v for n, v in manifest.profile.items()
        }
        profile = Profile(**sums)
    except (OSError, KeyError, TypeError, msgspec.MsgspecError):
        return None
    moved = {old: str(inputs[typed]) for old, typed in manifest.paths.items() if typed in inputs}
    facts["inputs"] = [
        msgspec.structs.replace(each, path=moved.get(each.path, each.path))
        for each in facts["inputs"]
    ]
    blocks = [StoredBlock(*(Stored(folder / name) for name in names)) for names in manifest.blocks]
    lean = [Stored(folder / name) for name in manifest.lean]
    return Survey(blocks=blocks, profile=profile, effort=manifest.effort.effort(), **facts), lean


def _facts() -> dict[str, Any]:
    return {f.name: f.type for f in fields(Survey) if f.name not in ("blocks", "profile", "effort")}
