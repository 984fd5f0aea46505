"""`sample --precision`: choosing which detections to check."""

from collections.abc import Sequence
from pathlib import Path

from burstcal.api.command_line import as_typed
from burstcal.api.sample_result import SampleResult
from burstcal.errors import InputError
from burstcal.notices import announce
from burstcal.options import Reading, TableSource
from burstcal.tools.thresholds.sampling import draw_detections


def refuse_other_designs(*given: object) -> None:
    if any(given):
        raise InputError("--precision draws detections. Leave out --favour, --aim and --audit.")


def sample_detections(
    scores: TableSource,
    n: int,
    output: Path | None,
    labels: TableSource,
    species: Sequence[str],
    precision: float,
    seed: int,
    reading: Reading,
) -> SampleResult:
    sheet, warnings, text = draw_detections(
        scores, n, output, labels, species, precision, seed, reading
    )
    if output is not None:
        text += f"\n\n{_next_steps(output, reading)}"
    return SampleResult(sheet, announce(warnings), output, text)


def _next_steps(output: Path, reading: Reading) -> str:
    images = [] if reading.images is None else ["--images", str(reading.images)]
    unknown = "" if images else " (add --images and the folder of the recordings)"
    return (
        f"Check them{unknown}: {as_typed(['burstcal', 'review', str(output), *images])}\n"
        "Or write `yes` or `no` in the `class` column in Excel.\n"
        f"Then: {as_typed(['burstcal', 'thresholds', str(output), '-o', 'thresholds'])}"
    )
