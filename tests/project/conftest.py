import pytest

import burstcal


@pytest.fixture(autouse=True)
def without_figures(request, monkeypatch):
    """Drawing the report takes most of a small run. A test of the commands still gets it."""
    if "cli" not in request.fixturenames:
        monkeypatch.setattr(burstcal.Result, "_report", lambda self: "")
