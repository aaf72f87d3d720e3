"""The labels that a term may lie directly under, and a table of clues about each.

A label of the graph can stand in for a request. It is then hidden from its own clues, so that they
look as a new term's would.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.placing.likeness import (
    ENDS,
    Block,
    Likeness,
    Matrix,
    Texts,
    blocks_of,
    cosines,
    largest,
    transposed,
)
from hexlearn.curation.ranking.pairwise import group_maxima, lengths, ranks_within, row_means
from hexlearn.graph.closure import ranges
from hexlearn.graph.edges import Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph

RELATIONS = ("is_a", "part_of")
_VOTERS, _ANALOGUES, _NEAREST = 20, 8, 6
_MOST_CANDIDATES = 48
_SHARPNESS = 12.0


@dataclass(frozen=True)
class Queries:
    """Terms to find parents for.

    Attributes:
        rows: Their rows in the :class:`Likeness`.
        claims: What their definitions say of each label, by the name of a clue.
        hidden: [queries, labels]: the labels that each must not see.
    """

    rows: NDArray[np.intp]
    texts: Texts
    claims: dict[str, sparse.csr_array]
    hidden: sparse.csr_array

    def __getitem__(self, some: slice) -> "Queries":
        claims = {name: table[some] for name, table in self.claims.items()}
        return Queries(self.rows[some], self.texts.rows(some), claims, self.hidden[some])


class Clues(NamedTuple):
    """Pairs of a query and a label, sorted, with their clues and each label's most like child."""

    pairs: Pairs
    columns: dict[str, NDArray[np.float32]]
    siblings: NDArray[np.intp]


