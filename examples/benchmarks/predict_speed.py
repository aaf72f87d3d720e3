"""Time consistent top-100 prediction against its bare matrix products, at the size of CAFA.

python examples/benchmarks/predict_speed.py DATA --results DIR

The model, trained on generated proteins over the real GO graph, is kept in DIR for later runs.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from generated import write_proteins
from harness import Results, run
from hexlearn import build_hex
from hexlearn.model.storage import load_model
from hexlearn.nn.layers import Linear
from hexlearn.predicting.predictor import PredictionOptions
from hexlearn.predicting.run import read_rows, write_predictions

FEATURES, LABELS, TOP_K = 1_024, 30_000, 100
TRAINING_ROWS, ROWS, ROUNDS = 60_000, 8_192, 5
BLOCK_ROWS, TILE_LABELS = 512, 1_024


def prepare(data, folder):
    folder.mkdir(parents=True, exist_ok=True)
    graph = build_hex(data / "go/go-2019.obo.gz")
    graph.save(folder / "hex.json")
    write_proteins(folder, "train", graph, TRAINING_ROWS, FEATURES, LABELS, seed=1)
    write_proteins(folder, "test", graph, ROWS, FEATURES, LABELS, seed=2)
    run(folder, "train", "--data", "train_embeds.npy", "--labels", "train.tsv", "--epochs", 2)
    (folder / "train_embeds.npy").unlink()


def bare_products(model, count):
    """Return a function that does the encoder's and the labels' products, into ready arrays."""
    layers = [module for module in model.network.encoder.modules() if isinstance(module, Linear)]
    shapes = [weight.shape for layer in layers for weight in layer.weight]
    # The labels go in tiles whose results stay in the cache, which is the quickest way.
    tiles = torch.arange(len(model.consistency.scored)).split(TILE_LABELS)
    shapes += [(model.settings.dim + 1, len(tile)) for tile in tiles]
    inputs = {i: torch.randn(BLOCK_ROWS, i) for i, _ in shapes}
    outputs = {o: torch.zeros(BLOCK_ROWS, o) for _, o in shapes}
    products = [(inputs[i], torch.randn(i, o), outputs[o]) for i, o in shapes]

    def multiply():
        for _ in range(count // BLOCK_ROWS):
            for given, weight, out in products:
                torch.mm(given, weight, out=out)

    return multiply


def check(model, matrix):
    """Fail unless the quick lists are those of the full consistency pass."""
    listed = np.concatenate([listing.scores for listing in model.best_labels(matrix, TOP_K)])
    best = np.sort(model.predict(matrix)[0], axis=1)[:, : -TOP_K - 1 : -1]
    np.testing.assert_allclose(listed, best.ravel(), rtol=1e-4)


def time_prediction(folder):
    model = load_model(folder / "model")
    source = folder / "test_embeds.npy"
    matrix = model.read(source).matrix[:]
    check(model, matrix[:BLOCK_ROWS])
    request = PredictionOptions(device="cpu", top_k=TOP_K)
    jobs = {
        "Bare matrix products": bare_products(model, ROWS),
        "Consistent top 100": lambda: sum(1 for _ in model.best_labels(matrix, TOP_K)),
        "The same, from the .npy file to a TSV": lambda: write_predictions(
            model, read_rows(model, source, "cpu"), folder / "predictions.tsv", "tsv", request
        ),
    }
    times = {name: [] for name in jobs}
    for _ in range(ROUNDS):  # in turns, so that a busy moment slows all alike
        for name, job in jobs.items():
            wall, cpu = time.perf_counter(), time.process_time()
            job()
            times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {
        "labels": len(model.consistency.scored),
        "threads": torch.get_num_threads(),
        "seconds": {name: np.median(pairs, axis=0).tolist() for name, pairs in times.items()},
    }


def time_commands(folder):
    commands = ("predict test_embeds.npy", "evaluate test_embeds.npy --labels test.tsv")
    return {command: run(folder, *command.split(), "--device", "cpu")[:3] for command in commands}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, required=True)
    options = parser.parse_args()
    results, folder = Results(options.results), options.results.resolve() / "predict-speed"
    if not (folder / "model" / "model.json").exists():
        prepare(options.data, folder)
    # The commands run first: a child's peak memory starts from that of its parent.
    commands = results.get("predict-commands", time_commands, folder)
    found = results.get("predict-speed", time_prediction, folder)
    print(
        f"{ROWS:,} rows, {FEATURES:,} features, {found['labels']:,} labels in use, "
        f"{found['threads']} thread(s), median of {ROUNDS} rounds\n"
    )
    print("| Job | Seconds (CPU) | Times the products (CPU) |\n|---|---|---|")
    bare_wall, bare_cpu = found["seconds"]["Bare matrix products"]
    for name, (wall, cpu) in found["seconds"].items():
        ratios = f"{wall / bare_wall:.2f} ({cpu / bare_cpu:.2f})"
        print(f"| {name} | {wall:.2f} ({cpu:.2f}) | {ratios} |")
    print("\n| Whole command | Seconds (CPU) | Peak MB |\n|---|---|---|")
    for command, (wall, cpu, megabytes) in commands.items():
        print(f"| `hexlearn {command}` | {wall:.1f} ({cpu:.1f}) | {megabytes:,.0f} |")


if __name__ == "__main__":
    main()
