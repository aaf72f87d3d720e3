"""HiddeN's second term, which draws together the labels that come together."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.nn.distances import vector_distances
from hexlearn.settings import Settings

_NEGATIVES, _MOST_PARTNERS, _BLOCK_LABELS = 10, 256, 1_024
_TICKETS = 10_000


class CooccurrenceLoss:
    """``-log softmax(-d)`` of a label's partner, among sampled labels that it meets less often.

    Every label is drawn alike, and its partner by the square of their count. If all pairs were
    drawn alike, chance meetings would outnumber those that the hierarchy causes.
    A step calls :meth:`draw`, embeds those labels along with its own, then calls :meth:`of`.
    """

    def __init__(self, targets: sparse.csr_array, settings: Settings, device: torch.device) -> None:
        self._labels, self._metric = targets.shape[1], settings.label_metric
        keys, counts = _meetings(targets)
        owners, squares = keys // self._labels, counts.astype(np.float64) ** 2
        tickets = np.ceil(_TICKETS * squares / np.bincount(owners, squares)[owners]).astype(int)
        self._keys, self._counts, self._totals = (
            torch.from_numpy(each).to(device) for each in (keys, counts, tickets.cumsum())
        )
        self._tickets = int(tickets.sum())
        self._drawn = settings.constraint_batch if len(self._keys) else 0
        # The authors weigh this mean against a mean over labels. The other term here is a sum.
        self._weight = settings.cooccurrence_weight * self._labels
        self._candidates = torch.ones(0, _NEGATIVES + 1, dtype=torch.bool, device=device)

    def state_dict(self) -> dict[str, Tensor]:
        """Return nothing: training does not change this term."""
        return {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Undo :meth:`state_dict`."""

    def step(self) -> None:
        """Do nothing: this term has no state to update after a step."""

    def draw(self) -> Tensor:
        """Return, for some pairs in turn: a label, its partner, and the labels to beat."""
        keys, counts, size = self._keys, self._counts, self._labels
        if not self._drawn:
            return keys
        tickets = torch.randint(self._tickets, (self._drawn, 1), device=keys.device)
        chosen = torch.searchsorted(self._totals, tickets, right=True)
        label, partner = keys[chosen] // size, keys[chosen] % size
        others = torch.randint(size, (self._drawn, _NEGATIVES), device=keys.device)
        found = torch.searchsorted(keys, label * size + others).clamp_max(len(keys) - 1)
        met = counts[found] * (keys[found] == label * size + others)
        rarer = (met < counts[chosen]) & (others != label)
        self._candidates = torch.cat([torch.ones_like(rarer[:, :1]), rarer], 1)
        return torch.cat([label, partner, others], 1).flatten()

    def of(self, directions: Tensor, offsets: Tensor) -> Tensor:
        """Return the loss, given the vectors of the labels drawn."""
        vectors = directions.view(self._drawn, _NEGATIVES + 2, directions.shape[1])
        nearness = -vector_distances(vectors[:, :1], vectors[:, 1:], self._metric)
        chances = nearness.masked_fill(~self._candidates, -torch.inf).log_softmax(1)
        return -self._weight * chances[:, 0].sum() / max(self._drawn, 1)


def _meetings(targets: sparse.csr_array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return sorted ``label * size + partner`` for the commonest partners, and their counts."""
    rows, size = targets.astype(np.int32), targets.shape[1]
    columns, keys, counts = rows.T.tocsr(), [], []
    for start in range(0, size, _BLOCK_LABELS):
        together = (columns[start : start + _BLOCK_LABELS] @ rows).tocoo()
        order = np.lexsort((-together.data, together.row))
        label, partner = together.row[order].astype(np.int64) + start, together.col[order]
        rank = np.arange(len(label)) - np.searchsorted(label, label)
        kept = (rank <= _MOST_PARTNERS) & (label != partner)
        keys.append((label * size + partner)[kept])
        counts.append(together.data[order][kept].astype(np.int64))
    order = np.argsort(np.concatenate(keys))
    return np.concatenate(keys)[order], np.concatenate(counts)[order]
