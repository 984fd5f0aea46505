from pathlib import Path

import burstcal
from burstcal.cli.flags import DEFAULT_READING, Output, ReadingFlags, keywords
from burstcal.options import SEED, Holdout, Update


def apply(
    model: Path,
    scores: list[Path],
    /,
    *,
    output: Output,
    labels: list[Path] | None = None,
    update: Update | None = None,
    holdout: Holdout = "sequence",
    seed: int = SEED,
    reading: ReadingFlags = DEFAULT_READING,
) -> None:
    """Use a saved model on new images.

    Args:
        model: A model.json, or the result folder that holds it.
        scores: The classifier's output: one file or many.
        output: Folder for the result.
        labels: Labels of the new images, to check the model on. Repeatable.
        update: Move the model to the new labels: by a shift, or by a shift and a slope.
        holdout: What cross-validation of an update leaves out.
        seed: For the folds.
        reading: How to read the survey.
    """
    print(
        burstcal.apply(
            model,
            scores,
            output,
            labels=labels,
            update=update,
            holdout=holdout,
            seed=seed,
            **keywords(reading),
        )
    )
