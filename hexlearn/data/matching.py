"""Match the label names in a data file to the labels of a graph."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from hexlearn.data.spelling import fold
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.identifiers import short_id

Way = Literal["id", "spelling", "alias", "name", "obsolete", "ambiguous", "unknown"]

ONTOLOGY_ID = re.compile(r"[A-Za-z][A-Za-z_]*:\d+|GO_?\d{7}")
"""An id such as ``GO:0005634``, which can only be a label."""


class Match(NamedTuple):
    """How a name matched, and the label's position if it did."""

    way: Way
    place: int | None = None


class LabelMatcher:
    """Tries ids, aliases, other spellings of both, and last the labels' names.

    >>> matcher = LabelMatcher(HexGraph.from_edges([("01.01", "01"), ("GO:0003674", "01")]))
    >>> [matcher.match(name).place for name in ("01/01", "GO0003674", "1.1")]
    [1, 2, None]
    """

    def __init__(self, graph: HexGraph) -> None:
        self.graph = graph
        self._matches: dict[str, Match] = {}

    def match(self, name: str) -> Match:
        """Return the label that ``name`` stands for."""
        if name not in self._matches:
            self._matches[name] = self._search(name)
        return self._matches[name]

    def knows(self, name: str) -> bool:
        """Return whether ``name`` is, or once was, the id or the name of a label."""
        return self.match(name).way != "unknown"

    def knows_id(self, name: str) -> bool:
        """As :meth:`knows`, but a label's name does not count: many are everyday words."""
        return self.match(name).way not in ("unknown", "name")

    def _search(self, name: str) -> Match:
        graph = self.graph
        if name in graph.index:
            return Match("id", graph.index[name])
        if graph.aliases.get(name) in graph.index:
            return Match("alias", graph.index[graph.aliases[name]])
        key = _key(name)
        if found := self._by_spelling.get(key) or self._by_name.get(key):
            return found
        # UniProt and others write "nucleus [GO:0005634]".
        quoted = ONTOLOGY_ID.findall(name) if len(name) < 300 else []
        if len(quoted) == 1 and re.fullmatch(r".+ [\[(]\S+[\])]|\S+ [\[(!].+", name):
            return self._by_spelling.get(_key(quoted[0]), Match("unknown"))
        return Match("unknown")

    @cached_property
    def _by_spelling(self) -> dict[str, Match]:
        graph = self.graph
        aliases = [
            (old, graph.index[new]) for old, new in graph.aliases.items() if new in graph.index
        ]
        return (
            {_key(label): Match("obsolete") for label in graph.obsolete}
            | _table(aliases, "alias")
            | _table(graph.index.items(), "spelling")
        )

    @cached_property
    def _by_name(self) -> dict[str, Match]:
        names = ((term.name, place) for place, term in enumerate(self.graph.terms) if term.name)
        return _table(names, "name")


def _table(entries: Iterable[tuple[str, int]], way: Way) -> dict[str, Match]:
    table: dict[str, Match] = {}
    for text, place in entries:
        key, match = _key(text), Match(way, place)
        if table.setdefault(key, match) != match:
            table[key] = Match("ambiguous")
    return table


def _key(name: str) -> str:
    text = fold(short_id(name))
    if prefixed := re.fullmatch(r"([a-z]+)[:_. ]?(\d{4,})|([a-z]+)[:_](\d+)", text):
        return ":".join(filter(None, prefixed.groups()))
    return text.replace("/", ".").replace("_", " ")
