"""Find terms that seem to name the same thing. Such a pair wants merging, not a relation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hexlearn.curation.text.term_text import function_words
from hexlearn.graph.edges import adjacency, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import Term, scope_of

_MIN_DEFINITION = 5
_LIKE_DEFINITIONS = 0.7
# A word, or any sign. A hyphen, comma or underscore that only parts two words is neither.
_PIECES = re.compile(r"[^\W_]+(?:[.,]\d+)*|(?<![^\W_])-(?!\s)|(?<=\S)-(?![^\W_])|[^\w\s,-]")
_PLURAL = re.compile(r"(?<=[^\W\d_]{3}[a-rt-z])s$")
_SCOPE_IN_TEXT = re.compile(r" \([^()]*\b(exact|narrow|broad|related)\)$")
_SAME_NAME = "they have the same name"


class Duplicate(NamedTuple):
    """Two label positions, the lower first, and why they seem to be one term."""

    first: int
    second: int
    reason: str


class _Names:
    """The names of some terms, and those of their synonyms that are no broader or narrower."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.words = [_words(term.name) for term in terms]
        self.keys = [_key(term.name) for term in terms]
        self.holders = defaultdict[str, set[int]](set)
        self.synonyms: list[tuple[str, int]] = []
        for label, term in enumerate(terms):
            for synonym in term.synonyms:
                if scope_of(synonym) not in ("BROAD", "NARROW"):
                    self.holders[key := _key(synonym)].add(label)
                    # Most single words are abbreviations, which recur by chance.
                    self.synonyms += [(key, label)] * (" " in bare(synonym))

    def same(self, most: int, first_new: int = 0) -> Iterator[Duplicate]:
        # Where a label is a whole path, its last step may well recur.
        keys = (
            (key, label)
            for label, key in enumerate(self.keys)
            if first_new or " > " not in self.terms[label].id
        )
        for a, b in _sharing(keys, most):
            is_same = "".join(self.words[a]) == "".join(self.words[b])
            yield Duplicate(a, b, _SAME_NAME if is_same else "their names differ only by a plural")

    def reordered(self) -> Iterator[Duplicate]:
        """Yield pairs like "cell of liver" and "liver cell", but not "A to B" and "B to A"."""
        joining = function_words(self.words)
        plain = {tuple(name): label for label, name in enumerate(self.words)}
        for label, name in enumerate(self.words):
            places = [place for place, word in enumerate(name) if word in joining]
            if places and places[-1] - places[0] < len(places):
                other = plain.get((*name[places[-1] + 1 :], *name[: places[0]]), label)
                if other != label:
                    reason = "their names have the same words in another order"
                    yield Duplicate(min(label, other), max(label, other), reason)

    def as_synonyms(self) -> Iterator[tuple[int, int]]:
        """Yield ``(a, b)`` where the name of ``a`` is a synonym of ``b``, and of few others."""
        for label, key in enumerate(self.keys):
            if key and len(others := self.holders.get(key, set()) - {label}) <= 2:
                yield from ((label, other) for other in sorted(others))


def likely_duplicates(graph: HexGraph) -> list[Duplicate]:
    """Return the pairs that no implication or exclusion tells apart, the surest first.

    A synonym may be loose, and a definition may have been copied by mistake. So each needs a
    second sign.
    """
    facts = graph.facts
    terms, names = facts.terms, _Names(facts.terms)
    named = set(names.as_synonyms())
    # A name that adds words to another is its child, whatever the synonyms say.
    one_way = [
        (a, b)
        for a, b in sorted({(min(pair), max(pair)) for pair in named})
        if not ({*names.words[a]} < {*names.words[b]} or {*names.words[b]} < {*names.words[a]})
    ]
    shared = set(_sharing(names.synonyms, 2))
    parents = adjacency(facts.asserted_implications.pairs, len(terms)).tolil().rows
    found = [
        *names.same(2),
        *(
            Duplicate(a, b, "each has the other's name as a synonym")
            for a, b in one_way
            if (a, b) in named and (b, a) in named
        ),
        *(
            Duplicate(a, b, "one's name is a synonym of the other, and their definitions are alike")
            for a, b in one_way
            if _jaccard(terms[a].definition, terms[b].definition) >= _LIKE_DEFINITIONS
        ),
        *(
            Duplicate(a, b, "one's name is a synonym of the other, and they share a parent")
            for a, b in one_way
            if not set(parents[a]).isdisjoint(parents[b])
        ),
        *names.reordered(),
        *(
            each._replace(reason=f"{each.reason} and share a synonym")
            for each in _same_definition(terms, 2)
            if each[:2] in shared
        ),
    ]
    found = [each for each in found if terms[each.first].namespace == terms[each.second].namespace]
    pairs = as_pairs([each[:2] for each in found])
    apart = facts.implies(pairs) | facts.implies(pairs[:, ::-1]) | facts.is_a.excludes(pairs)
    return _first_reasons(found[place] for place in np.flatnonzero(~apart))


