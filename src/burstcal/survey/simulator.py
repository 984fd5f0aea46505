"""Simulated surveys with known truth: the burst model, and ways in which real surveys differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.options import Generator
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit
from burstcal.survey.names import ANIMAL, EMPTY, SEPARATOR

SPECIES = ("deer", "boar", "fox", "badger", "hare", "marten", "lynx", "wolf")
_MOST_SCORES = 50_000_000
_SURVEY_START, _SURVEY_SECONDS = datetime(2024, 5, 1), 60 * 86_400
_SHARE_FOOLED = 1 / 3


@dataclass(frozen=True)
class Bursts:
    """Arrays have a column for each species."""

    sequence: Integers  # of each image
    site: Integers  # of each sequence
    truth: Flags  # by sequence
    labelled: Flags  # by sequence: the truth, less what the labellers missed
    shown: Flags  # by image
    raw: Floats  # by image
    logits: Floats  # by image; exactly calibrated in the plain model
    pauses: Integers | None  # seconds before each sequence, where the truth depends on them


def draw_bursts(generator: Generator, random: np.random.Generator) -> Bursts:
    if fault := next(_faults(generator), None):
        raise InputError(f"Cannot simulate that: {fault}.")
    count, species = generator.sequences, generator.species
    lengths = np.full(count, generator.length)
    if generator.vary_length:
        lengths = random.geometric(1 / generator.length, count)
    sequence = np.repeat(np.arange(count), lengths)
    site = np.arange(count) * generator.sites // count
    # Each species is half as common as the one before, and each site has its own mix.
    shares = 0.5 ** np.minimum(np.arange(species), 8)
    prevalence = generator.prevalence * shares / shares.sum()
    local = random.normal(0, generator.site_spread, (generator.sites, species))
    truth, pauses = _truth(generator, logit(prevalence) + local[site], site, lengths, random)
    shown = random.random((len(sequence), species)) < generator.pf
    if generator.consecutive:
        shown = _as_one_run(shown, lengths, sequence, random)
    shown &= truth[sequence]
    signal = generator.signal + random.normal(0, generator.signal_error, truth.shape)
    common, own = (_noise(generator, each.shape, random) for each in (truth, shown))
    noise = np.sqrt(generator.s) * common[sequence] + np.sqrt(1 - generator.s) * own
    raw = signal[sequence] * shown + generator.noise * noise
    if generator.decoys:
        has_decoy = random.random(local.shape) < generator.decoys
        fooled = has_decoy[site] & (random.random(truth.shape) < _SHARE_FOOLED)
        raw += signal[sequence] * (fooled[sequence] & ~shown)
    gain = generator.signal / generator.noise**2
    logits = logit(prevalence * generator.pf) + gain * (raw - generator.signal / 2)
    labelled = truth & (random.random(truth.shape) >= generator.miss)
    return Bursts(sequence, site, truth, labelled, shown, raw, logits, pauses)


def survey_tables(generator: Generator, seed: int) -> dict[str, pl.DataFrame]:
    """`scores`, `labels`, `image_labels`, and the `truth` that labellers may have missed."""
    random = np.random.default_rng(seed)
    bursts = draw_bursts(generator, random)
    names = [ANIMAL]
    if generator.species > 1:
        numbered = (f"species_{number + 1}" for number in range(len(SPECIES), generator.species))
        names = [*SPECIES, *numbered][: generator.species]
    images = _images(bursts, random)
    image, column = np.nonzero(expit(bursts.logits) >= generator.cutoff)
    scored = pl.DataFrame(
        {
            "index": image,
            "class": pl.Series(names)[column],
            "score": expit(bursts.logits)[image, column],
        }
    )
    scores = images.with_row_index().join(scored, "index", how="left", maintain_order="left_right")
    ids = images["sequence"].unique(maintain_order=True).to_frame()
    seen = _listed(images.select("image"), bursts.shown & bursts.labelled[bursts.sequence], names)
    return {
        "scores": scores.drop("index"),
        "labels": _listed(ids, bursts.labelled, names),
        "image_labels": seen.group_by("image", maintain_order=True).agg(
            pl.col("class").str.join(SEPARATOR)
        ),
        "truth": _listed(ids, bursts.truth, names),
    }


def _truth(
    generator: Generator,
    logits: Floats,
    site: Integers,
    lengths: Integers,
    random: np.random.Generator,
) -> tuple[Flags, Integers | None]:
    """An option that is off draws nothing, so that a seed keeps its survey."""
    if not (generator.activity or generator.visits):
        return random.random(logits.shape) < expit(logits), None
    number, opens_site = np.arange(len(site)), np.diff(site, prepend=-1) > 0
    stays = ~opens_site & (random.random(len(site)) < generator.visits)
    soon = 90 + random.exponential(120, len(site)).astype(np.int64)
    pauses = np.where(stays, soon, _pauses(site, random))
    ends = np.cumsum(pauses + lengths - 1)
    before_site = np.maximum.accumulate(np.where(opens_site, ends - pauses - lengths + 1, 0))
    days = (ends - before_site)[:, None] / 86_400 - random.random(logits.shape[1])
    chances = expit(logits + generator.activity * np.cos(2 * np.pi * days))
    arrival = np.maximum.accumulate(np.where(stays, 0, number))
    return (random.random(logits.shape) < chances)[arrival], pauses


def _pauses(site: Integers, random: np.random.Generator) -> Integers:
    """At least five minutes."""
    return 300 + random.exponential(_SURVEY_SECONDS / np.bincount(site)[site]).astype(np.int64)


def _images(bursts: Bursts, random: np.random.Generator) -> pl.DataFrame:
    """The images of a sequence are a second apart."""
    pauses = _pauses(bursts.site, random) if bursts.pauses is None else bursts.pauses
    opens = np.diff(bursts.sequence, prepend=-1) > 0
    frame = pl.DataFrame(
        {
            "number": bursts.sequence + 1,
            "place": bursts.site[bursts.sequence] + 1,
            "step": np.where(opens, pauses[bursts.sequence], 1),
        }
    )
    site = "site" + pl.col("place").cast(pl.String).str.zfill(2)
    sequence = "sim" + pl.col("number").cast(pl.String).str.zfill(len(str(len(pauses))))
    position = (pl.int_range(pl.len()).over("number") + 1).cast(pl.String).str.zfill(2)
    return frame.select(
        image=pl.format("{}/{}_{}.jpg", site, sequence, position),
        sequence=sequence,
        site=site,
        timestamp=_SURVEY_START + pl.duration(seconds=pl.col("step").cum_sum().over("place")),
    )


def _listed(keys: pl.DataFrame, present: Flags, names: list[str]) -> pl.DataFrame:
    row, column = np.nonzero(np.column_stack([present, ~present.any(axis=1)]))
    return keys[row].with_columns(pl.Series("class", [*names, EMPTY])[column])


def _as_one_run(
    shown: Flags, lengths: Integers, sequence: Integers, random: np.random.Generator
) -> Flags:
    starts = np.cumsum(lengths) - lengths
    frames = np.add.reduceat(shown.astype(np.int64), starts)
    first = random.integers(0, lengths[:, None] - frames + 1)
    position = (np.arange(len(sequence)) - starts[sequence])[:, None] - first[sequence]
    return np.asarray((position >= 0) & (position < frames[sequence]))


def _noise(generator: Generator, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    # Student's t on 3 degrees of freedom has variance 3.
    return (
        random.standard_t(3, shape) / np.sqrt(3)
        if generator.heavy_tails
        else random.normal(size=shape)
    )


def _faults(asked: Generator) -> Iterator[str]:
    if min(asked.sequences, asked.length, asked.species, asked.sites) < 1:
        yield "sequences, length, species and sites must be at least 1"
    if not 0 < asked.prevalence < 1:
        yield "prevalence must lie between 0 and 1"
    if not 0 < asked.pf <= 1:
        yield "pf must be above 0 and at most 1"
    shares = asked.s, asked.cutoff, asked.miss, asked.visits, asked.decoys
    if not all(0 <= share <= 1 for share in shares):
        yield "s, cutoff, miss, visits and decoys must lie from 0 to 1"
    if not all(0 < size < np.inf for size in (asked.signal, asked.noise)):
        yield "signal and noise must be above 0"
    sizes = asked.signal_error, asked.site_spread, asked.activity
    if not all(0 <= size < np.inf for size in sizes):
        yield "signal-error, site-spread and activity cannot be negative"
    if asked.sequences * asked.length * asked.species > _MOST_SCORES:
        yield f"sequences times length times species is limited to {_MOST_SCORES:,}"
