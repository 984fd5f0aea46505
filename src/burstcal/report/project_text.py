"""A project in plain words: what it holds, and what its answers have bought."""

from collections.abc import Iterator

from burstcal.asking.outlook import NEXT_ANSWERS
from burstcal.errors import counted, listed
from burstcal.project.headway import Headway
from burstcal.project.overview import Overview


def of_overview(overview: Overview) -> Iterator[str]:
    sizes = f"{counted(overview.images, 'image')} in {counted(overview.sequences, 'burst')}"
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
        f"{counted(headway.answers, 'burst')} answered, {headway.random:,} of them at random. "
        f"People have confirmed {counted(len(headway.species), 'species', 'species')}, and "
        f"{counted(headway.entries, 'entry', 'entries')} of the sites' species lists."
    )
    if headway.answers > headway.latest > 0:
        names = f" ({listed(headway.new_species, 5)})" if headway.new_species else ""
        yield (
            f"The last {headway.latest} answers added {len(headway.new_species):,} species{names} "
            f"and {counted(headway.new_entries, 'entry', 'entries')}."
        )
    yield from _of_the_model(headway)
    if headway.out:
        yield f"{counted(headway.out, 'burst')} on sheets still wait for an answer."


def _of_the_model(headway: Headway) -> Iterator[str]:
    if headway.now is None or (now := headway.now.state) is None:
        return
    entries = counted(now.entries_unsettled, "entry", "entries")
    yield (
        f"In doubt at the last fit: {now.species_unsettled:,} species and {entries}. The model "
        f"expects {_about(now.entries_wrong)} to be wrong or missing."
    )
    if now.entries_next is None or now.narrower_next is None:
        return
    narrower = f"about {now.narrower_next:.0%}" if now.narrower_next >= 0.01 else "less than 1%"
    advice = "You can stop." if headway.can_stop else "More answers are still worth their time."
    yield (
        f"The next {NEXT_ANSWERS} answers are expected to put {_about(now.entries_next)} right, "
        f"and to narrow the intervals of the rates by {narrower}. {advice}"
    )


def _about(entries: float) -> str:
    count = round(entries)
    return f"about {counted(count, 'entry', 'entries')}" if count else "less than one entry"
