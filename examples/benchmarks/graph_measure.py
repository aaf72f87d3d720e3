"""What the graph benchmarks share: the cost of one child process."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

BUILD_HEX = (sys.executable, "-m", "hexlearn_cli", "build-hex", "--json", "--quiet")


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command: object) -> Cost:
    """Run a command to its end, start-up included."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, output)
