"""Cut a namespace or a subtree out of merged records."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from difflib import get_close_matches

from hexlearn_ontologies.errors import HexlearnError
from hexlearn_ontologies.identifiers import local_name, short_id
from hexlearn_ontologies.records import Edge, Note, Ontology


def cut_branch(ontology: Ontology, namespaces: Collection[str], roots: Collection[str]) -> Ontology:
    """Keep the terms that lie in one of ``namespaces`` and at or below one of ``roots``."""
    kept = {term.id for term in ontology.terms}
    if namespaces:
        kept = _in_namespaces(ontology, namespaces)
    if roots:
        kept &= _descendants(ontology.implications, {_find(ontology, root) for root in roots})
    if not kept:
        raise HexlearnError("No term lies both in --namespace and below --root. Drop one of them.")
    outside = len(ontology.terms) - len(kept)
    note = Note("outside_branch", outside, f"Left out {outside:,} label(s) outside the branch.")
    return replace(
        ontology,
        terms=[term for term in ontology.terms if term.id in kept],
        implications=[edge for edge in ontology.implications if kept.issuperset(edge[:2])],
        exclusions=[edge for edge in ontology.exclusions if kept.issuperset(edge[:2])],
        aliases={old: new for old, new in ontology.aliases.items() if new in kept},
        notes=[*ontology.notes, note] if outside else ontology.notes,
    )


def _in_namespaces(ontology: Ontology, namespaces: Collection[str]) -> set[str]:
    present = {term.namespace for term in ontology.terms} - {""}
    if unknown := sorted(set(namespaces) - present):
        near = get_close_matches(unknown[0].lower(), sorted(present), 1)
        way_out = (
            "".join(f"Did you mean {name}? " for name in near)
            + f"Choose from: {', '.join(sorted(present)[:30])}."
            if present
            else "It declares none: cut out a branch with --root."
        )
        raise HexlearnError(f"The source has no namespace {unknown[0]!r}. {way_out}")
    return {term.id for term in ontology.terms if term.namespace in namespaces}


def _find(ontology: Ontology, root: str) -> str:
    """Return the term that a user means by an id, an alias, a name or the end of an IRI."""
    key = ontology.aliases.get(short_id(root), short_id(root))
    if any(term.id == key for term in ontology.terms):
        return key
    if key in ontology.obsolete:
        raise HexlearnError(f"--root names {root}, which is obsolete. Choose a live term.")
    meant = [
        term.id
        for term in ontology.terms
        if root.casefold() in (term.name.casefold(), local_name(term.id).casefold())
    ]
    if len(meant) > 1:
        raise HexlearnError(f"--root {root!r} fits {', '.join(meant[:10])}. Give one of these ids.")
    if not meant:
        spellings = {text.casefold(): text for term in ontology.terms for text in term[:2]}
        near = [spellings[key] for key in get_close_matches(root.casefold(), spellings, 3, 0.8)]
        near = [term.name for term in ontology.terms if root in term.synonyms][:3] or near
        example = ontology.terms[0].id
        way_out = f"Did you mean: {'; '.join(near)}?" if near else f"Ids look like {example}."
        raise HexlearnError(f"--root names {root!r}, and no term has that id or name. {way_out}")
    return meant[0]


def _descendants(edges: Iterable[Edge], roots: set[str]) -> set[str]:
    children = defaultdict(list)
    for edge in edges:
        children[edge.target].append(edge.source)
    found, waiting = set(roots), list(roots)
    while waiting:
        new = set(children[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
