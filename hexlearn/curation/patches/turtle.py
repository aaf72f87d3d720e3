"""A patch as OWL or SKOS in Turtle, to merge with its source."""

from hexlearn.curation.patches.patch import Patch
from hexlearn_ontologies.turtle_writer import to_turtle


def text(patch: Patch) -> str:
    """Return the additions, each with a comment on where it came from."""
    return to_turtle(*patch.as_ontology(), skos=patch.is_thesaurus)
