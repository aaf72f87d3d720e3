"""Parse JSON within the limit on nesting, and word its faults."""

import json
import re
from typing import Any

import numpy as np

from hexlearn.errors import file_error
from hexlearn.io import limits
from hexlearn.io.cells import clean, number_text
from hexlearn.io.files import StrPath

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def parse_json(path: StrPath, text: str, line: int | None = None) -> Any:
    """Return the value in the text of a whole file, or of one ``line``."""
    if text.count("[") + text.count("{") > limits.MAX_NESTING:
        brackets = np.frombuffer(_STRING.sub("", text).encode(errors="replace"), np.uint8)
        brackets = brackets[np.isin(brackets, list(b"[]{}"))]
        depths = np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1))
        if depths.max(initial=0) > limits.MAX_NESTING:
            cause = f"the JSON nests deeper than the limit of {limits.MAX_NESTING}. Flatten it."
            raise file_error(path, cause, line)
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        fault = getattr(error, "msg", "a number is too long")
        if found := text[getattr(error, "pos", len(text)) :][:20].partition("\n")[0]:
            fault = f"{fault.removesuffix(' at')} at {found!r}"
        advice = "Write one whole object on each line." if line else "Mend it, or export it again."
        cause = f"the JSON is cut short or damaged ({fault}). {advice}"
        raise file_error(path, cause, line or getattr(error, "lineno", None)) from None


def cell_text(value: Any) -> str:
    """Return a plain value as a table would hold it: a list or an object as JSON.

    >>> cell_text(2.0), cell_text(None), cell_text({"choices": ["a"]})
    ('2', '', '{"choices": ["a"]}')
    """
    if isinstance(value, str):
        if value.isascii():
            return value.strip("\0").strip()
        # A lone surrogate is valid JSON, but could not be written to any result.
        return clean(value.encode(errors="replace").decode()).strip()
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, list | dict):
        return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return "" if value is None else str(value)
