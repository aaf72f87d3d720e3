"""From what a person or a file calls a label to the label, and back."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from hexlearn.errors import HexlearnError
from hexlearn.graph.validation import describe
from hexlearn.io.cells import fold
from hexlearn.io.paths import STEP
from hexlearn_ontologies.identifiers import local_name, short_id
from hexlearn_ontologies.records import Term, scope_of

Way = Literal["id", "spelling", "alias", "name", "synonym", "obsolete", "ambiguous", "unknown"]

ONTOLOGY_ID = re.compile(r"[A-Za-z][A-Za-z_]*:\d+|GO_?\d{7}")
"""An id such as ``GO:0005634``, which can only be a label."""

_LEAST_LIKENESS, _MOST_SLIPS, _LONGEST_NAME = 0.8, 3, 80
_HYPHENED = re.compile(r"[^\W\d]+(-[^\W\d]+)+")
_NUMBER = re.compile(r"\d+([.,]\d+)?")


class UnknownLabelError(HexlearnError):
    """No label fits."""


class HasTerms(Protocol):
    """A `HexGraph`, or an `Ontology` that is not yet one."""

    @property
    def terms(self) -> Sequence[Term]: ...
    @property
    def aliases(self) -> Mapping[str, str]: ...
    @property
    def obsolete(self) -> Collection[str]: ...


Source = TypeVar("Source", bound=HasTerms)


class Match(NamedTuple):
    """How a text matched, and the label's position if exactly one did."""

    way: Way
    place: int | None = None


def display_name(term: Term) -> str:
    """Return the name, or else the id: whole if it is a path such as ``01/02``, but not an IRI."""
    return term.name or (local_name(term.id) if "://" in term.id else term.id)


