"""The default membership loss with its gradients written out.

Autograd would make some thirty passes over the label table and the score matrix, each into fresh
memory, and those would cost several times the three matrix products. This makes about half as
many, in place, on one block of labels at a time.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from hexlearn.nn.losses import RowWeights

# Scores in a block. On the CPU a small block stays in the cache; a GPU wants few, large kernels.
_MOST_UNSPLIT, _CPU_BLOCK, _GPU_BLOCK = 2**22, 2**18, 2**25


def label_blocks(points: Tensor, labels: int) -> list[slice]:
    """Cut the labels so that a block's scores for [members, batch, ...] points are bounded."""
    rows = max(1, points.shape[0] * points.shape[1])
    size = max(1, (_CPU_BLOCK if points.device.type == "cpu" else _GPU_BLOCK) // rows)
    if rows * labels <= _MOST_UNSPLIT:
        return [slice(0, labels)]
    return [slice(start, start + size) for start in range(0, labels, size)]


class Gradients(NamedTuple):
    """The gradients with respect to the points, the offsets and the temperature."""

    points: Tensor
    offsets: Tensor
    temperature: Tensor


class FusedCrossEntropy:
    """The weighted cross-entropy of ``T asinh(cosh(a) <u, v> / |u| - sinh(a) time)``."""

    def __init__(self) -> None:
        self._space = torch.empty(0)

    @torch.no_grad()
    def __call__(
        self,
        points: Tensor,
        directions: Tensor,
        offsets: Tensor,
        temperature: Tensor,
        targets: Tensor,
        weights: RowWeights,
        direction_gradients: Tensor,
    ) -> Gradients:
        """Return the small gradients, and write that of ``directions`` in ``direction_gradients``.

        Args:
            points: [members, batch, dim + 1], on the hyperboloid.
            targets: [batch, labels].
        """
        by_points, by_offsets, by_temperature = torch.zeros_like(points), [], 0 * temperature
        for block in label_blocks(points, len(offsets)):
            given = (points, directions[block], offsets[block], temperature, targets[:, block])
            part = self._of_block(*given, weights.of(block), direction_gradients[block])
            by_points += part.points
            by_offsets.append(part.offsets)
            by_temperature += part.temperature
        return Gradients(by_points, torch.cat(by_offsets), by_temperature)

    def _of_block(
        self,
        points: Tensor,
        directions: Tensor,
        offsets: Tensor,
        temperature: Tensor,
        targets: Tensor,
        weights: Tensor,
        direction_gradients: Tensor,
    ) -> Gradients:
        members, batch, labels = len(points), *targets.shape
        if (
            self._space.numel() < 4 * members * batch * labels
            or self._space.device != points.device
        ):
            self._space = points.new_empty(4 * members * batch * labels)
        work = self._space[: 4 * members * batch * labels].view(4, members * batch, labels)
        products, distances, roots, errors = work
        space, time = points.flatten(0, 1).split([directions.shape[1], 1], dim=1)

        lengths = torch.linalg.vector_norm(directions, dim=1)
        cosh, sinh = offsets.cosh(), offsets.sinh()
        stretch = cosh / lengths
        torch.mm(space, directions.T, out=products)
        torch.mul(products, stretch, out=errors).addcmul_(time, sinh, value=-1)
        torch.addcmul(errors.new_ones(()), errors, errors, out=roots).sqrt_()
        torch.abs(errors, out=distances).add_(roots).log_().copysign_(errors)
        torch.mul(distances, temperature, out=errors).sigmoid_()
        errors.view(members, batch, labels).sub_(targets).mul_(weights)
        by_temperature = errors.flatten() @ distances.flatten()

        # From here ``errors`` is the gradient of the sinh of the distance, over the temperature.
        errors.div_(roots)
        by_time = -temperature * (errors @ sinh)
        by_sinh = -temperature * (time.flatten() @ errors)
        errors.mul_(temperature * stretch)
        radial = products.mul_(errors).sum(0)
        torch.mm(errors.T, space, out=direction_gradients)
        direction_gradients.addcmul_(directions, (radial / lengths.square()).unsqueeze(1), value=-1)
        by_points = torch.cat([errors @ directions, by_time.unsqueeze(1)], 1).view_as(points)
        return Gradients(by_points, radial * sinh / cosh + by_sinh * cosh, by_temperature)
