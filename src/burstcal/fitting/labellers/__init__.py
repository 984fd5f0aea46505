"""Answers as evidence: what each sequence holds, given its looks and how each person errs."""

from burstcal.fitting.labellers.looks import Looks
from burstcal.fitting.labellers.records import Confusion, Labeller, Labellers
from burstcal.fitting.labellers.weighing import Weighed, weigh

__all__ = ["Confusion", "Labeller", "Labellers", "Looks", "Weighed", "weigh"]
