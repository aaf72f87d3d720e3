"""Instance encoders. Each maps [batch, inputs] to hyperboloid points [members, batch, dim + 1]."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hexlearn.geometry.points import lift, lift_and_shift
from hexlearn.nn.layers import Linear, dropout, jitter
from hexlearn.nn.poincare import geoopt, unit_ball
from hexlearn.settings import Settings

# Far from the origin, distance grows with the logarithm of the features and scores lose contrast.
_OUTPUT_SCALE = 0.12
# geoopt keeps float32 points of the ball within this distance of the origin, as a tangent vector.
_LONGEST_TANGENT = math.atanh(0.996)


class Noise(NamedTuple):
    """What disturbs a perceptron in training."""

    input_dropout: float
    input_deviation: float
    dropout: float


class Perceptron(nn.Module):
    """Noisy inputs, then GELU layers with dropout, to [members, batch, outputs].

    Args:
        widths: The number of inputs, then the width of each hidden layer, then the outputs.
        skip: Whether a linear map of the inputs is added to the outputs.
        mixed_precision: Whether training multiplies in bfloat16. The outputs are float32 even so,
            since half precision would put points on the boundary of the ball.
    """

    def __init__(
        self,
        widths: Sequence[int],
        members: int,
        noise: Noise,
        skip: bool,
        mixed_precision: bool = False,
    ) -> None:
        super().__init__()
        self.members, self.noise, self.mixed_precision = members, noise, mixed_precision
        self.layers = nn.ModuleList(Linear(members, *pair) for pair in pairwise(widths))
        self.skip = Linear(members, widths[0], widths[-1]) if skip else None

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.mixed_precision and self.training):
            return self._outputs(inputs)
        with torch.autocast(inputs.device.type, torch.bfloat16):
            return self._outputs(inputs).float()

    def _outputs(self, inputs: Tensor) -> Tensor:
        noise, training = self.noise, self.training
        if inputs.is_sparse:
            values = dropout(inputs.values(), noise.input_dropout, training)
            inputs = torch.sparse_coo_tensor(
                inputs.indices(), values, inputs.shape, is_coalesced=True, check_invariants=False
            )
        else:
            inputs = dropout(inputs.expand(self.members, -1, -1), noise.input_dropout, training)
            inputs = jitter(inputs, noise.input_deviation, training)
        *hidden_layers, last = self.layers
        hidden = inputs
        for layer in hidden_layers:
            hidden = dropout(nn.functional.gelu(layer(hidden)), noise.dropout, training)
        return last(hidden) if self.skip is None else last(hidden) + self.skip(inputs)


class PerceptronEncoder(nn.Module):
    """The default: ``b ⊕ lift(f(x))``, a :class:`Perceptron` then a learned Möbius shift."""

    def __init__(self, perceptron: Perceptron, dim: int) -> None:
        super().__init__()
        self.perceptron, self.ball = perceptron, unit_ball()
        origins = torch.zeros(perceptron.members, 1, dim)
        self.shift = geoopt.ManifoldParameter(origins, manifold=self.ball)

    def forward(self, inputs: Tensor) -> Tensor:
        return lift_and_shift(self.perceptron(inputs) * _OUTPUT_SCALE, self.shift)


class MobiusEncoder(nn.Module):
    """The HMI paper's single layer, ``tanh⊗(W ⊗ x ⊕ b)``.

    Inputs are scaled to about unit length before they enter the ball: at their own length, float32
    would put every row on its rim.
    """

    def __init__(self, inputs: int, dim: int, input_dropout: float) -> None:
        super().__init__()
        self.input_dropout = input_dropout
        self.ball = unit_ball()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(dim, inputs)))
        self.shift = geoopt.ManifoldParameter(torch.zeros(dim), manifold=self.ball)

    def forward(self, inputs: Tensor) -> Tensor:
        features = dropout(inputs.to_dense(), self.input_dropout, self.training)
        # In the origin's tangent space ``W ⊗ x`` is a plain product. The maps to and from there are
        # written out, since geoopt's branch on the curvature, which costs most of a small step.
        tangents = _radial(features * features.shape[1] ** -0.5, _capped) @ self.weight.T
        points = _radial(tangents, lambda length: _capped(length).tanh())
        tangents = _radial(self.ball.mobius_add(points, self.shift), torch.atanh).tanh()
        return lift(_radial(tangents, lambda length: (2 * _capped(length)).sinh())).unsqueeze(0)


def _radial(vectors: Tensor, new_length: Callable[[Tensor], Tensor]) -> Tensor:
    length = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp_min(1e-15)
    return vectors * (new_length(length) / length)


def _capped(length: Tensor) -> Tensor:
    return length.clamp_max(_LONGEST_TANGENT)


def build_perceptron(width: int, settings: Settings) -> Perceptron:
    """Return the default encoder's Euclidean layers for ``width`` inputs."""
    widths = [width, *[settings.hidden_width] * settings.hidden_layers, settings.dim]
    noise = Noise(settings.input_dropout, settings.input_noise, settings.dropout)
    return Perceptron(widths, settings.members, noise, settings.skip, settings.mixed_precision)


def build_encoder(width: int, settings: Settings) -> nn.Module:
    """Return an untrained encoder for ``width`` inputs."""
    if settings.encoder == "mobius":
        return MobiusEncoder(width, settings.dim, settings.input_dropout)
    return PerceptronEncoder(build_perceptron(width, settings), settings.dim)
