"""A project in plain words: what it holds, and what its answers have bought."""

from collections.abc import Iterator

from burstcal.errors import counted, listed
from burstcal.project.headway import LATEST, Headway
from burstcal.project.overview import Overview

# Entries of the species lists that a hundred answers must settle to be worth their time.
_WORTH_GOING_ON = 3


def of_overview(overview: Overview) -> Iterator[str]:
    sizes = f"{counted(overview.images, 'image')} in {counted(overview.sequences, 'sequence')}"
    simulated = "Simulated survey: " * overview.simulated
    yield f"{simulated}{sizes}, at {counted(overview.sites, 'site')}."
    if overview.first and overview.last:
        yield f"Taken from {overview.first:%Y-%m-%d} to {overview.last:%Y-%m-%d}."
    else:
        yield "They have no times, so there will be no rates and no activity patterns."
    classes = counted(len(overview.classes), "class", "classes")
    yield f"The classifier scores {classes}: {listed(overview.classes)}."
    if overview.failed_images:
        yield f"It failed on {counted(overview.failed_images, 'image')}."
    if overview.missing_images is not None:
        missing = f"{overview.missing_images:,} of the pictures are missing."
        yield missing if overview.missing_images else "Every picture was found."


def of_headway(headway: Headway) -> Iterator[str]:
    if not headway.answers:
        return
    yield (
        f"{counted(headway.answers, 'sequence')} answered, {headway.random:,} of them at random. "
        f"People have confirmed {counted(len(headway.species), 'species', 'species')}, and "
        f"{counted(headway.entries, 'entry', 'entries')} of the sites' species lists."
    )
    if headway.answers > headway.latest > 0:
        names = f" ({listed(headway.new_species, 5)})" * bool(headway.new_species)
        yield (
            f"The last {headway.latest} answers added {len(headway.new_species):,} species{names} "
            f"and {counted(headway.new_entries, 'entry', 'entries')}."
        )
    yield from _of_the_model(headway)
    if headway.out:
        yield f"{counted(headway.out, 'sequence')} on sheets still wait for an answer."


def _of_the_model(headway: Headway) -> Iterator[str]:
    if headway.now is None or (now := headway.now.state) is None:
        return
    entries = counted(now.entries_unsettled, "entry", "entries")
    wrong = round(now.entries_wrong)
    errors = f"about {counted(wrong, 'entry', 'entries')}" if wrong else "less than one entry"
    yield (
        f"In doubt at the last fit: {now.species_unsettled:,} species and {entries}. The model "
        f"expects {errors} to be wrong or missing, not counting animals that the classifier "
        "missed outright."
    )
    if headway.before is None or (before := headway.before.state) is None:
        return
    fewer = before.entries_wrong - now.entries_wrong
    per_batch = fewer * LATEST / (headway.now.answers - headway.before.answers)
    is_level = per_batch < _WORTH_GOING_ON and headway.new_entries < _WORTH_GOING_ON
    yield (
        "The species lists have nearly stopped changing. You can stop, unless the rates need "
        "narrower intervals."
        if is_level and not headway.new_species
        else "More labels are still improving the species lists."
    )
