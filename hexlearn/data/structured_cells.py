"""Cells of labels that have a structure: JSON, lists as Python, NumPy and R print them, IRIs."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias

from hexlearn.data.evidence_codes import is_evidence
from hexlearn.errors import HexlearnError
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import name_key
from hexlearn.io.json_text import cell_text

Item: TypeAlias = str | tuple[str, ...]
"""A label, or the steps of a path."""

WRAPPERS = ("choices", "taxonomy", "labels")
"""The keys under which Label Studio lists an answer."""

QUALIFIED = (
    "holds an evidence code or a negation among the labels. Give these annotations with --labels, "
    "as a table with a row for each, and the code in a column of its own."
)

_NAMING_KEYS = ("uri", "iri", "@id", "term", "code", "label", "name", "id", "value", "text")
_DENYING_KEYS = ("negated", "isnegated", "excluded", "absent", "not")
_AFFIRMING_KEYS = ("value", "selected", "checked", "present", "score", "confidence", "probability")
_OFF, _ON = {"false", "0", "0.0"}, {"true", "1", "1.0"}
_QUOTED = re.compile(r"""(?:(?:"[^"]+"|'[^']+')[\s,]*)+""")
_IRIS = re.compile(r"(?:<[^<>\s]+:[^<>\s]+>[\s,;|]*)+")
_LITERAL = re.compile(r"(?s)\[(.*)\]|\{(.*)\}|c?\((['\"].*|\d+,[\d, ]*|)\)")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|np\.\w+\('?(.*?)'?\)|([^\s,'"][^,]*)""")
# As in UniProt's "nucleus [GO:0005634]" and InterProScan's "GO:0005634(PANTHER)".
_QUOTED_ID = re.compile(rf"(?:^|[\[,] ?)({ONTOLOGY_ID.pattern})(?:\]|\(\w)")


def structured_items(cell: str, finder: LabelFinder | None, in_list: bool) -> list[Item] | None:
    """Return the labels in a cell, or None if it has no structure.

    Args:
        in_list: The cell is itself an item of a list, so a list in it is a path.

    >>> structured_items('[{"taxonomy": [["billing", "refund"]]}]', None, False)
    [('billing', 'refund')]
    >>> structured_items("<urn:a> <urn:b>", None, False)
    ['urn:a', 'urn:b']
    """
    if _IRIS.fullmatch(cell):
        return re.findall(r"<([^<>]+)>", cell)
    if cell.startswith("__label__"):
        return [*map(str.strip, cell.split("__label__")[1:])]
    literal = _LITERAL.fullmatch(f"[{cell}]" if _QUOTED.fullmatch(cell) and not in_list else cell)
    if literal and (value := _parse(literal[0])) is not None:
        return [*_items(value, finder, in_list)]
    if re.match(r"""\[?\{["'][^"']*["']:""" if literal else r"""[\[{]+["']""", cell):
        raise HexlearnError(f"{cell[:60]!r} is cut short or damaged. Mend it, or export it again.")
    if literal:
        if in_list:
            return None
        inner = re.sub(r"\][\s,;|]*\[", ",", "".join(literal.groups("")))
        if re.fullmatch(r"[\d\s]+", inner):
            return [*inner.split()]
        return ["".join(item).strip() for item in _LIST_ITEM.findall(inner)]
    pieces = [piece.strip() for piece in re.split("[|;]", cell)] if _QUOTED_ID.search(cell) else []
    return [id_ for piece in pieces for id_ in _QUOTED_ID.findall(piece) or [piece]] or None


def qualifies(text: str) -> bool:
    """Return whether a text is ``NOT`` or an evidence code such as ``IEA``."""
    return text == "NOT" or (text.isalpha() and text.isupper() and is_evidence(text))


def _parse(cell: str) -> Any:
    """Return the value of JSON, or of a nested Python literal. Numbers keep their spelling."""
    try:
        if not re.match(r"[\[{\s]*'", cell):
            return json.loads(cell, parse_int=str, parse_float=str)
        with warnings.catch_warnings(action="ignore"):
            # Python would join NumPy's ['a' 'b'] into one text.
            return ast.literal_eval(re.sub(r"(?<=['\]])\s+(?=['\[])", ", ", cell))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _items(value: Any, finder: LabelFinder | None, in_list: bool) -> Iterator[Item]:
    if isinstance(value, dict):
        yield from _of_object(value, finder)
    elif not isinstance(value, list | tuple | set):
        yield from filter(None, [cell_text(value)])
    elif in_list and not any(isinstance(step, list | tuple | dict) for step in value):
        steps = (*filter(None, map(cell_text, value)),)
        is_span = len(steps) == 3 and steps[0].isdigit() and steps[1].isdigit() > steps[2].isdigit()
        yield steps[2] if is_span else steps  # doccano writes a span as [start, end, label]
    else:
        for item in sorted(value, key=str) if isinstance(value, set) else value:
            yield from _items(item, finder, True)


def _of_object(record: dict[Any, Any], finder: LabelFinder | None) -> Iterator[Item]:
    texts = {name_key(str(key)): cell_text(value) for key, value in record.items()}
    others = [text for key, text in texts.items() if key not in _NAMING_KEYS and len(texts) > 1]
    if any(texts.get(key, "").lower() in _ON for key in _DENYING_KEYS) or any(
        qualifies(text) or (text.startswith("ECO") and is_evidence(text)) for text in others
    ):
        raise HexlearnError(f"an object {QUALIFIED}")
    lists = [value for value in record.values() if isinstance(value, list | tuple)]
    wrapped = [record[key] for key in WRAPPERS if key in record]
    named = [texts[key] for key in _NAMING_KEYS if texts.get(key)]
    if wrapped or len(lists) == len(record) or (len(lists) == 1 and not named):
        for value in wrapped or lists:
            yield from _items(value, finder, False)
    elif not named and {*map(str.lower, texts.values())} <= _ON | _OFF:
        yield from (str(key) for key, on in record.items() if cell_text(on).lower() in _ON)
    elif not named and all(re.fullmatch(r"[01](\.\d+)?", text) for text in texts.values()):
        raise HexlearnError("an object gives each label a score. List only those that apply.")
    elif len(texts) == 1 or all(texts.get(key, "").lower() not in _OFF for key in _AFFIRMING_KEYS):
        words = [text for text in texts.values() if re.search(r"[^\W\d]", text)]
        known = [text for text in (*named, *words) if finder and finder.knows(text)]
        yield next(iter(known or named), words[0] if len(words) == 1 else cell_text(record))
