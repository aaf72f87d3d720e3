"""Add and remove lines of an editors' OBO file, and leave every other byte as it is."""

import io
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pronto

from hexlearn_ontologies.identifiers import short_id
from hexlearn_ontologies.obo_writer import edge_line
from hexlearn_ontologies.records import DISJOINT, Edge, Metadata

_EDGE_TAGS = ("is_a", "relationship", DISJOINT)
# The order of OBO 1.4 from is_a on, for two tags that the file never has in one stanza.
_LATE_TAGS = (
    *("is_a", "intersection_of", "union_of", "equivalent_to", DISJOINT, "relationship"),
    *("created_by", "creation_date", "is_obsolete", "replaced_by", "consider"),
)
_DEFINITIONS = ("subsetdef", "synonymtypedef")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CLAUSE = re.compile(r"\s*([\w-]+)\s*:\s*((?:[^\\{!\r\n]|\\.)*)(\{.*\})?")
_WORD = re.compile(r"(?:[^\\\s]|\\.)+")
# With these, a line states something other than the plain edge.
_OTHER_AXIOM = re.compile(r"[{,]\s*(gci_\w+|\w*[cC]ardinality|all_only|all_some)\s*=")


class UnloadableError(Exception):
    """pronto does not load some stanzas."""


@dataclass
class _Stanza:
    """A stanza's lines as they are written, each with its ending, now and before any edit."""

    lines: list[str] = field(default_factory=list)
    original: list[str] = field(default_factory=list)

    def clauses(self) -> Iterator[tuple[int, str, str]]:
        """Yield each line's place, tag and value."""
        for place, line in enumerate(self.lines):
            if match := _CLAUSE.match(line):
                yield place, match[1], match[2].strip()

    def value(self, tag: str) -> str:
        return next((value for _, each, value in self.clauses() if each == tag), "")


