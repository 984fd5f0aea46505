from . import stats as stats
from .api.add import add as add
from .api.apply import apply as apply
from .api.budget import budget as budget
from .api.check import check as check
from .api.demo import demo as demo
from .api.estimate import EstimateResult as EstimateResult
from .api.estimate import estimate as estimate
from .api.export import ExportResult as ExportResult
from .api.export import export as export
from .api.result import Result as Result
from .api.review import review as review
from .api.run import run as run
from .api.sample import sample as sample
from .api.sample_result import SampleResult as SampleResult
from .api.simulate import SimulationResult as SimulationResult
from .api.simulate import simulate as simulate
from .api.start import ProjectResult as ProjectResult
from .api.start import start as start
from .api.thresholds import thresholds as thresholds
from .errors import InputError as InputError
from .tools.budget.result import BudgetResult as BudgetResult
from .tools.check.result import CheckResult as CheckResult
from .tools.thresholds.result import ThresholdsResult as ThresholdsResult

__version__: str
