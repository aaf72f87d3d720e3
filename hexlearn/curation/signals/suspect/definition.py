"""Whether a definition contradicts an edge."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import among, lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.axes import Kind, axes_of, known_contrast
from hexlearn.graph.edges import Mask, as_pairs, lookup
from hexlearn.graph.exclusions import share_descendant

_NOTABLE, _SURE = 0.5, 0.75
_POLES = (Kind.PLACE, Kind.QUALITY)


class ContradictingDefinition(Signal):
    """A cell that is defined as part of a stipule is no part of a root."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return what the child's definition, claims in the edge's place."""
        return {
            "definition agrees": self._agrees,
            "definition claims another": self._other_claim[0],
            "definition names a distant whole": self._is_distant,
            "definition has the opposite word": self._rarity,
        }

    def clauses(self) -> Iterator[Clause]:
        """Quote the claim that speaks against the edge, or for it."""
        chances, others = self._other_claim
        for row in rows_of(chances >= _NOTABLE):
            what = f'a {"part" if self._is_part[row] else "kind"} of "{self.name(others[row])}"'
            yield Clause(row, f"its definition calls it {what}, which is not under the parent")
        for row in rows_of(self._rarity >= _NOTABLE):
            said = 'its definition says "{}" where the parent has "{}"'
            yield Clause(row, said.format(*self._opposite_words[row]))
        for row in rows_of(self._agrees >= _NOTABLE):
            yield Clause(row, "its definition states this edge", False)

    @cached_property
    def _is_part(self) -> Mask:
        edges = self.context.facts.asserted_implications
        return among(self.pairs, edges.pairs[edges.having(["part_of"]) & ~edges.having(["is_a"])])

    @cached_property
    def _agrees(self) -> NDArray:
        """How surely the definition names the parent, or something under it, in the edge's role."""
        claims, facts = self.context.definitions.claims, self.context.facts
        genus = lookup(claims.genus @ facts.is_a.ancestors, *self.pairs.T)
        whole = lookup(claims.whole @ facts.ancestors, *self.pairs.T)
        return np.where(self._is_part, whole, genus).clip(max=1)

    @cached_property
    def _other_claim(self) -> tuple[NDArray, NDArray]:
        """The surest claim that no edge meets, and its label, if the parent goes unmentioned."""
        claims, facts = self.context.definitions.claims, self.context.facts
        chances, labels = np.zeros(len(self.pairs)), np.zeros(len(self.pairs), np.int32)
        is_open = (self._agrees < _NOTABLE) & (lookup(claims.mentioned, *self.pairs.T) == 0)
        for table, fitting in ((claims.genus, ~self._is_part), (claims.whole, self._is_part)):
            rows = np.flatnonzero(fitting & is_open)
            cells = table[self.sources[rows]].tocoo()
            claimed = as_pairs(np.stack([self.sources[rows[cells.row]], cells.col], axis=1))
            unmet = np.flatnonzero(~facts.implies(claimed) & (cells.data >= _NOTABLE))
            order = unmet[np.argsort(cells.data[unmet], kind="stable")]
            chances[rows[cells.row[order]]] = cells.data[order]
            labels[rows[cells.row[order]]] = cells.col[order]
        return chances, labels

    @cached_property
    def _is_distant(self) -> Mask:
        """The definition plainly gives another whole, and nothing is part of both."""
        (chances, others), facts = self._other_claim, self.context.facts
        found = (chances >= _SURE) & self._is_part
        found &= lookup(self.context.definitions.claims.exact, self.sources, others) > 0
        found &= sparse_dots(self.text.name_words, self.text.definition_words, self.back) == 0
        both = as_pairs(np.stack([others, self.targets], axis=1)[found])
        found[found] = ~share_descendant(both, facts.minimal_implications.pairs, facts.ancestors)
        return np.asarray(found)

    @cached_property
    def _opposite_words(self) -> dict[int, tuple[str, str]]:
        found = self.context.table(_opposite_words)
        pairs = enumerate(map(tuple, self.pairs.tolist()))
        return {row: found[pair] for row, pair in pairs if pair in found}

    @cached_property
    def _rarity(self) -> NDArray:
        """Many a definition says "thicker than normal" under a parent that says "abnormal"."""
        counts = Counter(self.context.table(_opposite_words).values())
        rarity = np.zeros(len(self.pairs))
        for row, words in self._opposite_words.items():
            rarity[row] = counts[words] ** -0.5
        return rarity


def _opposite_words(context: GraphContext) -> dict[tuple[int, ...], tuple[str, str]]:
    """Return by edge a word of the child's definition, and its opposite in the parent's name."""
    text, words = context.term_text, context.term_text.vocabulary
    poles = np.zeros(text.name_words.shape[1], np.float32)
    for at in rows_of(text.name_words.sum(axis=0)):
        poles[at] = any(end.kind in _POLES for end in axes_of(words[at]).values())
    wanted, said = (
        sparse.csr_array(x * poles > 0) for x in (text.name_words, text.definition_words)
    )
    own = sparse.csr_array((text.title_words + said).sign())
    edges = context.facts.asserted_implications.pairs
    found: dict[tuple[int, ...], tuple[str, str]] = {}
    lacking = sparse_dots(own, wanted.astype(np.float32), edges) < lengths(wanted)[edges[:, 1]]
    for child, parent in edges[lacking & (lengths(said)[edges[:, 0]] > 0)].tolist():
        ours = _row(said, child) - _row(own, parent)
        theirs = _row(wanted, parent) - _row(own, child)
        for swap in ((words[a], words[b]) for a in sorted(ours) for b in sorted(theirs)):
            if known_contrast(*swap)[0] in _POLES:
                found[child, parent] = swap
    return found


def _row(matrix: sparse.csr_array, row: int) -> set[int]:
    return set(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist())
