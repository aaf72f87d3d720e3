"""Shuffled batches of inputs and dense targets."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hexlearn.data.instances import Matrix
from hexlearn.nn.network import as_tensor

_MAX_RESIDENT_ENTRIES = 50_000_000


class Batches:
    """Small matrices move to the device once. Large ones stay put and move a batch at a time."""

    def __init__(self, inputs: Matrix, targets: sparse.csr_array, device: torch.device) -> None:
        self._device, self._rows = device, inputs.shape[0]
        self._inputs: Matrix | Tensor = inputs
        self._targets: Matrix | Tensor = targets
        if isinstance(inputs, np.ndarray) and inputs.size <= _MAX_RESIDENT_ENTRIES:
            self._inputs = as_tensor(inputs, device)
        if self._rows * targets.shape[1] <= _MAX_RESIDENT_ENTRIES:
            self._targets = as_tensor(targets.toarray(), device)

    def shuffled(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield every row once, in batches of near-equal size: a last small one would be noisy."""
        order, count = torch.randperm(self._rows), -(-self._rows // size)
        resident = order.to(self._device).tensor_split(count)
        for rows, there in zip(order.tensor_split(count), resident, strict=True):
            inputs, targets = (
                source.index_select(0, there)
                if isinstance(source, Tensor)
                else as_tensor(source[rows.numpy()], self._device)
                for source in (self._inputs, self._targets)
            )
            yield inputs, targets.to_dense()
