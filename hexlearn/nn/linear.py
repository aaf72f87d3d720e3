"""Linear scores of labels, held as a point among half-spaces."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from hexlearn.geometry.points import lift

MOST_EXACT_LABELS = 4_096
"""Up to here each label has a dimension of its own, and its score is kept exactly."""

# The share of a direction that is the label's own. It keeps the directions independent.
_OWN_SHARE = 0.2
# How far from the origin, in the Klein model, all the boundaries meet.
_REACH = 0.9
_LEAST_TEMPERATURE = 4.0
_SKETCH_DIM, _SKETCH_TEMPERATURE = 1_024, 20.0


class Scorer(NamedTuple):
    """``x W + b``, [rows, labels]. The first rows of ``W`` are dense, and the rest sparse."""

    dense: NDArray[np.float32]
    sparse: sparse.csr_array
    bias: NDArray[np.float32]


class _Shaped(nn.Module):
    """Its buffers take the shapes of the state that is loaded."""

    def _hold(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            self.register_buffer(name, torch.as_tensor(array))

    def _load_from_state_dict(self, state: Any, prefix: str, *others: Any) -> None:
        self._hold(**{name: torch.empty_like(state[prefix + name]) for name in self._buffers})
        super()._load_from_state_dict(state, prefix, *others)


class Placement(_Shaped):
    """Maps [batch, labels] logits to the points [1, batch, dim + 1] that have just those logits.

    A point ``(v, t)`` has the logit ``T asinh(cosh(a) u·v - sinh(a) t)`` in the half-space
    ``(u, a)``. With independent directions ``U``, these equations give ``v = p + t q``, where
    ``U p = sinh(logits / T) / cosh(a)`` and ``U q = tanh(a)``. Then ``t² = 1 + |v|²`` has one
    positive root, since ``|q| < 1``.

    With no ``inverse``, its inputs are space coordinates already.
    """

    inverse: Tensor
    meeting: Tensor
    temperature: Tensor

    def __init__(self) -> None:
        super().__init__()
        self._hold(inverse=torch.zeros(0, 0), meeting=torch.zeros(0), temperature=torch.ones(1))

    @classmethod
    def around(cls, logits: NDArray[np.float32]) -> tuple[Self, Tensor, Tensor]:
        """Return a placement, its directions and its offsets, given the logits of some rows.

        Labels whose scores rise and fall together point the same way, a label that is seldom
        true has a small cap, and the typical row lies near the origin. One dimension is spare.
        """
        scores = torch.from_numpy(logits).double()
        means, size = scores.mean(0), scores.shape[1]
        columns = nn.functional.normalize(scores - means, dim=0)
        cosines = ((1 - _OWN_SHARE) * columns.T @ columns).fill_diagonal_(1)
        directions = torch.linalg.cholesky(cosines)
        eye = torch.eye(size, dtype=torch.float64)
        inverse = torch.linalg.solve_triangular(directions, eye, upper=False).T
        temperature = max(float((means @ inverse).norm()) / _REACH, _LEAST_TEMPERATURE)
        offsets = torch.atanh(-means / temperature)
        inverse, directions = (nn.functional.pad(each, (0, 1)) for each in (inverse, directions))
        placement = cls()
        placement._hold(
            inverse=(inverse / offsets.cosh()[:, None]).float().contiguous(),
            meeting=(offsets.tanh() @ inverse).float(),
            temperature=torch.tensor([temperature]),
        )
        return placement, directions.float().contiguous(), offsets.float()

    def forward(self, logits: Tensor) -> Tensor:
        if not len(self.inverse):
            return lift(logits).unsqueeze(0)
        own, meeting = (logits / self.temperature).sinh() @ self.inverse, self.meeting
        along, room = own @ meeting, 1 - meeting @ meeting
        time = (along + (along.square() + room * (1 + own.square().sum(1))).sqrt()) / room
        return lift(torch.addr(own, time, meeting)).unsqueeze(0)


class LinearEncoder(_Shaped):
    """A :class:`Scorer` of sparse [batch, inputs] rows, then a :class:`Placement`."""

    dense: Tensor
    starts: Tensor
    labels: Tensor
    weights: Tensor
    bias: Tensor

    def __init__(self, scorer: Scorer | None = None, placement: Placement | None = None) -> None:
        super().__init__()
        dense, table, bias = scorer or (np.zeros((0, 0)), sparse.csr_array((0, 0)), np.zeros(0))
        self._hold(dense=np.ascontiguousarray(dense, np.float32), bias=bias.astype(np.float32))
        self._hold(starts=table.indptr.astype(np.int32), labels=table.indices.astype(np.int32))
        self._hold(weights=table.data.astype(np.float32))
        self.placement = placement or Placement()

    @classmethod
    def sketched(cls, scorer: Scorer) -> tuple[Self, Tensor, Tensor, float]:
        """Return an encoder, directions, offsets and a temperature for any number of labels.

        The sparse inputs are hashed, with random signs, into a fixed number of dimensions, which
        keeps their products with the labels' weights to within about 3% of both lengths.
        """
        random, width, edge = np.random.default_rng(0), scorer.sparse.shape[0], len(scorer.dense)
        dim = edge + _SKETCH_DIM + 1
        signs = random.choice(np.array([-1, 1], np.float32), width)
        cells = signs, random.integers(edge, dim - 1, width), np.arange(width + 1)
        hashing = sparse.csr_array(cells, (width, dim))
        vectors = (scorer.sparse.T @ hashing).toarray()
        vectors[:, :edge] = scorer.dense.T
        # The last dimension, where no row goes, gives all the vectors one length.
        lengths = np.linalg.norm(vectors, axis=1)
        longest = float(max(lengths.max(), 1e-6))
        vectors[:, -1] = np.sqrt(np.maximum(longest**2 - lengths**2, 0))
        # Near the origin, the depth in a half-space is linear in the point.
        near, temperature = 1 / _SKETCH_TEMPERATURE, _SKETCH_TEMPERATURE * longest
        dense = (near * np.eye(edge, dim)).astype(np.float32)
        encoder = cls(Scorer(dense, near * hashing, np.zeros(dim, np.float32)))
        offsets = torch.from_numpy(-scorer.bias / temperature).float()
        return encoder, torch.from_numpy(vectors / longest).float(), offsets, temperature

    def extended(self, more: Scorer, temperature: float) -> Self:
        """Return the encoder with a last dimension for each further score.

        The half-space through the origin along such a dimension has that score as its logit.
        """
        placement, count = copy.deepcopy(self.placement), len(more.bias)
        factor = 1.0 if len(placement.inverse) else 1 / temperature
        if len(placement.inverse):
            placement._hold(
                inverse=torch.block_diag(placement.inverse, torch.eye(count)),
                meeting=nn.functional.pad(placement.meeting, (0, count)),
            )
        dense = np.hstack([self.dense.numpy(), factor * more.dense])
        table = sparse.hstack([self._table(), factor * more.sparse], format="csr")
        bias = np.append(self.bias.numpy(), factor * more.bias)
        return type(self)(Scorer(dense, table, bias), placement).eval()

    def _table(self) -> sparse.csr_array:
        stored = tuple(each.cpu().numpy() for each in (self.weights, self.labels, self.starts))
        return sparse.csr_array(stored, (len(self.starts) - 1, len(self.bias)))

    def forward(self, inputs: Tensor) -> Tensor:
        # SciPy multiplies two sparse matrices many times faster than torch.
        (rows, columns), values = inputs.indices().cpu().numpy(), inputs.values().cpu().numpy()
        count, edge = len(inputs), len(self.dense)
        leading, rest = np.zeros((count, edge), np.float32), columns >= edge
        leading[rows[~rest], columns[~rest]] = values[~rest]
        starts = np.searchsorted(rows[rest], np.arange(count + 1)).astype(np.int32)
        entries = values[rest], (columns[rest] - edge).astype(np.int32), starts
        table = self._table()
        sums = (sparse.csr_array(entries, (count, table.shape[0])) @ table).toarray()
        logits, vectors = (torch.from_numpy(each).to(self.bias.device) for each in (sums, leading))
        return self.placement(torch.addmm(logits + self.bias, vectors, self.dense))
