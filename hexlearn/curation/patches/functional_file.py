"""Add and remove axioms of a file in OWL functional syntax, and leave every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hexlearn_ontologies.identifiers import RDFS, short_id
from hexlearn_ontologies.records import DISJOINT, Edge, Metadata

_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.)*+"(?:\^\^(?:<[^<>\s]*>|[^\s()]+)|@[\w-]+)?|<[^<>\s]*+>|#.*|[()]|[^\s()<"#]+',
)
_LOCAL_NAME = re.compile(r"\w+(?:[.-]\w+)*")
_LINE_END = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?=\r|\n|\Z)")
# The order in which the OWL API, and so Protégé and ROBOT, writes the axioms about a class.
_RANKS = {"AnnotationAssertion": 0, "EquivalentClasses": 1, "SubClassOf": 2, "DisjointClasses": 3}

_Order = tuple[int | str, ...]


@dataclass
class _Node:
    """``Name(...)``, with where it stands in the text."""

    name: str
    start: int
    arguments: list["_Node | str"]
    end: int = 0

    @property
    def operands(self) -> list["_Node | str"]:
        """The arguments without the annotations."""
        return [a for a in self.arguments if isinstance(a, str) or a.name != "Annotation"]


class _Axiom(NamedTuple):
    """An axiom about a class, and if it is a plain edge, its relation's IRI or word and target."""

    node: _Node
    order: _Order
    edge: tuple[str, str] | None = None


