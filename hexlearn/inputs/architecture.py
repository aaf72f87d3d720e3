"""Build the modules that settings describe."""

from torch import nn

from hexlearn.nn.encoders import MobiusEncoder, Noise, Perceptron, PerceptronEncoder
from hexlearn.settings import Settings


def build_perceptron(width: int, settings: Settings) -> Perceptron:
    """Return the default encoder's Euclidean layers for ``width`` inputs."""
    widths = [width, *[settings.hidden_width] * settings.hidden_layers, settings.dim]
    noise = Noise(settings.input_dropout, settings.input_noise, settings.dropout)
    return Perceptron(widths, settings.members, noise, settings.skip)


def build_encoder(width: int, settings: Settings) -> nn.Module:
    """Return an untrained encoder for ``width`` inputs."""
    if settings.encoder == "mobius":
        return MobiusEncoder(width, settings.dim, settings.input_dropout)
    return PerceptronEncoder(build_perceptron(width, settings), settings.dim)
