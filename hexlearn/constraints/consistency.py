"""The final pass, which makes scores and predicted sets obey the constraints."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.paths import on_best_path
from hexlearn.constraints.planning import Constraints
from hexlearn.errors import HexlearnError
from hexlearn.graph.closure import ancestors
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Propagator, sparse_sets


class Consistency:
    """Gives the guarantee: no score rises along a kept implication, no set breaks a constraint.

    Args:
        counts: Training rows for each label. None stands for a model of an ontology's text.
            That model is taught to find a term's nearest parents, so their ancestors are raised
            to them, where a model of instances has its labels capped by their ancestors.
        further: Labels that have no training row, and are scored even so.
        paths: For a model of one path a row, the [paths, labels] that a set must lie within.

    Attributes:
        scored: The labels that can score above 0: they and all their ancestors are trained, or
            among ``further``.
        propagator: Moves scores among those labels.
    """

    def __init__(
        self,
        constraints: Constraints,
        counts: NDArray | None,
        further: NDArray[np.bool_] | None = None,
        paths: sparse.csr_array | None = None,
    ) -> None:
        size, mined = len(constraints.kept.labels), constraints.mined
        implications = np.concatenate([constraints.kept.asserted_implications.pairs, mined])
        closure = ancestors(implications, size)
        self._size, self._caps, self._descendants = size, counts is not None, closure.T.tocsr()
        self.scored, self.paths = np.arange(size), paths
        if counts is not None:
            silent = counts == 0 if further is None else (counts == 0) & ~further
            self.scored = np.flatnonzero(~(closure @ silent))
            # Labels that always come together may imply each other either way round.
            equivalent = mined[counts[mined[:, 0]] == counts[mined[:, 1]]]
            implications = np.concatenate([implications, equivalent[:, ::-1]])
        self.propagator = Propagator(implications, size).among(self.scored)
        enforced = constraints.enforced
        self._partners = adjacency(np.concatenate([enforced, enforced[:, ::-1]]), size)

    def scores(self, raw: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return consistent [instances, labels] scores. Exclusions never alter them.

        ``raw`` has a column for every label, or only for those that are ``scored``.
        """
        if not self._caps:
            return self.propagator.raise_ancestors(raw)
        if len(self.scored) == self._size:
            return self.propagator.cap_descendants(raw)
        if raw.shape[1] == self._size:
            raw = raw.take(self.scored, axis=1)
        scores = np.zeros((len(raw), self._size), raw.dtype)
        scores[:, self.scored] = self.propagator.cap_descendants(raw)
        return scores

    def choose(self, scores: NDArray[np.float32], threshold: float | NDArray) -> NDArray[np.bool_]:
        """Return the predicted sets of consistent scores, as :meth:`complete` makes them."""
        return self.choose_sparse(scores, threshold).toarray()

    def choose_sparse(
        self, scores: NDArray[np.float32], threshold: float | NDArray
    ) -> sparse.csr_array:
        """As :meth:`choose`, as a sparse matrix."""
        return self.complete(sparse_sets(scores >= threshold), lambda labels: scores[:, labels])

    def complete(
        self, reached: sparse.csr_array, scores_of: Callable[[NDArray], NDArray]
    ) -> sparse.csr_array:
        """Return the labels that reached their thresholds, with their ancestors.

        Of two exclusive labels the higher one stays; the other goes, with its descendants.

        Args:
            scores_of: Gives the consistent [instances, some labels] scores.
        """
        chosen = reached @ self._implied
        present = np.bincount(chosen.indices, minlength=self._size) > 0
        labels = np.flatnonzero(present)
        if self.paths is not None:  # no path holds two exclusive labels
            rows = np.repeat(np.arange(chosen.shape[0]), np.diff(chosen.indptr))
            values = scores_of(labels)[rows, np.searchsorted(labels, chosen.indices)]
            return on_best_path(chosen, values, self.paths)
        rivals = labels[self._partners[labels] @ present]
        if not len(rivals):
            return chosen
        partners, below = self._partners[rivals][:, rivals], self._descendants[rivals]
        entered, rivals_below = chosen[:, rivals], below[:, rivals]
        sets, rows, scores = entered, np.arange(chosen.shape[0]), None
        lost = np.zeros(entered.shape, bool)
        while (clashes := sparse.csr_array(sets.multiply(sets @ partners))).nnz:
            scores = scores_of(rivals) if scores is None else scores
            clashing = np.flatnonzero(np.diff(clashes.indptr))
            rows, sets = rows[clashing], sets[clashing]
            winners = np.where(clashes[clashing].toarray(), scores[rows], -1).argmax(axis=1)
            losers = sparse.csr_array(sets.multiply(partners[winners]))
            lost[rows] |= losers.toarray()
            sets = sets > losers @ rivals_below
        return chosen > sparse_sets(lost) @ sparse.csr_array(below.multiply(present))

    @cached_property
    def _implied(self) -> sparse.csr_array:
        """What each label brings into a set: nothing, not even itself, unless it is scored."""
        return adjacency(self.scored[np.stack(self.propagator.closure().nonzero(), 1)], self._size)


def make_consistent(scores: Any, graph: HexGraph) -> NDArray[np.floating]:
    """Return any classifier's probabilities, changed so that no label outscores its parents.

    Each label takes the lowest score among itself and its ancestors, as hexlearn's own do. Scores
    that are consistent already do not change, and exclusions never alter a score.

    Args:
        scores: [rows, labels], from 0 to 1. The columns follow `graph.labels`, unless a DataFrame
            names them by id. They come back in the order given.
        graph: Its implications are enforced.

    >>> graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")])
    >>> make_consistent([[0.9, 0.1, 0.7]], graph)
    array([[0.7, 0.1, 0.7]])
    """
    if not isinstance(graph, HexGraph):
        raise HexlearnError(f"graph must be a HexGraph, not {type(graph).__name__}.")
    size, names = len(graph.labels), getattr(scores, "columns", ())
    places = np.arange(size)
    if any(isinstance(name, str) for name in names):
        if strangers := [name for name in names if name not in graph.index]:
            raise HexlearnError(f"The graph has no label '{strangers[0]}'. Name columns by id.")
        if len(set(names)) < len(names):
            raise HexlearnError("Two columns of the scores have the same name. Keep one of them.")
        places = np.array([graph.index[name] for name in names])
    try:
        given = scores.toarray() if sparse.issparse(scores) else np.asarray(scores)
    except ValueError:
        raise HexlearnError("The rows of the scores differ in length. Give a matrix.") from None
    if given.ndim != 2 or given.shape[1] != len(places):
        raise HexlearnError(
            f"Expected scores of shape (rows, {len(places)}), a column for each of graph.labels, "
            f"not {given.shape}. Of a list with a matrix for each label, as MultiOutputClassifier "
            "gives, take numpy.array(scores)[:, :, 1].T."
        )
    if given.dtype.kind not in "biuf" or not ((given >= 0) & (given <= 1)).all():
        raise HexlearnError("Expected scores from 0 to 1, none NaN. Were logits given instead?")
    # A label that has no column caps nothing, and still passes its ancestors' caps on.
    every = np.ones((len(given), size), given.dtype if given.dtype.kind == "f" else float)
    every[:, places] = given
    return Propagator(graph.minimal_implications.pairs, size).cap_descendants(every)[:, places]
