"""What OWL axioms and annotations mean for a HEX graph, whatever syntax they came in."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.identifiers import OBO_PURL, local_name, short_id
from hexlearn_ontologies.records import Ontology

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
LABEL = f"{RDFS}label"
DEFINITION = f"{OBO_PURL}IAO_0000115"
SYNONYM = f"{OBO_IN_OWL}hasRelatedSynonym"
DEPRECATED = f"{OWL}deprecated"

_THING, _NOTHING = f"{OWL}Thing", f"{OWL}Nothing"
_NO_LABELS = (_THING, _NOTHING, f"{RDFS}Resource")
# The first property that a term has gives its name, or its definition.
_NAMES = (LABEL, f"{SKOS}prefLabel")
_DEFINITIONS = (
    DEFINITION,
    f"{SKOS}definition",
    "http://purl.org/dc/terms/description",
    "http://purl.org/dc/elements/1.1/description",
    f"{SKOS}scopeNote",
    f"{RDFS}comment",
)
_SYNONYMS = (
    *(f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("", "Exact", "Narrow", "Broad", "Related")),
    f"{SKOS}altLabel",
)
_ENGLISH = ("", "en")
_WORDS = re.compile(r"[^\W\d]{3,}")
_NAMESPACE = f"{OBO_IN_OWL}hasOBONamespace"
_ALTERNATIVE_ID = f"{OBO_IN_OWL}hasAlternativeId"
_SUCCESSORS = (f"{OBO_PURL}IAO_0100001", "http://purl.org/dc/terms/isReplacedBy")
ANNOTATIONS = frozenset(
    (*_NAMES, *_DEFINITIONS, *_SYNONYMS, *_SUCCESSORS, _NAMESPACE, _ALTERNATIVE_ID, DEPRECATED)
)


@dataclass(frozen=True, slots=True)
class Compound:
    """A class expression that is more than a name. ``relation`` belongs to ``some``."""

    operator: Literal["and", "or", "not", "some", "other"]
    operands: tuple["Expression", ...] = ()
    relation: str = ""


Expression = str | Compound
"""A class, as its IRI or as an expression."""


class Axioms:
    """Takes an OWL document's statements, in any order, and gives the same records for them."""

    def __init__(self) -> None:
        self.draft = Draft()
        self._texts: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)

    def declare(self, iri: str) -> None:
        """Make a class a label."""
        if iri not in _NO_LABELS:
            self.draft.terms[short_id(iri)]

    def annotate(self, iri: str, annotation: str, value: str, language: str = "") -> None:
        """Note a value of one of the ``ANNOTATIONS``. Other properties are ignored."""
        if annotation in ANNOTATIONS and value.strip():
            self._texts[short_id(iri)].append((annotation, language.lower()[:2], value.strip()))

    def subclass(self, lower: Expression, upper: Expression) -> None:
        """Take what follows for named classes from one class lying within another."""
        if not self._within(lower, upper):
            self._skip(lower, upper)

    def equivalent(self, classes: Sequence[Expression]) -> None:
        """Merge the named classes, and read each expression as their definition."""
        named = sorted(one for one in classes if isinstance(one, str))
        compounds = [one for one in classes if isinstance(one, Compound)]
        labels = [short_id(iri) for iri in named if iri not in _NO_LABELS]
        self.draft.equivalences += [(labels[0], other) for other in labels[1:]]
        for compound in compounds:
            used = named and (self._within(named[0], compound) | self._within(compound, named[0]))
            if not used:
                self._skip(*named, compound)

    def disjoint(self, classes: Sequence[Expression]) -> None:
        """Exclude each pair of named classes. A union stands for each of its members."""
        groups = [[short_id(iri) for iri in _members(one)] for one in classes]
        if not all(groups):
            self._skip(*classes)
        if all(len(group) <= 1 for group in groups):
            self.draft.exclude(*(key for group in groups for key in group))
            return
        self.draft.check_room(sum(map(len, groups)))
        for place, group in enumerate(groups):
            others = [key for earlier in groups[:place] for key in earlier]
            for key, other in ((key, other) for key in group for other in others):
                self.draft.exclude(key, other)

    def disjoint_union(self, whole: Expression, parts: Sequence[Expression]) -> None:
        """Read a class as split into parts that do not overlap."""
        self.equivalent([whole, Compound("or", tuple(parts))])
        self.disjoint(parts)

    def finish(self) -> Ontology:
        """Return the records, sorted by id, since RDF and OWL parsers keep no order."""
        draft = self.draft
        edges = (*draft.implications, *draft.exclusions, *draft.union_members)
        # RDF Schema and SKOS need no declarations: a term that is described is declared.
        for key in {end for edge in edges for end in edge[:2]} & self._texts.keys():
            draft.terms[key]
        for key, texts in sorted(self._texts.items()):
            values = _by_annotation(key, texts)
            if key in draft.terms:
                self._describe(key, values)
            elif names := values.get(LABEL):
                draft.relation_labels[key] = names[0]
        for key, term in draft.terms.items():
            if not term.name and "://" in key:
                term.name = local_name(key)
        draft.implications.sort()
        draft.exclusions.sort()
        return draft.finish(sorted(draft.terms))

    def _describe(self, key: str, values: dict[str, list[str]]) -> None:
        def gather(*annotations: str) -> list[str]:
            return [text for annotation in annotations for text in values.get(annotation, [])]

        draft, term, names = self.draft, self.draft.terms[key], gather(*_NAMES)
        term.name = names[0] if names else ""
        term.synonyms = names + gather(*_SYNONYMS)
        term.namespace = next(iter(gather(_NAMESPACE)), "")
        # In OBO Foundry ontologies, a comment is an editor's remark and defines nothing.
        sources = _DEFINITIONS if "://" in key else _DEFINITIONS[:2]
        term.definition = next(iter(gather(*sources)), "")
        draft.alternative_ids.update(dict.fromkeys(map(short_id, gather(_ALTERNATIVE_ID)), key))
        if {"true", "1"} & {text.lower() for text in gather(DEPRECATED)}:
            draft.obsolete.add(key)
        for successor in map(short_id, gather(*_SUCCESSORS)):
            plain = successor if ":" in successor else short_id(OBO_PURL + successor)
            draft.replacements[key].add(plain)

    def _within(self, lower: Expression, upper: Expression) -> bool:
        """Add the edges that follow, and return whether the axiom was of any use."""
        if upper == _THING or lower == _NOTHING:
            return True
        if isinstance(lower, Compound) and lower.operator == "and" and upper == _NOTHING:
            if len(lower.operands) == 2:
                self.disjoint(lower.operands)
            return len(lower.operands) == 2
        if isinstance(lower, Compound) and isinstance(upper, str) and upper not in _NO_LABELS:
            members = [(short_id(iri), short_id(upper)) for iri in _members(lower)]
            self.draft.union_members += members
            return bool(members)
        return sum(self._above(short_id(iri), upper, "is_a") for iri in _members(lower)) > 0

    def _above(self, key: str, upper: Expression, relation: str) -> bool:
        if isinstance(upper, str):
            if upper == f"{OBO_IN_OWL}ObsoleteClass":
                self.draft.obsolete.add(key)
            elif upper not in _NO_LABELS:
                self.draft.imply(key, short_id(upper), relation)
            return upper != _NOTHING
        if upper.operator == "and":
            used = [self._above(key, operand, relation) for operand in upper.operands]
            if any(used) and not all(used):
                self._skip(key)
            return any(used)
        if relation != "is_a":
            return False
        if upper.operator == "some":
            return self._above(key, upper.operands[0], short_id(upper.relation))
        excluded = list(_members(upper.operands[0])) if upper.operator == "not" else []
        for iri in excluded:
            self.draft.exclude(key, short_id(iri))
        return bool(excluded)

    def _skip(self, *classes: Expression) -> None:
        first = min(_names(classes), default=None)
        about = f"one about {local_name(short_id(first))}" if first else "one without a named class"
        self.draft.skipped[Skipped.EXPRESSIONS].append(about)


