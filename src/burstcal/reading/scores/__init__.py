"""Readers of classifier output. A new format is one module and one line in `READERS`."""

from types import ModuleType

from burstcal.errors import Cure, InputError
from burstcal.options import Reading
from burstcal.reading.outline import outline
from burstcal.reading.scores import (
    addaxai,
    animl,
    birdnet,
    camtrap_dp,
    deepfaune,
    megadetector,
    plain,
    speciesnet,
)
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source

# Each has `recognises(source)` and `read(source, reading)`. They are asked in this order.
READERS: dict[str, ModuleType] = {
    "megadetector": megadetector,
    "speciesnet": speciesnet,
    "camtrap-dp": camtrap_dp,
    "deepfaune": deepfaune,
    "addaxai": addaxai,
    "animl": animl,
    "birdnet": birdnet,
    "plain": plain,
}


def read_scores(source: Source, reading: Reading) -> Scores:
    recognised = (name for name, reader in READERS.items() if reader.recognises(source))
    name = reading.scores_format or str(next(recognised, ""))
    if not name:
        text, cure = _what_else(source)
        raise InputError(f"{source.name} {text}", cure)
    scores: Scores = READERS[name].read(source, reading)
    if not len(scores.images):
        raise InputError(f"{source.name} lists no images. Check the classifier's run.")
    return scores


def _what_else(source: Source) -> tuple[str, Cure | None]:
    parts = outline(source)
    if parts.checkpoint:
        return "is the checkpoint of an unfinished MegaDetector run. Let the run finish.", None
    if parts.instances:
        return "is the input of SpeciesNet. Pass the predictions file that SpeciesNet writes.", None
    if parts.annotations is not None:
        return "holds labels, not scores.", Cure("Give it as labels", "labels")
    if source.kind == "bundle":
        return (
            f"is a folder or zip with no data package. Name the files: {source.name}/*.json. If "
            "it holds only pictures, run a classifier such as SpeciesNet or AddaxAI on them "
            "first, and give its output."
        ), Cure("Beside that, give the folder of the pictures", "images")
    return (
        f"holds no scores that burstcal knows. It reads these formats: {', '.join(READERS)}.",
        None,
    )
