"""The methods of the survey's report, from which a referee could repeat the work."""

from collections.abc import Iterator

from burstcal.errors import counted
from burstcal.report.methods import NOT_FOR_PUBLICATION, of_answers, of_merges, of_model, of_scores
from burstcal.report.numbers import percent
from burstcal.report.trust import Trust, trust_in
from burstcal.results.estimate.estimating import Estimated


def methods(found: Estimated) -> str:
    result = found.result
    is_sound = trust_in(result) >= Trust.WITH_CARE and not found.summary.doubts
    warning = [] if is_sound else [NOT_FOR_PUBLICATION]
    paragraphs = (
        [*warning, *of_scores(result), *of_merges(found.class_map), *_effort(found)],
        [*of_answers(result), *_draws(found)],
        _tables(found),
    )
    return "\n".join(map(" ".join, paragraphs))


def _effort(found: Estimated) -> Iterator[str]:
    effort, settings = found.summary.effort, found.summary.settings
    if settings.from_ or settings.until:
        yield (
            f"The tables are of the {counted(effort.sequences, 'burst')} from "
            f"{settings.from_ or 'the start'} to {settings.until or 'the end'}."
        )
    if effort.trap_days:
        source = {
            "deployments": "by the field dates, less any periods of failure",
            "images": "taking each camera to run from its first image to its last",
        }[effort.source]
        yield (
            f"Effort was {counted(round(effort.trap_days), 'trap-day')} at "
            f"{counted(effort.sites, 'site')}, between {effort.first_day} and {effort.last_day}, "
            f"{source}. Cameras that ran side by side counted once."
        )


def _draws(found: Estimated) -> Iterator[str]:
    result, settings = found.result, found.summary.settings
    if trust_in(result) == Trust.COUNTED:
        yield f"The tables were made with burstcal {found.summary.burstcal}."
        return
    yield of_model(result)
    ends = f", and intervals hold their central {percent(settings.level)}" if result.metrics else ""
    yield (
        f"From that model {settings.surveys} complete surveys were drawn (multiple imputation; "
        f"seed {settings.seed}), with errors shared within species, sites and visits, and each "
        f"table was computed in each. Estimates are their means{ends}."
    )


def _tables(found: Estimated) -> Iterator[str]:
    tables, settings = found.tables, found.summary.settings
    if tables["rates"]["events"].count():
        yield (
            f"An event is a record that began at least {settings.independence_minutes:g} minutes "
            "after the last one kept of its species at its site."
        )
    if counted_in := int(tables["group_sizes"]["counted"].sum()):
        yield (
            "Individuals are the sum over events of the most animals in one frame. That was "
            f"counted in {counted(counted_in, 'record')}, and otherwise drawn from a Poisson "
            "regression on species and on the classifier's boxes, where it gave any."
        )
    yield "People and vehicles were not counted as species, nor a wider group beside its members."
    if len(tables["contrasts"]):
        yield (
            "Rate ratios have Jeffreys intervals on effective counts, which allow for variation "
            "between sites (after Korn and Graubard 1998)."
        )
    if tables["contrasts"]["shared_sites"].count():
        yield "Changes over time are later over earlier, on the sites that ran in both periods."
    if tables["occupancy"]["occupancy"].count():
        yield (
            "Occupancy is that of the single-season model with constant occupancy and detection "
            f"(MacKenzie et al. 2002), on occasions of {counted(settings.occasion_days, 'day')}, "
            "by maximum likelihood with Wald intervals on the logit scale."
        )
    if len(tables["activity"]):
        yield (
            "Activity is a von Mises kernel density of the events' clock times, and overlap is Δ1 "
            "below 50 events and otherwise Δ4 (Ridout and Linkie 2009); their intervals add a "
            "bootstrap of the events."
        )
    if len(tables["activity_sun"]):
        yield "Sun time puts sunrise at 6 and sunset at 18 (Nouvellet et al. 2012)."
