"""Simulated surveys whose classifier errs alike within a site and within a visit.

Its scores sum to one, as those of the classifiers that users run. Nothing here follows burstcal's
own model.
"""

from datetime import datetime

import numpy as np
import polars as pl
from scipy.special import softmax

_DAYS, _FRAMES, _EMPTY_SHARE = 60, 2, 0.3


def confused_survey(
    seed, *, visits=1500, sites=20, species=6, signal=6.0, cutoff=0.0, times=True, site_sd=1.2
):
    """The scores, and the true labels."""
    random = np.random.default_rng(seed)
    site = np.sort(random.integers(0, sites, visits))
    true = _visitors(site, sites, species, random)
    hour = random.vonmises(random.uniform(-np.pi, np.pi, species + 1)[true], 1.0) / np.pi * 12
    second = (random.integers(1, _DAYS, visits) * 24 + hour) * 3600
    lengths = random.geometric(0.5, visits)
    visit = np.repeat(np.arange(visits), lengths)
    start = second[visit] + 180 * (np.arange(len(visit)) - (lengths.cumsum() - lengths)[visit])
    # The last column is for an empty picture. Each class has a look-alike.
    looks = np.diag(random.normal(signal, signal / 6, species + 1))
    own = np.arange(species)
    looks[own, (own + random.integers(1, species, species)) % species] = signal / 3
    looks[:, :-1] -= np.linspace(0, 1.5, species)
    shared = looks[true] * random.uniform(0.4, 1.3, (visits, 1))
    shared += random.normal(0, site_sd, (sites, species + 1))[site]
    shared += random.normal(0, 1.0, shared.shape)
    logits = shared[visit] + random.normal(0, 0.8, (len(visit), species + 1))
    logits = logits.repeat(_FRAMES, axis=0)
    scores = softmax(logits + random.normal(0, 0.6, logits.shape), axis=1)[:, :-1].round(4)
    names = pl.Series("class", [*(f"species_{k + 1:02}" for k in range(species)), "empty"])
    bursts = pl.DataFrame({"number": np.arange(len(visit)), "place": site[visit], "start": start})
    bursts = bursts.select(
        sequence=pl.format("sim{}", pl.col("number").cast(str).str.zfill(6)),
        site=pl.format("site{}", pl.col("place").cast(str).str.zfill(3)),
        timestamp=datetime(2024, 5, 1) + pl.duration(seconds=pl.col("start").cast(int)),
    )
    images = bursts[np.arange(len(visit)).repeat(_FRAMES)].with_row_index()
    images = images.with_columns(image=pl.format("{}/{}.jpg", "site", "index"))
    image, column = np.nonzero(scores > cutoff)
    scored = pl.DataFrame({"index": image, "class": names[column], "score": scores[image, column]})
    table = images.join(scored, "index", how="left", maintain_order="left_right").drop("index")
    labels = bursts.select("sequence", names[true[visit]])
    return table if times else table.drop("timestamp"), labels


def _visitors(site, n_sites, species, random):
    """Rarer species live at fewer sites."""
    lives = random.random((n_sites, species)) < np.linspace(0.9, 0.2, species)
    rates = lives * random.lognormal(0, 0.8, lives.shape) / np.arange(1, species + 1) ** 0.8
    rates = np.column_stack([rates, _EMPTY_SHARE * rates.sum(axis=1) + 0.05])
    running = (rates / rates.sum(axis=1, keepdims=True)).cumsum(axis=1)
    return (random.random((len(site), 1)) > running[site, :-1]).sum(axis=1)
