"""The hierarchy that labels spell when they are paths."""

from collections.abc import Iterable
from itertools import pairwise

from hexlearn.io.paths import STEP
from hexlearn_ontologies.records import Edge, Ontology, Term


def path_ontology(labels: Iterable[str]) -> Ontology:
    """Return a term for each label and each start of its path. A label that is no path stays flat.

    >>> [term[:2] for term in path_ontology(["Clothing > Men"]).terms]
    [('Clothing', 'Clothing'), ('Clothing > Men', 'Men')]
    """
    names, edges = dict[str, str](), set[Edge]()
    for label in set(labels):
        steps = label.split(STEP)
        ids = [STEP.join(steps[:end]) for end in range(1, len(steps) + 1)]
        names.update(zip(ids, steps, strict=True))
        edges.update(Edge(child, parent, "is_a") for parent, child in pairwise(ids))
    return Ontology(
        [Term(key, names[key] if edges else "") for key in sorted(names)], sorted(edges)
    )
