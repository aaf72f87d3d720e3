"""Balls that nest by construction: each parent's cap grows until it holds its children's.

    t[p] = max(t[p], angle(u[c], u[p]) + t[c] + margin)    over the children c, from the leaves up

Directions are left alone, so gradients reach them through the angles.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hexlearn.geometry.halfspaces import MAX_COSINE, MAX_OFFSET, cap_angles, cap_offsets, unit
from hexlearn.graph.closure import levels
from hexlearn.graph.edges import Pairs

_MARGIN = 1e-3
"""Radians to spare along each edge: far more than float32 loses in a direction or a score."""

_WIDEST = 3.0
"""Training holds caps under this angle. At π a half-space would be the whole space."""

_BLOCK_ENTRIES = 2**17
_STEPS_BACK = 6


class Nesting(nn.Module):
    """The implications among ``size`` labels, ordered so that children come before parents.

    It has no state to save. Nothing in :meth:`forward` or its gradient waits for the device.
    """

    children_of_edges: Tensor
    parents_of_edges: Tensor
    _entries: Tensor
    _columns: Tensor
    _starts: Tensor

    def __init__(self, pairs: Pairs, size: int) -> None:
        super().__init__()
        height = np.zeros(size, np.int64)
        for number, level in enumerate(levels(pairs[:, ::-1], size)):
            height[level] = number
        children, parents = pairs[np.argsort(height[pairs[:, 1]], kind="stable")].T
        self._sizes: list[int] = np.bincount(height[parents], minlength=2)[1:].tolist()
        self._margin = min(_MARGIN, 0.5 / len(self._sizes))
        # A sparse matrix with two entries for each edge and one for each label, row by row.
        rows = np.concatenate([children, parents, np.arange(size)])
        entries = np.argsort(rows, kind="stable")
        for name, values in {
            "children_of_edges": children,
            "parents_of_edges": parents,
            "_entries": entries,
            "_columns": np.concatenate([parents, children, np.arange(size)])[entries],
            "_starts": np.searchsorted(rows[entries], np.arange(size)),
        }.items():
            self.register_buffer(name, torch.from_numpy(values.astype(np.int64)), persistent=False)

    def forward(self, directions: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Return the grown offsets, and by what angle in all the caps would be too wide.

        Add that angle to the loss: a cap that is cut back passes no other gradient on.
        """
        caps = _Growth.apply(directions, cap_angles(offsets).clamp_max(_WIDEST), self)
        return cap_offsets(caps.clamp_max(_WIDEST)), torch.relu(caps - _WIDEST).sum()

    @torch.no_grad()
    def exact(self, directions: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Return float32 unit directions and offsets on the CPU that nest along every edge.

        Where a parent cannot grow any wider, its children shrink. If even points would not fit,
        as before any training they may not, all directions are drawn together until they do.
        """
        children, parents = self.children_of_edges.cpu(), self.parents_of_edges.cpu()
        units, own = unit(directions.cpu().float()), cap_angles(offsets.cpu().double())
        narrowest, widest = cap_angles(torch.tensor([MAX_OFFSET, -MAX_OFFSET]).double())
        while True:
            gaps = _exact_angles(units, children, parents) + self._margin
            edges = self.by_level(children, parents, gaps)
            limits = torch.full_like(own, float(widest))
            for below, above, gap in reversed(edges):
                limits.scatter_reduce_(0, below, limits[above] - gap, "amin")
            if not (limits < narrowest).any():
                caps = _grow(own.clamp(narrowest, _WIDEST), edges)
                return units, cap_offsets(caps.minimum(limits)).float()
            units = unit(units + 0.25 * unit(units.mean(0) + 1e-3))

    @torch.no_grad()
    def apart(self, units: Tensor, offsets: Tensor, exclusions: Pairs, most: float) -> Tensor:
        """Return offsets at which nested balls on the CPU still nest, and exclusive ones are apart.

        Both caps of a pair shrink, with their descendants', by the same share of what they could.
        A pair that would need a larger share than ``most`` is left as it is.
        """
        if not len(exclusions):
            return offsets
        children, parents = self.children_of_edges.cpu(), self.parents_of_edges.cpu()
        gaps = _exact_angles(units, children, parents) + self._margin
        edges, caps = self.by_level(children, parents, gaps), cap_angles(offsets.double())
        narrowest = cap_angles(torch.full_like(caps, MAX_OFFSET))
        slack, ends = caps - _grow(narrowest, edges), torch.from_numpy(exclusions).long().T
        overlaps = caps[ends].sum(0) + _MARGIN - _exact_angles(units, *ends)
        shares = overlaps / slack[ends].sum(0).clamp_min(1e-12)
        shares = shares * ((shares > 0) & (shares <= most))
        wanted = caps[ends] - shares * slack[ends]
        caps.scatter_reduce_(0, ends.flatten(), wanted.flatten(), "amin")
        for below, above, gap in reversed(edges):
            caps.scatter_reduce_(0, below, caps[above] - gap, "amin")
        return cap_offsets(caps).float()

    def by_level(self, *columns: Tensor) -> list[tuple[Tensor, ...]]:
        """Cut tensors that have an entry for each edge into levels, from the leaves up."""
        return list(zip(*(column.split(self._sizes) for column in columns), strict=True))

    def mix(self, directions: Tensor, of_edges: Tensor, of_labels: Tensor) -> Tensor:
        """Return, for each label, a weighted sum of its neighbours' directions and its own."""
        weights = torch.cat([of_edges, of_edges, of_labels]).index_select(0, self._entries)
        return nn.functional.embedding_bag(
            self._columns, directions, self._starts, mode="sum", per_sample_weights=weights
        )


class _Growth(torch.autograd.Function):
    """Autograd would keep two directions for each edge, and a copy of the caps for each level."""

    @staticmethod
    def forward(ctx: Any, directions: Tensor, own: Tensor, nesting: Nesting) -> Tensor:
        children, parents = nesting.children_of_edges, nesting.parents_of_edges
        lengths = torch.linalg.vector_norm(directions, dim=1).clamp_min_(1e-12)
        scales = lengths.index_select(0, children) * lengths.index_select(0, parents)
        cosines = _dots(directions, children, parents).div_(scales).clamp_(-MAX_COSINE, MAX_COSINE)
        gaps = cosines.acos().add_(nesting._margin)
        caps = _grow(own.clone(), nesting.by_level(children, parents, gaps))
        ctx.nesting = nesting
        ctx.save_for_backward(directions, own, caps, gaps, cosines, lengths, scales)
        return caps

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        nesting, (directions, own, caps, gaps, cosines, lengths, scales) = (
            ctx.nesting,
            ctx.saved_tensors,
        )
        children, parents = nesting.children_of_edges, nesting.parents_of_edges
        # A cap's gradient goes to whatever set it, and is shared where several did.
        binding = (caps.index_select(0, children) + gaps == caps.index_select(0, parents)).to(gaps)
        free = (own == caps).to(gaps)
        ties = free.index_add(0, parents, binding).clamp_min_(1)
        by_gaps, by_caps = binding.div_(ties.index_select(0, parents)), gradient.clone()
        for below, above, share in reversed(nesting.by_level(children, parents, by_gaps)):
            by_caps.index_add_(0, below, share.mul_(by_caps.index_select(0, above)))
        by_cosines = -by_gaps * (1 - cosines.square()).rsqrt()
        along = by_cosines * cosines
        radial = torch.zeros_like(own).index_add_(0, children, along).index_add_(0, parents, along)
        by_directions = nesting.mix(directions.detach(), by_cosines / scales, -radial / lengths**2)
        return by_directions, by_caps * free / ties, None


def fit_inside(
    balls: tuple[Tensor, Tensor], wanted: tuple[Tensor, Tensor], pairs: Pairs, movable: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Move some of a set of nested balls towards others, as far as they all stay nested.

    Args:
        balls: The unit directions and the offsets of all labels, on the CPU.
        wanted: The same, as the ``movable`` labels would like them.
        movable: A boolean for each label. No other label changes.
    """
    units, caps = balls[0].clone(), cap_angles(balls[1].double())
    targets, wishes = unit(wanted[0]), cap_angles(wanted[1].double())
    narrowest, widest = cap_angles(torch.tensor([MAX_OFFSET, -MAX_OFFSET]).double()).tolist()
    children, parents = torch.from_numpy(pairs.astype(np.int64)).T
    for level in levels(pairs, len(caps)):  # no edge joins two labels of a level
        waiting = torch.zeros(len(caps), dtype=torch.bool)
        waiting[torch.from_numpy(level[movable[level]])] = True
        for share in [0.5**step for step in range(_STEPS_BACK)] + [0.0]:
            labels, edges = waiting.nonzero()[:, 0], waiting[children] | waiting[parents]
            before, below, above = units[labels], children[edges], parents[edges]
            units[labels] = unit(before.lerp(targets[labels], share)) if share else before
            gaps = _exact_angles(units, below, above) + _MARGIN / 2
            least = torch.full_like(caps, narrowest).scatter_reduce(
                0, above, caps[below] + gaps, "amax"
            )
            most = torch.full_like(caps, widest).scatter_reduce(
                0, below, caps[above] - gaps, "amin"
            )
            fits = waiting & (least <= most)
            caps[fits] = wishes.clamp(least, most)[fits]
            waiting &= ~fits
            units[waiting] = before[waiting[labels]]
    return units, torch.where(torch.from_numpy(movable), cap_offsets(caps).float(), balls[1])


def inherit(directions: Tensor, pairs: Pairs, spread: float) -> Tensor:
    """Return directions that start near their parents', so that no cap has far to grow.

    A child of a root keeps about ``spread`` radians of its own, and each level below half as much.
    """
    units = unit(directions.cpu())
    children, parents = torch.from_numpy(pairs.astype(np.int64)).T
    for depth, level in enumerate(levels(pairs, len(units))[1:]):
        labels = torch.from_numpy(level)
        edges = torch.isin(children, labels)
        sums = torch.zeros_like(units).index_add_(0, children[edges], units[parents[edges]])
        units[labels] = unit(unit(sums[labels]) + spread * 0.5 ** min(depth, 3) * units[labels])
    return units.to(directions.device)


def _grow(caps: Tensor, edges: list[tuple[Tensor, ...]]) -> Tensor:
    for children, parents, gaps in edges:
        caps.scatter_reduce_(0, parents, caps.index_select(0, children).add_(gaps), "amax")
    return caps


def _dots(directions: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Return the dot product of each pair. On the CPU a small block stays in the cache."""
    step = max(1, _BLOCK_ENTRIES // directions.shape[1] if directions.is_cpu else len(first))
    return torch.cat(
        [
            directions.index_select(0, one).mul_(directions.index_select(0, other)).sum(1)
            for one, other in zip(first.split(step), second.split(step), strict=True)
        ]
    )


def _exact_angles(units: Tensor, first: Tensor, second: Tensor) -> Tensor:
    doubles = unit(units.double())
    return _dots(doubles, first, second).clamp_(-1, 1).acos_()
