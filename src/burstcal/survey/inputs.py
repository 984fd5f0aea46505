"""The files that a survey and its answers were read from."""

import msgspec

from burstcal.options import ENCODING, DateOrder


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    role: str
    path: str | None  # None for a frame from Python
    format: str
    sha256: str | None
    # How it was read, so that a later command can read it again.
    encoding: str = ENCODING
    date_order: DateOrder | None = None
