"""How far a model's logits may be off for a whole class."""

from burstcal.fitting.checks.records import Metrics
from burstcal.models.calibrator import Calibrator
from burstcal.models.neighbours.model import WithNeighbours

# A class's posterior variance takes the coefficients as known, and the model as right. In replays
# of real surveys, intervals keep their coverage at this many times that variance.
_UNDERSTATED = 5.0
# For a model that has no posterior for this survey.
_USUAL_VARIANCE = 0.15


def class_variances(
    calibrator: Calibrator, metrics: Metrics | None, n_classes: int, *, fitted_here: bool
) -> list[float]:
    """Of the error that a class's logits share, with the offset that the random labels found."""
    own = [_USUAL_VARIANCE] * n_classes
    if fitted_here and isinstance(calibrator.pairs, WithNeighbours):
        shifts = calibrator.pairs.second.shifts.by_class
        own[: len(shifts)] = [variance for _, variance in shifts]
    offset = (metrics.in_the_large or 0) if metrics else 0
    return [_UNDERSTATED * each + offset**2 for each in own]
