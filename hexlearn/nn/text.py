"""Encode bags of n-grams, and train their large tables a few rows at a time."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from hexlearn.geometry.points import lift_and_shift
from hexlearn.nn.devices import send
from hexlearn.nn.poincare import geoopt, unit_ball


class NgramEncoder(nn.Module):
    """``b ⊕ lift(x E)``: a weighted sum of n-gram vectors, shifted in hyperbolic space.

    Maps a sparse [batch, vocabulary] matrix to hyperboloid points [1, batch, dim + 1].
    """

    table: Tensor

    def __init__(self, vocabulary: int, dim: int) -> None:
        super().__init__()
        # Random rows keep the similarity of texts, so training starts from TF-IDF's answer.
        self.register_buffer("table", torch.randn(vocabulary, dim) * dim**-0.5)
        self.ball = unit_ball()
        self.shift = geoopt.ManifoldParameter(torch.zeros(dim), manifold=self.ball)

    def place(self, sums: Tensor) -> Tensor:
        """Return the points of [batch, dim] sums of table rows."""
        return lift_and_shift(sums, self.shift)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.place(torch.sparse.mm(inputs, self.table)).unsqueeze(0)


class RowTable:
    """Trains a [rows, dim] table by row-wise Adagrad, touching only the rows that a step uses."""

    def __init__(self, table: Tensor, rate: float) -> None:
        self.table, self._rate = table, rate
        self._squares = table.new_zeros(len(table))
        self._pending: list[tuple[sparse.csr_array, Tensor]] = []

    def state_dict(self) -> dict[str, Tensor]:
        """Return Adagrad's sums of squares. The table belongs to its maker."""
        return {"squares": self._squares}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Undo :meth:`state_dict`."""
        self._squares.copy_(state["squares"])

    def sums(self, bags: sparse.csr_array) -> Tensor:
        """Return ``bags @ table``. :meth:`step` applies the gradient that reaches the result."""
        result = bag_sums(bags, self.table).requires_grad_()
        self._pending.append((bags, result))
        return result

    @torch.no_grad()
    def step(self) -> None:
        """Update the rows that were used since the last step."""
        for bags, result in self._pending:
            if result.grad is None:
                continue
            used, columns = np.unique(bags.indices, return_inverse=True)
            compact = sparse.csr_array(
                (bags.data, columns, bags.indptr), (bags.shape[0], len(used))
            )
            gradients = bag_sums(compact.T.tocsr(), result.grad)
            rows = send(torch.from_numpy(used).long(), self.table.device)
            self._squares[rows] += torch.linalg.vector_norm(gradients, dim=1).square()
            gradients *= (self._squares[rows] + 1e-10).rsqrt().unsqueeze(1)
            self.table.index_add_(0, rows, gradients, alpha=-self._rate)
        self._pending.clear()


def bag_sums(bags: sparse.csr_array, table: Tensor) -> Tensor:
    """Return ``bags @ table`` on the table's device."""
    columns, starts = (
        send(torch.from_numpy(part.astype(np.int64)), table.device)
        for part in (bags.indices, bags.indptr[:-1])
    )
    weights = send(torch.from_numpy(bags.data).to(table.dtype), table.device)
    return nn.functional.embedding_bag(
        columns, table, starts, mode="sum", per_sample_weights=weights
    )
