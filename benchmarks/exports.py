"""What the default exports hold on malawi-large: how many people, and how many events."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import burstcal
from benchmarks.replay import arguments, show
from burstcal.results.estimate.events import independent
from burstcal.survey.profile import CUT

PERSON, MINUTES, SHEET = "human", 30, 100


def labelled_project(scores, truth, folder, answers, seed):
    project = burstcal.start(scores, folder, seed=seed)
    filled = truth.group_by("sequence").agg(pl.col("class").str.join("|"))
    for _ in range(answers // SHEET):
        sheet = burstcal.sample(project, SHEET).sheet
        burstcal.add(project, labels=sheet.update(filled, on="sequence"))
    return project


def people(out, sequences, truth):
    """`out` are the sequences that were left out."""
    name, gone = pl.col("class"), pl.col("sequence").is_in(out.implode())
    kinds = truth.group_by("sequence").agg(
        person=(name == PERSON).any(), animal=(~name.is_in([PERSON, "empty"])).any()
    )
    images = pl.col("images").filter("person")
    return (
        sequences.join(kinds, "sequence")
        .select(
            people_images_out=images.filter(gone.filter("person")).sum() / images.sum(),
            animal_bursts_out=gone.filter("animal").mean(),
        )
        .row(0, named=True)
    )


def events(pairs, sequences):
    rows = pairs.select("sequence", "class").unique().join(sequences, "sequence")
    rows = rows.sort("site", "class", "start")
    group = rows.select(pl.struct("site", "class").rle_id()).to_series().cast(pl.Int64).to_numpy()
    return rows.filter(independent(group, rows["start"].dt.epoch("s").to_numpy(), MINUTES))["class"]


def errors(found, true):
    """Of the animals' events: in all, and summed over the classes without their signs."""
    names = true.filter(~true.is_in([PERSON, "empty"])).unique()
    ours, full = (np.array([(each == name).sum() for name in names]) for each in (found, true))
    return {"bias": ours.sum() / full.sum() - 1, "error": np.abs(ours - full).sum() / full.sum()}


def main():
    asked = arguments(__doc__, 5, {"--answers": {"type": int, "default": 600}})
    logging.disable(logging.WARNING)
    data = asked.data / "malawi-large"
    scores = pl.read_csv(data / "scores.csv.gz", try_parse_dates=True)
    truth, cut = pl.read_csv(data / "labels.csv.gz"), scores.filter(pl.col("score") >= CUT)
    sequences = scores.group_by("sequence").agg(
        pl.first("site"), start=pl.min("timestamp"), images=pl.n_unique("image")
    )
    # The survey publishes no field dates or places, so these are made up around its pictures.
    table = scores.group_by("site").agg(start=pl.min("timestamp"), end=pl.max("timestamp"))
    table = table.with_columns(latitude=-13, longitude=34)
    package = {"deployments": table, "utc_offset": "+02:00", "sampling_design": "targeted"}
    true, of_people = events(truth, sequences), cut.filter(pl.col("class") == PERSON)["sequence"]
    private = [{"rule": "the cut"} | people(of_people, sequences, truth)]
    counts = [{"records": "the cut"} | errors(events(cut, sequences), true)]
    for seed in range(100 * asked.seed, 100 * asked.seed + asked.draws):
        with TemporaryDirectory() as name:
            folder = Path(name)
            park = labelled_project(
                data / "scores.csv.gz", truth, folder / "p", asked.answers, seed
            )
            burstcal.export(park, folder / "dp", to="camtrap-dp", **package)
            kept = pl.read_csv(folder / "dp/observations.csv", infer_schema=False)["eventID"]
            out = sequences["sequence"].filter(~sequences["sequence"].is_in(kept.implode()))
            private.append({"rule": f"default, seed {seed}"} | people(out, sequences, truth))
            for kind in ("likely", "accepted"):
                options = {"independence_minutes": MINUTES, kind: True}
                burstcal.export(park, folder / "r.csv", to="camtrapr", **options)
                found = pl.read_csv(folder / "r.csv", infer_schema=False)["Species"]
                counts.append({"records": f"{kind}, seed {seed}"} | errors(found, true))
    show(f"Left out of the package, with {asked.answers} answers", private, 4)
    show("Events in the record table, against a full review", counts)


if __name__ == "__main__":
    main()
