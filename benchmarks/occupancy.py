"""Occupancy of malawi-large by the recipe of docs/r.md. Needs Rscript with unmarked."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from benchmarks.estimates import Reviewed, options_of
from benchmarks.replay import show

SPECIES = ("baboon", "bushpig", "elephant", "sable", "kudu", "porcupine")
RECIPE = Path(__file__).resolve().parents[1] / "docs/r.md"
COMPLETED = {"--surveys 20": {"surveys": 20}, "--likely": {"likely": True}}
WAYS = COMPLETED | {"accepted": {}}


def occupancy(result, table, **way):
    """Species by occupancy, its two ends, and detection. NaN where a species is left out."""
    found = np.full((len(SPECIES), 4), np.nan)
    with tempfile.TemporaryDirectory() as name:
        options = {"species": SPECIES, "deployments": table, "occasions_from": "site", **way}
        try:
            burstcal.export(result, name, to="detection-history", **options)
        except burstcal.InputError as refusal:
            print(f"Refused: {refusal}")
            return found
        for path in Path(name).glob("*_history.csv"):
            as_survey = pl.read_csv(path, infer_schema=False).select(pl.lit(1), pl.all())
            as_survey.rename({"literal": "survey"}).write_csv(
                str(path).replace("history", "surveys")
            )
        paths = [Path(name) / f"{each}_surveys.csv" for each in SPECIES]
        written = [path for path in paths if path.exists()]
        command = ["Rscript", Path(__file__).with_suffix(".R"), RECIPE, *written]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        found[[path in written for path in paths]] = np.loadtxt(printed.splitlines())
    return found


def row_of(title, draws, truth):
    """Errors are mean absolute ones: of occupancy, and of detection as a share of the true one."""
    estimate, lower, upper, detection = np.moveaxis(draws, 2, 0)
    means = pl.DataFrame(estimate, SPECIES, orient="row").fill_nan(None).mean().row(0, named=True)
    covered = np.mean((lower <= truth[:, 0]) & (truth[:, 0] <= upper))
    return {
        "records": title,
        **means,
        "error": np.nanmean(abs(estimate - truth[:, 0])),
        "covered": None if np.isnan(lower).all() else covered,
        "error of detection": np.nanmean(abs(detection / truth[:, 3] - 1)),
        "left out": int(np.isnan(estimate).sum()),
    }


def main():
    options = options_of(__doc__, draws=3)
    survey = Reviewed("malawi-large", options.data)
    truth = occupancy(survey.full, survey.deployments)
    found = {"all labels": [truth], "the cut": [occupancy(survey.cut, survey.deployments)]}
    for draw in range(options.draws):
        for flag, context, ways in (("", None, WAYS), (", --no-context", False, COMPLETED)):
            result = survey.campaign(1000, "aimed", options, draw, context=context)
            for title, way in ways.items():
                fits = occupancy(result, survey.deployments, **way)
                found.setdefault(title + flag, []).append(fits)
    show("Occupancy with 1,000 aimed labels", [row_of(*each, truth) for each in found.items()])


if __name__ == "__main__":
    main()
