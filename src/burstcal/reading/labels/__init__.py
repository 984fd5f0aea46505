"""Readers of what people found. A new format is one module and one line in `READERS`."""

from types import ModuleType

from burstcal.answers.label_file import LabelFile
from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.labels import camtrap_dp, coco, plain, raven, timelapse, wildlife_insights
from burstcal.stored import review_store
from burstcal.stored.sheet import is_sheet
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.detection_sheet import is_detection_sheet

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
    if source.path and review_store.is_store(source.path):
        return plain.read_store(source.path)
    if is_detection_sheet(source):
        raise InputError(
            f"{source.name} holds checked detections, which do not say what else a sequence "
            "holds. Pass it to `burstcal thresholds`, or to `burstcal sample` with --precision."
        )
    recognised = (name for name, reader in READERS.items() if reader.recognises(source))
    # A sheet of ours is itself, whatever the other label files are.
    name = "plain" if is_sheet(source) else reading.labels_format or str(next(recognised, ""))
    if not name:
        raise InputError(
            f"{source.name} holds no labels that burstcal knows. It reads these formats: "
            f"{', '.join(READERS)}."
        )
    labels: LabelFile = READERS[name].read(source, reading)
    return labels
