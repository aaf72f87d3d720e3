"""The hierarchy that labels spell when they are paths."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from hexlearn.data.loading import read_label_sets
from hexlearn.errors import file_error
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath
from hexlearn.io.options import ReadOptions
from hexlearn.io.paths import STEP
from hexlearn_ontologies.records import Edge, Ontology, Term


def path_ontology(labels: Iterable[str]) -> Ontology:
    """Return a term for each label and each start of its path. A label that is no path stays flat.

    >>> [term[:2] for term in path_ontology(["Clothing > Men"]).terms]
    [('Clothing', 'Clothing'), ('Clothing > Men', 'Men')]
    """
    names, edges = {}, set()
    for label in set(labels):
        steps = label.split(STEP)
        ids = [STEP.join(steps[:end]) for end in range(1, len(steps) + 1)]
        names.update(zip(ids, steps, strict=True))
        edges.update(Edge(child, parent, "is_a") for parent, child in pairwise(ids))
    return Ontology(
        [Term(key, names[key] if edges else "") for key in sorted(names)], sorted(edges)
    )


def read_taxonomy(paths: Sequence[StrPath], reading: ReadOptions) -> Ontology:
    """Read the hierarchy in the columns that ``reading`` names as labels or as levels."""
    sets = read_label_sets(paths, evidence="all", reading=reading)
    ontology = path_ontology(label for row in sets.labels for label in row)
    if not ontology.implications:
        raise file_error(
            ", ".join(map(str, paths)),
            f"its labels ({listing([term.id for term in ontology.terms], 3)}) are no paths such as "
            "'A > B'. Name a column for each level with --levels, or add --from-cooccurrence.",
        )
    return replace(ontology, notes=sets.notes)
