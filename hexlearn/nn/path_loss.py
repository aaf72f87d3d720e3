"""One path for each row: a softmax over the paths, and its loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from hexlearn.constraints.paths import leaf_paths
from hexlearn.nn.network import LabelGeometry

_BARRED = 1e6


class PathLoss(nn.Module):
    """The negative log-probability of a row's most specific label, when each row has one path.

    A path runs from a leaf to the top. ``P(path) ∝ exp(sum of its labels' logits)``, and a label's
    probability is the sum over the paths through it, so siblings share their parent's. A row that
    is labelled to an inner node allows every path through that node, and favours none.

    Args:
        targets: The closed [rows, labels] training labels, which give the paths.
    """

    def __init__(self, targets: sparse.csr_array) -> None:
        super().__init__()
        paths = leaf_paths(targets)
        self._along_paths, self._through_labels = _Sums(paths), _Sums(sparse.csr_array(paths.T))

    def forward(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """Return the weighted sum over [members, batch, labels] logits.

        ``weights`` is [batch, 1] or [batch, labels]. A row counts by its largest.
        """
        # How many of the row's labels each path lacks. With one, it is all but impossible.
        lacking = targets.sum(-1, keepdim=True) - self._along_paths(targets)
        scores = self._along_paths(logits)
        allowed = scores.add(lacking.clamp_(max=1), alpha=-_BARRED)
        return ((_log_sum_exp(scores) - _log_sum_exp(allowed)) * weights.amax(-1)).sum()

    def probabilities(self, logits: Tensor) -> Tensor:
        """Return each label's probability, for [..., labels] logits."""
        return self._through_labels(self._along_paths(logits).softmax(-1)).clamp_(max=1)

    def scores_at(self, geometry: LabelGeometry, points: Tensor) -> NDArray[np.float32]:
        """Return the members' mean :meth:`probabilities`, for [members, rows, dim + 1] points."""
        self.to(points.device)
        total = sum(self.probabilities(geometry.logits(member)) for member in points)
        assert isinstance(total, Tensor)
        return (total / len(points)).cpu().numpy()


class _Sums(nn.Module):
    """Multiplies [..., columns] by the transpose of a 0/1 matrix, in time for its entries."""

    _columns: Tensor
    _starts: Tensor

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        for name, places in (("_columns", matrix.indices), ("_starts", matrix.indptr[:-1])):
            self.register_buffer(name, torch.from_numpy(places.astype(np.int64)), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        # With the rows innermost, each entry adds one whole vector.
        table = values.flatten(end_dim=-2).T.contiguous()
        sums = nn.functional.embedding_bag(self._columns, table, self._starts, mode="sum")
        return sums.T.contiguous().unflatten(0, values.shape[:-1])


def _log_sum_exp(scores: Tensor) -> Tensor:
    """``torch.logsumexp`` of the last dimension, with fewer passes over the scores."""
    best = scores.argmax(-1, keepdim=True)
    return (scores.gather(-1, best) - scores.log_softmax(-1).gather(-1, best)).squeeze(-1)
