"""One path for each row: a softmax over the paths, and its loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from hexlearn.constraints.paths import leaf_paths
from hexlearn.nn.network import LabelGeometry


class PathLoss(nn.Module):
    """The negative log-probability of a row's most specific label, when each row has one path.

    A path runs from a leaf to the top. ``P(path) ∝ exp(sum of its labels' logits)``, and a label's
    probability is the sum over the paths through it, so siblings share their parent's. A row that
    is labelled to an inner node allows every path through that node, and favours none.

    Args:
        targets: The closed [rows, labels] training labels, which give the paths.
    """

    _paths: Tensor
    _labels: Tensor

    def __init__(self, targets: sparse.csr_array) -> None:
        super().__init__()
        matrix = leaf_paths(targets)
        self._shape = matrix.shape
        for name, places in zip(("_paths", "_labels"), matrix.nonzero(), strict=True):
            self.register_buffer(name, torch.from_numpy(places.astype(np.int64)), persistent=False)

    def forward(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """Return the weighted sum over [members, batch, labels] logits.

        ``weights`` is [batch, 1] or [batch, labels]. A row counts by its largest.
        """
        allowed = self._along_paths(targets) >= targets.sum(-1, keepdim=True)
        chances = self._along_paths(logits).log_softmax(-1)
        return -(chances.masked_fill(~allowed, -torch.inf).logsumexp(-1) * weights.amax(-1)).sum()

    def probabilities(self, logits: Tensor) -> Tensor:
        """Return each label's probability, for [..., labels] logits."""
        chances = self._along_paths(logits).softmax(-1).index_select(-1, self._paths)
        return torch.zeros_like(logits).index_add_(-1, self._labels, chances).clamp_(max=1)

    def scores_at(self, geometry: LabelGeometry, points: Tensor) -> NDArray[np.float32]:
        """Return the members' mean :meth:`probabilities`, for [members, rows, dim + 1] points."""
        self.to(points.device)
        total = sum(self.probabilities(geometry.logits(member)) for member in points)
        assert isinstance(total, Tensor)
        return (total / len(points)).cpu().numpy()

    def _along_paths(self, values: Tensor) -> Tensor:
        sums = values.new_zeros(*values.shape[:-1], self._shape[0])
        return sums.index_add(-1, self._paths, values.index_select(-1, self._labels))
