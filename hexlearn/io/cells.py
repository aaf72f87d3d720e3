"""What the text of a cell stands for: a missing value, or another spelling of the same thing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hexlearn.errors import Note, tally

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""Cells that stand for no value, in lower case."""

NO_VALUE = MISSING | {"-", "--", ".", "none", "\u2013", "\u2014"}
"""The same where a number or an id belongs. Among categories, the added ones are values."""

_CASE_MATTERS_UP_TO = 2
_MOST_NAMED = 50


def clean(cell: str) -> str:
    """Drop invisible marks, and spell accents one way: macOS stores them as separate characters."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip(" \0\ufeff\u200b")


def name_key(name: str) -> str:
    """Return what is left of a column's name without case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def fold(value: str) -> str:
    """Return a value without its letter case, width of letters, full stop or needless ``.0``."""
    folded = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if "." not in folded[-2:]:
        return folded
    bare = re.fullmatch(r"(-?(?:0|[1-9]\d*))\.0|(.*[^\W\d])\.", folded)
    return bare[1] or bare[2] if bare else folded


def commonest_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each value to its commonest spelling. Codes such as ``Aa`` and ``AA`` stay apart."""
    leaders: dict[str, str] = {}
    spellings = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        key = value if len(value) <= _CASE_MATTERS_UP_TO else fold(value)
        spellings[value] = leaders.setdefault(key, value)
    return spellings


def match_names(wanted: Sequence[str], present: Iterable[str]) -> dict[str, str]:
    """Map the ``wanted`` column names to ``present`` ones: exactly, or else by `name_key`."""
    spare = dict.fromkeys(present)
    found = {name: name for name in wanted if name in spare}
    if len(found) < len(wanted):
        loose: dict[str, list[str]] = {}
        for name in spare.keys() - found.keys():
            loose.setdefault(name_key(name), []).append(name)
        for name in wanted:
            if name not in found and len(loose.get(name_key(name), ())) == 1:
                found[name] = loose.pop(name_key(name))[0]
    return found


def number_text(number: float) -> str:
    """Return a number as a person would type it as an id or a category; NaN as ""."""
    if number != number:
        return ""
    return str(int(number)) if float(number).is_integer() else str(number)


def listing(names: Sequence[str], most: int = 5) -> str:
    """Return the first names, quoted, for a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def column_note(code: str, message: str, names: Sequence[str]) -> list[Note]:
    """As `tally`, but name the columns one by one."""
    return [replace(note, examples=(*names[:_MOST_NAMED],)) for note in tally(code, message, names)]
