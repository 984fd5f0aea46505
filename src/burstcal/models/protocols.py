"""What every model of the pairs provides."""

from typing import Protocol

from burstcal.models.evidence import Evidence
from burstcal.models.predictions import Predictions
from burstcal.stats.arrays import Floats


class Predictor(Protocol):
    """A fitted model. It is a tagged `msgspec.Struct`, so that `model.json` can hold it."""

    def predict(self, evidence: Evidence) -> Predictions:
        """The logits of one block. Classes that are new since the fit come last."""
        ...


class Fitter(Protocol):
    """Made once for a set of labelled sequences, and then fitted for each fold."""

    def fit(self, weights: Floats) -> Predictor:
        """A weight of 0 holds a sequence out."""
        ...
