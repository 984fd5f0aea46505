"""A project's dated copies of its ledger, by which one that went backwards is noticed."""

import time
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.stored.ledger_file import RESTORE, LedgerFile
from burstcal.stored.logged_looks import standing_looks
from burstcal.stored.project_files import BACKUPS, LEDGER
from burstcal.tabular.publishing import publish_file

_KEPT = 5  # days on which someone answered
_PATTERN = "labels-????-??-??.sqlite"


def copies_in(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted((folder / BACKUPS).glob(_PATTERN), reverse=True)


def keep_copy(folder: Path, *, every: float = 0) -> None:
    """Renew today's copy if the ledger has gone on from it, at most `every` so many seconds."""
    ledger, copies = LedgerFile(folder / LEDGER), copies_in(folder)
    # A copy is a precaution: a full disk must not stop the work that the ledger has taken.
    with suppress(InputError, OSError):
        if copies and time.time() - copies[0].stat().st_mtime < every:
            return
        newest = _newest(folder)
        if newest and (not ledger.follows(newest) or ledger.last_step() == newest.last_step()):
            return
        if ledger.n_answers():
            # A clock that was put back must not make the new copy look like an old one.
            today = folder / BACKUPS / f"labels-{date.today()}.sqlite"
            with publish_file(max([today, *copies])) as draft:
                ledger.copy_to(draft)
            for old in copies_in(folder)[_KEPT:]:
                old.unlink()


def require_newest(folder: Path) -> None:
    """Refuse a ledger that lacks answers which one of its copies has."""
    ledger, newest = LedgerFile(folder / LEDGER), _newest(folder)
    if newest is None:
        if not ledger.path.is_file():
            raise InputError(
                f"{ledger.path} is missing. It holds the project's answers, so put it back. The "
                "project has no copy of it, but sheets can be added to a new project, and so can "
                "result/labels_used.csv."
            )
        return
    saved = f"Its copy {newest.path.name} holds {counted(newest.n_answers(), 'answer')}"
    if not ledger.path.is_file():
        raise InputError(f"{ledger.path} is missing. {saved}.", RESTORE, "ledger-behind")
    if not ledger.follows(newest):
        raise InputError(
            f"{ledger.path} has gone back to an older state, as a sync folder can make it do. "
            f"{saved}, and it lacks some of those. If you meant that, move {newest.path.parent} "
            "away.",
            RESTORE,
            "ledger-behind",
        )


def restore(folder: Path) -> str:
    """Put the newest copy in the ledger's place. Returns what was done, in words."""
    ledger, newest = LedgerFile(folder / LEDGER), _newest(folder)
    if newest is None:
        raise InputError(f"{folder} has no copy of its answers to restore.")
    apart = None
    with suppress(InputError):
        if ledger.follows(newest):
            return "Nothing was restored: the project has every answer of its newest copy."
        apart = _given_apart(ledger, newest)
    words = f"Restored {counted(newest.n_answers(), 'answer')} from {newest.path.name}."
    with publish_file(ledger.path) as draft:
        newest.copy_to(draft)
        if apart is not None and len(apart):
            LedgerFile(draft).add_answers([("", apart, {})], "")
            words += f" The {len(apart):,} given since it went back count too."
        if ledger.path.exists():
            aside = folder / BACKUPS / f"set-aside-{datetime.now():%Y-%m-%d-%H%M%S}.sqlite"
            ledger.path.rename(aside)
            words += f" The ledger that it replaces is now {aside}."
    return words


def _newest(folder: Path) -> LedgerFile | None:
    """That can be read."""
    for path in copies_in(folder):
        with suppress(InputError):
            if LedgerFile(path).last_step():
                return LedgerFile(path)
    return None


def _given_apart(ledger: LedgerFile, copy: LedgerFile) -> pl.DataFrame:
    """The looks that only `ledger` has, of the sequences that both know by the same number."""
    ours, theirs = ledger.read(), copy.read()
    said = ["id", "step", "number", "classes", "labeller"]
    apart = standing_looks(ours.answers, "number").join(theirs.answers, said, "anti")
    known = pl.concat(members.select("number", "sequence") for _, members in copy.members())
    apart = apart.join(known, ["number", "sequence"], "semi").select(ours.answers.columns)
    # A look that began after the two parted is numbered anew.
    is_shared = (pl.col("look") <= 0) | pl.col("look").is_in(
        ours.steps.join(theirs.steps, ours.steps.columns)["step"].implode()
    )
    return apart.with_columns(pl.when(is_shared).then("look")).drop("id")
