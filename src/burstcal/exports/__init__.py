"""Writers of other tools' formats. A new one is one module and one line in `WRITERS`."""

from collections.abc import Callable

from burstcal.exports import (
    camtrap_dp,
    camtrapr,
    deployments_template,
    detection_history,
    megadetector,
    parquet,
    timelapse,
)
from burstcal.exports.options import ExportFormat
from burstcal.exports.request import Request

# Each writes `request.output`, and returns what the user should do with it.
WRITERS: dict[ExportFormat, Callable[[Request], str]] = {
    "camtrap-dp": camtrap_dp.write,
    "timelapse": timelapse.write,
    "megadetector": megadetector.write,
    "camtrapr": camtrapr.write,
    "detection-history": detection_history.write,
    "occupancy-queue": detection_history.write_queue,
    "deployments-template": deployments_template.write,
    "parquet": parquet.write,
}
