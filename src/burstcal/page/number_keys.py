"""The classes on the number keys, which outlast a launch."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from burstcal.errors import InputError
from burstcal.page.bursts import Facts
from burstcal.stored.page_settings import change_page_settings, read_page_settings
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key

_NUMBER_KEYS = 9


class NumberKeys:
    def __init__(self, path: Path) -> None:
        self._path, self._keys = path, read_page_settings(path).keys
        self._lock = threading.Lock()

    def choices(self, names: Iterable[str]) -> Facts:
        """A class takes the first free key, and keeps it for as long as it is on offer."""
        known: dict[str, str] = {}
        for name in names:
            if name_key(name) not in (EMPTY, CANNOT_TELL):
                known.setdefault(name_key(name), name)
        with self._lock:
            kept = [known.get(name_key(name or "")) for name in self._keys[:_NUMBER_KEYS]]
            kept += [None] * (_NUMBER_KEYS - len(kept))
            waiting = (name for name in known.values() if name not in kept)
            before, self._keys = self._keys, [name or next(waiting, None) for name in kept]
            # A folder that cannot be written is reported when an answer is saved.
            with suppress(InputError):
                if self._keys != before:
                    change_page_settings(self._path, keys=self._keys)
            return {"classes": list(known.values()), "keys": self._keys}
