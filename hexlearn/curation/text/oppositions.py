"""Name the one way in which two names differ: a word, a prefix or a suffix.

>>> oppositions(["increased", "size"], ["decreased", "size"])
['decreased|increased', 'de-|in-']
>>> oppositions(["polar"], ["non", "polar"]), oppositions(["odorless"], ["odorous"])
(['-|non-'], ['odorless|odorous', '-less|-ous'])
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from hexlearn.graph.edges import Pairs, as_pairs

Name = tuple[str, ...]

_MIN_STEM, _MAX_AFFIX, _MIN_LOOSE_PREFIX = 4, 6, 3
_SHORT_WORD, _MIN_USES, _MOST_AT_ENDS = 4, 5, 0.02


def oppositions(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Return the keys of the difference between two tokenised names, or none if it is larger."""
    if not first or not second or abs(len(first) - len(second)) > 1:
        return []
    one, other = _difference(first, second)
    if len(one) + len(other) == 1:
        # A word before another acts as its prefix, so that "non-polar" is like "nonpolar".
        longer, word = (first, one[0]) if one else (second, other[0])
        return (
            [] if longer[-1] == word or len(word) < _MIN_LOOSE_PREFIX else [_key("-", f"{word}-")]
        )
    if len(one) != 1 or len(other) != 1:
        return []
    a, b = one[0], other[0]
    keys = [_key(a, b)]
    if (stem := _common_start(a[::-1], b[::-1])) >= _MIN_STEM:
        if max(len(a), len(b)) - stem <= _MAX_AFFIX:
            keys.append(_key(f"{a[:-stem]}-", f"{b[:-stem]}-"))
    elif (stem := _common_start(a, b)) >= _MIN_STEM >= max(len(a), len(b)) - stem:
        keys.append(_key(f"-{a[stem:]}", f"-{b[stem:]}"))
    return keys


def is_affix(key: str) -> bool:
    """Return whether the key is of prefixes or suffixes, as against whole words."""
    sides = key.split("|")
    return all(side.startswith("-") for side in sides) or all(side.endswith("-") for side in sides)


def in_words(key: str) -> str:
    """Return a key as a phrase."""
    first, second = key.split("|")
    return f'"{second}"' if first == "-" else f'"{first}" against "{second}"'


def function_words(names: Sequence[Sequence[str]]) -> set[str]:
    """Return the short words that join others and all but never start or end a name, as "of"."""
    uses = Counter(word for name in names for word in name)
    at_ends = Counter(word for name in names for word in (*name[:1], *name[-1:]))
    return {
        word
        for word, count in uses.items()
        if count >= _MIN_USES and 1 < len(word) <= _SHORT_WORD and word.isalpha()
        if at_ends[word] <= _MOST_AT_ENDS * count
    }


class MinimalPairs:
    """Finds all the pairs of names that differ by a given key."""

    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        self._names = [tuple(name) for name in names]
        self._places = {name: place for place, name in enumerate(self._names) if name}
        self._found: dict[str, Pairs] = {}

    def of(self, key: str) -> Pairs:
        """Return the pairs, each with its lower position first."""
        if key not in self._found:
            pairs = {
                (min(place, other), max(place, other))
                for old, new in self._swaps(key)
                for place in self._holders.get(old, ())
                for other in self._variants(self._names[place], old, new)
                if key in oppositions(self._names[place], self._names[other])
            }
            self._found[key] = as_pairs(sorted(pairs))
        return self._found[key]

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for place, name in enumerate(self._names):
            for word in set(name):
                holders[word].append(place)
        return holders

    def _swaps(self, key: str) -> Iterator[tuple[str, Name]]:
        """Yield each word that the key can change, with what takes its place."""
        first, second = key.split("|")
        if not is_affix(key):
            yield second, (first,)
        elif second.endswith("-"):
            old, new = second[:-1], first[:-1]
            yield from [] if new else [(old, ())]
            yield from ((w, (new + w[len(old) :],)) for w in self._holders if w.startswith(old))
        else:
            old, new = second[1:], first[1:]
            yield from ((w, (w[: -len(old)] + new,)) for w in self._holders if w.endswith(old))

    def _variants(self, name: Name, old: str, new: Name) -> Iterator[int]:
        for at, word in enumerate(name):
            if word == old and (variant := name[:at] + new + name[at + 1 :]) in self._places:
                yield self._places[variant]


def _difference(first: Sequence[str], second: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Return what is left of each name between their common start and their common end."""
    start = _common_start(first, second)
    end = _common_start(first[start:][::-1], second[start:][::-1])
    return first[start : len(first) - end], second[start : len(second) - end]


def _common_start(first: Sequence[str], second: Sequence[str]) -> int:
    length, shortest = 0, min(len(first), len(second))
    while length < shortest and first[length] == second[length]:
        length += 1
    return length


def _key(first: str, second: str) -> str:
    return "|".join(sorted((first, second), key=lambda side: (side != "-", side)))
