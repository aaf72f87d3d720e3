"""A patch as an OBO file, to merge with its source or to copy lines from."""

from hexlearn.curation.patches.patch import Patch
from hexlearn_ontologies.obo_writer import to_obo


def fit(patch: Patch) -> Patch:
    """Warn where OBO changes the meaning."""
    return patch.noting(
        "skos_as_obo",
        "OBO has no skos:broader, so {} row[ is a subclass axiom|s are subclass axioms]. "
        "Use --format ttl.",
        [row.statement for row in patch.additions if patch.is_thesaurus],
    )


def text(patch: Patch) -> str:
    """Return a stanza for each term that the additions name, or pronto would not load the file."""
    return to_obo(*patch.as_ontology())
