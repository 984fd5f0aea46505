"""`summary.json` of `estimate`: what the survey's report rests on. Keys may only be added."""

from typing import Literal

from msgspec import Struct

from burstcal.fitting.checks.metrics import Row
from burstcal.fitting.checks.records import Calibration
from burstcal.notices import Notice
from burstcal.results.summary import SurveyFacts, Verdict
from burstcal.survey.inputs import Input


class EstimateSettings(Struct, rename={"from_": "from"}):
    independence_minutes: float
    by: list[str]  # the groupings that are contrasted
    seed: int
    surveys: int  # plausible ones
    level: float  # of the intervals
    design_level: float  # of the check by the random answers alone
    occasion_days: int
    from_: str | None
    until: str | None


class EffortFacts(Struct):
    """Within the period."""

    sites: int
    trap_days: float | None
    first_day: str | None
    last_day: str | None
    source: Literal["deployments", "images"]
    has_times: bool
    sequences: int


class LabelledFacts(Struct):
    labelled: int
    random: int
    calibration: Calibration | None  # None where no random labels checked the model


class EstimateSummary(Struct, kw_only=True):
    format_version: int
    burstcal: str
    command: Literal["estimate"] = "estimate"
    settings: EstimateSettings
    inputs: list[Input]
    simulated: bool
    survey: SurveyFacts
    labels: LabelledFacts
    effort: EffortFacts
    # The false and missed entries of the sites' lists, among the classes that are estimated.
    expected_list_errors: float | None
    # `species` has each class's basis and check too. Rows of single sites are left out.
    tables: dict[str, list[Row]]
    warnings: list[str]
    doubts: list[Notice]
    notes: list[str]
    verdict: Verdict = {}
    methods: str = ""
