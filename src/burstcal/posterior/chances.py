"""Moved to `results.fitted`."""

from burstcal.results.fitted import Basis
from burstcal.results.fitted import FittedSurvey as SurveyChances

__all__ = ["Basis", "SurveyChances"]
