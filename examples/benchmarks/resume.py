"""Kill training at 20 random moments, resume it, and compare each model with an unbroken run's.

python examples/benchmarks/resume.py DATA --results DIR
"""

import argparse
import hashlib
import itertools
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import HEXLEARN, Results, run
from hexlearn.model.storage import load_model

# Each job is the source of its graph, and the options of train.
JOBS = {
    "instances": ("hmc/derisi_FUN/train.arff.gz", "--data {source} --epochs 30"),
    "refit": ("mulan/medical-train.arff", "--data {source} --epochs 30 --refit"),
    "ontology": ("ontologies/pato-simple.obo.gz", "--epochs 10"),
}
FIRST_EPOCH = re.compile(r"Training.* \.\.\.")
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


def digest(model):
    """Return one digest of every file of a model."""
    files = sorted(model.iterdir())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def train(folder, options, kill=None):
    """Run train, or signal it after some seconds. Return its status, its seconds and its log.

    The clock starts with the first epoch: a kill before that would have nothing to resume.
    """
    command = [*HEXLEARN, "train", "--device", "cpu", *options]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, preexec_fn=heed_interrupts, **streams) as child:
        log = "".join(itertools.takewhile(lambda line: not FIRST_EPOCH.match(line), child.stderr))
        start = time.perf_counter()
        if kill:
            time.sleep(kill[0])
            child.send_signal(kill[1])
        log += child.stderr.read()
    return child.returncode, time.perf_counter() - start, log


def heed_interrupts():
    """A shell's background job ignores Ctrl-C, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def prepare(folder, source, options):
    """Make the graph, an earlier model for the killed runs to spare, and the unbroken model."""
    relations = ["--from-cooccurrence"] * (source.parent.name == "mulan")
    run(folder, "build-hex", source, *relations)
    run(folder, "train", *options, "--epochs", 1, "-o", "earlier")
    status, seconds, log = train(folder, [*options, "-o", "unbroken"])
    assert status == 0, log
    return {"seconds": seconds, "digest": digest(folder / "unbroken")}


def kill_and_resume(home, options, unbroken, number):
    draw, kind = random.Random(number), SIGNALS[number % len(SIGNALS)]
    while True:
        with tempfile.TemporaryDirectory() as name:
            folder, moment = Path(name), draw.uniform(0, unbroken["seconds"])
            shutil.copy(home / "hex.json", folder)
            shutil.copytree(home / "earlier", folder / "model")
            _, _, killed_log = train(folder, options, (moment, kind))
            if load_model(folder / "model").settings.epochs > 1:
                continue  # it had ended already
            status, _, log = train(folder, [*options, "--resume"])
            place = re.search(r"Resuming after (.*)\.", log)
            return {
                "signal": kind.name,
                "moment": moment,
                "place": place[1] if place else "the start",
                "identical": status == 0 and digest(folder / "model") == unbroken["digest"],
                "tidy": {entry.name for entry in folder.iterdir()} == {"hex.json", "model"}
                and "Traceback" not in killed_log,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    results, correct = Results(arguments.results), 0
    print("| Job | Signal | After s | Resumed from | Same bytes | Tidy |\n" + "|---" * 6 + "|")
    for number in range(arguments.kills):
        job = list(JOBS)[number % len(JOBS)]
        source, home = arguments.data.resolve() / JOBS[job][0], arguments.results / f"resume-{job}"
        options = [word.format(source=source) for word in JOBS[job][1].split()]
        home.mkdir(parents=True, exist_ok=True)
        unbroken = results.get(f"resume-{job}", prepare, home, source, options)
        row = results.get(f"resume-{number}", kill_and_resume, home, options, unbroken, number)
        correct += row["identical"]
        line = "| {job} | {signal} | {moment:.1f} | {place} | {identical} | {tidy} |"
        print(line.format(job=job, **row), flush=True)
    print(f"{correct} of {arguments.kills} resumed runs wrote the bytes of the unbroken run.")


if __name__ == "__main__":
    main()
