"""Occupancy of malawi-large beside unmarked's, by the recipe of docs/r.md. Needs Rscript."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.estimates import Reviewed, options_of
from benchmarks.replay import show

SPECIES = ("baboon", "bushpig", "elephant", "sable", "kudu", "porcupine")
FIGURES = ("occupancy", "lower", "upper", "detection")
RECIPE = Path(__file__).resolve().parents[1] / "docs/r.md"
EXPORTS = {"--surveys 20": {"surveys": 20}, "likely records": {}, "--accepted": {"accepted": True}}


def by_unmarked(result, table, species=SPECIES, **way):
    """Species by `FIGURES`."""
    with tempfile.TemporaryDirectory() as name:
        options = {"species": species, "deployments": table, **way}
        burstcal.export(result, name, to="detection-history", **options)
        for path in Path(name).glob("*_history.csv"):
            history = pl.read_csv(path, infer_schema=False)
            as_survey = history.select(pl.lit(1).alias("survey"), pl.all())
            as_survey.write_csv(path.with_name(path.name.replace("history", "surveys")))
        paths = [Path(name) / f"{each}_surveys.csv" for each in species]
        command = ["Rscript", Path(__file__).with_suffix(".R"), RECIPE, *paths]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.loadtxt(printed.splitlines())


def by_estimate(result, table, species=None):
    rows = burstcal.estimate(result, deployments=table).occupancy.drop_nulls("occupancy")
    return (
        pl.DataFrame({"class": species}).join(rows, "class", maintain_order="left")
        if species
        else rows
    )


def row_of(title, draws, truth):
    """Errors are mean absolute ones: of occupancy, and of detection as a share of the true one."""
    estimate, lower, upper, detection = np.moveaxis(draws, 2, 0)
    return {
        "records": title,
        "error": np.mean(abs(estimate - truth[:, 0])),
        "interval holds": np.mean((lower <= truth[:, 0]) & (truth[:, 0] <= upper)),
        "error of detection": np.mean(abs(detection / truth[:, 3] - 1)),
    }


def with_every_label(survey):
    # People are not exported, and a file's name spells a hyphen otherwise.
    ours = by_estimate(survey.full, survey.deployments).filter(
        ~pl.col("class").str.contains("human|-")
    )
    theirs = by_unmarked(survey.full, survey.deployments, ours["class"].to_list())
    gaps = np.abs(ours.select(FIGURES).to_numpy() - theirs)
    rows = [
        {
            "figure": name,
            "median": np.median(gap),
            "largest": gap.max(),
            "of": ours["class"][int(gap.argmax())],
        }
        for name, gap in zip(FIGURES, gaps.T, strict=True)
    ]
    show(f"With every label, the gap to unmarked over {len(ours)} classes", rows, 5)
    return theirs[[ours["class"].index_of(name) for name in SPECIES]]


def main():
    with options_of(__doc__, draws=3) as options:
        survey = Reviewed("malawi-large", options.data)
        truth, table = with_every_label(survey), survey.deployments
        found = {"the cut": [by_unmarked(survey.cut, table)]}
        for draw in range(options.draws):
            result = survey.campaign(1000, "aimed", options, draw)
            ours = by_estimate(result, table, SPECIES).select(FIGURES).to_numpy()
            found.setdefault("occupancy.csv", []).append(ours)
            for title, way in EXPORTS.items():
                found.setdefault(title, []).append(by_unmarked(result, table, **way))
    show("With 1,000 aimed answers", [row_of(*each, truth) for each in found.items()])


if __name__ == "__main__":
    main()
