"""Shuffled batches of inputs and dense targets, cut out on the device where the data fit there."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.data.views import Matrix, blocks
from hexlearn.nn.devices import CPU, has_room, send
from hexlearn.nn.layers import with_row_starts

_Reader = Callable[[NDArray, Tensor], Tensor]
"""Returns some rows on the device, given their numbers both on the host and there."""


class Batches:
    """Matrices move to the device once if they fit, or else a batch at a time.

    Sparse ones stay sparse. Nothing here waits for the device.
    """

    def __init__(self, inputs: Matrix, targets: sparse.csr_array, device: torch.device) -> None:
        self._device, self._rows = device, inputs.shape[0]
        self._targets = _SparseRows(targets, device).dense
        self._inputs = (
            _SparseRows(inputs, device).sparse
            if sparse.issparse(inputs)
            else _dense_reader(inputs, device)
        )

    def shuffled(self, size: int, count: int | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield every row once or, given a ``count``, so many batches from pass after pass."""
        if count is None:
            return self._one_pass(size)
        return islice(chain.from_iterable(map(self._one_pass, repeat(size))), count)

    def _one_pass(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """The batches have near-equal sizes: a last small one would be noisy."""
        order, count = torch.randperm(self._rows), -(-self._rows // size)
        resident = send(order, self._device).tensor_split(count)
        for rows, there in zip(order.tensor_split(count), resident, strict=True):
            yield self._inputs(rows.numpy(), there), self._targets(rows.numpy(), there)


class _SparseRows:
    """A CSR matrix whose rows are gathered by tensor operations."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self._width, self._lengths, self._device = matrix.shape[1], np.diff(matrix.indptr), device
        self._home = device if has_room(device, 8 * matrix.nnz) else CPU
        self._pointers = torch.tensor(matrix.indptr, dtype=torch.int64, device=self._home)
        self._columns = torch.tensor(matrix.indices, dtype=torch.int32, device=self._home)
        self._values = torch.tensor(matrix.data, dtype=torch.float32, device=self._home)

    def dense(self, rows: NDArray, there: Tensor) -> Tensor:
        owners, columns, values = self._entries(rows, there)
        places = owners * self._width + columns
        zeros = values.new_zeros(len(rows) * self._width)
        return zeros.scatter_(0, places, values).view(len(rows), self._width)

    def sparse(self, rows: NDArray, there: Tensor) -> Tensor:
        owners, columns, values = self._entries(rows, there)
        places, shape = torch.stack([owners, columns.long()]), (len(rows), self._width)
        batch = torch.sparse_coo_tensor(
            places, values, shape, is_coalesced=True, check_invariants=False
        )
        return with_row_starts(batch, [0, *self._lengths[rows].cumsum().tolist()])

    def _entries(self, rows: NDArray, there: Tensor) -> list[Tensor]:
        # The host knows how many entries there are, so it need not ask the device.
        total = int(self._lengths[rows].sum())
        chosen = there if self._home == self._device else torch.from_numpy(rows)
        ends = self._pointers.index_select(0, chosen + 1)
        lengths = ends - self._pointers.index_select(0, chosen)
        owners = torch.repeat_interleave(lengths, output_size=total)
        entries = (ends - lengths.cumsum(0)).index_select(0, owners)
        entries += torch.arange(total, device=self._home)
        found = (each.index_select(0, entries) for each in (self._columns, self._values))
        return [send(part, self._device) for part in (owners, *found)]


def _dense_reader(matrix: Matrix, device: torch.device) -> _Reader:
    def tensor(block: NDArray) -> Tensor:
        return torch.tensor(block, dtype=torch.float32)

    if device == CPU or not has_room(device, 4 * matrix.shape[0] * matrix.shape[1]):
        return lambda rows, there: send(tensor(matrix[rows]), device)
    resident, start = torch.empty(matrix.shape, device=device), 0
    for block in blocks(matrix):
        resident[start : start + len(block)].copy_(tensor(block))
        start += len(block)
    return lambda rows, there: resident.index_select(0, there)
