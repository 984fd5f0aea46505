"""Readers of what people found. A new format is one module and one line in `READERS`."""

from types import ModuleType

from burstcal.answers.label_file import LabelFile
from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.labels import camtrap_dp, coco, plain, raven, timelapse, wildlife_insights
from burstcal.tabular.source import Source

# Each has `recognises(source)` and `read(source, reading)`. They are asked in this order.
READERS: dict[str, ModuleType] = {
    "coco": coco,
    "camtrap-dp": camtrap_dp,
    "wildlife-insights": wildlife_insights,
    "raven": raven,
    "timelapse": timelapse,
    "plain": plain,
}


def read_labels(source: Source, reading: Reading) -> LabelFile:
    recognised = (name for name, reader in READERS.items() if reader.recognises(source))
    name = reading.labels_format or str(next(recognised, ""))
    if not name:
        raise InputError(
            f"{source.name} holds no labels that burstcal knows. It reads these formats: "
            f"{', '.join(READERS)}."
        )
    labels: LabelFile = READERS[name].read(source, reading)
    return labels
