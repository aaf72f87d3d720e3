"""An ontology that pronto has loaded, with whatever imports it followed."""

from typing import Any

from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.identifiers import ontology_name, short_id
from hexlearn_ontologies.records import Compound, Metadata, Ontology, scoped


def read(ontology: Any) -> Ontology:
    """Read a ``pronto.Ontology``."""
    draft, header = Draft(), ontology.metadata
    draft.metadata = Metadata(
        name=ontology_name(header.ontology or ""),
        version=header.data_version or "",
        idspaces={prefix: url for prefix, (url, _) in header.idspaces.items()},
    )
    for relation in ontology.relationships():
        is_part_of = any(xref.id == "BFO:0000050" for xref in relation.xrefs)
        draft.relation_labels[short_id(relation.id)] = (
            "part of" if is_part_of else relation.name or ""
        )
        _add_relation(short_id(relation.id), relation._data(), ontology, draft)
    for term in ontology.terms():
        key = short_id(term.id)
        text = draft.terms[key]
        text.name, text.definition = term.name or "", str(term.definition or "")
        text.synonyms = [scoped(each.description, each.scope) for each in term.synonyms]
        text.namespace = term.namespace or ontology.metadata.default_namespace or ""
        for parent in term.superclasses(distance=1, with_self=False):
            draft.imply(key, short_id(parent.id))
        # The public accessors raise a KeyError at any term or relation that is not declared.
        _add_logic(key, term._data(), draft)
    draft.skipped[Skipped.IMPORTS] += ontology.metadata.imports - ontology.imports.keys()
    return draft.finish()


def _add_relation(key: str, data: Any, ontology: Any, draft: Draft) -> None:
    paths = [*data.holds_over_chain, *((key, second) for second in data.transitive_over)]
    paths += [(key, key)] * data.transitive
    draft.chains += [(tuple(map(short_id, path)), key) for path in paths]
    wider = ontology.get_relationship(data.id).superproperties(distance=1, with_self=False)
    draft.chains += [((key,), short_id(each.id)) for each in wider]
    if data.reflexive:
        draft.make_reflexive(key)
    if data.inverse_of or data.symmetric or data.asymmetric or data.functional:
        draft.unused.append(("an inverse, symmetric or functional relation", key))
    if data.metadata_tag:
        draft.annotation_relations.add(key)


def _add_logic(key: str, data: Any, draft: Draft) -> None:
    edges = [(relation, end) for relation, ends in data.relationships.items() for end in ends]
    edges += [one if isinstance(one, tuple) else ("is_a", one) for one in data.intersection_of]
    for relation, target in sorted(edges):
        draft.imply(key, short_id(target), short_id(relation))
    if len(data.intersection_of) > 1:
        members = (
            short_id(one)
            if isinstance(one, str)
            else Compound("some", (short_id(one[1]),), short_id(one[0]))
            for one in sorted(data.intersection_of, key=repr)
        )
        draft.definitions.append((key, Compound("and", tuple(members))))
    for other in sorted(data.disjoint_from):
        draft.exclude(key, short_id(other))
    draft.union_members += [(short_id(member), key) for member in data.union_of]
    draft.equivalences += [(key, short_id(other)) for other in data.equivalent_to]
    draft.alternative_ids.update(dict.fromkeys(map(short_id, data.alternate_ids), key))
    if data.obsolete:
        draft.obsolete.add(key)
        draft.replacements[key].update(map(short_id, data.replaced_by))
