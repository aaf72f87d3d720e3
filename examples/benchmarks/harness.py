"""What the benchmarks share: the cost of a child process, and results kept for a resumed run."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from hexlearn.io.outputs import atomic_text

HEXLEARN = (sys.executable, "-m", "hexlearn_cli")
BUILD_HEX = (*HEXLEARN, "build-hex", "--json", "--quiet")


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command, folder=None):
    """Run a command to its end, start-up included."""
    start, words = time.perf_counter(), list(map(str, command))
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, output)


def run(folder, *arguments):
    """Run a hexlearn command in ``folder``."""
    return measure(*HEXLEARN, *arguments, "--quiet", folder=folder)


class Results:
    """A JSON file for each finished task. Delete one to measure it again."""

    def __init__(self, folder):
        self.folder = folder

    def get(self, name, task, *arguments):
        """Return the stored result, or run the task and store its result."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            result = task(*arguments)
            with atomic_text(path) as stream:
                json.dump(result, stream, indent=1)
        return json.loads(path.read_text(encoding="utf-8"))


def spread(values, scale, digits):
    """Return the mean and, of several values, their standard deviation; nothing for none."""
    values = [scale * value for value in values if not math.isnan(value)]
    if len(values) < 2:
        return "".join(f"{value:.{digits}f}" for value in values)
    return f"{statistics.mean(values):.{digits}f} ± {statistics.stdev(values):.{digits}f}"


def print_table(header, rows):
    """Print a Markdown table whose first column holds names."""
    print(f"\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