class ClueFinder:
    """Compares queries with a graph's labels, which are the first terms of ``likeness``."""

    def __init__(self, graph: HexGraph, likeness: Likeness) -> None:
        self._graph, self._likeness, self._size = graph, likeness, len(graph.terms)
        size, edges = self._size, graph.asserted_implications
        self.parents = {
            "is_a": adjacency(graph.is_a.minimal_implications.pairs, size),
            "part_of": adjacency(edges.pairs[edges.having(["part_of"])], size),
        }
        self._children = {name: sparse.csr_array(each.T) for name, each in self.parents.items()}
        self._ancestors = graph.is_a.ancestors.astype(np.float32)
        self._views = likeness.views(likeness.texts.rows(slice(size)))
        self._columns = {name: transposed(view) for name, view in self._views.items()}
        # Each phrase's words by their share of its weight, so that a product is a coverage.
        weighted = likeness.phrases[: likeness.starts[size]].multiply(likeness.weights).tocsr()
        self._phrases = sparse.csr_array(weighted / weighted.sum(axis=1).clip(1e-9)[:, None])
        self._phrase_columns = transposed(self._phrases)
        self._by_words = {
            frozenset(title[place]): label
            for places in (slice(1, None), slice(1))
            for label, title in enumerate(likeness.titles[:size])
            for place in range(len(title))[places]
        }

    def find(self, queries: Queries) -> dict[str, Clues]:
        """Return the clues for each relation."""
        found = defaultdict(list)
        for some in blocks_of(len(queries.rows), self._size):
            for relation, clues in self._find_block(queries[some]):
                found[relation].append(
                    clues._replace(pairs=clues.pairs + as_pairs([some.start, 0]))
                )
        return {
            relation: Clues(
                np.concatenate([each.pairs for each in parts]),
                {key: np.concatenate([p.columns[key] for p in parts]) for key in parts[0].columns},
                np.concatenate([each.siblings for each in parts]),
            )
            for relation, parts in found.items()
        }

    def _find_block(self, queries: Queries) -> Iterator[tuple[str, Clues]]:
        own, hidden = self._likeness.views(queries.texts), queries.hidden.nonzero()
        alike = {name: cosines(own[name], self._columns[name]) for name in own}
        together = [block for name, block in alike.items() if name != "definition"]
        alike["all"] = sum(together[1:], together[0]) / np.float32(len(together))
        for block in alike.values():
            block[hidden] = 0
        voters = {name: _voters(block) for name, block in alike.items()}
        tables = {**queries.claims, "words in name": self._within(queries.texts.names)}
        tables = {name: _without(table, queries.hidden) for name, table in tables.items()}
        for relation in RELATIONS:
            if relation == "is_a" or self.parents[relation].nnz:
                yield relation, self._clues(relation, queries, own, alike, voters, tables)

    def _clues(
        self,
        relation: str,
        queries: Queries,
        own: dict[str, Matrix],
        alike: dict[str, Block],
        voters: dict[str, sparse.csr_array],
        tables: dict[str, sparse.csr_array],
    ) -> Clues:
        parents, near = self.parents[relation], voters["all"]
        tables = tables | {f"votes by {name}": each @ parents for name, each in voters.items()}
        tables |= {
            "analogy": self._analogies(queries, alike["name"], parents),
            "votes for a child": tables["votes by all"] @ self.parents["is_a"],
            "votes for a parent": tables["votes by all"] @ row_means(self._children["is_a"]),
            "parent of a mention": tables["mentioned"] @ parents,
            "parent of words in name": tables["words in name"] @ parents,
        }
        # The term's name, changed as its neighbours' names change on the way to their parents.
        step = tables["votes by all"] - near
        shifted = {
            f"shifted {name}": cosines(own[name] + step @ self._views[name], self._columns[name])
            for name in ("name", "name's meaning")
            if name in own
        }
        for block in shifted.values():
            block[queries.hidden.nonzero()] = 0
        pairs = self._candidates(queries, tables, [alike["all"], *shifted.values()])
        rows, labels = pairs.T
        columns = {name: block[rows, labels] for name, block in (alike | shifted).items()}
        columns |= {name: lookup(table, rows, labels) for name, table in tables.items()}
        columns["votes below"] = lookup(near @ self._ancestors, rows, labels)
        kin, siblings = self._about_children(relation, queries, pairs, alike)
        columns |= kin | self._about_names(queries, pairs, tables["votes by all"])
        for name in ("words in name", "genus", "whole"):
            marked, own_value = tables[name], columns[name]
            columns[f"{name}, below"] = lookup(marked @ self._ancestors, rows, labels) - own_value
            above = marked[rows].multiply(self._ancestors[labels]).sum(axis=1)
            columns[f"{name}, above"] = above - own_value
        for name in [*alike, *shifted, *kin, "genus", "whole", "words in name", "votes by all"]:
            best = group_maxima(rows, columns[name], len(queries.rows), 0)[rows]
            columns[f"{name}, behind the best"] = columns[name] - best
        columns |= {
            "nearest": alike["all"].max(axis=1)[rows],
            "depth": np.log(lengths(self._ancestors))[labels],
            "has a definition": lengths(queries.texts.definitions)[rows] > 0,
            "label has a definition": lengths(self._likeness.texts.definitions)[labels] > 0,
        }
        return Clues(pairs, {k: np.asarray(v, np.float32) for k, v in columns.items()}, siblings)

    def _candidates(
        self, queries: Queries, tables: dict[str, sparse.csr_array], blocks: list[Block]
    ) -> Pairs:
        """Return the labels with the most support of any kind."""
        support = sum(table.sqrt() for table in tables.values())
        for block in blocks:
            labels, values = largest(block, _NEAREST)
            support = support + _table(labels, values.clip(1e-6), self._size)
        support = sparse.coo_array(_without(support, queries.hidden))
        pairs = as_pairs(np.transpose(support.coords))
        pairs = pairs[ranks_within(support.row, support.data) < _MOST_CANDIDATES]
        return pairs[np.lexsort(pairs.T[::-1])]

    def _within(self, names: sparse.csr_array) -> sparse.csr_array:
        """Return the share of each name that is a label's name or synonym, in any order."""
        likeness = self._likeness
        covered = sparse.coo_array(names @ self._phrase_columns)
        rows, phrases = (part[covered.data > 0.999] for part in covered.coords)
        weights = likeness.phrases[phrases] @ likeness.weights
        shares = weights / (names @ likeness.weights)[rows]
        pairs = np.stack([rows, np.searchsorted(likeness.starts, phrases, "right") - 1], axis=1)
        order = np.argsort(-shares, kind="stable")
        pairs, first = np.unique(pairs[order], axis=0, return_index=True)
        return sparse.csr_array(
            (shares[order][first], tuple(pairs.T)), (names.shape[0], self._size)
        )

    def _analogies(
        self, queries: Queries, by_name: Block, parents: sparse.csr_array
    ) -> sparse.csr_array:
        """If "left lung" lies under "lung", then "left kidney" may lie under "kidney"."""
        names, votes = self._likeness.names, defaultdict[tuple[int, int], float](float)
        nearest = (part.tolist() for part in largest(by_name, _ANALOGUES))
        for row, (query, labels, values) in enumerate(zip(queries.rows, *nearest, strict=True)):
            words = frozenset(names[query])
            for label, value in zip(labels, values, strict=True):
                lost, gained = set(names[label]) - words, words.difference(names[label])
                for parent in parents.indices[parents.indptr[label] : parents.indptr[label + 1]]:
                    above = frozenset(names[parent])
                    if (
                        lost <= above
                        and (found := self._by_words.get(above - lost | gained)) is not None
                    ):
                        votes[row, found] += value
        rows, labels = as_pairs(list(votes)).T
        return sparse.csr_array((np.log1p([*votes.values()]), (rows, labels)), by_name.shape)

    def _about_children(
        self, relation: str, queries: Queries, pairs: Pairs, alike: dict[str, Block]
    ) -> tuple[dict[str, NDArray], NDArray[np.intp]]:
        """Return how like the query each label's children are, and the most like of them."""
        children = self._children[relation]
        counts = np.diff(children.indptr)[pairs[:, 1]]
        owners = np.repeat(np.arange(len(pairs)), counts)
        rows, labels = (
            pairs[owners, 0],
            children.indices[ranges(children.indptr[pairs[:, 1]], counts)],
        )
        seen = ~lookup(queries.hidden, rows, labels)
        owners, rows, labels = owners[seen], rows[seen], labels[seen]
        counts = np.bincount(owners, minlength=len(pairs))
        columns: dict[str, NDArray] = {"children": np.log1p(counts), "has children": counts > 0}
        for name, block in alike.items():
            values = block[rows, labels]
            best = columns[f"best child by {name}"] = group_maxima(owners, values, len(pairs), 0)
            means = np.bincount(owners, values, len(pairs)) / counts.clip(1)
            columns[f"mean child by {name}"] = means
        siblings, is_best = np.full(len(pairs), -1), (values >= best[owners]) & (values > 0)
        siblings[owners[is_best]] = labels[is_best]
        ends = self._likeness.ends
        for place, end in enumerate(ENDS):
            same = ends[queries.rows[rows], place] == ends[labels, place]
            columns[f"children's {end}"] = np.bincount(owners, same, len(pairs)) / (counts + 1)
        return columns, siblings

    def _about_names(
        self, queries: Queries, pairs: Pairs, votes: sparse.csr_array
    ) -> dict[str, NDArray]:
        """Return how much of each label's name, or best synonym, the query's text accounts for."""
        likeness, texts, (rows, labels) = self._likeness, queries.texts, pairs.T
        counts = np.diff(likeness.starts)[labels]
        owners = np.repeat(np.arange(len(pairs)), counts)
        phrases = self._phrases[ranges(likeness.starts[labels], counts)]
        text = (texts.names + texts.synonyms + texts.definitions).sign()
        usual = (votes @ likeness.texts.names[: self._size]).minimum(1)
        columns = {}
        for name, words in (("name", texts.names), ("text", text), ("kin", text.maximum(usual))):
            entries = phrases.tocoo()
            held = lookup(sparse.csr_array(words), rows[owners][entries.row], entries.col)
            shares = np.bincount(entries.row, entries.data * held, len(owners))
            columns[f"covered by {name}"] = group_maxima(owners, shares, len(pairs), 0)
            columns[f"name covered by {name}"] = shares[np.cumsum(counts) - counts]
        own, other = queries.rows[rows], labels
        for place, end in enumerate(ENDS):
            columns[f"same {end}"] = likeness.ends[own, place] == likeness.ends[other, place]
        sizes = lengths(likeness.texts.names)
        names = [(likeness.names[a], likeness.names[b]) for a, b in zip(own, other, strict=True)]
        return columns | {
            "ends the name": np.array([a[-len(b) :] == b for a, b in names], bool),
            "starts the name": np.array([a[: len(b)] == b for a, b in names], bool),
            "more words": np.clip(sizes[own] - sizes[other], -4, 4),
            "words": np.log1p(sizes[other]),
        }


def _voters(block: Block) -> sparse.csr_array:
    """Return weights on each row's nearest labels, which sum to 1 if any is near at all."""
    labels, values = largest(block, _VOTERS)
    weights = np.exp(_SHARPNESS * (values - values[:, :1])) * (values > 0)
    return _table(labels, weights / weights.sum(axis=1, keepdims=True).clip(1e-9), block.shape[1])


def _without(table: sparse.csr_array, hidden: sparse.csr_array) -> sparse.csr_array:
    kept = sparse.csr_array(table - table.multiply(hidden))
    kept.eliminate_zeros()
    return kept


def _table(labels: NDArray[np.intp], values: Block, size: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(labels)), labels.shape[1])
    table = sparse.csr_array((values.ravel(), (rows, labels.ravel())), (len(labels), size))
    table.eliminate_zeros()
    return table
