"""Exports the public samples and a simulated survey, for the validator of megadetector-utils."""

import argparse
import logging
import subprocess
import tempfile
from pathlib import Path

import burstcal
from benchmarks.replay import DATA

VALIDATE = """
import sys
from megadetector.postprocessing.validate_batch_results import validate_batch_results
reports = {path: validate_batch_results(path) for path in sys.argv[1:]}
errors = {path: report["validation_results"]["errors"] for path, report in reports.items()}
print(*(f"{path}: {found or 'valid'}" for path, found in errors.items()), sep="\\n")
sys.exit(any(errors.values()))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="a Python that has megadetector-utils")
    parser.add_argument("--formats", type=Path, default=DATA.parent / "formats")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    made = burstcal.simulate(sequences=300)
    fitted = burstcal.run(made.scores, made.labels)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        burstcal.export(fitted, folder / "simulated.json", to="megadetector")
        for path in [
            *options.formats.glob("megadetector/*.json"),
            *options.formats.glob("speciesnet/*.json"),
        ]:
            burstcal.export(
                burstcal.apply(fitted, path, gap=0), folder / path.name, to="megadetector"
            )
        subprocess.run([options.peer, "-c", VALIDATE, *sorted(folder.iterdir())], check=True)


if __name__ == "__main__":
    main()
