from concurrent.futures import Future
from types import SimpleNamespace as Fake

from burstcal.errors import InputError
from burstcal.page.supply import Prospect, Supply


def test_the_reason_for_the_end_is_of_the_end():
    outcomes = [Prospect(), InputError("two are out"), InputError("all is answered")]

    def submit(*_):
        job, outcome = Future(), outcomes.pop(0)
        (job.set_exception if isinstance(outcome, Exception) else job.set_result)(outcome)
        return job

    def ended(waiting):
        supply.top_up(waiting, 0, has_none=False)
        assert supply.is_idle()
        return supply.ended and supply.ended.text

    supply = Supply(None, 2, Fake(submit=submit))
    assert [ended(n) for n in (0, 90, 2, 1)] == [None, None, "two are out", "two are out"]
    assert [ended(0), ended(0)] == ["all is answered"] * 2
