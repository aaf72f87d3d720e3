"""Tell an ontology's own terms from those that it imports, which are others' to place."""

import re
from collections import Counter

import numpy as np

from hexlearn.curation.scope import prefix_of
from hexlearn.graph.edges import Mask
from hexlearn.graph.hexgraph import HexGraph


def imported(graph: HexGraph) -> Mask:
    """Return which labels have the accession of another ontology, as ``CHEBI:15377`` has in ENVO.

    The own prefix is the one in the ontology's name, or else that of most of its labels. Where
    neither tells, no label is taken for imported.
    """
    prefixes = [prefix_of(label).casefold() * label[-1:].isdigit() for label in graph.labels]
    counts = Counter(prefix for prefix in prefixes if prefix and "/" not in prefix)
    own = counts.keys() & set(re.split(r"[\W_]+", graph.metadata.name.casefold()))
    own = own or {prefix for prefix, count in counts.items() if 2 * count > len(prefixes)}
    return np.array([bool(own) and each in counts and each not in own for each in prefixes], bool)
