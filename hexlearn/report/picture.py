"""What the disk shows: which labels, where, and how far that can be believed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.errors import plural
from hexlearn.geometry.halfspaces import cap_angles
from hexlearn.geometry.points import to_poincare
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import Edges, Pairs, adjacency, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder, display_name
from hexlearn.graph.mining import minimal_mined_implications
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.nn.distances import label_points
from hexlearn.nn.network import LabelGeometry
from hexlearn.report.layout import BallRelations, arrange, circular_layout
from hexlearn_ontologies.records import Term

_MOST_LABELS, _MOST_PROJECTED_BALLS = 24, 16
_PER_ANCESTOR = 0.42
_FIRST_CHILDREN = 4
_PER_LEVEL = 0.5


@dataclass(frozen=True)
class ShownConstraints:
    """The constraints of one kind between the labels shown.

    Attributes:
        holding: Those that hold in the model.
        drawn: Those that hold in the model and in the picture.
        spurious: Those that hold in the picture only.
    """

    stated: int
    holding: int
    drawn: int
    spurious: int


@dataclass(frozen=True)
class DiskBalls:
    """Each label covers the rim for ``spans`` radians to either side of its centre.

    Attributes:
        leaking: Whether a label's ball sticks out of a parent's, in the model.
    """

    centres: NDArray
    spans: NDArray
    leaking: NDArray[np.bool_]
    implications: ShownConstraints
    exclusions: ShownConstraints


@dataclass(frozen=True)
class Picture:
    """Some labels, the most important first, as balls or as complex points of the unit disk.

    Attributes:
        edges: The implications, between places in ``terms``.
        exact: Whether the disk is the model's own space.
        root: The top of the branch, or None for the whole graph.
        branch_size: The labels in that branch, shown or not.
    """

    terms: tuple[Term, ...]
    edges: Pairs
    shapes: DiskBalls | NDArray[np.complex128]
    dim: int
    exact: bool
    root: Term | None
    branch_size: int

    @property
    def title(self) -> str:
        """Whether this is a projection, and of what."""
        count = f"{len(self.terms):,}"
        count += f" of {self.branch_size:,}" if len(self.terms) < self.branch_size else ""
        how = "Exact picture" if self.exact else f"Projection from {self.dim:,} dimensions"
        return f"{how}: {count} {plural(self.branch_size, 'label[|s]')}" + (
            f" under {display_name(self.root)}" if self.root else ""
        )


def shown_graph(model: Model) -> HexGraph:
    """Return the model's graph. If it has no hierarchy, that of the training rows stands in."""
    graph = model.graph
    if not isinstance(model, Classifier) or len(graph.asserted_implications):
        return graph
    found = minimal_mined_implications(model.targets, graph)
    return graph.with_edges(Edges.of({"cooccurrence": found}))


def arcs_of(geometry: LabelGeometry) -> tuple[NDArray, NDArray]:
    """Return the centre and the span of each ball on the rim, for a model of two dimensions."""
    across, up = geometry.directions.double().numpy().T
    return np.arctan2(up, across), cap_angles(geometry.offsets.double()).numpy()


def picture_of(model: Model, root: str | None = None) -> Picture:
    """Place the labels of ``root``'s branch, or of the largest one."""
    graph, geometry = shown_graph(model), model.network.geometry
    targets = model.targets if isinstance(model, Classifier) else None
    dim = geometry.directions.shape[1]
    # Text is fitted to rank parents. Its balls all overlap, and a projection of that says nothing.
    as_points = not geometry.has_balls or (targets is None and dim > 2)
    room = _MOST_LABELS if as_points or dim == 2 else _MOST_PROJECTED_BALLS
    chosen, top, branch_size = choose_labels(graph, targets, root, room)
    labels = np.array(chosen)
    implied = _among(graph.minimal_implications.pairs, labels, len(graph.labels))
    above = graph.ancestors[labels][:, labels].toarray()
    return Picture(
        tuple(graph.terms[label] for label in chosen),
        as_pairs(np.argwhere(implied)),
        _points(model, labels, above) if as_points else _balls(model, labels, implied, above),
        dim,
        dim == 2 and geometry.metric != "euclidean",
        None if top is None else graph.terms[top],
        branch_size,
    )