class FunctionalFile:
    """A file in functional syntax that is being edited. It must have been read without error.

    Args:
        label_of: The graph's label for an id in the file, which may be an alternative one.
    """

    def __init__(self, text: str, metadata: Metadata, label_of: Callable[[str], str]) -> None:
        self._text, self._metadata, self._label_of = text, metadata, label_of
        self._newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        self._string_type = "^^xsd:string" * (4 * text.count('"^^xsd:string') > text.count('"'))
        nodes = [node for node in _parse(text).arguments if isinstance(node, _Node)]
        self._prefixes = {
            "".join(map(str, node.arguments[:-1])).removesuffix("="): str(node.arguments[-1])[1:-1]
            for node in nodes
            if node.name == "Prefix"
        }
        ontology = next(node for node in nodes if node.name == "Ontology")
        self._axioms = [node for node in ontology.arguments if isinstance(node, _Node)]
        self._spellings: dict[str, str] = {}
        # By a class's own id, and by its label: an obsolete class shares that with its successor.
        self._about: dict[str, list[_Axiom]] = defaultdict(list)
        self._edges: dict[str, list[_Axiom]] = defaultdict(list)
        self._declared: set[str] = set()
        for node in self._axioms:
            self._index(node)
        self._removed: set[tuple[int, int]] = set()
        self._inserted: list[tuple[int, _Order, str]] = []

    def text(self) -> str:
        """Return the file as it now stands."""
        edits = [(at, at, order, new) for at, order, new in self._inserted]
        edits += [(start, end, (), "") for start, end in self._removed]
        parts, done = [], 0
        for start, end, _, new in sorted(edits):
            parts += [self._text[done:start], new]
            done = max(done, end)
        return "".join([*parts, self._text[done:]])

    def add(self, edge: Edge, comment: str) -> bool:
        """Add an axiom among those about its source, or else after the last of all."""
        iris = [self._metadata.expand(label) for label in edge[:2]]
        if edge.origin == DISJOINT and iris[1] < iris[0] and edge.target in self._about:
            edge, iris = Edge(edge.target, edge.source, DISJOINT), iris[::-1]
        source, target = map(self._spell, iris)
        name, order = "SubClassOf", self._order("SubClassOf", iris[1])
        if edge.origin == DISJOINT:
            name, order = "DisjointClasses", self._order("DisjointClasses", iris[1])
        elif edge.origin != "is_a":
            relation = self._metadata.relation(edge.origin).iri
            self._declare(relation)
            order = self._order(name, relation, iris[1])
            target = f"ObjectSomeValuesFrom({self._spell(relation)} {target})"
        quoted = comment.replace("\\", "\\\\").replace('"', '\\"')
        annotation = f'Annotation({self._spell(f"{RDFS}comment")} "{quoted}"{self._string_type})'
        near = self._about.get(edge.source, [])
        earlier = [each.node for each in near if each.order <= order]
        new = f"{name}({annotation} {source} {target})"
        if near and not earlier:
            self._insert(near[0].node, order, new, before=True)
        elif near:
            self._insert(earlier[-1], order, new)
        else:
            self._insert(self._axioms[-1], (len(_RANKS), iris[0], *order), new)
        return True

    def remove(self, edge: Edge) -> bool:
        """Remove each axiom that states just this edge. Return whether there was one."""
        plain = edge.origin in ("is_a", DISJOINT)
        relation = edge.origin if plain else self._metadata.relation(edge.origin).iri
        ways = [edge[:2], edge[1::-1]] if edge.origin == DISJOINT else [edge[:2]]
        found = [
            axiom.node
            for source, target in ways
            for axiom in self._edges.get(source, ())
            if axiom.edge == (relation, target)
        ]
        for node in found:
            start, rest = self._line_start(node), _LINE_END.match(self._text, node.end)
            if rest and not rest[0].strip() and not self._text[start : node.start].strip():
                self._removed.add((start, self._text.find("\n", rest.end()) + 1 or rest.end()))
            else:
                self._removed.add((node.start, node.end))
        return bool(found)

    def _index(self, node: _Node) -> None:
        match node.name, node.operands:
            case "Declaration", [_Node(arguments=[str(entity)])]:
                self._declared.add(self._iri(entity))
            case "AnnotationAssertion", [str(key), str(subject), _]:
                self._iri(key)
                self._note(subject, _Axiom(node, self._order(node.name)))
            case "SubClassOf" | "DisjointClasses", [str(subject), str(other)]:
                relation = "is_a" if node.name == "SubClassOf" else DISJOINT
                order = self._order(node.name, self._iri(other))
                self._note(subject, _Axiom(node, order, (relation, self._label(other))))
            case "SubClassOf", [
                str(subject),
                _Node("ObjectSomeValuesFrom", _, [str(p), str(other)]),
            ]:
                order = self._order(node.name, self._iri(p), self._iri(other))
                self._note(subject, _Axiom(node, order, (self._iri(p), self._label(other))))
            case "SubClassOf", [str(subject), _Node("ObjectSomeValuesFrom", _, [str(p), _])]:
                self._note(subject, _Axiom(node, self._order(node.name, self._iri(p), "~")))
            case name, [str(subject), *_] if name in _RANKS:
                self._note(subject, _Axiom(node, self._order(name, "~", "~", "~")))

    def _note(self, subject: str, axiom: _Axiom) -> None:
        self._about[short_id(self._iri(subject))].append(axiom)
        if axiom.edge:
            self._edges[self._label(subject)].append(axiom)

    @staticmethod
    def _order(name: str, *iris: str) -> _Order:
        """Named parents come before restrictions, and each kind is sorted by its IRIs."""
        return _RANKS[name], len(iris), *iris

    def _iri(self, token: str) -> str:
        """Return the IRI that a token stands for, and remember how the file spells it."""
        prefix, _, local = token.partition(":")
        iri = token[1:-1] if token[0] == "<" else self._prefixes.get(f"{prefix}:", prefix) + local
        self._spellings.setdefault(iri, token)
        return iri

    def _label(self, token: str) -> str:
        return self._label_of(short_id(self._iri(token)))

    def _spell(self, iri: str) -> str:
        short = (
            prefix + iri.removeprefix(start)
            for prefix, start in self._prefixes.items()
            if iri.startswith(start) and _LOCAL_NAME.fullmatch(iri.removeprefix(start))
        )
        return self._spellings.get(iri) or min(short, key=len, default=f"<{iri}>")

    def _declare(self, relation: str) -> None:
        """OWL wants a property declared. One that the file uses is, if only in an import."""
        if relation not in self._declared and relation not in self._spellings:
            self._declared.add(relation)
            last = [node for node in self._axioms if node.name == "Declaration"] or self._axioms
            self._insert(last[-1], (-1,), f"Declaration(ObjectProperty({self._spell(relation)}))")

    def _line_start(self, node: _Node) -> int:
        return self._text.rfind("\n", 0, node.start) + 1

    def _insert(self, beside: _Node, order: _Order, new: str, *, before: bool = False) -> None:
        """Give the new axiom a line of its own, if its neighbour has one."""
        start, rest = self._line_start(beside), _LINE_END.match(self._text, beside.end)
        indent = self._text[start : beside.start]
        if indent.strip() or not rest or rest.end() == len(self._text):
            self._inserted.append((beside.end, order, f" {new}"))
        else:
            at = start if before else self._text.index("\n", rest.end()) + 1
            self._inserted.append((at, order, f"{indent}{new}{self._newline}"))


def _parse(text: str) -> _Node:
    stack, last = [_Node("", 0, [])], 0
    for token in _TOKEN.finditer(text):
        if token[0] == "(":
            name = str(stack[-1].arguments.pop()).lstrip("\ufeff")
            stack[-1].arguments.append(node := _Node(name, last, []))
            stack.append(node)
        elif token[0] == ")":
            stack.pop().end = token.end()
        elif token[0][0] != "#":
            stack[-1].arguments.append(token[0])
            last = token.start()
    return stack[0]
