"""An error or a doubt as the page gets it: its text, and its cure as data."""

import re

import msgspec

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.page.bursts import Facts

_TERMINAL_ENDING = re.compile(r": (--[a-z]|`burstcal )[^:]*\.$")


def fault_of(fault: InputError | Notice) -> Facts:
    return {
        "text": fault.text,
        "kind": fault.kind,
        "cure": msgspec.to_builtins(fault.cure),
        "classes": fault.classes if isinstance(fault, Notice) else (),
    }


def without_flags(line: str) -> str:
    """For a line that a result keeps only as the terminal says it, with its cure spelt out.

    >>> from burstcal.errors import Cure
    >>> without_flags(f"No dates. {Cure('Give them', 'deployments', command='add')}")
    'No dates. Give them.'
    >>> without_flags(str(Cure("Say which", "date_order", ("dmy", "mdy"))))
    'Say which.'
    """
    return _TERMINAL_ENDING.sub(".", line)
