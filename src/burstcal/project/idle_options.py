"""Options that were given and can have no effect, which the user is told."""

from collections.abc import Iterator, Mapping

from burstcal.errors import Cure
from burstcal.models.recipe import Recipe
from burstcal.notices import Notice
from burstcal.survey.survey import Survey

_KIND = "unused-options"


def idle_options(given: Mapping[str, object], survey: Survey, recipe: Recipe) -> Iterator[Notice]:
    if given.get("gap") is not None and survey.gap is None:
        yield Notice(
            _KIND,
            "The gap has no effect: the inputs say themselves which images make a burst. To "
            "group by time, take their `sequence` column out.",
        )
    other_model = Cure("Choose another model for that", "model", ("platt", "isotonic"))
    if given.get("rule") not in (None, Recipe.rule) and recipe.model == "pooled":
        text = "The rule has no effect on the probabilities, since the pooled model learns its own."
        yield Notice(_KIND, text, cure=other_model)
    if given.get("image_prior") is not None and recipe.model == "pooled":
        text = "The image prior has no effect on the probabilities of the pooled model."
        yield Notice(_KIND, text, cure=other_model)
    elif given.get("image_prior") is not None and recipe.rule != "product":
        text = "The image prior has no effect: only one rule uses it."
        yield Notice(_KIND, text, cure=Cure("Choose that one", "rule", ("product",)))
