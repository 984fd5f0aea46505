"""`summary.json` of `estimate`: every number in the survey's report. Keys may only be added."""

from typing import Literal

from msgspec import Struct

from burstcal.fitting.checks.metrics import Row
from burstcal.fitting.checks.records import Calibration
from burstcal.notices import Notice
from burstcal.results.summary import SurveyFacts, Verdict
from burstcal.survey.inputs import Input


class EstimateSettings(Struct):
    independence_minutes: float
    by: list[str]  # the groupings that are contrasted
    seed: int
    surveys: int  # plausible ones
    level: float  # of the intervals
    design_level: float  # of the design intervals


class Effort(Struct):
    sites: int
    trap_days: float | None
    first_day: str | None
    last_day: str | None
    source: Literal["deployments", "images"]
    has_times: bool


class Labelling(Struct):
    labelled: int
    random: int
    calibration: Calibration | None  # None where no random labels checked the model


class EstimateTables(Struct):
    species: list[Row]  # that of species.csv, with each class's basis and design interval
    sites: list[Row]
    rates: list[Row]  # but for those of single sites, and of classes with no sign of them
    contrasts: list[Row]
    activity: list[Row]
    overlap: list[Row]


class EstimateSummary(Struct, kw_only=True):
    format_version: int
    burstcal: str
    command: Literal["estimate"] = "estimate"
    settings: EstimateSettings
    inputs: list[Input]
    simulated: bool
    survey: SurveyFacts
    labels: Labelling
    effort: Effort
    tables: EstimateTables
    warnings: list[str]
    doubts: list[Notice]
    notes: list[str]
    verdict: Verdict = {}
    methods: str = ""
