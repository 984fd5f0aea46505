"""One module for each of the ecologist's tables. Each has a `TableTally`, listed here."""

from typing import Any

from burstcal.results.estimate.tables.accuracy import AccuracyTally
from burstcal.results.estimate.tables.activity import ActivityTally
from burstcal.results.estimate.tables.contrasts import ContrastsTally
from burstcal.results.estimate.tables.lists import ListsTally
from burstcal.results.estimate.tables.occupancy import OccupancyTally
from burstcal.results.estimate.tables.rates import RatesTally
from burstcal.results.estimate.tables.richness import RichnessTally
from burstcal.results.estimate.tally import TableTally

TABLES: tuple[type[TableTally[Any]], ...] = (
    ListsTally,
    RatesTally,
    ContrastsTally,
    RichnessTally,
    OccupancyTally,
    ActivityTally,
    AccuracyTally,
)
