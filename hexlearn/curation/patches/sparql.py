"""A patch's removals as a SPARQL update, for the formats that can only add."""

from collections.abc import Iterable

from rdflib import SKOS, Variable

from hexlearn.curation.patches.patch import Patch, edge_of
from hexlearn_ontologies.turtle_writer import Triple, axiom_triples, edge_triples


def text(patch: Patch) -> str:
    """Delete each edge with its annotations, in either direction where RDF may state it so."""
    node, axiom, operations = Variable("node"), Variable("axiom"), []
    annotation = (axiom, Variable("key"), Variable("value"))
    for row in patch.removals:
        stated, *restriction = edge_triples(
            edge_of(row), patch.metadata, node, skos=patch.is_thesaurus
        )
        source, predicate, target = stated
        forms = [stated]
        if predicate == SKOS.broader:
            forms.append((target, SKOS.narrower, source))
        elif row.kind == "exclusion":
            forms.append((target, predicate, source))
        comment = f"# {' '.join(row.statement.split())}. {patch.provenance(row)}\n"
        comment = comment.replace("\\", "/")  # SPARQL reads escapes even in a comment
        for form in forms:
            annotated = [*axiom_triples(axiom, form), annotation, *restriction]
            operations += [
                f"{comment}DELETE {_block([annotation])} WHERE {_block(annotated)}",
                f"DELETE WHERE {_block([form, *restriction])}",
            ]
            comment = ""
    return " ;\n".join(operations) + "\n"


def _block(triples: Iterable[Triple]) -> str:
    lines = (" ".join(node.n3() for node in triple) for triple in triples)
    return "{\n" + "".join(f"  {line} .\n" for line in lines) + "}"
