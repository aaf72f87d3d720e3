"""When two spellings of a category, a label or a column are the same thing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from hexlearn_ontologies.delimited import name_key

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""Cells that stand for no value, in lower case."""

_CASE_MATTERS_UP_TO = 2


def fold(value: str) -> str:
    """Return a value without its letter case, its width of letters or a needless ``.0``."""
    folded = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return folded.partition(".")[0] if re.fullmatch(r"-?(?:0|[1-9]\d*)\.0", folded) else folded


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
