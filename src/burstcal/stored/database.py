"""Our SQLite files: made whole, checked when opened, and with their faults in plain words."""

import os
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from burstcal.errors import Cure, InputError

_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Database:
    """One kind of file."""

    name: str  # as messages call it
    application_id: int
    version: int
    tables: str  # the statements that make them
    if_damaged: Cure
    upgrades: Mapping[int, str]  # for each earlier version, the statements that make it this one

    def create(self, path: Path) -> None:
        """A file appears whole, so that one of 0 bytes is always a damaged one."""
        draft = path.with_name(f".burstcal-{uuid.uuid4().hex}")
        with self._explained(path):
            try:
                with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                    connection.executescript(self._script(self.tables))
                # Unlike a rename, a link never replaces a file that another page has just made.
                with suppress(OSError):
                    os.link(draft, path)
                if not path.exists():  # a memory stick has no links
                    draft.rename(path)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def opened(self, path: Path, *, writing: bool) -> Iterator[sqlite3.Connection]:
        """Whatever is not committed when the block ends is rolled back.

        A file of an earlier version stays as it is until something is written to it.
        """
        if not path.is_file():
            raise InputError(f"The {self.name} {path} is missing.", self.if_damaged)
        with (
            self._explained(path),
            closing(sqlite3.connect(path, isolation_level=None, timeout=_WAIT_SECONDS)) as store,
        ):
            if (version := self._checked_version(store, path)) == self.version:
                yield store
            elif writing:
                self._upgrade(store, version)
                yield store
            else:
                with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
                    store.backup(copy)
                    self._upgrade(copy, version)
                    yield copy

    def _checked_version(self, store: sqlite3.Connection, path: Path) -> int:
        # While this reads, no other process can be part of the way through writing a page.
        store.execute("BEGIN")
        has_tables = store.execute("SELECT 1 FROM sqlite_master").fetchone()
        # SQLite notices whole pages that are missing, but fills the last one up with zeros.
        size = path.stat().st_size
        if not size or size % store.execute("PRAGMA page_size").fetchone()[0]:
            raise sqlite3.DatabaseError("it was cut short")
        ours = store.execute("PRAGMA application_id").fetchone()[0] == self.application_id
        if not ours and has_tables:
            raise InputError(
                f"{path} is not a {self.name}, but another kind of database. Export it as CSV."
            )
        if (version := _version_of(store)) > self.version:
            raise InputError(f"{path} was written by a newer burstcal. Upgrade burstcal.")
        store.execute("COMMIT")
        return version

    def _upgrade(self, store: sqlite3.Connection, version: int) -> None:
        try:
            store.executescript(self._script(self.upgrades.get(version, self.tables)))
        except sqlite3.Error as error:
            store.rollback()
            if _version_of(store) == self.version:  # another process was quicker
                return
            if "JSON" in str(error):
                raise sqlite3.DatabaseError("a row of it is damaged") from error
            raise

    def _script(self, statements: str) -> str:
        return (
            f"BEGIN IMMEDIATE; {statements} PRAGMA application_id = {self.application_id}; "
            f"PRAGMA user_version = {self.version}; COMMIT;"
        )

    @contextmanager
    def _explained(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise InputError(
                f"The {self.name} {path} cannot be used ({error}). Check that its folder is "
                "writable and the disk not full, or put back a copy of it."
            ) from error
        except sqlite3.Error as error:
            raise InputError(
                f"The {self.name} {path} cannot be used ({error}).", self.if_damaged
            ) from error


def _version_of(store: sqlite3.Connection) -> int:
    return int(store.execute("PRAGMA user_version").fetchone()[0])
