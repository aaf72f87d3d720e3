"""What OWL axioms and annotations mean for a HEX graph, whatever syntax they came in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations

from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.identifiers import (
    LOCAL_BASE,
    LOCAL_NAMESPACE,
    OBO_PURL,
    OWL,
    RDFS,
    SKOS,
    local_name,
    ontology_name,
    short_id,
)
from hexlearn_ontologies.records import (
    NOTHING,
    SCOPES,
    THING,
    Compound,
    Edge,
    Expression,
    Metadata,
    Ontology,
    on_cycles,
    scoped,
)

OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
LABEL = f"{RDFS}label"
DEFINITION = f"{OBO_PURL}IAO_0000115"
SYNONYM = f"{OBO_IN_OWL}hasSynonym"
DEPRECATED = f"{OWL}deprecated"
IDSPACE = f"{LOCAL_NAMESPACE}idspace"
"""How an export says which IRIs were ids with a prefix."""

_NO_LABELS = (THING, NOTHING, f"{RDFS}Resource")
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
_SYNONYMS = {
    **{f"{OBO_IN_OWL}has{scope.title()}Synonym": scope for scope in ("", *SCOPES)},
    f"{SKOS}altLabel": "",
}
_ENGLISH = ("", "en")
_WORDS = re.compile(r"[^\W\d]{3,}")
_NAMESPACE = f"{OBO_IN_OWL}hasOBONamespace"
_ALTERNATIVE_ID = f"{OBO_IN_OWL}hasAlternativeId"
_SUCCESSORS = (f"{OBO_PURL}IAO_0100001", "http://purl.org/dc/terms/isReplacedBy")
_TITLES = ("http://purl.org/dc/terms/title", "http://purl.org/dc/elements/1.1/title", *_NAMES)
VERSIONS = (f"{OWL}versionInfo", f"{OWL}versionIRI")
ANNOTATIONS = frozenset(
    (*_NAMES, *_DEFINITIONS, *_SYNONYMS, *_SUCCESSORS, _NAMESPACE, _ALTERNATIVE_ID, DEPRECATED)
)
ABOUT_ONTOLOGY = frozenset((*_TITLES, *VERSIONS, IDSPACE))
# These lead from a term to its successor or its sources, and say nothing of what it means.
_BOOKKEEPING = (OBO_IN_OWL, "http://www.w3.org/", "http://purl.org/dc/", f"{OBO_PURL}IAO_")
_MOST_DIFFERENT = 300


def one_of(*individuals: str) -> Compound:
    """Return the class of just these individuals."""
    classes = tuple(Compound("one", (individual,)) for individual in individuals)
    return classes[0] if len(classes) == 1 else Compound("or", classes)


def some_value(relation: str, value: str) -> Compound:
    """Return the class of all that has a literal, or some value of a datatype."""
    anything = value == f"{RDFS}Literal"
    return Compound("some", (THING if anything else Compound("value", (value,)),), relation)


class Axioms:
    """Takes an OWL document's statements, in any order, and gives the same records for them."""

    def __init__(self) -> None:
        self.draft = Draft()
        self._texts: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)
        self._not_subclasses: set[tuple[str, str]] = set()

    def describe_ontology(
        self, iri: str, annotations: Iterable[tuple[str, str]], prefixes: Mapping[str, str]
    ) -> None:
        """Take the ontology's own IRI, its annotations and the prefixes of its document."""
        values = sorted(annotations)

        def first(properties: Sequence[str]) -> str:
            return next((text for key in properties for name, text in values if name == key), "")

        iri = "" if iri.startswith(LOCAL_BASE) else iri
        spaces = (text.split() for name, text in values if name == IDSPACE)
        idspaces = {words[0]: words[1] for words in spaces if len(words) == 2}
        self.draft.metadata = Metadata(
            ontology_name(iri), first(_TITLES), first(VERSIONS), iri, idspaces, prefixes
        )

    def declare_relation(self, iri: str) -> None:
        """Note an object property, which an export may need although no axiom uses it."""
        self.draft.relation_iris[short_id(iri)] = iri

    def chain(self, path: Sequence[str], relation: str) -> None:
        """Say that following the relations of ``path`` in turn implies ``relation``."""
        self.draft.chains.append((tuple(map(short_id, path)), short_id(relation)))

    def domain(self, relation: str, domain: Expression) -> None:
        """Say what has the relation."""
        self.draft.restrict_domain(short_id(relation), _short(domain))

    def range(self, relation: str, filler: Expression) -> None:
        """Say what the relation leads to."""
        self.draft.ranges.append((short_id(relation), _short(filler)))

    def member(self, individual: str, of: Expression) -> None:
        """Say that an individual belongs to a class."""
        self.draft.inclusions.append((_short(one_of(individual)), _short(of)))

    def related(self, source: str, relation: str, target: str, holds: bool = True) -> None:
        """Say that one individual has the relation to another, or that it has not."""
        related = Compound("some", (one_of(target),), relation)
        self.member(source, related if holds else Compound("not", (related,)))
        if holds and source == target:
            self.member(source, Compound("self", (), relation))

    def same(self, individuals: Sequence[str]) -> None:
        """Say that these are one individual."""
        for first, second in permutations(individuals, 2):
            self.member(first, one_of(second))

    def different(self, individuals: Sequence[str]) -> None:
        """Say that no two of these are one individual."""
        if len(individuals) > _MOST_DIFFERENT:
            self.cannot_use("a very long list of different individuals", min(individuals))
            return
        for first, second in combinations(sorted(individuals), 2):
            self.member(first, Compound("not", (one_of(second),)))

    def reflexive(self, relation: str) -> None:
        """Say that everything has the relation to itself."""
        self.draft.make_reflexive(short_id(relation))

    def cannot_use(self, kind: str, about: str = "") -> None:
        """Note an axiom that the reasoner has no rule for."""
        self.draft.unused.append((kind, short_id(about)))

    def link(self, source: str, annotation: str, target: str) -> None:
        """Note an annotation whose value is an IRI. It is kept if it joins two classes."""
        if annotation == f"{SKOS}related" or not annotation.startswith(_BOOKKEEPING):
            self.draft.remarks.append(Edge(*map(short_id, (source, target, annotation))))

    def broader(self, lower: Expression, upper: Expression) -> None:
        """As :meth:`subclass`, for a thesaurus, in which a cycle is a fault and no equivalence."""
        self.subclass(lower, upper)
        if isinstance(lower, str) and isinstance(upper, str):
            self._not_subclasses.add((short_id(lower), short_id(upper)))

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
        if not _is_edge(lower, upper):
            self.draft.inclusions.append((_short(lower), _short(upper)))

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
        if labels:
            self.draft.definitions += [(labels[0], _short(compound)) for compound in compounds]
        if len(labels) < len(named) or not labels:
            group = [_short(one) for one in classes]
            self.draft.inclusions += zip(group, group[1:] + group[:1], strict=True)

    def disjoint(self, classes: Sequence[Expression]) -> None:
        """Exclude each pair of named classes. A union stands for each of its members."""
        groups = [[short_id(iri) for iri in _members(one)] for one in classes]
        if not all(groups):
            self._skip(*classes)
        if not all(isinstance(one, str) for one in classes):
            self.draft.check_room(len(classes))
            for pair in combinations(map(_short, classes), 2):
                if not all(isinstance(one, str) for one in pair):
                    self.draft.inclusions.append((Compound("and", pair), NOTHING))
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
        self._merge_cycles()
        draft.implications.sort()
        draft.exclusions.sort()
        for axioms in (draft.definitions, draft.inclusions, draft.ranges):
            axioms.sort(key=repr)
        iris = [key for key in (*draft.terms, *draft.relation_iris) if "://" in key]
        spaces = {iri.removesuffix(local_name(iri)) for iri in iris}
        used = {k: v for k, v in sorted(draft.metadata.prefixes.items()) if v in spaces}
        draft.metadata = replace(draft.metadata, prefixes=used)
        return replace(
            draft.finish(sorted(draft.terms)), has_expanded_ids=bool(draft.metadata.idspaces)
        )

    def _merge_cycles(self) -> None:
        """In OWL, classes that are subclasses of each other are equivalent."""
        draft = self.draft
        edges = [edge for edge in draft.implications if edge.origin == "is_a"]
        circular = on_cycles([edge for edge in edges if edge[:2] not in self._not_subclasses])
        draft.equivalences += sorted(edge[:2] for edge in circular)
        draft.implications = [edge for edge in draft.implications if edge not in circular]

    def _describe(self, key: str, values: dict[str, list[str]]) -> None:
        def gather(*annotations: str) -> list[str]:
            return [text for annotation in annotations for text in values.get(annotation, [])]

        draft, term, names = self.draft, self.draft.terms[key], gather(*_NAMES)
        term.name = names[0] if names else ""
        term.synonyms = names + [
            scoped(text, scope) for kind, scope in _SYNONYMS.items() for text in gather(kind)
        ]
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
        if upper == THING or lower == NOTHING:
            return True
        if isinstance(lower, Compound) and lower.operator == "and" and upper == NOTHING:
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
            return upper != NOTHING
        if upper.operator == "and":
            used = [self._above(key, operand, relation) for operand in upper.operands]
            if any(used) and not all(used):
                self._skip(key)
            return any(used)
        if relation != "is_a":
            return False
        if upper.operator in ("some", "count"):
            return self._above(key, upper.operands[0], short_id(upper.relation))
        excluded = list(_members(upper.operands[0])) if upper.operator == "not" else []
        for iri in excluded:
            self.draft.exclude(key, short_id(iri))
        return bool(excluded)

    def _skip(self, *classes: Expression) -> None:
        first = min(_names(classes), default=None)
        about = f"one about {local_name(short_id(first))}" if first else "one without a named class"
        self.draft.skipped[Skipped.EXPRESSIONS].append(about)


