"""One module for each of the ecologist's tables. To add one, write a `Table` and list it here."""

from typing import Any

from burstcal.results.estimate.tables.accuracy import Accuracy
from burstcal.results.estimate.tables.activity import Activity
from burstcal.results.estimate.tables.contrasts import Contrasts
from burstcal.results.estimate.tables.lists import Lists
from burstcal.results.estimate.tables.occupancy import Occupancy
from burstcal.results.estimate.tables.rates import Rates
from burstcal.results.estimate.tables.richness import Richness
from burstcal.results.estimate.tally import Table

TABLES: tuple[type[Table[Any]], ...] = (
    Lists,
    Rates,
    Contrasts,
    Richness,
    Occupancy,
    Activity,
    Accuracy,
)
