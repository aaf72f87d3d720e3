"""The label head and its loss, for a user's own encoder and loop. ``hexlearn.nn`` exports them."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.planning import Constraints, plan_for_instances, plan_for_ontology
from hexlearn.errors import HexlearnError
from hexlearn.geometry.halfspaces import MAX_OFFSET, signed_distances, unit
from hexlearn.geometry.points import lift
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import as_pairs, pair_keys
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.labels import HalfSpaces, offsets_from_frequencies
from hexlearn.settings import Settings

# Far from the origin, distance grows with the logarithm of the features and scores lose contrast.
_SCALE = 0.25


class HexHead(nn.Module):
    """Maps features [..., in_features] to logits [..., labels], in the order of `graph.labels`.

    A linear map lifts the features into hyperbolic space, where each label is a half-space. Every
    parameter is Euclidean, so any optimiser trains it. It computes in float32, also under autocast.

    Args:
        graph: The labels and their constraints.
        in_features: The width of the encoder's output.
        dim: The dimensions of the space.
        targets: The training labels as an indicator matrix. Give them if you can: labels then
            start at their frequencies, and exclusions are tested as `hexlearn train` tests them.
            Without them every exclusion shapes the loss, and none between siblings is enforced.

    >>> graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")], [("cat", "dog")])
    >>> head = HexHead(graph, in_features=16)
    >>> head(torch.randn(5, 16)).shape
    torch.Size([5, 3])
    """

    enforced: Tensor

    def __init__(
        self, graph: HexGraph, in_features: int, *, dim: int = 128, targets: Any = None
    ) -> None:
        super().__init__()
        if not isinstance(graph, HexGraph):
            raise HexlearnError("graph must be a HexGraph. Make one with hexlearn.build_hex.")
        settings = Settings(dim=dim, mine_implications=False)
        if targets is None:
            kept = graph.sample(1)[0]
            enforced = plan_for_ontology(graph, settings).enforced
            # As if each label were the most specific one of two rows.
            counts, rows = 2 * label_counts(graph.ancestors), 2 * len(graph.labels) + 1
        else:
            constraints, closed = plan_for_instances(graph, _as_sets(targets, graph), settings)
            kept, enforced = constraints.kept, constraints.enforced
            counts, rows = label_counts(closed), closed.shape[0]
        self.graph, self._kept = graph, kept
        self._final_pass: tuple[Tensor, Consistency] | None = None

        # A label starts near its ancestors, so that the balls nest early.
        inherited = graph.ancestors.astype(np.float32) @ torch.randn(len(counts), dim).numpy()
        offsets = offsets_from_frequencies(torch.from_numpy(counts), rows, settings.temperature)
        self.projection = nn.Linear(in_features, dim)
        self.labels = HalfSpaces(unit(torch.from_numpy(inherited)), offsets.float())
        self.log_temperature = nn.Parameter(torch.tensor(math.log(settings.temperature)))
        # In the state, so that a head which is rebuilt without the targets predicts the same.
        flags = np.isin(pair_keys(graph.asserted_exclusions.pairs), pair_keys(enforced))
        self.register_buffer("enforced", torch.from_numpy(flags))

    def forward(self, features: Tensor) -> Tensor:
        """Return the geometry's own logits. Their sigmoid is the score."""
        weight, bias = self.projection.weight.float(), self.projection.bias.float()
        offsets = self.labels.offsets.float().clamp(-MAX_OFFSET, MAX_OFFSET)
        with torch.autocast(features.device.type, enabled=False):
            points = lift(nn.functional.linear(features.float(), weight, bias) * _SCALE)
            depths = signed_distances(points, self.labels.directions.float(), offsets)
            return depths * self.log_temperature.float().exp()

    def scores(self, logits: Tensor) -> Tensor:
        """Return scores that never rise from a parent to its child. They have no gradient.

        >>> head = HexHead(HexGraph.from_edges([("cat", "pet")]), in_features=16)
        >>> head.scores(torch.tensor([[3.0, 0.0]]))
        tensor([[0.5000, 0.5000]])
        """
        _check_width("logits", logits, self.graph)
        raw = logits.detach().float().sigmoid().reshape(-1, logits.shape[-1]).cpu().numpy()
        scores = self._consistency().scores(raw)
        return torch.from_numpy(scores).reshape(logits.shape).to(logits.device)

    def predict(self, logits: Tensor, threshold: float = 0.5) -> Tensor:
        """Return the boolean sets that break no implication and no enforced exclusion.

        >>> head = HexHead(HexGraph.from_edges(exclusions=[("cat", "dog")]), in_features=16)
        >>> head.predict(torch.tensor([[1.0, 2.0]]))
        tensor([[False,  True]])
        """
        scores = self.scores(logits).reshape(-1, logits.shape[-1]).cpu().numpy()
        chosen = self._consistency().choose(scores, threshold)
        return torch.from_numpy(chosen).reshape(logits.shape).to(logits.device)

    def _constraints(self) -> Constraints:
        enforced = self.graph.asserted_exclusions.pairs[self.enforced.cpu().numpy()]
        return Constraints(self._kept, self._kept.sample(0)[0], as_pairs([]), enforced)

    def _consistency(self) -> Consistency:
        enforced = self.enforced.cpu()
        if self._final_pass is None or not self._final_pass[0].equal(enforced):
            counts = np.ones(len(self.graph.labels), np.int64)
            self._final_pass = enforced.clone(), Consistency(self._constraints(), counts)
        return self._final_pass[1]


