"""Signs in two names that the first term is no kind of the second.

Which words contrast is learned from the graph. Only signs, numbers and English negation are known
beforehand, since a single flipped sign must be caught where the graph shows no other.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.pairwise import distinct, lengths, sparse_dots
from hexlearn.curation.text.term_text import EditCounts, TermText, edits
from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn.graph.exclusions import sibling_pairs
from hexlearn.graph.hexgraph import HexGraph

_NEGATIONS = frozenset({"non", "not", "no", "without"})
_NEGATED = re.compile(r"(?:non|un|anti)(\w{4,})")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*(?:st|nd|rd|th)?|^(?=[ivx]{2})x?(?:ix|iv|v?i{0,3})$")
_SIGN = re.compile(r"[-+/±']+")
_MIN_SIBLING_SWAPS = 2
_WEIGHT_OF_NESTING = 5


class Clash(NamedTuple):
    """Words of a source and of a target that cannot both hold. ``kind`` is what differs."""

    kind: str
    source: str
    target: str


def clash(source: Sequence[str], target: Sequence[str]) -> Clash | None:
    """Return how the tokens of two names contradict each other, if they do.

    >>> clash(["(-)", "menthol", "synthesis"], ["(+)", "menthol", "metabolism"])
    Clash(kind='sign', source='(-)', target='(+)')
    >>> clash(["non", "classical", "monocyte"], ["monocyte"]) is None
    True
    """
    dropped = [word for word in source if word not in target]
    added = [word for word in target if word not in source]
    for first, second in product(dropped, added):
        if (form := _form(first)) and form == _form(second):
            signed = _SIGN.sub("", first) == _SIGN.sub("", second)
            return Clash("sign" if signed else "number", first, second)
    # "5'-3' exonuclease" has the tokens of "3'-5' exonuclease", but not before the same word.
    own, other = set(pairwise(source)), set(pairwise(target))
    for (first, word), (second, same) in product(sorted(own - other), sorted(other - own)):
        if word == same and (form := _form(first)) and form == _form(second):
            return Clash("number", f"{first} {word}", f"{second} {word}")
    denied, denied_by_target = _denied(source), _denied(target)
    for word, phrase in denied.items():
        if word in target and word not in denied_by_target and not _also_affirms(source, phrase):
            return Clash("negation", phrase, word)
    for word, phrase in denied_by_target.items():
        if word in source and word not in denied and not _also_affirms(target, phrase):
            return Clash("negation", word, phrase)
    return None


@cache
def _form(word: str) -> str:
    """Return a token less its signs and numbers, which its variants share. "" if it has none."""
    form = _NUMBER.sub("0", _SIGN.sub("", word))
    return form if form != word or word == "0" else ""


def _denied(name: Sequence[str]) -> dict[str, str]:
    """Return each word that a name negates, with the phrase that does so."""
    denied = {word: f"{no} {word}" for no, word in pairwise(name) if no in _NEGATIONS}
    return denied | {found[1]: word for word in name if (found := _NEGATED.fullmatch(word))}


def _also_affirms(name: Sequence[str], phrase: str) -> bool:
    """As in "conversion of unfolded to folded protein"."""
    if found := _NEGATED.fullmatch(phrase):
        return found[1] in name
    return name.count(phrase.split()[1]) > 1


def clashing(text: TermText, pairs: Pairs) -> np.ndarray:
    """Return which pairs of labels have names that :func:`clash`."""
    names = text.name_tokens
    marked = np.array([any(map(_form, name)) for name in names], bool)
    negating = np.array([bool(_denied(name)) for name in names], bool)
    suspect = np.flatnonzero(marked[pairs].all(axis=1) | negating[pairs].any(axis=1))
    found = np.zeros(len(pairs), bool)
    found[suspect] = [bool(clash(names[a], names[b])) for a, b in pairs[suspect].tolist()]
    return found


def flipped_signs(text: TermText, pairs: Pairs) -> np.ndarray:
    """Return where the target has a sign, as in "(+)" or "CD4+", and the source another instead."""
    signed = [
        {word for word in name if word.rstrip(")").endswith(("+", "-", "±"))}
        for name in text.name_tokens
    ]

    def flipped(source: set[str], target: set[str]) -> bool:
        unsigned = {_SIGN.sub("", word) for word in source - target}
        return any(_SIGN.sub("", word) in unsigned for word in target - source)

    found = np.logical_and(*np.array(list(map(bool, signed)), bool)[pairs.T])
    found[found] = [flipped(signed[a], signed[b]) for a, b in pairs[found].tolist()]
    return found


class Contrasts:
    """The changes of wording that set siblings apart.

    Attributes:
        sibling_edits: How often each edit, either way round, leads from a term to a sibling.
    """

    def __init__(self, facts: HexGraph, text: TermText) -> None:
        self._facts, self._text = facts, text
        namespaces = [term.namespace for term in facts.terms]
        self._siblings = distinct(sibling_pairs(facts.minimal_implications.pairs, namespaces)[0])
        self.sibling_edits = EditCounts(np.abs(edits(text.name_hashes, self._siblings)))

    def opposed_words(self) -> sparse.csr_array:
        """Return for each label how strongly each word contrasts with those of its name.

        Two words contrast if swapping them leads to a sibling, and seldom to an ancestor.
        """
        words = self._text.name_words
        apart = self._swaps(self._siblings)
        apart = sparse.csr_array(apart + apart.T)
        apart.data[apart.data < _MIN_SIBLING_SWAPS] = 0
        apart.eliminate_zeros()
        nested = self._swaps(as_pairs(np.transpose(self._facts.ancestors.nonzero())))
        strength = sparse.csr_array(apart - _WEIGHT_OF_NESTING * nested)
        strength.data = np.log1p(strength.data.clip(0))
        opposed = words @ strength
        return sparse.csr_array(opposed - opposed.multiply(self._text.title_words))

    def _swaps(self, pairs: Pairs) -> sparse.csr_array:
        """Count, for each two words, the pairs whose names differ in just those."""
        words = self._text.name_words
        pairs = pairs[differ_in_one_word(self._text, pairs)]
        first, second = words[pairs[:, 0]], words[pairs[:, 1]]
        shared = first.multiply(second)
        return sparse.csr_array((first - shared).T @ (second - shared))


def differ_in_one_word(text: TermText, pairs: Pairs) -> np.ndarray:
    """Return which pairs of names share some words, and have one of their own each."""
    first, second = lengths(text.name_words)[pairs.T]
    found = (first == second) & (first > 1)
    found[found] = sparse_dots(text.name_words, text.name_words, pairs[found]) == first[found] - 1
    return found
