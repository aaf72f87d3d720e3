"""Which words contrast in any English text: negations, signs, numbers and common opposites.

Two words contrast if they stand at different ends of one *axis*.

>>> known_contrast("hypertrophy", "hypotrophy")
(<Kind.QUALITY: 5>, '"hyper-" against "hypo-"')
>>> known_contrast("ii", "3rd")[0].name, known_contrast("ii", "2nd")[0].name
('NUMBER', 'NONE')
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple

_NEGATIONS = frozenset({"non", "not", "no", "without"})
_DIGITS = re.compile(r"(\d+(?:[.,]\d+)*)(?:st|nd|rd|th)?")
_SIGNED = re.compile(r"(.*?)\(?([-+/±]+)\)?")
_MIN_STEM, _LONGEST_AFFIX = 4, 11


class Kind(IntEnum):
    """Why two words contrast. A later kind is the surer one."""

    NONE = 0
    NUMBER = 1
    PREFIX = 2
    PLACE = 3
    DECLARED = 4
    """The ontology itself declares terms disjoint or opposite whose names differ in just these."""
    QUALITY = 5
    SIGN = 6
    NEGATION = 7


class End(NamedTuple):
    """Where a word stands on an axis, and the part of it that says so."""

    kind: Kind
    end: str
    shown: str


def phrase_words(text: str, tokens: Sequence[str], ignored: Collection[str] = ()) -> list[str]:
    """Join the tokens of a text that only contrast together, and drop the ``ignored`` ones.

    >>> phrase_words("non-polar CD4-positive", ["non", "polar", "cd4", "positive"])
    ['non polar', 'cd4 positive']
    """
    words: list[str] = []
    listed, text = _listed(), text.lower()
    for token in tokens:
        if words and (
            words[-1] in _NEGATIONS
            or (f"-{token}" in listed and f"-{token}" in text)
            or words[-1][-1] == token[-1] == "'"  # 5'-3' is not 3'-5'
        ):
            words[-1] += f" {token}"
        elif token in _NEGATIONS or token not in ignored:
            words.append(token)
    return words


@lru_cache(maxsize=100_000)
def axes_of(word: str) -> Mapping[str, End]:
    """Return the word's end of each axis that it is on. Any word is the end of its own denial."""
    listed = _listed()
    axes = {f"not {word}": End(Kind.NONE, "", "")}
    axes |= {axis: End(kind, end, word) for kind, axis, end in listed.get(word, ())}
    for size in range(1, min(_LONGEST_AFFIX, len(word) - _MIN_STEM) + 1):
        for affix, stem in ((f"{word[:size]}-", word[size:]), (f"-{word[-size:]}", word[:-size])):
            for kind, axis, end in listed.get(affix, ()):
                axes[f"{axis} {stem.strip()}"] = End(kind, end, affix)
    first, _, rest = word.partition(" ")
    if first in _NEGATIONS and rest:
        axes[f"not {rest}"] = End(Kind.NEGATION, "not", "non-" if first == "non" else first)
    if signed := _SIGNED.fullmatch(word):
        axes[f"sign {signed[1]}"] = End(Kind.SIGN, signed[2], signed[2])
    if numbers := _DIGITS.findall(word):
        axes[f"number {_DIGITS.sub('#', word)}"] = End(Kind.NUMBER, " ".join(numbers), word)
    return axes


def known_contrast(first: str, second: str) -> tuple[Kind, str]:
    """Return how two words contrast, and the name of the pattern that they share with others."""
    found, others = (Kind.NONE, ""), axes_of(second)
    for axis, one in axes_of(first).items():
        if (other := others.get(axis)) and other.end != one.end:
            kind = max(one.kind, other.kind)
            pattern = "a number" if kind == Kind.NUMBER else against(one.shown, other.shown)
            found = max(found, (kind, pattern))
    return found


def against(*words: str) -> str:
    """Return the name of the contrast of two words or affixes, of which one may be empty."""
    return " against ".join(f'"{word}"' for word in sorted(words) if word)


@cache
def _listed() -> dict[str, list[tuple[Kind, str, str]]]:
    """Return the kind, the axis and the end, for each line of ``axes.toml`` that has a word."""
    listed: dict[str, list[tuple[Kind, str, str]]] = defaultdict(list)
    text = resources.files(__package__).joinpath("axes.toml").read_text("utf-8")
    for name, lines in tomllib.loads(text).items():
        kind = Kind[name.upper()]
        for line in lines:
            if kind in (Kind.NEGATION, Kind.PREFIX):
                listed[line].append((kind, "not", "not"))
                continue
            axis = "number #" if kind == Kind.NUMBER else line
            for end, words in enumerate(line.split("|"), 1):
                for word in words.split():
                    listed[word].append((kind, axis, str(end)))
    return dict(listed)
