"""`summary.json` of `check`. Keys may only be added."""

from typing import Any

import msgspec
from msgspec import Struct

from burstcal.fitting.checks.metrics import Row
from burstcal.fitting.checks.records import Metrics, RepairFigures
from burstcal.notices import Notice
from burstcal.results.summary import Verdict
from burstcal.survey.inputs import Input


class CheckSummary(Struct, kw_only=True, omit_defaults=True):
    format_version: int
    burstcal: str
    command: str
    inputs: list[Input]
    settings: dict[str, Any]
    repair: RepairFigures | None = None
    metrics: Metrics
    repaired: Metrics | None = None
    tables: dict[str, list[Row]]
    warnings: list[str]
    doubts: list[Notice] = []  # those of the warnings that undo a pass
    verdict: Verdict = {}
    methods: str = ""

    @property
    def groups(self) -> list[Metrics]:
        return msgspec.convert(self.tables.get("groups", []), list[Metrics])
