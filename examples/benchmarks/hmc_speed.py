"""Time a training step on cellcycle_GO against the paper's recipe and its own matrix products.

python examples/benchmarks/hmc_speed.py DATA
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from harness import print_table
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.nn.poincare import geoopt
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.training_set import TrainingSet
from hmc_methods import CPU, Benchmark

ROUNDS = 15


def papers_recipe(rows):
    """Return a function that takes 2 steps: float64, batches of 4, scores by broadcasting."""
    ball, dim = geoopt.PoincareBall(), rows.settings.dim
    inputs, targets = (
        torch.tensor(rows.matrix).double(),
        torch.tensor(rows.targets.toarray()).double(),
    )
    weight = torch.nn.Parameter(torch.randn(dim, inputs.shape[1]).double() / 10)
    shift = geoopt.ManifoldParameter(torch.zeros(dim).double(), manifold=ball)
    anchors = geoopt.ManifoldParameter(
        ball.expmap0(torch.randn(targets.shape[1], dim).double() / 20), manifold=ball
    )
    optimiser = geoopt.optim.RiemannianAdam([weight, shift, anchors], lr=1e-3)
    kept = rows.constraints.kept
    child, parent = torch.tensor(kept.asserted_implications.pairs).long().T
    one, other = torch.tensor(kept.asserted_exclusions.pairs).long().T

    def steps():
        for batch in torch.randperm(len(inputs))[:8].split(4):
            points = ball.expmap0(torch.dropout(inputs[batch], 0.6, True) / 10)
            points = ball.mobius_fn_apply(
                torch.tanh, ball.mobius_add(ball.mobius_matvec(weight, points), shift)
            )
            length = anchors.norm(dim=1)
            centres = anchors * ((1 + length**2) / (2 * length**2))[:, None]
            radii = (1 - length**2) / (2 * length)
            logits = radii - (points[:, None] - centres[None]).norm(dim=2)
            inside = (centres[child] - centres[parent]).norm(dim=1) + radii[child] - radii[parent]
            overlap = radii[one] + radii[other] - (centres[one] - centres[other]).norm(dim=1)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch])
            optimiser.zero_grad()
            (loss + 1e-4 * (inside.relu().sum() + overlap.relu().sum())).backward()
            optimiser.step()

    return steps, 8


def bare_products(rows):
    """Return a function that does an epoch's matrix products, forwards and backwards."""
    settings, count = rows.settings, len(rows.matrix)
    steps = -(-count // settings.batch_size)
    batch, members = count // steps, settings.members
    widths = [rows.matrix.shape[1], *[settings.hidden_width] * settings.hidden_layers, settings.dim]
    shapes = [(members, batch, *widths[i : i + 2], i > 0) for i in range(len(widths) - 1)]
    shapes += [(members, batch, widths[0], settings.dim, False)] * settings.skip
    shapes += [
        (1, members * batch, settings.dim, np.count_nonzero(label_counts(rows.targets)), True)
    ]
    layers = [
        (torch.randn(m, b, i), torch.randn(m, i, o), torch.randn(m, b, o), deep)
        for m, b, i, o, deep in shapes
    ]
    outputs = [[torch.empty_like(tensor) for tensor in layer[:3]] for layer in layers]

    def epoch():
        for _ in range(steps):
            for (inputs, weight, gradient, deep), out in zip(layers, outputs, strict=True):
                torch.bmm(inputs, weight, out=out[2])
                torch.bmm(inputs.mT, gradient, out=out[1])
                if deep:
                    torch.bmm(gradient, weight.mT, out=out[0])

    return epoch, count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    splits = Benchmark(parser.parse_args().data / "hmc/cellcycle_GO", 0).splits
    settings = defaults.for_instances(
        {"sample_ratio": 0.3}, defaults.DataShape.of(splits, Settings())
    )
    rows = TrainingSet.of(splits, splits.train, settings)
    jobs = {
        "hexlearn": (rows.learner(CPU).run_epoch, len(rows.matrix)),
        "bare products": bare_products(rows),
        "paper's recipe": papers_recipe(rows),
    }
    rates = {name: [] for name in jobs}
    for _ in range(ROUNDS):  # in turns, so that a busy moment slows all alike
        for name, (job, instances) in jobs.items():
            start = time.process_time()
            job()
            rates[name].append(instances / (time.process_time() - start))
    rate = {name: np.median(values) for name, values in rates.items()}
    print(f"{torch.get_num_threads()} threads, bfloat16 {settings.mixed_precision}")
    print_table(
        ["Job", "Instances a CPU second", "Times the bare float32 products"],
        [[name, f"{x:,.0f}", f"{rate['bare products'] / x:.2f}"] for name, x in rate.items()],
    )


if __name__ == "__main__":
    main()
