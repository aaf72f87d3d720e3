"""An ontology that pronto has loaded, with whatever imports it followed."""

from typing import Any

from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.identifiers import short_id
from hexlearn_ontologies.records import Ontology


def read(ontology: Any) -> Ontology:
    """Read a ``pronto.Ontology``."""
    draft = Draft()
    for relation in ontology.relationships():
        is_part_of = any(xref.id == "BFO:0000050" for xref in relation.xrefs)
        draft.relation_labels[short_id(relation.id)] = (
            "part of" if is_part_of else relation.name or ""
        )
    for term in ontology.terms():
        key = short_id(term.id)
        text = draft.terms[key]
        text.name, text.definition = term.name or "", str(term.definition or "")
        text.synonyms = [synonym.description for synonym in term.synonyms]
        text.namespace = term.namespace or ontology.metadata.default_namespace or ""
        for parent in term.superclasses(distance=1, with_self=False):
            draft.imply(key, short_id(parent.id))
        # The public accessors raise a KeyError at any term or relation that is not declared.
        _add_logic(key, term._data(), draft)
    draft.skipped[Skipped.IMPORTS] += ontology.metadata.imports - ontology.imports.keys()
    return draft.finish()


def _add_logic(key: str, data: Any, draft: Draft) -> None:
    edges = [(relation, end) for relation, ends in data.relationships.items() for end in ends]
    edges += [one if isinstance(one, tuple) else ("is_a", one) for one in data.intersection_of]
    for relation, target in sorted(edges):
        draft.imply(key, short_id(target), short_id(relation))
    for other in sorted(data.disjoint_from):
        draft.exclude(key, short_id(other))
    draft.union_members += [(short_id(member), key) for member in data.union_of]
    draft.equivalences += [(key, short_id(other)) for other in data.equivalent_to]
    draft.alternative_ids.update(dict.fromkeys(map(short_id, data.alternate_ids), key))
    if data.obsolete:
        draft.obsolete.add(key)
        draft.replacements[key].update(map(short_id, data.replaced_by))
