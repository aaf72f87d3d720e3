"""Fit L2-regularised linear models by conjugate gradients, many labels at a time.

The weights are a combination of the rows, ``W = Xᵀ A``, so a step costs two products with ``X``
however many columns it has. The rows are centred, which takes away their largest eigenvalue.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

Rows: TypeAlias = NDArray[np.float32] | sparse.csr_array

_LINE_STEPS = 2
# Newton's step trusts the curvature where it stands, so no score may move by more than this.
_LONGEST_MOVE = 3.0
_TINY = 1e-20


class Design:
    """A [rows, columns] matrix, ready to multiply from both sides.

    Attributes:
        mean: Its mean row.
    """

    def __init__(self, rows: Rows) -> None:
        self.times, self.transposed_times = _product(rows), _product(rows.T)
        self.mean = torch.from_numpy(np.asarray(rows.mean(axis=0), np.float32))


class Loss(Protocol):
    """A convex loss of [rows, labels] scores.

    Attributes:
        dims: Those that one problem spans. Labels that are independent take steps of their own.
    """

    dims: tuple[int, ...]

    def at(self, scores: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """Return the gradient, and a function that gives the curvature along a direction."""


class SquaredHinge:
    """``cost * relu(1 ∓ score)²`` for each cell: a support vector machine for each label."""

    dims: tuple[int, ...] = (0,)

    def __init__(self, targets: Tensor, costs: Tensor) -> None:
        self._signs, self._costs = 2 * targets - 1, 2 * costs

    def at(self, scores: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        errors = scores - self._signs
        active = (errors * self._signs).sign_().clamp_(max=0).neg_().mul_(self._costs)
        return errors.mul_(active), lambda move: (move * move).mul_(active).sum(0)


class Softmax:
    """Cross-entropy among the labels, with [rows, 1] costs."""

    dims: tuple[int, ...] = (0, 1)

    def __init__(self, targets: Tensor, costs: Tensor) -> None:
        self._targets, self._costs = targets, costs

    def at(self, scores: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        chances = scores.softmax(1)

        def curvature(move: Tensor) -> Tensor:
            weighted = chances * move
            return ((weighted * move).sum(1) - weighted.sum(1).square()) @ self._costs[:, 0]

        return (chances - self._targets).mul_(self._costs), curvature


class Solution(NamedTuple):
    """[columns, labels] weights, and each label's score for the mean row."""

    weights: Tensor
    at_mean: Tensor


@torch.no_grad()
def solve(
    design: Design, loss: Loss, shape: torch.Size, steps: int, variances: Tensor | None = None
) -> Solution:
    """Minimise ``loss(X W + b) + (Σ W² / variances + Σ b²) / 2``, from zero.

    Args:
        shape: That of the scores.
        variances: [columns, labels]: how large each weight is expected to be. By default, 1.
    """

    def weights_of(duals: Tensor) -> Tensor:
        weights = design.transposed_times(duals - duals.mean(0))
        return weights if variances is None else weights.mul_(variances)

    def scores_of(duals: Tensor) -> Tensor:
        scores = design.times(weights_of(duals))
        return scores.add_(duals.sum(0) - scores.mean(0))

    def dot(first: Tensor, second: Tensor) -> Tensor:
        return (first * second).sum(loss.dims)

    duals, scores, direction, move, earlier = (torch.zeros(shape) for _ in range(5))
    (by_scores, curvature), earlier_size = loss.at(scores), torch.tensor(torch.inf)
    gradient = by_scores
    for _ in range(steps):
        effect = scores_of(gradient)
        size = dot(gradient, effect)
        kept = ((size - dot(earlier, effect)) / (earlier_size + _TINY)).clamp_(min=0)
        direction.mul_(kept).sub_(gradient)
        move.mul_(kept).sub_(effect)
        earlier, earlier_size = gradient, size
        length, longest = dot(direction, move), _LONGEST_MOVE / (move.abs().amax(loss.dims) + _TINY)
        for _ in range(_LINE_STEPS):
            step = -dot(gradient, move) / (curvature(move) + length).clamp_(min=_TINY)
            step = step.clamp_(-longest, longest)
            duals.addcmul_(direction, step)
            by_scores, curvature = loss.at(scores.addcmul_(move, step))
            gradient = by_scores.add_(duals)
    return Solution(weights_of(duals), duals.sum(0))


def _product(matrix: Rows) -> Callable[[Tensor], Tensor]:
    if isinstance(matrix, np.ndarray):
        return torch.from_numpy(matrix).matmul
    rows = sparse.csr_array(matrix)
    columns, starts = (torch.from_numpy(x.astype(np.int32)) for x in (rows.indices, rows.indptr))
    values = torch.from_numpy(rows.data.astype(np.float32))
    return lambda table: nn.functional.embedding_bag(
        columns, table, starts[:-1], mode="sum", per_sample_weights=values
    )