class LabelFinder(Generic[Source]):
    """Tries ids, aliases, other spellings of both, the labels' names, an IRI's end, and synonyms.

    Args:
        cells: The ids in a sheet. A spreadsheet turns both ``1.10`` and ``01.1`` into ``1.1``,
            unless it kept the column as text, which one id that it would have changed proves.

    >>> from hexlearn import HexGraph
    >>> finder = LabelFinder(HexGraph.from_edges([("01.01", "01"), ("GO:0003674", "01")]))
    >>> [finder.match(text).place for text in ("01/01", "GO0003674", "1.1")]
    [1, 2, None]
    """

    def __init__(self, graph: Source, cells: Iterable[str] | None = None) -> None:
        self.graph, self._terms = graph, graph.terms
        self._ids = ids = {term.id: place for place, term in enumerate(graph.terms)}
        self._aliases = {old: ids[new] for old, new in graph.aliases.items() if new in ids}
        self._found: dict[str, tuple[Way, Sequence[int]]] = {}
        self._by_number: dict[str, list[int]] = {}
        if cells is not None and not any(map(_kept_as_text, cells)):
            for key in filter(_NUMBER.fullmatch, ids):
                self._by_number.setdefault(_as_number(key), []).append(ids[key])

    def match(self, text: str) -> Match:
        """Return the label that ``text`` stands for."""
        way, places = self.candidates(text)
        return Match("ambiguous") if len(places) > 1 else Match(way, *places)

    def knows(self, text: str) -> bool:
        """Return whether ``text`` is, or once was, the id or the name of a label."""
        return self.candidates(text)[0] != "unknown"

    def knows_id(self, text: str) -> bool:
        """As :meth:`knows`, but a label's name does not count: many are everyday words."""
        return self.candidates(text)[0] not in ("unknown", "name", "synonym")

    def find(self, text: str, name: str = "") -> int:
        """Return the label's position, or raise an error. ``name`` settles an id in doubt."""
        way, places = self.candidates(text)
        if way == "unknown":  # a leading quote keeps a spreadsheet from running the cell
            way, places = self.candidates(text.removeprefix("'"))
        named = self._by_name.get(_key(name.removeprefix("'")), []) if name else []
        if len(places) > 1:
            places = [place for place in places if place in named] or places
        if len(places) == 1:
            return places[0]
        if places:
            choices = " or ".join(self._terms[place].id for place in places[:10])
            advice = "; in a spreadsheet, import the id columns as text" if self._by_number else ""
            raise HexlearnError(f"'{text}' could be {choices}. Give the exact id{advice}.")
        if way == "obsolete":
            raise UnknownLabelError(f"'{text}' is obsolete. Choose a live term.")
        close = self._terms[named[0]] if named else self.nearest(text)
        example = "".join(f"Ids look like {term.id}." for term in self._terms[:1])
        hint = f"Did you mean {describe(close)}?" if close else example
        raise UnknownLabelError(f"'{text}' is not the id of a label, nor its name. {hint}")

    def nearest(self, text: str) -> Term | None:
        """Return the term that a synonym or a typing slip stood for."""
        key = fold(text)
        if len(key) > _LONGEST_NAME:
            return None
        for term in self._terms:
            if text in term.synonyms:
                return term
        texts = ((each, term) for term in self._terms for each in (term.id, term.name))
        near = {
            fold(each): term for each, term in texts if abs(len(each) - len(key)) <= _MOST_SLIPS
        }
        close = difflib.get_close_matches(key, near, 1, _LEAST_LIKENESS)
        return near[close[0]] if close else None

    def candidates(self, text: str) -> tuple[Way, Sequence[int]]:
        """Return how ``text`` matches, and every label that it could stand for."""
        if text not in self._found:
            self._found[text] = self._search(text)
        return self._found[text]

    def by_synonym(self, text: str) -> Sequence[int]:
        """Return the labels of a thesaurus or a table with this other name, in any language."""
        return self._by_synonym.get(_key(text), ()) if self._by_synonym else ()

    def _search(self, text: str) -> tuple[Way, Sequence[int]]:
        if self._by_number and _NUMBER.fullmatch(text) and _as_number(text) in self._by_number:
            return "id", self._by_number[_as_number(text)]
        if text in self._ids:
            return "id", [self._ids[text]]
        if text in self._aliases:
            return "alias", [self._aliases[text]]
        key = _key(text)
        if key in self._by_spelling:
            return self._by_spelling[key]
        if key in self._by_name:
            return "name", self._by_name[key]
        if places := self._by_iri_end.get(key):
            return "spelling" if re.search(r"[:_]", text) else "name", places
        if others := self.by_synonym(text):
            return "synonym", others
        # UniProt and others write "nucleus [GO:0005634]".
        quoted = ONTOLOGY_ID.findall(text) if len(text) < 300 else []
        if len(quoted) == 1 and re.fullmatch(r".+ [\[(]\S+[\])]|\S+ [\[(!].+", text):
            return self._by_spelling.get(_key(quoted[0]), ("unknown", ()))
        # fastText's labels can hold no space.
        return self._search(key.replace("-", " ")) if _HYPHENED.fullmatch(key) else ("unknown", ())

    @cached_property
    def has_paths(self) -> bool:
        """Whether the labels' ids are paths, such as ``Clothing > Men``."""
        return any(key.rpartition(STEP)[0] in self._ids for key in self._ids if STEP in key)

    @cached_property
    def _by_spelling(self) -> dict[str, tuple[Way, Sequence[int]]]:
        table: dict[str, tuple[Way, Sequence[int]]] = {}
        table.update((_key(key), ("obsolete", ())) for key in self.graph.obsolete)
        table.update((key, ("alias", at)) for key, at in _index(self._aliases.items()).items())
        table.update((key, ("spelling", at)) for key, at in _index(self._ids.items()).items())
        return table

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return _index((term.name, place) for place, term in enumerate(self._terms) if term.name)

    @cached_property
    def _by_synonym(self) -> dict[str, list[int]]:
        # An OBO term's synonym may be broader or merely related, and is often shared.
        return _index(
            (synonym, place)
            for place, term in enumerate(self._terms)
            if term.synonyms and not ONTOLOGY_ID.fullmatch(term.id)
            for synonym in term.synonyms
            if scope_of(synonym) in ("", "EXACT")
        )

    @cached_property
    def _by_iri_end(self) -> dict[str, list[int]]:
        return _index((local_name(key), place) for key, place in self._ids.items() if "://" in key)


def _index(entries: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    table: dict[str, list[int]] = {}
    for text, place in entries:
        if place not in (places := table.setdefault(_key(text), [])):
            places.append(place)
    return table


def _key(name: str) -> str:
    text = fold(re.sub(r"\s*>\s*", ">", short_id(name)))
    if prefixed := re.fullmatch(r"([a-z]+)[:_. ]?(\d{4,})|([a-z]+)[:_](\d+)", text):
        return ":".join(filter(None, prefixed.groups()))
    return text.replace("/", ".").replace("_", " ")


def _kept_as_text(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and _as_number(cell) != cell.replace(",", ".")


def _as_number(text: str) -> str:
    whole, _, fraction = text.replace(",", ".").partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".removesuffix(".")