def _among(pairs: Pairs, labels: NDArray, size: int) -> NDArray[np.bool_]:
    return adjacency(pairs, size)[labels][:, labels].toarray()


def _balls(model: Model, labels: NDArray, implied: NDArray, above: NDArray) -> DiskBalls:
    geometry, constraints, count = model.network.geometry, model.constraints, len(labels)
    pairs = np.stack(np.meshgrid(labels, labels, indexing="ij"), axis=-1).reshape(-1, 2)
    others = ~np.eye(count, dtype=bool)
    true = BallRelations(
        *((m >= 0).reshape(count, count) & others for m in geometry.margins(pairs))
    )
    exclusions = [constraints.enforced, model.graph.facts.asserted_exclusions.pairs]
    excluded = _among(np.concatenate(exclusions), labels, len(model.graph.labels))
    stated = BallRelations(implied, excluded | excluded.T)

    if geometry.directions.shape[1] == 2:
        centres, spans = arcs_of(geometry.only(labels))
    else:
        entailed = BallRelations(above & others, above @ stated.apart @ above.T)
        centres, spans = arrange(true, stated, entailed)
    drawn = BallRelations.of_arcs(centres, spans)
    return DiskBalls(
        centres,
        spans,
        (implied & ~true.inside).any(axis=1),
        _count_shown(implied, true.inside, drawn.inside),
        _count_shown(np.triu(stated.apart), true.apart, drawn.apart),
    )


def _count_shown(stated: NDArray, true: NDArray, drawn: NDArray) -> ShownConstraints:
    cases = (stated, stated & true, stated & true & drawn, stated & ~true & drawn)
    return ShownConstraints(*(int(each.sum()) for each in cases))


def _points(model: Model, labels: NDArray, above: NDArray[np.bool_]) -> NDArray[np.complex128]:
    """A point keeps its distance from the origin. A ball, which has none, takes its depth."""
    geometry = model.network.geometry
    if not geometry.has_balls:
        points = to_poincare(label_points(geometry)[labels]).numpy()
        if points.shape[1] == 2:
            return points @ np.array([1, 1j])
        radii = np.linalg.norm(points, axis=1)
    else:
        depths = above.sum(axis=1) - 1 + (not above.all(axis=0).any())
        radii = np.tanh(_PER_ANCESTOR * depths + 1e-6)  # a root too keeps an angle, for its name
    return radii * np.exp(1j * circular_layout(geometry.directions[labels].double().numpy()))


def choose_labels(
    graph: HexGraph, targets: sparse.csr_array | None, root: str | None, room: int
) -> tuple[list[int], int | None, int]:
    """Return labels in order of importance, the root of their branch, and that branch's size.

    With no ``root``, a graph that does not fit gives its largest branch, if that fills the room.
    The choice never looks at the geometry, so it cannot flatter it.
    """
    size = len(graph.labels)
    children = adjacency(graph.minimal_implications.pairs[:, ::-1], size)
    below = graph.ancestors.sum(axis=0)
    weights = below / (size + 1) + (0 if targets is None else label_counts(targets))
    top = None if root is None else LabelFinder(graph).find(root)
    if top is None and size > room and below.max() >= room:
        top = int(below.argmax())
    tops = np.flatnonzero(np.diff(graph.ancestors.indptr) == 1).tolist() if top is None else [top]
    return _grow(tops, children, weights, room), top, size if top is None else int(below[top])


def _grow(tops: list[int], children: sparse.csr_array, weights: np.ndarray, room: int) -> list[int]:
    """Take the weightiest label under those taken, but let no family crowd out the next level."""
    waiting: dict[int, tuple[bool, float, int]] = {}
    levels: dict[int, int] = {}

    def offer(family: list[int], level: int) -> None:
        for place, label in enumerate(sorted(family, key=lambda label: -weights[label])):
            if label not in waiting and label not in levels:
                merit = weights[label] * _PER_LEVEL**level
                waiting[label] = (place >= _FIRST_CHILDREN, -merit, level)

    offer(tops, 0)
    while waiting and len(levels) < room:
        label = min(waiting, key=waiting.__getitem__)
        levels[label] = waiting.pop(label)[2]
        offer(children[[label]].indices.tolist(), levels[label] + 1)
    return list(levels)
