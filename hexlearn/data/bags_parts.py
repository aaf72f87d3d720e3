"""Split a text, or a sequence, into the parts that a bag counts."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

# Scripts that are written without spaces are read one character at a time.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+(?:'\w+)?|\S")
_PREFIX_LENGTHS = (4, 6)


def text_parts(text: str) -> list[str]:
    """Return words, marks, pairs of them, and the starts of long words, which serve as stems.

    >>> text_parts("Don't worry!")
    ["don't", 'worry', '!', "don't worry", 'worry !', "don'-", 'worr-']
    """
    tokens = _TOKEN.findall(text.lower().replace("\u2019", "'"))
    starts = [f"{word[:n]}-" for n in _PREFIX_LENGTHS for word in tokens if len(word) > n]
    return [*tokens, *map(" ".join, pairwise(tokens)), *starts]


def sequence_parts(sequence: str) -> list[str]:
    """Return k-mers."""
    return [sequence[i : i + k] for k in (1, 2, 3) for i in range(len(sequence) - k + 1)]


PARTS: Mapping[str, Callable[[str], list[str]]] = {"ngrams": text_parts, "kmers": sequence_parts}