def duplicates_of_new(terms: Sequence[Term], first_new: int) -> list[Duplicate]:
    """Return the likely duplicates of the terms from ``first_new`` on, whatever their edges.

    A requester checks a warning in seconds, so a shared synonym is enough here.
    """
    names = _Names(terms)
    found = [
        *names.same(len(terms), first_new),
        *(
            Duplicate(min(pair), max(pair), "one's name is a synonym of the other")
            for pair in names.as_synonyms()
        ),
        *names.reordered(),
        *_same_definition(terms, 3),
        *(Duplicate(*pair, "they share a synonym") for pair in _sharing(names.synonyms, 2)),
    ]
    return _first_reasons(each for each in found if each.second >= first_new)


def is_same_name(first: str, second: str) -> bool:
    """Return whether two names differ only in case, in how words are parted, or by a plural.

    >>> [is_same_name(*pair) for pair in [("Mid-brains", "midbrain"), ("QP2010S", "QP2010")]]
    [True, False]
    """
    return _key(first) == _key(second)


def is_named_as(new: Term, old: Term) -> bool:
    """Return whether the new term's name is the old one's, or an exact synonym of it."""
    exact = (each for each in old.synonyms if scope_of(each) in ("EXACT", ""))
    return any(is_same_name(new.name, each) for each in (old.name, *exact))


def bare(synonym: str) -> str:
    """Return a synonym without the scope that some ontologies repeat: "seed leaf (exact)"."""
    return _SCOPE_IN_TEXT.sub("", synonym) if synonym.endswith(")") else synonym


def _words(name: str) -> list[str]:
    return _PIECES.findall(unicodedata.normalize("NFKC", name).casefold())


def _key(name: str) -> str:
    """Return a name without its spacing or a plural's ending. Short words and signs stay apart."""
    words = _words(_PLURAL.sub("", bare(name.strip())))
    return "".join(f" {word} " if len(word) < 3 or word[0].isdigit() else word for word in words)


def _same_definition(terms: Sequence[Term], most: int) -> Iterator[Duplicate]:
    keys = (
        (term.definition.casefold(), label)
        for label, term in enumerate(terms)
        if term.definition.count(" ") + 1 >= _MIN_DEFINITION
    )
    return (Duplicate(*pair, "they have the same definition") for pair in _sharing(keys, most))


def _jaccard(first: str, second: str) -> float:
    a, b = (set(text.casefold().split()) for text in (first, second))
    return len(a & b) / max(len(a | b), 1)


def _sharing(keys: Iterable[tuple[Hashable, int]], most: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of labels with one key. A key of over ``most`` labels is boilerplate."""
    holders = defaultdict(set)
    for key, label in keys:
        holders[key].add(label)
    for key, labels in holders.items():
        if key and 1 < len(labels) <= most:
            yield from combinations(sorted(labels), 2)


def _first_reasons(found: Iterable[Duplicate]) -> list[Duplicate]:
    kept: dict[tuple[int, int], Duplicate] = {}
    for each in found:
        kept.setdefault(each[:2], each)
    return list(kept.values())
