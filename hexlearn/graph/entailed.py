"""The parents that a reasoner finds in a source: add them, or say that they are missing."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.graph.closure import fewest_ancestors, levels
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.reasoning import Reasoner
from hexlearn.graph.validation import describe
from hexlearn_ontologies.records import ASSUMED, ENTAILED, NOTHING, Edge, Ontology, on_cycles

MAX_CLASSIFIED = 20_000_000
"""The most (label, ancestor) pairs. Each takes the reasoner ten times the graph's own memory."""

_SAMPLE = 500
# A release that was reasoned with other tools can still lack a parent here and there.
_UNREASONED_SHARE = 0.01


class _Classification:
    """Compares what a reasoner infers for each label with its stated ``is_a`` parents."""

    def __init__(self, ontology: Ontology) -> None:
        self.terms = {term.id: term for term in ontology.terms}
        self._stated = defaultdict(set)
        for source, target, origin in ontology.implications:
            if origin in ("is_a", ENTAILED):
                self._stated[source].add(target)
        disjoint = [edge[:2] for edge in ontology.exclusions if edge.origin not in ASSUMED]
        self.above = cache(Reasoner(ontology.implications, disjoint, ontology.logic).superclasses)

    def equivalents(self, key: str) -> set[str]:
        return {other for other in self._unexplained(key) if key in self.above(other)}

    def new_parents(self, key: str) -> set[str]:
        """Return the most specific inferred superclasses that no stated parent leads to."""
        found = self._unexplained(key) - self.equivalents(key)
        return {
            parent
            for parent in found
            if not any(parent in self.above(one) and one not in self.above(parent) for one in found)
        }

    def _unexplained(self, key: str) -> set[str]:
        if NOTHING in self.above(key):
            return set()
        # An equivalent parent would explain everything by way of this very label.
        parents = [one for one in self._stated[key] if key not in self.above(one)]
        rest = self.above(key).difference([key], self._stated[key], *map(self.above, parents))
        return self.terms.keys() & rest


def with_entailed(ontology: Ontology, strict: bool) -> Ontology:
    """Add each label's direct inferred parents, and note what the reasoner finds amiss."""
    if _is_too_deep(ontology):
        raise HexlearnError(
            "The hierarchy is too deep for the reasoner: its labels have more ancestors in all "
            f"than the limit of {MAX_CLASSIFIED:,}. Leave out --reason."
        )
    found = _Classification(ontology)
    terms = found.terms

    def spell(edge: Edge, verb: str = "is_a") -> str:
        return f"{describe(terms[edge.source])} {verb} {describe(terms[edge.target])}"

    empty = [describe(terms[key]) for key in terms if NOTHING in found.above(key)]
    if empty and strict:
        raise HexlearnError(
            plural(len(empty), "{} class[ is|es are] unsatisfiable")
            + f", such as {empty[0]}. Mend the source, or leave out --strict."
        )
    edges = [Edge(key, new, ENTAILED) for key in terms for new in sorted(found.new_parents(key))]
    same = {
        Edge(min(key, other), max(key, other), "")
        for key in terms
        for other in found.equivalents(key)
    }
    circular = on_cycles([*ontology.implications, *edges]).intersection(edges)
    edges = [edge for edge in edges if edge not in circular]
    message = plural(len(edges), "Added {} implication[|s] that the logical definitions entail.")
    notes = [
        Note("entailed_edges", len(edges), message, tuple(map(spell, edges[:3]))),
        *tally(
            "unsatisfiable",
            "Inferred nothing for {} class[|es] that [is|are] unsatisfiable.",
            empty,
        ),
        *tally(
            "entailed_equivalents",
            "Kept apart {} pair[|s] of labels that the definitions make equivalent.",
            [spell(edge, "=") for edge in sorted(same)],
        ),
        *tally(
            "entailed_cycles",
            "Left out {} entailed edge[|s] that would close a cycle with another relation.",
            list(map(spell, sorted(circular))),
        ),
    ]
    return replace(
        ontology, implications=[*ontology.implications, *edges], notes=[*ontology.notes, *notes]
    )


def unreasoned_note(ontology: Ontology) -> list[Note]:
    """Say so if the definitions give many labels new parents. A sample of labels tells that."""
    if not (ontology.logic.definitions or ontology.logic.inclusions) or _is_too_deep(ontology):
        return []
    found = _Classification(ontology)
    sample = ontology.terms[:: -(-len(ontology.terms) // _SAMPLE)]
    gains = [
        f"{describe(term)} is_a {describe(found.terms[min(parents)])}"
        for term in sample
        if (parents := found.new_parents(term.id))
    ]
    if len(gains) < _UNREASONED_SHARE * len(sample):
        return []
    tried = (
        "label[|s]" if len(sample) == len(ontology.terms) else f"of {len(sample)} sampled labels"
    )
    message = (
        f"The source looks unreasoned: its logical definitions give {{}} {tried} a parent that it "
        "does not state. --reason adds those."
    )
    return tally("unreasoned", message, gains)


def _is_too_deep(ontology: Ontology) -> bool:
    index: dict[str, int] = {}
    edges = (edge for edge in ontology.implications if edge.source != edge.target)
    pairs = as_pairs([index.setdefault(end, len(index)) for edge in edges for end in edge[:2]])
    return fewest_ancestors(levels(pairs, len(index))) > MAX_CLASSIFIED
