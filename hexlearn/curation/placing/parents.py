"""Score the direct parents of requests, by what marks the parents of the ontology's own leaves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.imports import imported
from hexlearn.curation.placing.chances import ParentChances
from hexlearn.curation.placing.clues import ClueFinder, Clues, Queries
from hexlearn.curation.placing.likeness import Likeness, only_rows
from hexlearn.curation.ranking.pairwise import lengths
from hexlearn.curation.text.definitions import Claims, Definitions
from hexlearn.curation.text.term_text import TermText
from hexlearn.graph.edges import adjacency, as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import Term

_MOST_STAND_INS = 2_400
_SHOW_SYNONYMS, _SHOW_DEFINITION = 0.6, 0.75
# Requests are most like the latest terms. A term was often added along with its siblings, and its
# later ones were not there at all, so most stand-ins see neither.
_RECENCY, _LONELY = 2.0, 0.75
_BATCH, _BATCH_SHARE = 30, 1 / 60


class Scored(NamedTuple):
    """The candidates of all requests for one relation, and the chance of each."""

    clues: Clues
    chances: NDArray[np.float32]


def score_parents(
    graph: HexGraph, requests: Sequence[Term], likeness: Likeness
) -> dict[str, Scored]:
    """Return the candidates by relation. ``likeness`` has the labels first and requests last."""
    definitions = Definitions(graph, TermText(graph.terms, ids_are_names=True))
    finder = ClueFinder(graph, likeness)
    rows = np.arange(len(requests)) + len(likeness.names) - len(requests)
    nothing = adjacency(as_pairs([]), len(graph.terms))[np.zeros(len(rows), int)]
    asked = finder.find(
        Queries(rows, likeness.texts.rows(rows), _tables(definitions.read(requests)), nothing)
    )
    stand_ins = _stand_ins(graph, likeness, definitions.claims, finder.parents["is_a"])
    scored = {}
    for relation, clues in finder.find(stand_ins).items():
        sources, labels = clues.pairs.T
        truth = lookup(finder.parents[relation], stand_ins.rows[sources], labels)
        chances = ParentChances(relation, clues, truth).of(asked[relation])
        scored[relation] = Scored(asked[relation], chances)
    return scored


def _stand_ins(
    graph: HexGraph, likeness: Likeness, claims: Claims, parents: sparse.csr_array
) -> Queries:
    """Return some leaves, mostly late ones, with a part of their text and siblings hidden."""
    random, size = np.random.default_rng(0), len(graph.terms)
    is_leaf, is_foreign = np.bincount(parents.indices, minlength=size) == 0, imported(graph)
    # Ids that are numbered tell the order in which terms were added. Others tell nothing.
    ids = np.array([label if label[-1:].isdigit() else "" for label in graph.labels])
    turns = np.argsort(np.lexsort((np.random.default_rng(1).random(size), ids, ~is_foreign)))
    leaves = np.flatnonzero(is_leaf & (lengths(parents) > 0))
    leaves = leaves if len(leaves) else np.zeros(1, int)
    order = np.argsort(random.random(len(leaves)) - _RECENCY * turns[leaves] / size)
    leaves = leaves[order[:_MOST_STAND_INS]]
    synonyms, defined = random.random((2, len(leaves))) < [[_SHOW_SYNONYMS], [_SHOW_DEFINITION]]
    rows, siblings = (parents[leaves] @ parents.T).nonzero()
    is_later = turns[siblings] > turns[leaves[rows]] - min(_BATCH, _BATCH_SHARE * size)
    gone = (random.random(len(leaves)) < _LONELY)[rows] & is_leaf[siblings] & is_later
    cells = np.r_[np.arange(len(leaves)), rows[gone]], np.r_[leaves, siblings[gone]]
    return Queries(
        leaves,
        likeness.texts.rows(leaves).showing(synonyms, defined),
        {name: only_rows(table[leaves], defined) for name, table in _tables(claims).items()},
        sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(leaves), size)),
    )


def _tables(claims: Claims) -> dict[str, sparse.csr_array]:
    return {name: getattr(claims, name) for name in ("genus", "whole", "exact", "mentioned")}
