"""The parts that encoders are made of. A leading axis holds the members of an ensemble."""

import torch
from torch import Tensor, nn


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Return ``torch.dropout``. On the CPU one random word serves eight values, which is faster."""
    if not training or rate == 0:
        return values
    if values.device.type != "cpu":
        return torch.dropout(values, rate, True)
    cut = round(rate * 256)
    words = torch.empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.uint8)[: values.numel()].view(values.shape)
    return values * draws.to(values.dtype).ge_(cut).mul_(256 / (256 - cut))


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
            return torch.stack([torch.sparse.mm(inputs, each) for each in self.weight]) + self.bias
        return torch.baddbmm(self.bias, inputs, self.weight)
