"""The files by which a project is known."""

import os
from pathlib import Path

SETTINGS, LEDGER = "burstcal.toml", "labels.sqlite"
INPUTS, BACKUPS = "inputs", "backups"


def project_folder(given: object) -> Path | None:
    """The project that an argument names, if it names one."""
    one = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    if not isinstance(one, str | os.PathLike):
        return None
    folder = Path(one).parent if Path(one).name in (SETTINGS, LEDGER) else Path(one)
    return folder if any(os.path.isfile(folder / n) for n in (SETTINGS, LEDGER)) else None  # noqa: PTH113
