"""The default membership loss with its gradients written out.

Autograd would make some thirty passes over the label table and the score matrix, each into fresh
memory, and those would cost several times the three matrix products. This makes a third as
many, in place, on one block of labels at a time.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from hexlearn.nn.losses import RowWeights

# Scores in a block. On the CPU a small block stays in the cache; a GPU wants few, large kernels.
_MOST_UNSPLIT, _CPU_BLOCK, _GPU_BLOCK = 2**22, 2**18, 2**25


def label_blocks(points: Tensor, labels: int, unsplit: bool = True) -> list[slice]:
    """Cut the labels so that a block's scores for [members, batch, ...] points are bounded.

    With ``unsplit``, a moderate number of scores stays in one block.
    """
    rows = max(1, points.shape[0] * points.shape[1])
    size = max(1, (_CPU_BLOCK if points.device.type == "cpu" else _GPU_BLOCK) // rows)
    if unsplit and rows * labels <= _MOST_UNSPLIT:
        return [slice(0, labels)]
    return [slice(start, min(start + size, labels)) for start in range(0, labels, size)]


class Gradients(NamedTuple):
    """The gradients with respect to the points, the offsets and the temperature."""

    points: Tensor
    offsets: Tensor
    temperature: Tensor


class FusedCrossEntropy:
    """The weighted cross-entropy of ``T asinh(cosh(a) <u, v> / |u| - sinh(a) time)``.

    Args:
        mixed_precision: Whether the three products take their factors in bfloat16.
    """

    def __init__(self, mixed_precision: bool = False) -> None:
        self._mixed_precision, self._space = mixed_precision, torch.empty(0)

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
        flat, dim = points.flatten(0, 1), directions.shape[1]
        factors = flat.to(torch.bfloat16 if self._mixed_precision else flat.dtype)
        lengths = torch.linalg.vector_norm(directions, dim=1)
        sinh, cosh = offsets.sinh(), offsets.cosh()
        stretch = (cosh / lengths).unsqueeze(1)
        by_points, by_temperature = torch.zeros_like(flat), 0 * temperature
        by_offsets = []
        for block in label_blocks(points, len(offsets), unsplit=False):
            own = directions[block]
            normals = torch.cat([own * stretch[block], -sinh[block, None]], dim=1).to(factors.dtype)
            given = (factors, normals, temperature, targets[:, block], weights.of(block))
            errors, part = self._errors(*given)
            by_temperature += part
            by_points += errors @ normals
            by_space, by_time = (errors.T @ factors).to(flat.dtype).split([dim, 1], dim=1)
            scale = stretch[block] * temperature
            by_block = torch.mul(by_space, scale, out=direction_gradients[block])
            radial = torch.linalg.vecdot(by_block, own)
            by_block.addcmul_(own, (radial / lengths[block] ** 2)[:, None], value=-1)
            by_time = by_time[:, 0] * temperature
            by_offsets.append(radial * sinh[block] / cosh[block] - by_time * cosh[block])
        by_points = by_points.mul_(temperature).view_as(points)
        return Gradients(by_points, torch.cat(by_offsets), by_temperature)

    def _errors(
        self, points: Tensor, normals: Tensor, temperature: Tensor, targets: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the products' gradient over the temperature, and the temperature's gradient."""
        size = 3 * len(points) * len(normals)
        if self._space.numel() < size or self._space.device != points.device:
            self._space = temperature.new_empty(size)
        outside, roots, errors = self._space[:size].view(3, len(points), len(normals))
        if self._mixed_precision:
            outside.copy_(points @ normals.T)
        else:
            torch.mm(points, normals.T, out=outside)
        # -asinh(x) = log(sqrt(1 + x²) - x). The extra millionth keeps that difference above 0.
        torch.addcmul(roots.new_ones(()), outside, outside, value=1 + 1e-6, out=roots).sqrt_()
        torch.sub(roots, outside, out=outside).log_()
        torch.mul(outside, -temperature, out=errors).sigmoid_()
        errors.view(len(points) // max(len(targets), 1), *targets.shape).sub_(targets).mul_(weights)
        by_temperature = -(errors.flatten() @ outside.flatten())
        return errors.div_(roots).to(points.dtype), by_temperature
