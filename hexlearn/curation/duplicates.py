"""Find terms that seem to name the same thing. Such a pair wants merging, not a relation."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import Values, sparse_dots
from hexlearn.curation.text.term_text import function_words
from hexlearn.graph.edges import Pairs, as_pairs

_MIN_DEFINITION = 5
_LIKE_DEFINITIONS = 0.7
_MIN_LETTERS = 5


class Duplicate(NamedTuple):
    """Two label positions, the lower first, and why they seem to be one term."""

    first: int
    second: int
    reason: str


def likely_duplicates(context: GraphContext) -> list[Duplicate]:
    """Return the pairs that no implication or exclusion tells apart, the surest first.

    A synonym may be broader or narrower than its term, and a definition may have been copied by
    mistake. So each needs a second sign.
    """
    text = context.term_text
    named = set(_name_is_synonym(context))
    one_way = as_pairs(sorted({(min(pair), max(pair)) for pair in named}))
    # A name that adds words to another is its child, whatever the synonyms say.
    words = [[set(text.name_tokens[label]) for label in pair] for pair in one_way.tolist()]
    one_way = one_way[np.array([not (a < b or b < a) for a, b in words], bool)]
    shared = set(_sharing(_synonyms(context), 2))
    alike = _definition_similarity(context, one_way) >= _LIKE_DEFINITIONS
    siblings = sparse_dots(context.parents, context.parents, one_way) > 0
    found = [
        *_same_name(context, 2),
        *(
            Duplicate(a, b, "each has the other's name as a synonym")
            for a, b in one_way.tolist()
            if (a, b) in named and (b, a) in named
        ),
        *(
            Duplicate(a, b, "one's name is a synonym of the other, and their definitions are alike")
            for a, b in one_way[alike].tolist()
        ),
        *(
            Duplicate(a, b, "one's name is a synonym of the other, and they share a parent")
            for a, b in one_way[siblings].tolist()
        ),
        *_same_words(context),
        *(
            each._replace(reason=f"{each.reason} and share a synonym")
            for each in _same_definition(context, 2)
            if each[:2] in shared
        ),
    ]
    pairs, facts = as_pairs([each[:2] for each in found]), context.facts
    apart = facts.implies(pairs) | facts.implies(pairs[:, ::-1]) | facts.excludes(pairs)
    apart |= np.not_equal(*context.namespaces[pairs.T]) | ~text.has_text[pairs].all(axis=1)
    return _first_reasons(each for each, known in zip(found, apart, strict=True) if not known)


def duplicates_of_new(context: GraphContext, first_new: int) -> list[Duplicate]:
    """Return the likely duplicates of the labels from ``first_new`` on, which have no edges yet.

    A requester checks a warning in seconds, so a shared synonym is enough here.
    """
    found = [
        *_same_name(context, context.size, first_new),
        *(
            Duplicate(min(pair), max(pair), "one's name is a synonym of the other")
            for pair in _name_is_synonym(context)
        ),
        *_same_words(context),
        *_same_definition(context, 3),
        *(Duplicate(*pair, "they share a synonym") for pair in _sharing(_synonyms(context), 2)),
    ]
    return _first_reasons(each for each in found if each.second >= first_new)


def _same_name(context: GraphContext, most: int, first_new: int = 0) -> Iterator[Duplicate]:
    # Where a label is a whole path, its last step may well recur.
    labels = context.facts.labels
    keys = (
        (_letters(name), label)
        for label, name in enumerate(context.term_text.name_tokens)
        if first_new or " > " not in labels[label]
    )
    return (Duplicate(*pair, "they have the same name") for pair in _sharing(keys, most))


def _same_words(context: GraphContext) -> Iterator[Duplicate]:
    """Yield pairs like "cell of liver" and "liver cell", but not "A to B" and "B to A"."""
    names = context.term_text.name_tokens
    joining = function_words(names)
    plain = {tuple(name): label for label, name in enumerate(names)}
    for label, name in enumerate(names):
        places = [place for place, word in enumerate(name) if word in joining]
        if places and places[-1] - places[0] < len(places):
            other = plain.get((*name[places[-1] + 1 :], *name[: places[0]]), label)
            if other != label:
                reason = "their names have the same words in another order"
                yield Duplicate(min(label, other), max(label, other), reason)


def _same_definition(context: GraphContext, most: int) -> Iterator[Duplicate]:
    keys = (
        (term.definition.casefold(), label)
        for label, term in enumerate(context.facts.terms)
        if term.definition.count(" ") + 1 >= _MIN_DEFINITION
    )
    return (Duplicate(*pair, "they have the same definition") for pair in _sharing(keys, most))


def _synonyms(context: GraphContext) -> Iterator[tuple[str, int]]:
    """Single words are left out: most are abbreviations, which recur by chance."""
    for label, synonyms in enumerate(context.term_text.synonym_tokens):
        yield from ((_letters(synonym), label) for synonym in synonyms if len(synonym) > 1)


def _name_is_synonym(context: GraphContext) -> Iterator[tuple[int, int]]:
    """Yield ``(a, b)`` where the name of ``a`` is a synonym of ``b``, and of few others."""
    text, holders = context.term_text, defaultdict(set)
    for label, synonyms in enumerate(text.synonym_tokens):
        for synonym in synonyms:
            holders[_letters(synonym)].add(label)
    for label, name in enumerate(text.name_tokens):
        if name and len(others := holders.get(_letters(name), set()) - {label}) <= 2:
            yield from ((label, other) for other in sorted(others))


def _definition_similarity(context: GraphContext, pairs: Pairs) -> Values:
    """Return the Jaccard index of the words of each pair's definitions."""
    terms = context.facts.terms
    sets = ([set(terms[i].definition.casefold().split()) for i in pair] for pair in pairs.tolist())
    return np.array([len(a & b) / max(len(a | b), 1) for a, b in sets])


def _letters(name: list[str]) -> str:
    """Return a name without its spacing or a plural's ending. Short tokens stay apart."""
    joined = "".join(f" {word} " if len(word) < 3 or word[0].isdigit() else word for word in name)
    return joined.removesuffix("s") if name and len(name[-1]) >= _MIN_LETTERS else joined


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
