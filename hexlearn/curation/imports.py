"""Tell an ontology's own terms from those that it imports, which are others' to place."""

import re
from collections import Counter

import numpy as np

from hexlearn.curation.scope import prefix_of
from hexlearn.graph.edges import Mask
from hexlearn.graph.hexgraph import HexGraph


def imported(graph: HexGraph) -> Mask:
    """Return which labels have the accession of another ontology, as ``CHEBI:15377`` has in ENVO.

    The own prefix is the one in the ontology's name. If that has none, an import may be the larger
    part of the graph. Then only those prefixes count as imported on which the commonest one builds.
    """
    prefixes = [prefix_of(label).casefold() * label[-1:].isdigit() for label in graph.labels]
    counts = Counter(prefix for prefix in prefixes if prefix and "/" not in prefix)
    foreign = set[str]()
    if own := counts.keys() & set(re.split(r"[\W_]+", graph.metadata.name.casefold())):
        foreign = counts.keys() - own
    elif len(counts) > 1:
        pairs = np.concatenate([graph.asserted_implications.pairs, graph.other_relations.pairs])
        uses = Counter((prefixes[first], prefixes[second]) for first, second in pairs.tolist())
        main = counts.most_common(1)[0][0]
        foreign = {each for each in counts if uses[main, each] > uses[each, main]}
    return np.array([each in foreign for each in prefixes], bool)
