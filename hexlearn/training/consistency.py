"""The final pass, which makes scores and predicted sets obey the constraints."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.closure import ancestors
from hexlearn.graph.edges import adjacency
from hexlearn.graph.propagation import Propagator
from hexlearn.training.constraints import Constraints


class Consistency:
    """Gives the guarantee: no score rises along a kept implication, no set breaks a constraint.

    Args:
        counts: Training rows for each label. None stands for a model of an ontology's text.
            That model is taught to find a term's nearest parents, so their ancestors are raised
            to them, where a model of instances has its labels capped by their ancestors.
    """

    def __init__(self, constraints: Constraints, counts: NDArray | None) -> None:
        size, mined = len(constraints.kept.labels), constraints.mined
        implications = np.concatenate([constraints.kept.asserted_implications.pairs, mined])
        self._unseen = None if counts is None else counts == 0
        self._descendants = ancestors(implications, size).T.tocsr()
        if counts is not None:
            # Labels that always come together may imply each other either way round.
            equivalent = mined[counts[mined[:, 0]] == counts[mined[:, 1]]]
            implications = np.concatenate([implications, equivalent[:, ::-1]])
        self._propagator = Propagator(implications, size)
        enforced = constraints.enforced
        self._partners = adjacency(np.concatenate([enforced, enforced[:, ::-1]]), size)

    def scores(self, raw: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return consistent [instances, labels] scores. Exclusions never alter them."""
        if self._unseen is None:
            return self._propagator.raise_ancestors(raw)
        return self._propagator.cap_descendants(np.where(self._unseen, np.float32(0), raw))

    def choose(self, scores: NDArray[np.float32], threshold: float | NDArray) -> NDArray[np.bool_]:
        """Return the labels that reach their ``threshold``, with their ancestors.

        Of two exclusive labels the higher one stays; the other goes, with its descendants.
        """
        chosen = scores >= threshold
        if self._unseen is not None:
            chosen &= ~self._unseen
        chosen = self._propagator.raise_ancestors(chosen)
        rows = np.arange(len(chosen) if self._partners.nnz else 0)
        while len(rows):
            sets = sparse.csr_array(chosen[rows])
            clashes = sparse.csr_array(sets.multiply(sets @ self._partners))
            clashing = np.flatnonzero(clashes.sum(axis=1))
            rows = rows[clashing]
            winners = np.where(clashes[clashing].toarray(), scores[rows], -1).argmax(axis=1)
            chosen[rows] &= ~(self._partners[winners] @ self._descendants).toarray()
        return chosen
