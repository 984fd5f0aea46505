from concurrent.futures import Future
from types import SimpleNamespace as Fake

from burstcal.errors import InputError
from burstcal.page.jobs import Drawn
from burstcal.page.supply import Supply


def test_the_reason_for_the_end_is_of_the_end():
    outcomes = [Drawn([1, 2], None, ""), InputError("two are out"), InputError("all is answered")]
    answered = set()

    def submit(*_):
        job, outcome = Future(), outcomes.pop(0)
        (job.set_exception if isinstance(outcome, Exception) else job.set_result)(outcome)
        return job

    project = Fake(folder=None, survey=Fake(profile=Fake(n_images=2)))
    supply = Supply(project, Fake(draw=None), Fake(submit=submit))
    book = Fake(given=lambda number: Fake(blind=number in answered))
    assert [supply.state(book)["waiting"] for _ in range(3)] == [[], [1, 2], [1, 2]]
    answered |= {1, 2}
    assert [supply.state(book)["ended"] for _ in range(2)] == ["all is answered"] * 2
