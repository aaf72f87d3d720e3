"""When two spellings of a category, a label or a column are the same thing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from hexlearn.io.tables import name_key

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""Cells that stand for no value, in lower case."""

_CASE_MATTERS_UP_TO = 2
# Thai, Lao, Japanese and Chinese put no spaces between words. Eight such letters are about four.
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_UNSPACED_PROSE = 8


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


def is_prose(cells: Sequence[str]) -> bool:
    """Return whether most cells are too long, or have too many words, for an id or a category."""
    return 2 * sum(map(_is_wordy, cells)) > len(cells)


def _is_wordy(cell: str) -> bool:
    if len(cell) > 64 or cell.count(" ") >= 3:
        return True
    return not cell.isascii() and len(_UNSPACED_LETTER.findall(cell)) >= _UNSPACED_PROSE


def number_text(number: float) -> str:
    """Return a number as a person would type it as an id or a category; NaN as ""."""
    if number != number:
        return ""
    return str(int(number)) if float(number).is_integer() else str(number)


def listing(names: Sequence[str], most: int = 5) -> str:
    """Return the first names, quoted, for a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
