"""What a cell in a sheet's ``decision`` column means. Every reader of such sheets asks here."""

from hexlearn.errors import HexlearnError
from hexlearn.io.cells import fold

_SPELLINGS = {
    "accept": ("accept", "accepted", "yes", "y"),
    "reject": ("reject", "rejected", "no", "n"),
    "unsure": ("unsure", "not sure", "?"),
    "clear": ("clear", "cleared"),
    "": ("",),
}
_DECISIONS = {word: decision for decision, words in _SPELLINGS.items() for word in words}


def parse_decision(cell: str) -> str:
    """Return ``accept``, ``reject``, ``unsure``, ``clear``, or "" for an empty cell.

    >>> parse_decision(" Yes"), parse_decision("?")
    ('accept', 'unsure')
    """
    if (word := fold(cell)) not in _DECISIONS:
        raise HexlearnError(
            f"the decision is '{cell}'. Write accept or reject, or unsure, or leave it empty. "
            "clear takes an earlier decision back."
        )
    return _DECISIONS[word]
