"""An error or a doubt as the page gets it: its text, and its cure as data."""

import msgspec

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.page.bursts import Facts


def fault_of(fault: InputError | Notice) -> Facts:
    return {
        "text": fault.text,
        "kind": fault.kind,
        "cure": msgspec.to_builtins(fault.cure),
        "classes": fault.classes if isinstance(fault, Notice) else (),
    }
