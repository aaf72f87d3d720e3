"""Names that are built around another term's name, such as ``regulation of [X]``.

A template is *monotone* if template(X) lies under template(Y) wherever X lies under Y. The graph
shows how far each one is, and a pair that would complete a monotone template is a likely edge.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.pairwise import expand, find, lengths, lowest_share
from hexlearn.graph.edges import Mask, Pairs, as_pairs, pair_keys
from hexlearn.graph.hexgraph import HexGraph

SLOT = "[X]"


@dataclass(frozen=True)
class Slots:
    """Each reading of a name as a template around a filler, where two names share the template.

    The arrays have an entry for each reading, and are sorted by template and filler.
    """

    texts: Sequence[str]
    terms: NDArray[np.int32]
    templates: NDArray[np.int32]
    fillers: NDArray[np.int32]

    @classmethod
    def of(cls, names: Sequence[Sequence[str]], phrases: dict[str, int]) -> Self:
        """Read the tokens of each name. ``phrases`` gives the label of each possible filler."""
        index: dict[str, int] = {}
        found = []
        for term, name in enumerate(names):
            for start in range(len(name)):
                phrase = ""
                for stop in range(start, len(name) - (start == 0)):
                    phrase = f"{phrase} {name[stop]}" if phrase else name[stop]
                    if (filler := phrases.get(phrase, term)) != term:
                        text = " ".join([*name[:start], SLOT, *name[stop + 1 :]])
                        found.append((index.setdefault(text, len(index)), filler, term))
        rows = np.array(found, np.int32).reshape(-1, 3)
        rows = rows[np.unique(pair_keys(rows), return_index=True)[1]]
        rows = rows[np.bincount(rows[:, 0])[rows[:, 0]] > 1]
        return cls(list(index), rows[:, 2], rows[:, 0], rows[:, 1])


class Analogies:
    """The pairs of terms with one template, whose first filler implies the second.

    The arrays have an entry for each analogy. Fillers that are joined only through a relation
    other than ``is_a`` are counted apart, as a pattern of their own: regulating a part of Y is
    less surely regulating Y.

    Attributes:
        pairs: template(X) and template(Y).
        fillers: X and Y.
        patterns: The template's number, doubled, plus 1 unless X is_a Y.
        distance: How many more ancestors X has than Y.
    """

    def __init__(self, facts: HexGraph, slots: Slots, is_a: Callable[[Pairs], Mask]) -> None:
        self.texts = slots.texts
        keys = pair_keys(np.stack([slots.templates, slots.fillers], axis=1))
        found = [as_pairs([])]
        for block, owners, entries in expand(facts.ancestors, slots.fillers):
            wanted = np.stack([slots.templates[block[owners]], facts.ancestors.indices[entries]], 1)
            readings = np.stack([block[owners], find(keys, pair_keys(wanted))], axis=1)
            found.append(as_pairs(readings[readings[:, 1] >= 0]))
        readings = np.concatenate(found)
        readings = readings[np.not_equal(*slots.terms[readings.T])]
        self.pairs, self.fillers = slots.terms[readings], slots.fillers[readings]
        self.patterns = 2 * slots.templates[readings[:, 0]] + ~is_a(self.fillers)
        depths = lengths(facts.ancestors)[self.fillers.T]
        self.distance = depths[0] - depths[1]


class Templates:
    """How far the analogies hold for one relation. The arrays have an entry for each analogy.

    Attributes:
        holds: Whether the relation joins the pair.
        cases: How many analogies the pattern has.
        support: How many of them hold.
        reliability: The lower end of the 95% interval of the share that hold.
    """

    def __init__(self, analogies: Analogies, holds: Callable[[Pairs], Mask]) -> None:
        self._texts, self.patterns = analogies.texts, analogies.patterns
        self.pairs, self.fillers = analogies.pairs, analogies.fillers
        self.distance = analogies.distance
        self.holds = holds(self.pairs)
        self.cases = np.bincount(self.patterns)[self.patterns]
        self.support = np.bincount(self.patterns, self.holds).astype(np.int64)[self.patterns]
        self.reliability = lowest_share(self.support, self.cases)
        self._order = np.lexsort((-self.reliability, pair_keys(self.pairs)))
        self._keys = pair_keys(self.pairs)[self._order]

    def best(self, pairs: Pairs) -> NDArray[np.int64]:
        """Return the position of each pair's most reliable analogy, or -1.

        Turn a pair round to learn whether it runs against a template.
        """
        return np.append(self._order, -1)[find(self._keys, pair_keys(pairs))]

    def text(self, analogy: int) -> str:
        """Return an analogy's template, such as ``regulation of [X]``."""
        return self._texts[self.patterns[analogy] // 2]
