"""The tables of `estimate` against those of a full review, beside the cut at 0.8."""

import logging
import tempfile
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import arguments, show
from burstcal.survey.profile import CUT

# Answers, and whether a project asks for them or they are a random sample.
CAMPAIGNS = {
    "malawi-large": ((1000, "aimed"), (1000, "random"), (200, "random"), (100, "random")),
    "malawi-census": ((300, "aimed"), (300, "random")),
    "donana": ((300, "random"),),
}
COMMONEST, SHEET = 10, 100
_PAIR, _GROUP, _CLASS = ["sequence", "class"], ["class", "by", "group"], pl.col("class")
_BY, _TRUTH, _VALUE = pl.col("by"), pl.col("truth"), pl.col("value")


class Reviewed:
    """A public survey, as a full review and as the cut would have it."""

    def __init__(self, name, data):
        self.name, self.folder = name, data / name
        self.scores, self.labels = self._read("scores"), self._read("labels")
        if (boxes := self._read("boxes")) is not None:
            images = self.scores.drop("class", "score").unique(maintain_order=True)
            self.scores = images.join(boxes, "image", how="left", maintain_order="left")
            self.labels = self.labels.join(self._read("counts"), _PAIR, how="left")

    def _read(self, kind):
        path = next(self.folder.glob(f"{kind}.csv*"), None)
        return path and pl.read_csv(path, infer_schema=False)

    @cached_property
    def full(self):
        return burstcal.run(self.scores, self.labels, model="none", all_reviewed=True)

    @cached_property
    def cut(self):
        """Its count is the most boxes from 0.8 up in one frame."""
        kept = self.scores.filter(pl.col("score").cast(float) >= CUT)
        kept = kept.group_by(*_PAIR, "image").len().group_by(_PAIR).agg(count=pl.max("len"))
        labels = self.labels.select("sequence").unique().join(kept, "sequence", how="left")
        labels = labels.with_columns(_CLASS.fill_null("empty")).select(self.labels.columns)
        return burstcal.run(self.scores, labels, model="none", all_reviewed=True)

    @cached_property
    def deployments(self):
        """There are no field dates, so cameras run from first to last image.

        Sites are halved by lot, and all put at one made-up place.
        """
        rows = burstcal.estimate(self.full).effort.select("site", "start", "end").drop_nulls()
        lone = self.full.sequences.join(rows, "site", how="anti").group_by("site")
        rows = pl.concat([rows, lone.agg(pl.min("start"), pl.max("end"))])
        sites = rows["site"].unique().sort()
        first = sites[np.random.default_rng(0).permutation(len(sites))[::2]]
        half = (
            pl.when(pl.col("site").is_in(first.implode())).then(pl.lit("a")).otherwise(pl.lit("b"))
        )
        return rows.with_columns(half=half, latitude=-12.9, longitude=34.0)

    def campaign(self, size, way, options, draw):
        """The folder of its result, which is made unless `options.keep` has it."""
        folder = options.keep / f"{self.name}-{size}-{way}-{options.seed}-{draw}"
        if not (folder / "result").exists():
            (self._aimed if way == "aimed" else self._random)(size, options.seed, draw, folder)
        return folder / "result"

    def _random(self, size, seed, draw, folder):
        ids = self.labels["sequence"].unique().sort()
        chosen = ids.gather(np.random.default_rng([size, seed, draw]).choice(len(ids), size, False))
        labels = self.labels.filter(pl.col("sequence").is_in(chosen.implode()))
        burstcal.run(self.scores, labels, folder / "result")

    def _aimed(self, size, seed, draw, project):
        """A project whose sheets are filled in from the truth."""
        answers = self.labels.group_by("sequence").agg(pl.all().str.join("|"))
        burstcal.start(self.scores, output=project, seed=1000 * seed + draw)
        for _ in range(size // SHEET):
            sheet = burstcal.sample(project, n=SHEET).sheet.drop("class", "count", strict=False)
            burstcal.add(project, labels=sheet.join(answers, "sequence", maintain_order="left"))
        burstcal.run(project)

    def tables(self, result):
        by = ("half", "year")
        return burstcal.estimate(result, deployments=self.deployments, by=by, utc_offset="+02:00")


def beside(found, truth, table, keys, name):
    """A figure with its ends and its `truth`. One that was withheld counts as a miss."""
    own, true = getattr(found, table), getattr(truth, table)
    ends = {end: f"{name}_{end}" if f"{name}_{end}" in own else end for end in ("lower", "upper")}
    both = true.select(*keys, truth=name).drop_nulls("truth")
    both = both.join(own.select(*keys, value=name, **ends), keys, how="left", maintain_order="left")
    return both.cast(dict.fromkeys(["truth", "value", "lower", "upper"], pl.Float64))


def comparisons(found, truth, scored):
    """By the name of each kind of figure. Classes are the scored ones, with 20 events or more."""

    def of(table, keys, name):
        return beside(found, truth, table, keys, name)

    events = of("rates", _GROUP, "events").filter(_CLASS.is_in(scored))
    whole = events.filter(by="survey")
    names = whole.filter(_TRUTH >= 20)["class"].to_list()
    common, enough = _CLASS.is_in(names), pl.max_horizontal("truth", "value") >= 5
    top, richness = _CLASS.is_in(names[:COMMONEST]), of("richness", _GROUP[1:], "species")
    ratios = of("contrasts", [*_GROUP, "against"], "ratio").filter(
        top, pl.col("group") > pl.col("against")
    )
    overlaps = of("overlap", ["class", "other"], "overlap").drop_nulls("value")
    accuracy = ["class", "threshold"]
    return {
        "events": whole.filter(common),
        "events, rare classes": whole.filter(_TRUTH.is_between(1, 19)),
        "events by site": events.filter(enough, by="site"),
        "events by month": events.filter(enough, by="month"),
        "individuals": of("rates", _GROUP, "individuals").filter(common, by="survey"),
        "individuals by site": of("rates", _GROUP, "individuals").filter(common, enough, by="site"),
        "group size": of("group_sizes", ["class"], "mean").filter(common),
        "group size, over 1.1": of("group_sizes", ["class"], "mean").filter(common, _TRUTH > 1.1),
        "richness of sites": richness.filter(by="site"),
        "richness of other groups": richness.filter(_BY != "site"),
        "accumulation": of("accumulation", ["trap_days"], "species"),
        "naive occupancy": of("occupancy", _GROUP, "naive").filter(common, by="survey"),
        "occupancy": of("occupancy", _GROUP, "occupancy").filter(common, by="survey"),
        "precision": of("accuracy", accuracy, "precision").filter(common),
        "recall": of("accuracy", accuracy, "recall").filter(common),
        "ratio of halves": ratios.filter(by="half").drop_nulls("value"),
        "change between years": ratios.filter(by="year").drop_nulls("value"),
        "activity by the sun": of("activity_sun", ["class", "hour"], "density").filter(
            top, _TRUTH > 0.01
        ),
        "overlap": overlaps.filter(top, pl.col("other").is_in(names[:COMMONEST])),
    }


def list_errors(found, truth, scored):
    lists = (
        each.site_species.filter(_CLASS.is_in(scored), pl.col("status") != "doubtful")
        for each in (truth, found)
    )
    return len(pl.concat(each.select("site", "class") for each in lists).unique(keep="none"))


def error_of(rows):
    """The median, as a share of the truth."""
    return rows.filter(_TRUTH > 0).select((_VALUE / _TRUTH - 1).abs().fill_null(1).median()).item()


def rows_of(cut, draws):
    for name, at_the_cut in cut.items():
        if len(rows := pl.concat(each[name] for each in draws)):
            is_given = pl.col("lower").is_not_null() | pl.col("upper").is_not_null()
            holds = _TRUTH.is_between(
                pl.col("lower").fill_null(0) - 1e-9, pl.col("upper").fill_null(np.inf) + 1e-9
            )
            width = (pl.col("upper") - pl.col("lower")) / _TRUTH
            yield {
                "figure": name,
                "cases": len(rows),
                "error of the cut": error_of(at_the_cut),
                "error": error_of(rows),
                "interval holds": rows.select((holds & is_given).mean()).item(),
                "width": rows.filter(_TRUTH > 0).select(width.median()).item(),
            }


@contextmanager
def options_of(description, draws):
    logging.disable(logging.WARNING)
    flags = {
        "--keep": {"type": Path, "help": "a folder in which results are kept for the next run"},
        "--only": {"default": "", "help": "such as 'malawi-large 1000 aimed'"},
    }
    options = arguments(description, draws, flags)
    with tempfile.TemporaryDirectory() as folder:
        options.keep = options.keep or Path(folder)
        yield options


def replay(name, options, campaigns):
    survey = Reviewed(name, options.data)
    scored = survey.scores["class"].drop_nulls().unique().to_list()
    truth, cut = (survey.tables(each) for each in (survey.full, survey.cut))
    for size, way in campaigns:
        found = [
            survey.tables(survey.campaign(size, way, options, n)) for n in range(options.draws)
        ]
        draws = [comparisons(each, truth, scored) for each in found]
        errors = np.mean([list_errors(each, truth, scored) for each in found])
        expected = np.mean([each.summary["expected_list_errors"] or np.nan for each in found])
        title = (
            f"{name}, {size} {way}. List errors: {errors:.0f}, where {expected:.0f} were expected; "
            f"the cut has {list_errors(cut, truth, scored)}."
        )
        show(title, list(rows_of(comparisons(cut, truth, scored), draws)))


def main():
    with options_of(__doc__, draws=3) as options:
        for name, campaigns in CAMPAIGNS.items():
            if wanted := [(n, way) for n, way in campaigns if options.only in f"{name} {n} {way}"]:
                replay(name, options, wanted)


if __name__ == "__main__":
    main()
