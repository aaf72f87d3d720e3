"""A close reading of the two texts: the order of the words, and those that change the meaning."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal

_DENYING = frozenset({"non", "not", "no", "without", "absent", "absence", "lack", "lacks", "false"})
_DENYING_PREFIXES = ("pseudo", "pre", "non", "anti", "quasi", "semi")
_JOINING = frozenset({"and", "or"})


class Phrasing(Signal):
    """A "kernel row number" has the words of a "kernel number per row", and is another thing."""

    needs = Need.TEXT
    costly = True

    def columns(self) -> Columns:
        """Return how the target's name and definition lie within the source's."""
        names = self.text.name_tokens
        definition = cache(lambda label: self.text.definition_texts[label].split())
        rows = [
            _names(names[source], names[target])
            | _definitions(definition(source), definition(target), names[source])
            for source, target in self.pairs.tolist()
        ]
        return {name: np.array([row[name] for row in rows], np.float32) for name in _NAMES}


def _names(source: Sequence[str], target: Sequence[str]) -> dict[str, float]:
    dropped, added = set(source) - set(target), set(target) - set(source)
    wanted, rest = set(pairwise(target)), iter(source)
    in_order = all(word in rest for word in target)
    return {
        "target's word pairs in name": len(wanted & set(pairwise(source))) / max(len(wanted), 1),
        "target's words in order": in_order,
        "target's words out of order": not added and not in_order,
        "name starts with target": source[: len(target)] == target,
        "one word swapped": len(dropped) == len(added) == 1,
        "same words": not dropped and not added,
        "drops a denial": any(w in _DENYING or w.startswith(_DENYING_PREFIXES) for w in dropped),
        "adds a denial": not added.isdisjoint(_DENYING),
        "drops a conjunction": not dropped.isdisjoint(_JOINING),
        "adds a conjunction": not added.isdisjoint(_JOINING),
        "adds a code": any(len(word) < 3 or not word.isalpha() for word in added),
        "drops a code": any(len(word) < 3 or not word.isalpha() for word in dropped),
    }


def _definitions(
    source: Sequence[str], target: Sequence[str], name: Sequence[str]
) -> dict[str, float]:
    both = bool(source and target)
    added, wanted = set(target) - {*source, *name}, set(pairwise(target))
    return {
        "same definition": both and source == target,
        "target's definition within": both and not added,
        "words that the definition adds": both * np.log1p(len(added)),
        "target's word pairs in definition": len(wanted & set(pairwise(source)))
        / max(len(wanted), 1),
        "definitions open alike": both and source[:3] == target[:3],
        "target's definition is longer": both * np.log((len(target) + 1) / (len(source) + 1)),
        "one definition denies": both
        and _DENYING.isdisjoint(source) != _DENYING.isdisjoint(target),
    }


_NAMES = [*_names([], []), *_definitions([], [], [])]