def _members(expression: Expression) -> Iterator[str]:
    """Yield the named classes that are sure to lie within an expression."""
    if isinstance(expression, str):
        if expression not in _NO_LABELS:
            yield expression
    elif expression.operator == "or":
        for operand in expression.operands:
            yield from _members(operand)


def _names(classes: Sequence[Expression]) -> list[str]:
    """Return the classes named nearest to the surface."""
    named = [one for one in classes if isinstance(one, str)]
    inner = [part for one in classes if isinstance(one, Compound) for part in one.operands]
    return named or (_names(inner) if inner else [])


def _by_annotation(key: str, texts: list[tuple[str, str, str]]) -> dict[str, list[str]]:
    """Group a term's texts. Each annotation is in one language, English if it is there."""
    spoken: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    ranked = sorted((name, tongue not in _ENGLISH, tongue, text) for name, tongue, text in texts)
    for annotation, foreign, language, value in ranked:
        if not foreign or spoken.setdefault(annotation, language) == language:
            spoken.setdefault(annotation, "en")
            values.setdefault(annotation, []).append(value)
    english = [name for name in _NAMES if spoken.get(name) == "en"]
    if english:
        values[LABEL] = values[english[0]] + values.get(LABEL, [])
    elif "://" in key and _WORDS.fullmatch(local_name(key)):
        # An IRI made of words is in the ontology's main language; such a label translates it.
        values[LABEL] = [local_name(key), *values.get(LABEL, [])]
    return values
