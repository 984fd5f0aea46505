from pathlib import Path

import burstcal
from burstcal.cli.flags import Browser, command_of

review = command_of(
    burstcal.review,
    positional=["sheet"],
    show=lambda result, arguments: None,
    sheet=Path | None,
    images=Path | None,
    browser=Browser,
)
