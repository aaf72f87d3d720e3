"""Split cells that list several things, by the separators that their values bear out."""

import re
from collections.abc import Callable, Collection, Iterator

Knows = Callable[[str], object]

_SURE = r"[|;\n\t]"
_SPACES = r"\s+"
_MOST_PARTS_OF_A_NAME = 8
# A hyphen, full stop, colon or underscore between letters belongs to the name.
_ODD = re.compile(
    r"<\w+ ?/?>|\[[A-Z]+\]|\s+(?:(?i:and|or)|[^\w\s()\[\]]+)\s+"
    r"|[^\w\s.:'\u2019()\[\]-]+|([-.:_])\1+|\s+"
)


def split_cells(
    cells: Collection[str], knows: Knows, *, sure: str = _SURE, commas: bool = False
) -> dict[str, list[str]]:
    """Split each cell into things that are known, as far as that is possible.

    Commas, ``@``, ``#`` and spaces may also be part of a name. Each is a separator only if it turns
    some cell of the column into nothing but known things.

    Args:
        sure: The pattern of the separators that need no such proof.
        commas: Neither does the comma.

    >>> split_cells(["a#b", "b#x", "C#"], {"a", "b", "C#"}.__contains__)
    {'a#b': ['a', 'b'], 'b#x': ['b', 'x'], 'C#': ['C#']}
    """
    lists = {cell: [cell] if knows(cell) else [*_cut(cell, sure, knows)] for cell in cells}
    for mark in (",", "@", "#", _SPACES):
        failing = {
            piece
            for pieces in lists.values()
            for piece in pieces
            if re.search(mark, piece) and not knows(piece)
        }
        proofs = {piece for piece in failing if all(map(knows, _cut(piece, mark, knows)))}
        # An unknown name of two words must not turn into the one word that is a label.
        proven = 2 * len(proofs) > len(failing) if mark == _SPACES else bool(proofs)
        chosen = failing if proven or (commas and mark == ",") else proofs
        parts = {piece: [*_cut(piece, mark, knows)] for piece in chosen}
        if parts:
            lists = {
                cell: [part for piece in pieces for part in parts.get(piece, [piece])]
                for cell, pieces in lists.items()
            }
    return lists


def split_at(cell: str, separator: str) -> list[str]:
    r"""Split a cell at each separator that no backslash escapes.

    >>> split_at(r"Pots\, Pans, Sale", ",")
    ['Pots, Pans', 'Sale']
    """
    parts = re.split(rf"(?<!\\){re.escape(separator)}", cell)
    return [part.replace(f"\\{separator}", separator).strip() for part in parts if part.strip()]


def other_splits(text: str, within_words: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Yield anything in a text that could be a separator, with the parts that it would give."""
    marks = [found[0] for found in _ODD.finditer(text)]
    for mark in dict.fromkeys([*marks, *"-._:" * within_words]):
        if len(parts := split_at(text, mark)) > 1:
            yield mark, parts


def _cut(text: str, mark: str, knows: Knows) -> Iterator[str]:
    """Split a text, but keep a known name such as "transcription, DNA-templated" whole."""
    parts = re.split(f"({mark})", text)
    pieces = [piece for piece in map(str.strip, parts[::2]) if piece]
    if (mark != "," or ", " not in text) and all(map(knows, pieces)):
        yield from pieces
        return
    start = 0
    while start < len(parts):
        ends = range(min(start + 2 * _MOST_PARTS_OF_A_NAME - 1, len(parts)), start + 1, -2)
        end = next((end for end in ends if knows("".join(parts[start:end]).strip())), start + 1)
        if piece := "".join(parts[start:end]).strip():
            yield piece
        start = end + 1
