from . import stats as stats
from .errors import InputError as InputError
from .workflows.apply import apply as apply
from .workflows.budget import BudgetResult as BudgetResult
from .workflows.budget import budget as budget
from .workflows.check import CheckResult as CheckResult
from .workflows.check import check as check
from .workflows.demo import demo as demo
from .workflows.export import ExportResult as ExportResult
from .workflows.export import export as export
from .workflows.result import Result as Result
from .workflows.review import review as review
from .workflows.run import run as run
from .workflows.sample import SampleResult as SampleResult
from .workflows.sample import sample as sample
from .workflows.simulate import SimulationResult as SimulationResult
from .workflows.simulate import simulate as simulate
from .workflows.thresholds import ThresholdsResult as ThresholdsResult
from .workflows.thresholds import thresholds as thresholds

__version__: str
