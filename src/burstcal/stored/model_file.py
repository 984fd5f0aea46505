"""`model.json`. Each released version has a frozen module that reads it."""

from pathlib import Path

import msgspec

from burstcal.fitting.model import Model
from burstcal.stored.legacy.model_v1 import ModelV1
from burstcal.stored.model_v2 import ModelV2
from burstcal.stored.model_v3 import ModelV3
from burstcal.stored.versions import version_of
from burstcal.tabular.documents import decode, write_json
from burstcal.tabular.publishing import settle
from burstcal.tabular.source import Source

FORMAT_VERSION = 3
MODEL = "model.json"


def read_model(path: Path) -> Model:
    """From the file, or from the result folder that holds it."""
    path = path / MODEL if path.is_dir() else path
    settle(path.parent)
    source = Source(path)
    layout = {2: ModelV2, 3: ModelV3}.get(version_of(source, FORMAT_VERSION), ModelV1)
    return decode(source, layout).migrated()


def write_model(model: Model, path: Path) -> None:
    write_json({"format_version": FORMAT_VERSION, **msgspec.structs.asdict(model)}, path)
