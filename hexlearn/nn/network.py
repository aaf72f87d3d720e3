"""A finished model's tensors: an encoder and the label geometry that its points are scored in."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from hexlearn.data.views import Matrix
from hexlearn.geometry import balls, halfspaces
from hexlearn.geometry.points import to_poincare

_BLOCK_ROWS = 2_048


def as_tensor(matrix: Matrix, device: torch.device) -> Tensor:
    """Return a float32 tensor, sparse if the matrix is."""
    if isinstance(matrix, np.ndarray):
        return torch.tensor(matrix, dtype=torch.float32, device=device)
    entries = sparse.coo_array(matrix)
    positions = torch.from_numpy(np.stack(entries.coords).astype(np.int64))
    values = torch.from_numpy(entries.data.astype(np.float32))
    tensor = torch.sparse_coo_tensor(positions, values, entries.shape, check_invariants=False)
    return tensor.coalesce().to(device)


def encode(encoder: nn.Module, inputs: Matrix, device: torch.device) -> Iterator[Tensor]:
    """Yield hyperboloid points [members, rows, dim + 1] for blocks of rows."""
    for start in range(0, inputs.shape[0], _BLOCK_ROWS):
        block = as_tensor(inputs[start : start + _BLOCK_ROWS], device)
        with torch.no_grad():
            points = encoder(block)
        yield points


def signed_scores(score: str, points: Tensor, directions: Tensor, offsets: Tensor) -> Tensor:
    """Return [..., labels] scores of hyperboloid points, positive inside, by one product."""
    if score == "dot":
        return points[..., :-1] @ directions.T - offsets
    if score == "ball":
        return balls.membership(to_poincare(points), balls.enclosing_balls(directions, offsets))
    return halfspaces.signed_distances(points, directions, offsets)


@dataclass(frozen=True)
class LabelGeometry:
    """Directions [labels, dim], offsets [labels], and how they turn a point into a logit.

    The directions have unit length, except where ``score`` is ``dot``: those are free vectors,
    and ``metric`` says in which space their distances were trained.
    """

    directions: Tensor
    offsets: Tensor
    temperature: float
    score: str
    metric: str = "hyperbolic"

    @property
    def has_balls(self) -> bool:
        """Whether a label is a region. HiddeN's labels are points."""
        return self.score != "dot"

    def logits(self, points: Tensor) -> Tensor:
        """Return [..., labels] logits for hyperboloid points [..., dim + 1]."""
        return signed_scores(self.score, points, self.directions, self.offsets) * self.temperature

    def only(self, labels: NDArray) -> "LabelGeometry":
        """Return the geometry of these labels alone."""
        places = torch.from_numpy(labels)
        return replace(self, directions=self.directions[places], offsets=self.offsets[places])

    def to(self, device: torch.device) -> "LabelGeometry":
        """Return the geometry on a device."""
        return replace(self, directions=self.directions.to(device), offsets=self.offsets.to(device))

    def margins(self, pairs: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return by what angle each pair's first label is inside, and apart from, its second.

        Float32 is too coarse for near-equal directions, so this is decided in float64.
        """
        directions, offsets = self.directions.cpu().double(), self.offsets.cpu().double()
        first, second = torch.from_numpy(pairs.astype(np.int64)).T
        # Small results kept between large temporaries would fragment the heap.
        between = directions.new_empty(len(pairs))
        for start in range(0, len(pairs), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            between[block] = halfspaces.angles(directions[first[block]], directions[second[block]])
        inside = halfspaces.inside_margins(between, offsets[first], offsets[second])
        apart = halfspaces.disjoint_margins(between, offsets[first], offsets[second])
        return inside.numpy(), apart.numpy()

    def depths(self, points: Tensor, pairs: NDArray) -> NDArray[np.float32]:
        """Return how deep the point of each pair's first label lies in the ball of its second.

        ``points`` is [labels, dim + 1]. The depth is a hyperbolic distance, negative outside.
        """
        planes, points = halfspaces.normals(self.directions, self.offsets).cpu(), points.cpu()
        products = planes.new_empty(len(pairs))
        for start in range(0, len(pairs), _BLOCK_ROWS):
            first, second = torch.from_numpy(pairs[start : start + _BLOCK_ROWS].astype(np.int64)).T
            products[start : start + _BLOCK_ROWS] = (points[first] * planes[second]).sum(1)
        return products.asinh().numpy()


@dataclass(frozen=True)
class Network:
    """An encoder in evaluation mode with its labels. It needs no graph network to predict."""

    encoder: nn.Module
    geometry: LabelGeometry

    def points(self, inputs: Matrix) -> Iterator[Tensor]:
        """Yield hyperboloid points [members, rows, dim + 1] for blocks of rows."""
        return encode(self.encoder, inputs, self.geometry.offsets.device)

    def scores(self, inputs: Matrix) -> NDArray[np.float32]:
        """Return the geometry's own [rows, labels] scores: the members' mean probability."""
        return np.concatenate([self.scores_at(points) for points in self.points(inputs)])

    def scores_at(self, points: Tensor) -> NDArray[np.float32]:
        """As :meth:`scores`, for one block of :meth:`points`."""
        total = self.geometry.logits(points[0]).sigmoid_()
        for member in points[1:]:
            total += self.geometry.logits(member).sigmoid_()
        return total.div_(len(points)).cpu().numpy()

    def state_dict(self) -> dict[str, Any]:
        """Return all that training sets."""
        return {"encoder": self.encoder.state_dict(), "geometry": dict(vars(self.geometry))}

    def with_state(self, state: dict[str, Any]) -> "Network":
        """Return a network of this shape, on this device, that holds a :meth:`state_dict`."""
        encoder = copy.deepcopy(self.encoder)
        encoder.load_state_dict(state["encoder"])
        geometry = LabelGeometry(**state["geometry"]).to(self.geometry.offsets.device)
        return Network(encoder, geometry)

    def to(self, device: torch.device) -> "Network":
        """Return a copy on another device, or this network if it is there."""
        if self.geometry.offsets.device == device:
            return self
        return Network(copy.deepcopy(self.encoder).to(device), self.geometry.to(device))
