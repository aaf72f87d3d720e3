"""What the terms that the ontology states to be opposites say of a parent."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.pairwise import sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.edges import adjacency


class Opposites(Signal):
    """The branches of two opposites mirror each other, and no term lies in both."""

    def columns(self) -> Columns:
        """Return where the edge would mirror one, and where it would join two opposites."""
        stated, above = self.context.facts.opposites, self.context.ancestors
        opposites = adjacency(np.concatenate([stated, stated[:, ::-1]]), self.context.size)
        # What the source already has on both sides is not the new parent's doing.
        barred = sparse.csr_array(above @ opposites > above)
        return {
            "mirrored": sparse_dots(opposites, opposites @ above, self.back) > 0,
            "opposed": sparse_dots(barred, above, self.pairs) > 0,
        }

    def clauses(self) -> Iterator[Clause]:
        """Say which of the two it would do."""
        columns = self.columns()
        for row in rows_of(columns["mirrored"]):
            yield Clause(row, "its opposite lies under the target's opposite")
        for row in rows_of(columns["opposed"]):
            yield Clause(row, "it would lie under two terms that are stated to be opposites", False)
