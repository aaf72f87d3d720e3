"""Train for two epochs at the size of CAFA, and at a tenth of its rows and of its labels.

python examples/benchmarks/scale.py DATA --results DIR [--device cuda]
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from generated import cut, write_proteins
from harness import Results, measure, run
from hexlearn import HexlearnError, build_hex
from hexlearn.progress import Progress
from hexlearn_cli.console import invoke
from hexlearn_cli.train import train

ROWS, FEATURES, LABELS, TEST_ROWS = 140_000, 1_024, 30_000, 2_000
SIZES = {
    "tenth of the rows": (ROWS // 10, LABELS),
    "tenth of the labels": (ROWS, LABELS // 10),
    "full": (ROWS, LABELS),
}


class Stopwatch(Progress):
    """Times every task, and every epoch with its validation and its checkpoint."""

    def __init__(self):
        self.tasks, self.epochs = [], []

    @contextmanager
    def task(self, description, total=None):
        start = last = time.perf_counter(), time.process_time()

        def advance(done, status):
            nonlocal last
            if status.startswith("loss"):
                self.epochs.append(since(last))
                last = time.perf_counter(), time.process_time()

        yield advance
        self.tasks.append((description, *since(start)))
        print("{}: {:.0f} s ({:.0f} CPU s)".format(*self.tasks[-1]), file=sys.stderr)


def since(start):
    return time.perf_counter() - start[0], time.process_time() - start[1]


def timed_train(arguments):
    """The child process: the train command, with a stopwatch in place of its progress bars."""
    stopwatch = Stopwatch()
    summary = invoke(train, arguments, stopwatch).data
    print(json.dumps({"summary": summary, **vars(stopwatch)}))


def one_size(data, rows, labels, device):
    graph = build_hex(data / "go/go-2019.obo.gz")
    if labels < LABELS:
        graph = cut(graph, len(graph.labels) * labels // LABELS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graph.save(folder / "hex.json")
        counts = write_proteins(folder, "train", graph, rows, FEATURES, labels, seed=1)
        write_proteins(folder, "test", graph, TEST_ROWS, FEATURES, labels, seed=2)
        options = f"--data train_embeds.npy --labels train.tsv --epochs 2 --device {device}"
        script = Path(__file__).resolve()
        cost = measure(sys.executable, script, "--child", *options.split(), folder=folder)
        test = run(folder, "evaluate", "test_embeds.npy", "--labels", "test.tsv", "--json")
    timings, figures = json.loads(cost.output), json.loads(test.output)
    return timings | {
        "rows": rows,
        "labels_per_row": counts.sum() / rows,
        "epoch": [statistics.median(times) for times in zip(*timings["epochs"], strict=True)],
        "command": [cost.wall_seconds, cost.cpu_seconds],
        "megabytes": cost.megabytes,
        "test_map": [figures["map"], figures["baseline"]["map"]],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    options = parser.parse_args()
    from hexlearn.nn.devices import choose_device

    try:
        choose_device(options.device)
    except HexlearnError as error:
        print(f"Skipped. {error}")
        return
    results, found = Results(options.results), {}
    print(
        "| Rows | Labels trained | Epoch s (CPU s) | Epochs run | Command s (CPU s) | Peak MB "
        "| Validation mAP after two | Test mAP | Frequencies, on test |\n" + "|---" * 9 + "|"
    )
    for name in options.sizes:
        task = f"scale-{options.device}-{name}".replace(" ", "-").replace(":", "")
        row = found[name] = results.get(task, one_size, options.data, *SIZES[name], options.device)
        print(
            "| {rows:,} | {summary[trained_labels]:,} of {summary[labels]:,} "
            "| {epoch[0]:.1f} ({epoch[1]:.1f}) "
            "| {summary[epochs]} | {command[0]:.0f} ({command[1]:.0f}) | {megabytes:,.0f} "
            "| {summary[validation_map]:.1%} | {test_map[0]:.1%} | {test_map[1]:.1%} |".format(
                **row
            ),
            flush=True,
        )
    full = found.pop("full", None)
    for name, row in found.items() if full else ():
        epoch, command = (full[part][0] / row[part][0] for part in ("epoch", "command"))
        print(f"Against a {name}: an epoch takes {epoch:.1f} times as long, train {command:.1f}.")


if __name__ == "__main__":
    timed_train(sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
