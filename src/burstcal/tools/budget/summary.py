"""`budget.json`. Keys may only be added."""

from msgspec import UNSET, Struct, UnsetType

from burstcal.fitting.checks.metrics import Row


class Pilot(Struct):
    labels: int
    sequences: int


class BudgetSummary(Struct, kw_only=True, omit_defaults=True):
    format_version: int
    command: str
    labels: int | None  # None where the pilot cannot tell
    pilot: Pilot | None = None
    bursts: dict[str, float] | None = None  # what was simulated, where there is no pilot
    tolerance: float
    chance: float
    precision: float
    confidence: float
    slope: float | None = None
    spread: float | None = None
    labels_lower: int | UnsetType | None = UNSET  # from a pilot; None where there is no limit
    labels_upper: int | UnsetType | None = UNSET
    tables: dict[str, list[Row]]
