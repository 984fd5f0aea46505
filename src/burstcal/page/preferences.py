"""The classes on the number keys, and the labeller's name. Both outlast a launch."""

import hashlib
import platform
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from burstcal.errors import InputError
from burstcal.stored.page_settings import read_page_settings, write_page_settings
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key

_NUMBER_KEYS = 9
# A project that is sent to a colleague must ask for that colleague's name.
_ACCOUNT = hashlib.sha256(ascii((platform.node(), Path("~").expanduser())).encode()).hexdigest()[
    :16
]


class Preferences:
    def __init__(self, path: Path) -> None:
        self._path, self._settings = path, read_page_settings(path)
        self._lock = threading.RLock()

    def choices(self, names: Iterable[str]) -> dict[str, Any]:
        """The classes to offer. A class takes the first free key, and then keeps it for good."""
        with self._lock:
            keys = [*self._settings.keys, *[None] * _NUMBER_KEYS][:_NUMBER_KEYS]
            known: dict[str, str] = {}
            for name in (*filter(None, keys), *names):
                if name_key(name) not in (EMPTY, CANNOT_TELL):
                    known.setdefault(name_key(name), name)
            waiting = (name for name in known.values() if name not in keys and is_firm(name))
            self._change(keys=[name or next(waiting, None) for name in keys])
            classes = [name for name in known.values() if is_firm(name)]
            return {"classes": classes, "keys": self._settings.keys}

    def rename(self, old: str, new: str | None) -> None:
        with self._lock:
            keys = self._settings.keys
            heir = None if new in keys else new
            self._change(keys=[heir if name == old else name for name in keys])

    @property
    def labeller(self) -> str | None:
        return self._settings.labellers.get(_ACCOUNT)

    @labeller.setter
    def labeller(self, name: str) -> None:
        with self._lock:
            self._change(labellers=self._settings.labellers | {_ACCOUNT: name})

    def _change(self, **changes: Any) -> None:
        before, self._settings = self._settings, replace(self._settings, **changes)
        # A folder that cannot be written is reported when an answer is saved.
        with suppress(InputError):
            if self._settings != before:
                write_page_settings(self._settings, self._path)


def is_firm(name: str) -> bool:
    """`deer or fox` and `deer?` are answers, but no classes."""
    return " or " not in name and not name.endswith("?")
