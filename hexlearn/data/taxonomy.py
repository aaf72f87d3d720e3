"""Read a hierarchy from the paths in labelled data."""

from collections.abc import Sequence
from dataclasses import replace

from hexlearn.data.loading import read_label_sets
from hexlearn.errors import file_error
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath
from hexlearn.io.options import ReadOptions
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.taxonomy import path_ontology

__all__ = ["path_ontology", "read_taxonomy"]


def read_taxonomy(paths: Sequence[StrPath], reading: ReadOptions) -> Ontology:
    """Read the hierarchy in the columns that ``reading`` names as labels or as levels."""
    sets = read_label_sets(paths, evidence="all", reading=reading)
    ontology = path_ontology(label for row in sets.labels for label in row)
    if not ontology.implications:
        raise file_error(
            ", ".join(map(str, paths)),
            f"its labels ({listing([term.id for term in ontology.terms], 3)}) are no paths such as "
            "'A > B'. If something else parts their steps, give --path-separator. Or name a "
            "column for each level with --levels, or add --from-cooccurrence.",
        )
    return replace(ontology, notes=sets.notes)