def _short(expression: Expression) -> Expression:
    """Return an expression with short ids, and in an order that no parser has chosen."""
    if isinstance(expression, str):
        return short_id(expression)
    operands = tuple(sorted(map(_short, expression.operands), key=repr))
    return Compound(expression.operator, operands, short_id(expression.relation))


def _is_edge(lower: Expression, upper: Expression) -> bool:
    """Return whether one edge says all that the axiom does."""
    if isinstance(upper, Compound) and upper.operator == "some":
        return (
            isinstance(upper.operands[0], str)
            and upper.operands[0] != THING
            and _is_edge(lower, upper.operands[0])
        )
    return isinstance(lower, str) and isinstance(upper, str) and lower != THING and upper != NOTHING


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
    """Group a term's texts. Each is in one language, English if it is there, but for synonyms."""
    spoken: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    ranked = sorted((name, tongue not in _ENGLISH, tongue, text) for name, tongue, text in texts)
    for annotation, foreign, language, value in ranked:
        if not foreign or spoken.setdefault(annotation, language) == language:
            spoken.setdefault(annotation, "en")
            values.setdefault(annotation, []).append(value)
        elif annotation in _NAMES and "://" in key:  # data may name a concept in any language
            values.setdefault(SYNONYM, []).append(value)
    english = [name for name in _NAMES if spoken.get(name) == "en"]
    if english:
        values[LABEL] = values[english[0]] + values.get(LABEL, [])
    elif "://" in key and _WORDS.fullmatch(local_name(key)):
        # An IRI made of words is in the ontology's main language; such a label translates it.
        values[LABEL] = [local_name(key), *values.get(LABEL, [])]
    return values
