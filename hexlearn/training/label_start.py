"""Where the labels are before training on instances begins."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hexlearn.data.views import Matrix, blocks
from hexlearn.errors import HexlearnError
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.labels import Vectors
from hexlearn.settings import Settings

_SHRINKAGE_ROWS = 10
# A small data set ends in a few hundred steps, too few for the second term to shape random vectors.
_STEPS_ALONE, _RATE_ALONE = {"vectors": 100, "cascaded": 300}, 0.01
_MOST_FLAT_LABELS = 8_192


def mean_instances(inputs: Matrix, targets: sparse.csr_array, dim: int) -> np.ndarray:
    """Return each label's mean instance in ``dim`` random directions, shrunk where rows are few."""
    projection = torch.randn(inputs.shape[1], dim).numpy()
    projected = np.vstack([block @ projection for block in blocks(inputs)])
    projected -= projected.mean(axis=0)
    counts = label_counts(targets)
    means = (targets.T.astype(np.float32) @ projected) / (counts + _SHRINKAGE_ROWS)[:, None]
    typical = np.linalg.norm(means[counts > 0], axis=1).mean()
    return means / max(typical, 1e-6)


def flat_dimension(targets: sparse.csr_array) -> int:
    """Return the dimension that gives each label with rows an axis of its own."""
    count = int(np.count_nonzero(label_counts(targets)))
    if count > _MOST_FLAT_LABELS:
        raise HexlearnError(
            f"hidden-flat needs a dimension for each of {count:,} labels, and allows "
            f"{_MOST_FLAT_LABELS:,}. Use --preset hidden, or raise min_support in a --config file."
        )
    return max(2, count)


def first_vectors(
    labels: int, loss: CooccurrenceLoss, settings: Settings, device: torch.device
) -> Tensor:
    """Return the identity, or vectors that are fitted to ``loss`` alone."""
    if settings.labels == "identity":
        return torch.eye(labels, settings.dim, device=device)
    vectors = Vectors(torch.randn(labels, settings.dim, device=device) * 0.1 * settings.dim**-0.5)
    optimiser = torch.optim.Adam(vectors.parameters(), _RATE_ALONE)
    for _ in range(_STEPS_ALONE[settings.labels] if settings.cooccurrence_weight else 0):
        optimiser.zero_grad()
        loss.of(*vectors(loss.draw())).backward()
        optimiser.step()
    return vectors.vectors.detach()
