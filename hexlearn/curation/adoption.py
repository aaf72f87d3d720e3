"""Score a list of missing parents against a later release of the ontology."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hexlearn.curation.missing import ListOptions, infer_relations
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import sparse_dots
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.scope import Scope
from hexlearn.curation.suggestions import Suggestion
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import SILENT, Progress

TOPS = (10, 100, 300, 1_000)


class LaterRelease:
    """Answers for pairs of an earlier graph's labels.

    Attributes:
        alive: The earlier labels that it still has under their own id.
    """

    def __init__(self, earlier: HexGraph, later: HexGraph) -> None:
        self._earlier, self._later = earlier, later
        self._places = np.array([later.index.get(label, -1) for label in earlier.labels], np.int32)
        self.alive: Mask = self._places >= 0

    def has(self, pairs: Pairs) -> Mask:
        """Return the pairs that it can judge: both ends are alive."""
        return self.alive[pairs[:, 0]] & self.alive[pairs[:, 1]]

    def entails(self, pairs: Pairs) -> Mask:
        """Return the pairs that it entails."""
        return self.has(pairs) & self._later.implies(self._places[pairs].clip(0))

    def added(self) -> int:
        """Return how many of its direct edges join earlier labels that were not joined then."""
        index = self._earlier.index
        edges = self._later.implications
        pairs = as_pairs([(index[a], index[b]) for a, b in edges if a in index and b in index])
        return int((~self._earlier.implies(pairs)).sum())


@dataclass(frozen=True)
class Adoption:
    """What became of a list. The mappings go by the length of its first part.

    Attributes:
        rows: The first rows that the later release can judge, each with whether it entails it.
        unjudged: The rows above the last of those that name a term which is gone.
        default_rows: How many of ``rows`` the list would hold by default.
        adopted: The share that is entailed. A list that is shorter counts whole.
        name_similarity: The same for the same candidates, ordered by the cosine of their names.
        confidence: The mean confidence that the rows stated.
    """

    rows: Sequence[tuple[Suggestion, bool]]
    unjudged: int
    default_rows: int
    adopted: Mapping[int, float]
    name_similarity: Mapping[int, float]
    confidence: Mapping[int, float]


def measure_adoption(
    store: RankingStore,
    later: LaterRelease,
    prefixes: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Adoption:
    """Make the list that ``infer-relations`` would, and look its rows up in the later release."""
    facts, top = store.facts, 2 * max(TOPS)
    while True:
        options = ListOptions("implication", top, prefixes=prefixes)
        rows = infer_relations(store, options, progress).rows
        pairs = as_pairs([(facts.index[row.source], facts.index[row.target]) for row in rows])
        judged = np.flatnonzero(later.has(pairs))[: max(TOPS)]
        if len(judged) == max(TOPS) or len(rows) < top:
            break
        top *= 4
    adopted = later.entails(pairs[judged])
    confidences = np.array([rows[place].confidence for place in judged])

    scored = store.missing(["implication"]).scored["implication"]
    usable = Scope.of(facts, prefixes=prefixes).holds("implication", scored.pairs)
    others = scored.pairs[usable & later.has(scored.pairs) & ~scored.columns["inferable"]]
    names = GraphContext(facts).term_text.name_vectors
    by_name = others[np.argsort(-sparse_dots(names, names, others), kind="stable")[: max(TOPS)]]
    return Adoption(
        [(rows[place], bool(each)) for place, each in zip(judged, adopted, strict=True)],
        int(judged[-1]) + 1 - len(judged) if len(judged) else len(rows),
        int((confidences >= scored.cutoff).sum()),
        _means(adopted),
        _means(later.entails(by_name)),
        _means(confidences),
    )


def _means(values: np.ndarray) -> dict[int, float]:
    return {top: float(values[:top].mean()) if len(values) else np.nan for top in TOPS}
