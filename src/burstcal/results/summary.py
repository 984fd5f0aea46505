"""`summary.json` of `run` and `apply`: every number in the report. Keys may only be added."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from burstcal.decisions.policy import Policy
from burstcal.fitting.checks.metrics import Row
from burstcal.fitting.checks.records import BurstFigures, Metrics, UpdateGains
from burstcal.fitting.labellers import Labellers
from burstcal.notices import Notice, notes_in, texts
from burstcal.options import Holdout, ModelName, Rule, Update
from burstcal.survey.inputs import Input

LEDGER_ROLE = "ledger"  # of the input that marks a project's result
Verdict = dict[str, list[str]]  # the lines that answer each question


class FitSettings(Struct):
    """Those of the options that the wording depends on."""

    seed: int
    holdout: Holdout
    model: ModelName | None = None  # None under `apply`
    rule: Rule | None = None
    context: bool = False
    calibrate_images: bool = False
    update: Update | None = None


class SurveyFacts(Struct):
    images: int
    failed_images: int
    sequences: int
    sites: int
    classes: int
    classifier: str | None
    gap: float | None
    scientific_names: dict[str, str]


class LabelCounts(Struct):
    sample: int
    weighted: bool
    audit: int
    queue: int
    cannot_tell: int
    partial: int
    never_scored: tuple[str, ...]
    aimed: int = 0
    chosen: int = 0


class Work(Struct):
    """Sequences by what became of them. `accepted` and `rejected` are of the unlabelled."""

    labelled: int
    accepted: int
    rejected: int
    to_review: int
    failed: int
    skipped_sequences: int
    skipped_images: int
    expected_lost: float
    unread: int = 0  # failed, and with no label


class Total(Struct, rename={"name": "class"}):
    name: str
    estimate: float | None  # None where it is withdrawn
    lower: float | None
    upper: float | None
    confirmed: int
    over_half: int
    basis: str
    from_0_8: int | None = None  # None in the first release's results
    # The check from the random answers alone. Earlier releases gave it as `lower` and `upper`.
    design_lower: float | None = None
    design_upper: float | None = None

    @property
    def size(self) -> float:
        """To rank the classes by."""
        return self.over_half if self.estimate is None else self.estimate


class ClassDecisions(Struct, rename={"name": "class"}):
    name: str
    accept_from: float | None
    evidence: str
    no_precision_promise: str
    review_from: float
    no_recall_promise: str
    accepted: int
    to_review: int
    expected_lost: float
    held_out_accepted: int | UnsetType = UNSET
    held_out_precision: float | UnsetType | None = UNSET


class Loss(Struct, rename={"name": "class"}):
    """Sampled sequences of a class, and those that would have been skipped as empty."""

    name: str
    labelled: int
    lost: int


class Tables(Struct, omit_defaults=True):
    """All but the first two need a random sample. Plain rows are only drawn or printed."""

    counts: list[Total]
    decisions: list[ClassDecisions]
    comparison: list[Metrics] | None = None
    classes: list[Metrics] | None = None
    reliability: list[Row] | None = None
    decomposition: list[Row] | None = None
    decision_table: list[Row] | None = None
    image_level: list[Metrics] | None = None
    image_reliability: list[Row] | None = None
    losses: list[Loss] | None = None


class Summary(Struct, kw_only=True, omit_defaults=True):
    format_version: int
    burstcal: str
    command: Literal["run", "apply"]
    settings: dict[str, Any]
    inputs: list[Input]
    command_line: list[str]
    simulated: bool
    survey: SurveyFacts
    labels: LabelCounts
    metrics: Metrics | None = None  # None where no random sample checked the model
    not_empty: Metrics | None = None
    bursts: BurstFigures | None = None
    update: UpdateGains | None = None
    labellers: Labellers | None = None  # None where every answer is final
    policy: Policy
    work: Work
    tables: Tables
    warnings: list[str]
    doubts: list[Notice] = []  # those of the warnings that put numbers in doubt
    notes: list[str] = []
    verdict: Verdict = {}
    methods: str = ""
    files: list[str] = []  # once it is saved
    checksums: dict[str, str] = {}  # of those files that are not meant to be edited

    def add(self, notices: Sequence[Notice]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *texts(notices)]))
        self.doubts = list(dict.fromkeys([*self.doubts, *(n for n in notices if n.doubts)]))
        self.notes = list(dict.fromkeys([*self.notes, *notes_in(notices)]))

    @property
    def ledger(self) -> Input | None:
        """Of the project that this is a result of."""
        return next((each for each in self.inputs if each.role == LEDGER_ROLE), None)

    @property
    def asked(self) -> FitSettings:
        return msgspec.convert(self.settings, FitSettings)


# Of `summary.json`, and of the other JSON files that list what a command wrote.
SUMMARY_VERSION = 1
