"""Whether the source has what sets the target apart from the target's own parents."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import (
    among,
    distinct,
    expand,
    lengths,
    lowest_share,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.term_text import flags
from hexlearn.encoders.tfidf import idf, tfidf
from hexlearn.graph.edges import Pairs, adjacency, as_pairs, lookup

_STEM = 6
_LIKELIEST = 3
_ALL = 0.99


class Differentia(Signal):
    """A "ciliated cell" is a cell with a further word. So is any cell whose text has that word.

    Words are compared by their first letters, so that "epithelium" meets "epithelial".
    """

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the children of a term's ancestors whose further words its text has."""
        if context.relation == "part_of":
            return as_pairs([])
        pairs = context.table(_Table).matches
        holds = context.holds(pairs)
        hits, cases = (
            np.bincount(pairs[:, 1], each, context.size) for each in (holds, holds | True)
        )
        pairs, shares = pairs[~holds], (hits + 0.5) / (cases + 1)
        return pairs[ranks_within(pairs[:, 0], shares[pairs[:, 1]]) < _LIKELIEST]

    def columns(self) -> Columns:
        """Return how much of those words the source has, and where, and how far that tells."""
        context, table, back = self.context, self._table, self.back
        own, above = table.own, context.kinds.ancestors
        linked = adjacency(context.kinds.other_edges, context.size)
        inherited = (above @ table.names).sign()
        kin = row_means(context.members) @ table.definitions
        holds = context.holds(table.matches)
        hits, cases = (
            np.bincount(table.matches[:, 1], each, context.size)[self.targets]
            for each in (holds, holds | True)
        )
        matched, defined = self._matched, table.defining
        return {
            "differentia in name": self._in_name,
            "differentia in synonyms": sparse_dots(own, table.titles, back),
            "differentia in definition": sparse_dots(own, table.definitions, back),
            "differentia in ancestors": sparse_dots(own, inherited, back),
            "differentia in related terms": sparse_dots(own, (linked @ table.names).sign(), back),
            "target has no differentia": lengths(own)[self.targets] == 0,
            "differentia met": matched,
            "differentia met in name": matched & (self._in_name > _ALL),
            "differentia holds": matched * lowest_share(hits, cases),
            "differentia fails": matched * lowest_share(np.maximum(cases - hits - 1, 0), cases),
            "target's defining words": sparse_dots(defined, table.texts, back),
            "own words in target's children": sparse_dots(own, kin, self.pairs),
            "own words in target": sparse_dots(own, table.texts, self.pairs),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the shared parent, and the words."""
        if self.context.relation == "part_of":
            return
        names, parents = self.text.name_tokens, self.context.parents
        for row in rows_of(self._matched):
            source, target = self.pairs[row]
            above = parents.indices[parents.indptr[target] : parents.indptr[target + 1]].tolist()
            known = {word[:_STEM] for parent in above for word in names[parent]}
            words = " ".join(word for word in names[target] if word[:_STEM] not in known)
            where = "name" if self._in_name[row] > _ALL else "text"
            if not set(names[target]) <= set(names[source]):
                under = " and ".join(map(self.name, above))
                said = f"like the target it lies under {under}, and its {where} has '{words}'"
                yield Clause(row, said)

    @property
    def _table(self) -> "_Table":
        return self.context.table(_Table)

    @cached_property
    def _in_name(self) -> NDArray:
        return sparse_dots(self._table.own, self._table.names, self.back)

    @cached_property
    def _matched(self) -> NDArray[np.bool_]:
        return among(self.pairs, self._table.matches)


class _Table:
    """The stems of each label's ``names``, ``titles``, ``definitions`` and all its ``texts``.

    Attributes:
        own: Weights, with a sum of 1, of the stems in a label's name that no parent's name has.
        defining: The same for its definition, against all its parents' text.
        matches: The pairs where the source has the target's parents, and its text all of ``own``.
    """

    def __init__(self, context: GraphContext) -> None:
        text, index = context.term_text, dict[str, int]()
        stems = [[index.setdefault(word[:_STEM], len(index))] for word in text.vocabulary or [""]]
        self.names, self.titles, self.definitions = (
            (words @ flags(stems, len(index))).sign()
            for words in (text.name_words, text.title_words, text.definition_words)
        )
        self.texts = (self.titles + self.definitions).sign()
        self._uses = self.texts.sum(axis=0)
        weights, parents = idf(self._uses, context.size), context.parents
        self.own, self.defining = (
            tfidf(sparse.csr_array(words > parents @ known, dtype=np.float32), weights).power(2)
            for words, known in ((self.names, self.names), (self.definitions, self.texts))
        )
        self.matches = self._match(context.kinds)

    def _match(self, context: GraphContext) -> Pairs:
        """Start from the smallest parent and the rarest stem of each target."""
        parents, above = context.parents, context.ancestors
        sizes = lengths(context.descendants)
        targets = np.flatnonzero((lengths(self.own) > 0) & (lengths(parents) > 0))
        least = (_least(parents, sizes)[targets], _least(self.own, self._uses)[targets])
        # Whichever is fewer is walked: the terms under the parent, or those with the stem.
        holders, found = sparse.csr_array(self.texts.T), [as_pairs([])]
        by_parent = sizes[least[0]] < self._uses[least[1]]
        for matrix, rows, chosen in (
            (context.descendants, least[0], by_parent),
            (holders, least[1], ~by_parent),
        ):
            for block, owners, entries in expand(matrix, rows[chosen]):
                back = as_pairs(
                    np.stack([targets[chosen][block[owners]], matrix.indices[entries]], 1)
                )
                back = back[lookup(self.texts, back[:, 1], least[1][chosen][block[owners]]) > 0]
                back = back[sparse_dots(parents, above, back) == lengths(parents)[back[:, 0]]]
                found.append(back[sparse_dots(self.own, self.texts, back) > _ALL])
        pairs = distinct(np.concatenate(found)[:, ::-1])
        return pairs[~context.holds(pairs[:, ::-1])]


def _least(matrix: sparse.csr_array, values: NDArray) -> NDArray:
    """Return for each row the column of least value among its entries. An empty row gets any."""
    order = np.lexsort((values[matrix.indices], matrix.tocoo().row))
    return np.append(matrix.indices[order], 0)[matrix.indptr[:-1]]
