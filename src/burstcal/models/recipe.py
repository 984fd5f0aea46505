"""Which model to fit."""

from dataclasses import dataclass

from burstcal.errors import InputError
from burstcal.options import ModelName, Rule
from burstcal.stats.arrays import require_share


@dataclass(frozen=True)
class Recipe:
    """The fields are options of `run`, which explains them."""

    model: ModelName = "pooled"
    rule: Rule = "mean_logit"
    image_prior: float | None = None
    context: bool | None = None
    calibrate_images: bool = False

    def __post_init__(self) -> None:
        if self.image_prior is not None:
            require_share(image_prior=self.image_prior)
        if self.context and self.model != "pooled":
            raise InputError(
                "--context needs the pooled model. Leave out one of --context and --model."
            )
        if self.calibrate_images and self.model == "pooled":
            raise InputError(
                "--calibrate-images goes with a rule. Add a --model other than pooled."
            )

    @property
    def may_use_neighbours(self) -> bool:
        return self.model == "pooled" and self.context is not False
