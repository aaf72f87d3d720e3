"""Find the label that a person means, also after a spreadsheet has changed its id."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable

from hexlearn.errors import HexlearnError
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.validation import describe
from hexlearn_ontologies.identifiers import short_id

_LEAST_LIKENESS = 0.8
_NUMBER = re.compile(r"\d+([.,]\d+)?")


class UnknownLabelError(HexlearnError):
    """No label fits."""


class LabelFinder:
    """Looks labels up by id, alias or name.

    Args:
        cells: The ids in a sheet. A spreadsheet turns both ``1.10`` and ``01.1`` into ``1.1``,
            unless it kept the column as text, which one id that it would have changed proves.
    """

    def __init__(self, graph: HexGraph, cells: Iterable[str] | None = None) -> None:
        self._graph = graph
        self._by_name, self._by_number = defaultdict(list), defaultdict(list)
        intact = cells is None or any(
            _NUMBER.fullmatch(cell) and _as_number(cell) != cell.replace(",", ".") for cell in cells
        )
        for place, term in enumerate(graph.terms):
            self._by_name[_plain(term.name)].append(place)
            if not intact and _NUMBER.fullmatch(term.id):
                self._by_number[_as_number(term.id)].append(place)
        self._by_name.pop("", None)

    def find(self, text: str, name: str = "") -> int:
        """Return the label's position. ``name`` settles an id that is in doubt."""
        graph, named = self._graph, self._by_name.get(_plain(name), [])
        places = self._by_number.get(_as_number(text), []) if _NUMBER.fullmatch(text) else []
        keys = (
            graph.aliases.get(key, key) for key in (text, text.removeprefix("'"), short_id(text))
        )
        places = places or [graph.index[key] for key in keys if key in graph.index][:1]
        places = places or self._by_name.get(_plain(text), [])
        if len(places) > 1:
            places = [place for place in places if place in named] or places
        if len(places) == 1:
            return places[0]
        if places:
            choices = " or ".join(graph.labels[place] for place in places[:4])
            raise HexlearnError(
                f"'{text}' could be {choices}. Give the exact id; in a spreadsheet, import the "
                "id columns as text."
            )
        close = [graph.labels[place] for place in named[:1]]
        close = close or difflib.get_close_matches(text, graph.labels, 1)
        if not close:
            names = difflib.get_close_matches(_plain(text), self._by_name, 1, _LEAST_LIKENESS)
            close = [describe(graph.terms[self._by_name[key][0]]) for key in names]
        hint = f"Did you mean {close[0]}?" if close else "Spell it as hexlearn export does."
        raise UnknownLabelError(f"'{text}' is not the id of a label in the model's graph. {hint}")


def _as_number(text: str) -> str:
    whole, _, fraction = text.replace(",", ".").partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".removesuffix(".")


def _plain(name: str) -> str:
    return " ".join(name.removeprefix("'").casefold().split())
