"""The linear models that are blended. Each reads one view of the rows, and suits other data.

========== ==============================================================================
``TEXT``   The cosine with the label's text, as the GNN starts it. It needs no rows.
``MEAN``   The cosine with the mean of the label's rows, which is best when they are few.
``MARGIN`` A support vector machine.
``SPARSE`` The same, with the penalty on each weight set by the last one's size, twice.
           Small weights vanish, as under an L1 penalty, which is best where few words decide.
``CHOICE`` Softmax regression among the paths, on pretrained vectors.
========== ==============================================================================
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.encoders.tfidf import unit_rows
from hexlearn.training.linear.examples import COLUMNS, NGRAMS, VECTORS, Examples
from hexlearn.training.linear.solver import Design, Rows, Softmax, Solution, SquaredHinge, solve

TEXT, MEAN, MARGIN, CHOICE = "label text", "mean row", "margin", "choice"
SPARSE = ("sparse", "sparser")

Key = tuple[str, str]
"""A kind of expert, and the view that it reads."""

_MARGIN_COST, _SPARSE_COST, _CHOICE_COST = 1.0, 0.3, 50.0
_MARGIN_STEPS, _SPARSE_STEPS, _CHOICE_STEPS = 10, 6, 20
# Where labels compete, their scores are compared, so each must lie closer to its optimum.
_COMPETING_STEPS = 20
# Small enough for a block's scores to stay in the processor's cache.
_BLOCK_LABELS = 64
# A weight below this share of its label's root mean square is dropped.
_NEGLIGIBLE = 0.2


class Expert(NamedTuple):
    """[columns, labels] weights, and a bias for each label."""

    weights: Rows
    bias: NDArray[np.float32]

    def scores(self, rows: Rows) -> NDArray[np.float32]:
        """Return the [rows, labels] scores."""
        sums = rows @ self.weights
        return (sums if isinstance(sums, np.ndarray) else sums.toarray()) + self.bias

    def centred(self, mean_row: NDArray, labels: NDArray[np.bool_] | bool) -> "Expert":
        """Return the expert with a mean score of 0 for some labels."""
        return Expert(self.weights, np.where(labels, -(mean_row @ self.weights), self.bias))


def fit_experts(
    examples: Examples, wanted: Collection[Key], start: sparse.csr_array, ends: NDArray | None
) -> dict[Key, Expert]:
    """Fit the ``wanted`` experts.

    Args:
        start: [labels, labels]: how much of each other label's text a label starts from.
        ends: With one path a row, the most specific label of each path.
    """
    found, size = dict[Key, Expert](), examples.truth.shape[1]
    texts = np.flatnonzero(examples.describes >= 0)
    cells = np.ones(len(texts), np.float32), (examples.describes[texts], texts)
    own_texts = sparse.csr_array(cells, (size, len(examples)))
    given = examples.describes < 0 if len(texts) < len(examples) else examples.describes >= 0
    for view, rows in examples.views.items():
        own: dict[str, Expert] = {}
        if (TEXT, view) in wanted:
            own[TEXT] = _cosines(start @ _unit(own_texts @ rows))
        if (MEAN, view) in wanted:
            own[MEAN] = _cosines(sparse.csr_array(examples.truth.T * examples.weights) @ rows)
        if (MARGIN, view) in wanted:
            rounds = sum((kind, view) in wanted for kind in SPARSE)
            learners = examples.take(np.flatnonzero(given)) if view == COLUMNS else examples
            own |= _margins(learners, view, rounds, balanced=ends is None)
        if (CHOICE, view) in wanted and ends is not None:
            own[CHOICE] = _choice(examples, ends)
        # Among paths only the ends compete as they are. A label above them adds its departure from
        # the usual, so that long paths are on a par with short ones.
        inner = False if ends is None else ~np.isin(np.arange(size), ends)
        mean_row = (given / given.sum()).astype(np.float32) @ rows
        for kind, expert in own.items():
            uncalibrated = ends is None and kind in (TEXT, MEAN)
            found[kind, view] = expert.centred(mean_row, uncalibrated or inner)
    return found


def _unit(rows: Rows) -> Rows:
    if isinstance(rows, np.ndarray):
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit_rows(sparse.csr_array(rows))


def _cosines(vectors: Rows) -> Expert:
    columns = _unit(vectors).T
    weights = columns if isinstance(columns, np.ndarray) else sparse.csr_array(columns)
    return Expert(weights, np.zeros(vectors.shape[0], np.float32))


def _margins(examples: Examples, view: str, rounds: int, balanced: bool) -> dict[str, Expert]:
    """Fit ``MARGIN``, and so many of ``SPARSE``. Where labels compete, they need less balancing."""
    rows, parts = examples.views[view], defaultdict[str, list[Expert]](list)
    design, size = Design(rows), examples.truth.shape[1]
    squares = torch.from_numpy(np.asarray((rows * rows).mean(axis=0), np.float32))
    # What one row alone has could only memorise that row.
    shared = torch.from_numpy(np.asarray((rows != 0).sum(axis=0)) > 1).float().unsqueeze(1)

    def solutions(targets: Tensor, known: Tensor) -> Iterator[Solution]:
        true = (targets * known).sum(0)
        rarity = ((known.sum(0) - true) / true.clamp_min(1e-6)).clamp_min(1)

        def loss(cost: float, power: float) -> SquaredHinge:
            return SquaredHinge(targets, cost * known * (1 + targets * (rarity**power - 1)))

        steps = _MARGIN_STEPS if balanced else _COMPETING_STEPS
        last = solve(design, loss(_MARGIN_COST, balanced / 2), targets.shape, steps)
        yield last
        for power in (2, 1)[:rounds]:
            variances = last.weights.abs().pow_(power).mul_(shared)
            variances /= (squares @ variances).clamp_min(1e-12)
            hinge = loss(_SPARSE_COST, (1 + balanced) / 2)
            yield (last := solve(design, hinge, targets.shape, _SPARSE_STEPS, variances))

    for first in range(0, size, _BLOCK_LABELS):
        block = solutions(*examples.cells(slice(first, first + _BLOCK_LABELS)))
        for kind, solution in zip((MARGIN, *SPARSE), block, strict=False):
            parts[kind].append(_expert(solution, design, thin=view == NGRAMS))
    return {kind: _side_by_side(blocks) for kind, blocks in parts.items()}


def _choice(examples: Examples, ends: NDArray) -> Expert:
    whole = examples.take(np.flatnonzero(examples.ends >= 0))
    design, targets = Design(whole.views[VECTORS]), whole.cells(ends)[0]
    loss = Softmax(targets, _CHOICE_COST * torch.from_numpy(whole.weights).unsqueeze(1))
    found = _expert(solve(design, loss, targets.shape, _CHOICE_STEPS), design, thin=False)
    to_labels = sparse.eye_array(examples.truth.shape[1], dtype=np.float32, format="csr")[ends]
    return Expert(found.weights @ to_labels, found.bias @ to_labels)


def _expert(solution: Solution, design: Design, thin: bool) -> Expert:
    weights: Rows = solution.weights.numpy()
    if thin:
        floor = _NEGLIGIBLE * solution.weights.square().mean(0).sqrt_().numpy()
        kept = np.abs(weights) > floor
        places = np.flatnonzero(kept)
        starts = np.concatenate([[0], np.count_nonzero(kept, axis=1).cumsum()]).astype(np.int32)
        labels = (places % kept.shape[1]).astype(np.int32)
        weights = sparse.csr_array((weights.ravel()[places], labels, starts), kept.shape)
    return Expert(weights, solution.at_mean.numpy() - design.mean.numpy() @ weights)


def _side_by_side(blocks: list[Expert]) -> Expert:
    weights, biases = zip(*blocks, strict=True)
    dense = isinstance(weights[0], np.ndarray)
    joined = np.hstack(weights) if dense else sparse.hstack(weights, format="csr")
    return Expert(joined, np.concatenate(biases))
