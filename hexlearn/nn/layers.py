"""The parts that encoders are made of. A leading axis holds the members of an ensemble."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import torch
from torch import Tensor, nn

_MOST_GATHERED = 2**26


class _Span(NamedTuple):
    start: int
    length: int
    total: int


_SHARE: ContextVar[tuple[_Span, _Span] | None] = ContextVar("share", default=None)
"""The rows of the batch that are being encoded, and their entries if the batch is sparse."""


def with_row_starts(batch: Tensor, starts: Sequence[int]) -> Tensor:
    """Note on a sparse batch where each row's entries start, which spares asking the device."""
    batch.__dict__["row_starts"] = starts
    return batch


@contextmanager
def share_of(inputs: Tensor, rows: slice) -> Iterator[Tensor]:
    """Yield some rows of a batch. In the block they get the noise that they would get in the whole.

    So processes that split a batch between them compute what one process would.
    """
    span = entries = _Span(rows.start, rows.stop - rows.start, len(inputs))
    if span.length == span.total:
        yield inputs
        return
    if inputs.is_sparse:
        places = inputs.indices()
        starts = getattr(inputs, "row_starts", None)
        first, last = (
            int((places[0] < row).sum()) if starts is None else starts[row]
            for row in (rows.start, rows.stop)
        )
        entries = _Span(first, last - first, places.shape[1])
        share = torch.sparse_coo_tensor(
            torch.stack([places[0, first:last] - rows.start, places[1, first:last]]),
            inputs.values()[first:last],
            (span.length, inputs.shape[1]),
            is_coalesced=True,
            check_invariants=False,
        )
    else:
        share = inputs[rows]
    token = _SHARE.set((span, entries))
    try:
        yield share
    finally:
        _SHARE.reset(token)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Return ``torch.dropout``. On the CPU one random word serves eight values, which is faster.

    ``values`` is [..., batch, width], or the entries of a sparse batch.
    """
    if not training or rate == 0:
        return values
    if values.device.type != "cpu":
        draws = _noise(lambda shape: torch.rand(shape, device=values.device), values)
        return values * draws.ge_(rate).div_(1 - rate).to(values.dtype)
    cut = round(rate * 256)
    return values * _noise(_random_bytes, values).to(values.dtype).ge_(cut).mul_(256 / (256 - cut))


def jitter(values: Tensor, deviation: float, training: bool) -> Tensor:
    """Return [..., batch, width] values with Gaussian noise added."""
    if not training or deviation == 0:
        return values
    draws = _noise(lambda shape: values.new_empty(shape).normal_(), values)
    return draws.mul_(deviation).add_(values)


def _noise(draw: Callable[[Sequence[int]], Tensor], like: Tensor) -> Tensor:
    shape, share = list(like.shape), _SHARE.get()
    if share is None:
        return draw(shape)
    axis, span = (0, share[1]) if like.dim() == 1 else (-2, share[0])
    assert shape[axis] == span.length, "the batch must be the last axis but one"
    shape[axis] = span.total
    return draw(shape).narrow(axis, span.start, span.length)


def _random_bytes(shape: Sequence[int]) -> Tensor:
    count = torch.Size(shape).numel()
    words = torch.empty(-(-count // 8), dtype=torch.int64).random_(-(2**63), None)
    return words.view(torch.uint8)[:count].view(shape)


def sparse_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """Return ``inputs @ weight`` for sparse inputs.

    The gradient of ``torch.sparse.mm`` coalesces the transposed inputs, for which the host waits on
    a GPU. Gathering a row of ``weight`` for each entry does not.
    """
    if inputs.device.type == "cpu":
        return torch.sparse.mm(inputs, weight)
    (rows, columns), values = inputs.indices(), inputs.values()
    result = weight.new_zeros(len(inputs), weight.shape[1])
    size = max(1, _MOST_GATHERED // weight.shape[1])
    for start in range(0, max(1, len(values)), size):
        block = slice(start, start + size)
        gathered = weight.index_select(0, columns[block]) * values[block].unsqueeze(1)
        result = result.index_add(0, rows[block], gathered)
    return result


class Linear(nn.Module):
    """One affine map for each member: [members, batch, inputs] to [members, batch, outputs].

    It also takes a sparse [batch, inputs] matrix, which the members share.
    """

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs).uniform_(-bound, bound))

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.is_sparse:
            with torch.autocast(inputs.device.type, enabled=False):
                products = [sparse_product(inputs, each) for each in self.weight]
            return torch.stack(products) + self.bias
        return torch.baddbmm(self.bias, inputs, self.weight)