class HexLoss(nn.Module):
    """Cross-entropy, summed over labels and averaged over rows, plus the constraint loss.

    The constraint loss draws a few hundred constraints at each call, so its cost does not grow
    with the graph. It has no parameters of its own, and follows the head to its device.

    Each constraint has a hinge of the same weight, so the balls lean towards obeying it, and
    `HexHead.predict` gives the guarantee. After `eval()` a call always takes the same constraints.

    Args:
        head: The head whose labels are to obey its graph.
        constraint_weight: The weight of one constraint's violation.

    >>> head = HexHead(HexGraph.from_edges([("cat", "pet")]), in_features=16)
    >>> loss = HexLoss(head)(head(torch.randn(2, 16)), torch.tensor([[1, 1], [0, 1]]))
    >>> loss.backward()
    """

    def __init__(self, head: HexHead, *, constraint_weight: float = 0.1) -> None:
        super().__init__()
        if not isinstance(head, HexHead):
            raise HexlearnError(
                f"HexLoss takes the HexHead itself, not a {type(head).__name__}: HexLoss(head)."
            )
        # Not a submodule: its parameters would be listed, stored and wrapped a second time.
        self._head = (head,)
        self._settings = Settings(constraint_weight=constraint_weight)
        self._on_device: dict[torch.device, ConstraintLoss] = {}

    def forward(
        self,
        logits: Tensor,
        targets: Tensor | np.ndarray,
        sample_weight: Tensor | np.ndarray | None = None,
    ) -> Tensor:
        """Return the loss.

        Args:
            logits: What the head gave.
            targets: From 0 to 1, with ancestors included, as `binarize` gives them. NaN means
                unknown, and adds nothing to the loss.
            sample_weight: A factor for each row's cross-entropy.
        """
        (head,), device = self._head, logits.device
        _check_width("logits", logits, head.graph)
        targets = targets if isinstance(targets, Tensor) else torch.tensor(targets)
        if targets.shape != logits.shape:
            raise HexlearnError(
                f"The targets have the shape {tuple(targets.shape)} and the logits "
                f"{tuple(logits.shape)}. Make the targets with hexlearn.binarize(y, graph)."
            )
        if targets.dtype != torch.bool:
            _check_range(targets)
        if device not in self._on_device:
            self._on_device = {device: ConstraintLoss(head._constraints(), self._settings, device)}
            _warn_if_open(targets, head.graph)  # only now, since it makes the device wait
        with torch.autocast(device.type, enabled=False):
            targets = targets.to(device, torch.float32)
            weights = (~targets.isnan()).float()
            if sample_weight is not None:
                weights *= _row_weights(sample_weight, logits)
            membership = nn.functional.binary_cross_entropy_with_logits(
                logits.float(), targets.nan_to_num(0), weights
            )
            return membership * logits.shape[-1] + self._constraint_term(self._on_device[device])

    def _constraint_term(self, constraints: ConstraintLoss) -> Tensor:
        drawn = constraints.draw(at_random=self.training)
        return constraints.of(*(part.float() for part in self._head[0].labels().take(drawn)))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        state.pop(f"{prefix}ease", None)  # a state that 0.1 saved holds this
        super()._load_from_state_dict(state, prefix, *rest)


def _check_range(targets: Tensor) -> None:
    wrong = (targets < 0) | (targets > 1)
    if wrong.any():
        place = tuple(wrong.nonzero()[0].tolist())
        raise HexlearnError(
            f"The targets hold {targets[place].item():g} at {list(place)}, and must lie from 0 "
            "to 1. Write 0 for false, and NaN for unknown."
        )


def _row_weights(given: Tensor | np.ndarray, logits: Tensor) -> Tensor:
    weights = (given if isinstance(given, Tensor) else torch.tensor(given)).float()
    if weights.shape != logits.shape[:-1] or not (weights.isfinite() & (weights >= 0)).all():
        raise HexlearnError(
            f"sample_weight must have the shape {tuple(logits.shape[:-1])}, a number of at least "
            "0 for each row."
        )
    return weights.to(logits.device).unsqueeze(-1)


def _warn_if_open(targets: Tensor, graph: HexGraph) -> None:
    children, parents = torch.tensor(graph.minimal_implications.pairs.T, device=targets.device)
    if (targets[..., children] > targets[..., parents]).any():
        message = "The targets hold a label without its parent. Close them with hexlearn.binarize."
        warnings.warn(message, stacklevel=3)


def _as_sets(targets: Any, graph: HexGraph) -> sparse.csr_array:
    """Return the cells that are known to be true."""
    if not sparse.issparse(targets):
        targets = np.asarray(targets.cpu().float() if isinstance(targets, Tensor) else targets)
    _check_width("targets", targets, graph)
    values = sparse.csr_array(targets, dtype=np.float32, copy=True)
    if ((values.data < 0) | (values.data > 1)).any():
        raise HexlearnError(
            "The targets must lie from 0 to 1. Write 0 for false, and NaN for unknown."
        )
    values.data = values.data > 0
    values.eliminate_zeros()
    return values


def _check_width(name: str, matrix: Any, graph: HexGraph) -> None:
    if matrix.shape[-1:] != (len(graph.labels),):
        raise HexlearnError(
            f"The {name} have the shape {tuple(matrix.shape)}, and the graph has "
            f"{len(graph.labels):,} labels. Give a column for each, in the order of graph.labels."
        )
