"""`burstcal review` in a process of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(*arguments, env=None):
    """Yield the printed address. The server ends as by `kill -9`."""
    command = [sys.executable, "-m", "burstcal", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()