class OboFile:
    """An OBO file that is being edited.

    Args:
        label_of: The graph's label for an id in the file, which may be an alternative one.
        name_of: A label's name, for the comment at the end of a line.
    """

    def __init__(
        self,
        text: str,
        metadata: Metadata,
        label_of: Callable[[str], str],
        name_of: Callable[[str], str],
    ) -> None:
        self._metadata, self._label_of, self._name_of = metadata, label_of, name_of
        lines = _LINE.findall(text)
        self._newline = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        self._stanzas = [_Stanza()]
        for line in lines:
            if line.lstrip("\ufeff \t").startswith("["):
                self._stanzas.append(_Stanza())
            self._stanzas[-1].lines.append(line)
            self._stanzas[-1].original.append(line)
        self._terms: dict[str, list[_Stanza]] = defaultdict(list)
        self._typedefs: set[str] = set()
        self._orders: Counter[tuple[str, ...]] = Counter()
        for stanza in self._stanzas[1:]:
            if "[typedef]" in (title := stanza.lines[0].lower()):
                self._typedefs.add(_plain(stanza.value("id")))
            elif "[term]" in title and stanza.value("is_obsolete") != "true":
                key = short_id(_plain(stanza.value("id")))
                own = self._terms[label_of(key)]  # of equivalent terms, the label's own comes first
                own.insert(0 if key == label_of(key) else len(own), stanza)
                self._orders[(*dict.fromkeys(tag for _, tag, _ in stanza.clauses()),)] += 1
        edges = [line for line in lines if line.startswith(_EDGE_TAGS)]
        self._names_targets = 2 * sum(" ! " in line for line in edges) > len(edges)
        self._relations = {line.split()[1] for line in edges if line.startswith("relationship: ")}
        self._added: list[Edge] = []

    def text(self) -> str:
        """Return the file as it now stands."""
        return "".join(line for stanza in self._stanzas for line in stanza.lines)

    def add(self, edge: Edge, comment: str) -> bool:
        """Add a line to the source's stanza, if the file has one."""
        if edge.origin == DISJOINT and edge.source not in self._terms:
            edge = Edge(edge.target, edge.source, DISJOINT)
        if edge.source not in self._terms:
            return False
        stanza = self._terms[edge.source][0]
        declared = self._terms.get(edge.target)
        target = _plain(declared[0].value("id")) if declared else edge.target
        line = edge_line(edge._replace(target=target), self._metadata, {"comment": comment})
        if self._names_targets and (name := " ".join(self._name_of(edge.target).split())):
            line += f" ! {name}"
        place = self._place_for(stanza, line)
        if stanza.lines[place - 1].endswith(("\n", "\r")):
            stanza.lines.insert(place, line + self._newline)
        else:  # the file has no last newline
            stanza.lines[place - 1 :] = [stanza.lines[place - 1] + self._newline, line]
        if line.startswith("relationship"):
            self._declare(edge.origin)
        self._added.append(Edge(stanza.value("id"), target, edge.origin))
        return True

    def remove(self, edge: Edge) -> bool:
        """Remove each line that states just this edge. Return whether there was one."""
        ways = (
            [edge, Edge(edge.target, edge.source, DISJOINT)] if edge.origin == DISJOINT else [edge]
        )
        found = False
        for way in ways:
            for stanza in self._terms.get(way.source, ()):
                for place, tag, value in reversed(list(stanza.clauses())):
                    if self._states(way, tag, value) and not _OTHER_AXIOM.search(
                        stanza.lines[place]
                    ):
                        del stanza.lines[place]
                        found = True
        return found

    def pronto_fault(self) -> str:
        """Return how pronto disagrees with the added lines, or "".

        Raises:
            UnloadableError: It did not load those stanzas before the edit either.
        """
        edited = {edge.source: self._terms[self._label(edge.source)][0] for edge in self._added}
        try:
            loaded = self._load([stanza.lines for stanza in edited.values()])
        except UnloadableError as error:
            self._load([stanza.original for stanza in edited.values()])
            return str(error)
        for source, target, origin in self._added:
            term = loaded.get_term(source)
            if origin in ("is_a", DISJOINT):
                held = list(term.disjoint_from if origin == DISJOINT else term.superclasses(1))
            else:
                relation = loaded.get_relationship(self._metadata.relation(origin).id)
                held = list(term.relationships.get(relation, ()))
            if target not in {_plain(each.id) for each in held}:
                return f"it finds no {source} {origin} {target}"
        return ""

    def _load(self, stanzas: Sequence[Sequence[str]]) -> pronto.Ontology:
        """Load some stanzas alone. pronto refuses many a whole file, for faults that are elsewhere.

        It wants a stanza for each id that they name, and breaks on a line that is only a comment.
        """
        header = [line for line in self._stanzas[0].lines if line.startswith(_DEFINITIONS)]
        lines = [line for stanza in stanzas for line in stanza if not line.lstrip().startswith("!")]
        terms, relations, declared = set(), set(), set()
        for _, tag, value in _Stanza(lines).clauses():
            if tag == "id":
                declared.add(value)
            elif tag in (*_EDGE_TAGS, "intersection_of") and value:
                *relation, target = _WORD.findall(value)
                terms.add(target)
                relations.update(relation)
        lines += [f"[Term]\nid: {key}" for key in sorted(terms - declared)]
        lines += [f"[Typedef]\nid: {key}" for key in sorted(relations)]
        whole = ["format-version: 1.4", *header, *lines]
        text = "".join(line.strip("\ufeff \t\r\n") + "\n" for line in whole)
        try:
            with warnings.catch_warnings(action="ignore"):
                stream = io.BytesIO(text.encode(errors="replace"))
                return pronto.Ontology(stream, import_depth=0, threads=1, encoding="utf-8")
        except (SyntaxError, ValueError, KeyError, TypeError) as error:
            raise UnloadableError(str(error)) from None

    def _label(self, written: str) -> str:
        return self._label_of(short_id(_plain(written)))

    def _states(self, edge: Edge, tag: str, value: str) -> bool:
        if tag not in _EDGE_TAGS or not value:
            return False
        *relation, target = _WORD.findall(value)
        if tag == "relationship":
            key, iri = self._metadata.relation(edge.origin)
            same = bool(relation) and short_id(_plain(relation[0])) in (
                key,
                short_id(iri),
                edge.origin,
            )
        else:
            same = tag == edge.origin
        return same and self._label(target) == edge.target

    def _place_for(self, stanza: _Stanza, line: str) -> int:
        """Keep a sorted run of the same tag sorted. A new tag goes where the file puts it."""
        (_, tag, value), clauses = next(_Stanza([line]).clauses()), list(stanza.clauses())
        same = [(place, other.lower()) for place, each, other in clauses if each == tag]
        if not same:
            return 1 + max(place for place, each, _ in clauses if self._precedes(each, tag))
        values = [other for _, other in same]
        later = (
            place for place, other in same if values == sorted(values) and other > value.lower()
        )
        return next(later, same[-1][0] + 1)

    def _precedes(self, first: str, second: str) -> bool:
        votes: Counter[tuple[str, ...]] = Counter()
        for order, count in self._orders.items():
            for pair in combinations((tag for tag in order if tag in (first, second)), 2):
                votes[pair] += count
        if votes and first != "id":
            return votes[first, second] >= votes[second, first]
        return first not in _LATE_TAGS[_LATE_TAGS.index(second) :]

    def _declare(self, relation: str) -> None:
        """A bare word has a meaning only through a stanza of its own."""
        key, iri = self._metadata.relation(relation)
        if ":" in key or key in self._typedefs or key in self._relations:
            return
        self._typedefs.add(key)
        last = self._stanzas[-1].lines[-1]
        gap = [""] * ((not last.endswith(("\n", "\r"))) + bool(last.strip()))
        lines = ["[Typedef]", f"id: {key}", f"name: {key.replace('_', ' ')}"]
        lines += [f"xref: {short_id(iri)}", "is_transitive: true"]
        self._stanzas.append(_Stanza([line + self._newline for line in (*gap, *lines)]))


def _plain(written: str) -> str:
    return re.sub(r"\\(.)", r"\1", written)
