"""Narrow a list to a branch, or to the terms with some prefixes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.ranking.result import ScoredPairs
from hexlearn.errors import HexlearnError
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import listing
from hexlearn_ontologies.identifiers import local_name


@dataclass(frozen=True)
class Scope:
    """A row needs both ends in ``branch``, and its source in ``sources``."""

    branch: Mask
    sources: Mask

    @classmethod
    def of(cls, graph: HexGraph, root: str | None = None, prefixes: Sequence[str] = ()) -> "Scope":
        """Return the scope of some options, each of which may be left out."""
        branch = sources = np.ones(len(graph.labels), bool)
        if root is not None:
            branch = graph.ancestors[:, [LabelFinder(graph).find(root)]].toarray().ravel()
        if prefixes:
            sources = np.any([_having_prefix(graph, prefix) for prefix in prefixes], axis=0)
        return cls(branch, sources)

    def holds(self, kind: str, pairs: Pairs) -> Mask:
        """Return which pairs are in scope. Either end of an exclusion can be its source."""
        sources = self.sources[pairs if kind == "exclusion" else pairs[:, :1]].any(axis=1)
        return np.logical_and(*self.branch[pairs.T]) & sources

    def oriented(self, scored: ScoredPairs) -> ScoredPairs:
        """Turn round the exclusions whose source is at the second end."""
        pairs = scored.pairs
        return replace(scored, pairs=np.where(self.sources[pairs[:, :1]], pairs, pairs[:, ::-1]))

    def duplicates(self, duplicates: Sequence[Duplicate]) -> list[Duplicate]:
        """Return those in scope, either way round."""
        pairs = as_pairs([(each.first, each.second) for each in duplicates])
        held = self.holds("exclusion", pairs)
        return [each for each, inside in zip(duplicates, held, strict=True) if inside]


def prefix_of(label: str) -> str:
    """Return what an id shares with its ontology's other ids, or "".

    >>> [prefix_of(id_) for id_ in ("CL:0000540", "http://ebi.ac.uk/efo/EFO_0000002", "violin")]
    ['CL', 'EFO', '']
    """
    if "://" not in label:
        return label.partition(":")[0] if ":" in label else ""
    prefix, _, number = local_name(label).rpartition("_")
    return prefix if prefix and number.isdigit() else label.removesuffix(local_name(label))


def _having_prefix(graph: HexGraph, prefix: str) -> Mask:
    wanted, prefixes = prefix.rstrip(":_").casefold(), [prefix_of(each) for each in graph.labels]
    stem = graph.metadata.prefixes.get(prefix.rstrip(":"), prefix)
    mask = np.array(
        [
            (bool(own) and own.casefold() == wanted) or ("://" in stem and label.startswith(stem))
            for own, label in zip(prefixes, graph.labels, strict=True)
        ],
        bool,
    )
    if not mask.any():
        known = [name for name, _ in Counter(filter(None, prefixes)).most_common()]
        advice = f"The graph has {listing(known)}." if known else "Its ids have none: use --root."
        raise HexlearnError(f"No label in the graph has the prefix {prefix!r}. {advice}")
    return mask
