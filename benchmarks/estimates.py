"""The tables of `estimate` against those from all the labels, beside the cut at 0.8."""

import logging
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.aiming import aimed_labels
from benchmarks.replay import arguments, show
from burstcal.survey.effort import from_images

CAMPAIGNS = {
    "malawi-large": ((1000, "aimed"), (1000, "random"), (200, "random"), (100, "random")),
    "malawi-census": ((300, "aimed"), (300, "random")),
    "donana": ((300, "random"),),
}
CUT, COMMONEST = 0.8, 10
HALVINGS = ("name", *(f"lot {n}" for n in range(1, 11)))
_KEYS = ["class", "by", "group"]


class Reviewed:
    """A public survey, as a full review and as the cut would have it."""

    def __init__(self, name, data):
        self.name, self.data = name, data
        self.scores, self.labels = (
            pl.read_csv(next((data / name).glob(f"{kind}.csv*")), infer_schema=False)
            for kind in ("scores", "labels")
        )

    @cached_property
    def full(self):
        return burstcal.run(self.scores, self.labels, model="none", all_reviewed=True)

    @cached_property
    def cut(self):
        kept = self.scores.filter(pl.col("score").cast(float) >= CUT).select("sequence", "class")
        labels = self.labels.select("sequence").unique().join(kept.unique(), "sequence", how="left")
        return burstcal.run(self.scores, labels.fill_null("empty"), model="none", all_reviewed=True)

    @cached_property
    def deployments(self):
        """There are no field dates, so cameras run from first to last image.

        The sites are halved by name, and several times at random.
        """
        rows = from_images(self.full.sequences).select("site", "start", "end")
        rows = rows.filter((pl.col("end") > pl.col("start")) | (pl.len().over("site") == 1))
        sites, random = rows["site"].unique().sort(), np.random.default_rng(0)
        orders = [sites, *(sites[random.permutation(len(sites))] for _ in HALVINGS[1:])]
        return rows.with_columns(
            pl.when(pl.col("site").is_in(order.head(len(sites) // 2).implode()))
            .then(pl.lit("first"))
            .otherwise(pl.lit("second"))
            .alias(name)
            for name, order in zip(HALVINGS, orders, strict=True)
        )

    def campaign(self, size, way, options, draw, **recipe):
        if way == "aimed":
            where = {"data": self.data, "kept": options.keep}
            labels = aimed_labels(self.name, size, options.seed, draw, **where)
        else:
            ids = self.labels["sequence"].unique().sort()
            random = np.random.default_rng([size, options.seed, draw])
            chosen = ids.gather(random.choice(len(ids), size, replace=False))
            labels = self.labels.filter(pl.col("sequence").is_in(chosen.implode()))
        return burstcal.run(self.scores, labels, **recipe)

    def tables(self, result, minutes):
        return burstcal.estimate(
            result, deployments=self.deployments, by=HALVINGS, independence_minutes=minutes
        )


def comparisons(found, truth, scored):
    """Each kind of figure beside its `truth`. A figure that was withheld counts as a miss."""
    events = truth.rates.select(*_KEYS, truth="events").filter(pl.col("class").is_in(scored))
    own = found.rates.select(*_KEYS, value="events", lower="events_lower", upper="events_upper")
    events = events.join(own, _KEYS, how="left", maintain_order="left")
    whole, enough = events.filter(by="survey"), pl.max_horizontal("truth", "value") >= 5
    common = pl.col("class").is_in(whole["class"].head(COMMONEST).implode())
    ratios = truth.contrasts.filter(common, group="first").select("class", "by", truth="ratio")
    overlaps = _both_ways(truth.overlap).filter(common, pl.col("class") < pl.col("other"))
    overlaps = overlaps.filter(pl.col("other").is_in(whole["class"].head(COMMONEST).implode()))
    lists = [
        each.site_species.filter(pl.col("class").is_in(scored), pl.col("status") != "doubtful")
        for each in (truth, found)
    ]
    return {
        "classes": whole.filter(pl.col("truth") >= 20),
        "rare": whole.filter(pl.col("truth").is_between(1, 19)),
        "sites": events.filter(enough, by="site"),
        "months": events.filter(enough, by="month"),
        "ratios": ratios.join(found.contrasts.filter(group="first"), ["class", "by"]).rename(
            {"ratio": "value"}
        ),
        "overlaps": overlaps.select("class", "other", truth="overlap")
        .join(_both_ways(found.overlap), ["class", "other"])
        .rename({"overlap": "value"}),
        "lists": pl.concat(each.select("site", "class") for each in lists).unique(keep="none"),
    }


def _both_ways(overlap):
    return pl.concat([overlap, overlap.with_columns(pl.col("other").alias("class"), other="class")])


def errors(draws):
    kinds = {name: pl.concat(each[name] for each in draws) for name in draws[0]}
    value, truth = pl.col("value"), pl.col("truth")
    relative = ((value - truth).abs() / truth.clip(1)).fill_null(1).median()
    in_logs = (value / truth).log().abs().median()
    return {
        "events": kinds["classes"].select(relative).item(),
        "by site": kinds["sites"].select(relative).item(),
        "log ratio: by name": kinds["ratios"].filter(by="name").select(in_logs).item(),
        "by lot": kinds["ratios"].filter(pl.col("by") != "name").select(in_logs).item(),
        "overlap": kinds["overlaps"].select((value - truth).abs().mean()).item(),
        "list errors": len(kinds["lists"]) / len(draws),
    }


def coverage(draws):
    kinds = {name: pl.concat(each[name] for each in draws) for name in draws[0]}
    truth, row = pl.col("truth"), {}
    for name in ("classes", "rare", "sites", "months", "overlaps"):
        row[name] = (
            kinds[name].select(truth.is_between("lower", "upper").fill_null(False).mean()).item()
        )
        if name in ("classes", "sites"):
            width = (pl.col("upper") - pl.col("lower")) / truth.clip(1)
            row[f"{name}: width"] = kinds[name].select(width.median()).item()
    return row | {
        "withheld": f"{kinds['classes']['value'].null_count()} of {len(kinds['classes'])}"
    }


def options_of(description, draws):
    logging.disable(logging.WARNING)
    keep = {"type": Path, "help": "a folder in which aimed labels are kept for the next run"}
    return arguments(description, draws, {"--keep": keep})


def replay(name, options, campaigns, minutes=30):
    survey = Reviewed(name, options.data)
    scored = survey.scores["class"].drop_nulls().unique().to_list()
    truth, cut = (survey.tables(each, minutes) for each in (survey.full, survey.cut))
    accuracy, intervals = [{"labels": "the cut", **errors([comparisons(cut, truth, scored)])}], []
    for size, way in campaigns:
        count = options.draws * (1 if "large" in name else 3)
        results = (survey.campaign(size, way, options, n) for n in range(count))
        draws = [comparisons(survey.tables(each, minutes), truth, scored) for each in results]
        accuracy.append({"labels": f"{size} {way}", **errors(draws)})
        intervals.append({"labels": f"{size} {way}", **coverage(draws)})
    show(f"{name}: errors", accuracy)
    show(f"{name}: coverage of the 95% intervals", intervals)


def main():
    options = options_of(__doc__, draws=6)
    for name, campaigns in CAMPAIGNS.items():
        replay(name, options, campaigns)


if __name__ == "__main__":
    main()
