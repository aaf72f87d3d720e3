"""Narrow a list to a branch, to an ontology's own terms, or to the terms that an edit changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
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
from hexlearn_ontologies.records import ASSUMED, Term


@dataclass(frozen=True)
class Scope:
    """A row needs both ends in ``branch``, its source in ``sources``, and an end in ``about``."""

    branch: Mask
    sources: Mask
    about: Mask

    @classmethod
    def of(
        cls,
        graph: HexGraph,
        root: str | None = None,
        prefixes: Sequence[str] = (),
        about: Collection[str] | None = None,
    ) -> "Scope":
        """Return the scope of some options, each of which may be left out."""
        branch = sources = named = np.ones(len(graph.labels), bool)
        if root is not None:
            branch = graph.ancestors[:, [LabelFinder(graph).find(root)]].toarray().ravel()
        if prefixes:
            sources = np.any([_having_prefix(graph, prefix) for prefix in prefixes], axis=0)
        if about is not None:
            named = np.array([label in about for label in graph.labels], bool)
        return cls(branch, sources, named)

    def holds(self, kind: str, pairs: Pairs) -> Mask:
        """Return which pairs are in scope. Either end of an exclusion can be its source."""
        sources = self.sources[pairs if kind == "exclusion" else pairs[:, :1]].any(axis=1)
        return np.logical_and(*self.branch[pairs.T]) & sources & self.about[pairs].any(axis=1)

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


def changed_terms(old: HexGraph, new: HexGraph) -> set[str]:
    """Return the ids in ``new`` that ``old`` lacks, or whose text or own edges differ there.

    Only the relations that ``new`` has are compared, and only between its labels, since the
    two may have been built with other options.
    """
    before, after = _edges_by_origin(old), _edges_by_origin(new)
    changed = {
        term.id
        for term in new.terms
        if term.id not in old.index or _text(term) != _text(old.terms[old.index[term.id]])
    }
    for origin in after.keys() | before.keys() & {"is_a", "disjoint"}:
        for source, target in before[origin] ^ after[origin]:
            if source in new.index and (target in new.index or target in new.obsolete):
                changed |= {source, target} if origin == "disjoint" else {source}
    definitions = {old.labels[place]: each for place, each in old.definitions.items()}
    changed |= {
        label
        for place, label in enumerate(new.labels)
        if new.definitions and definitions.get(label) != new.definitions.get(place)
    }
    return changed & new.index.keys()


def _text(term: Term) -> tuple[object, ...]:
    return term.name, term.definition, frozenset(term.synonyms)


def _edges_by_origin(graph: HexGraph) -> dict[str, set[tuple[str, ...]]]:
    """Return the stated edges by relation, whether or not the graph took them as implications."""
    labels, edges = graph.labels, defaultdict[str, set[tuple[str, ...]]](set)
    stated = graph.asserted_implications.by_origin()
    for origin, pairs in [*stated.items(), *graph.links.items()]:
        if origin not in ("entailed", *ASSUMED):
            edges[origin] |= {(labels[a], labels[b]) for a, b in pairs.tolist()}
    declared = graph.asserted_exclusions[graph.asserted_exclusions.declared()].pairs.tolist()
    for pair in declared + graph.clashing_exclusions.pairs.tolist():
        edges["disjoint"].add(tuple(sorted(labels[end] for end in pair)))
    return edges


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
