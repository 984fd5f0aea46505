import os
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from burstcal.errors import InputError
from burstcal.page.background import Background, outcome_of


def test_a_worker_that_dies_is_replaced_and_closing_does_not_wait():
    with closing(Background()) as background:
        with pytest.raises(InputError, match="Your answers are safe"):
            outcome_of(background.submit(os._exit, 1))
        assert outcome_of(background.submit(os.getpid)) != os.getpid()
        endless = background.submit(time.sleep, 3600)
    assert endless.done()


def test_the_users_script_runs_once_and_its_worker_ends_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os\nfrom burstcal.page.background import Background\nbackground = Background()\n"
        "print(background.submit(os.getpid).result(), flush=True)\nos._exit(0)"
    )
    # The worker shares the output, so this returns only once it has ended too.
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=90, check=True)
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int(done.stdout)).status() == psutil.STATUS_ZOMBIE
