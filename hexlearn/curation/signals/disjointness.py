"""What speaks for two terms being disjoint, from the graph, its text and a learned prior.

The prior holds the oppositions between names that other ontologies declare disjoint or opposite,
and the weights of a logistic regression. ``examples/benchmarks/fit_disjointness.py`` makes it.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, distinct, sparse_dots
from hexlearn.curation.ranking.result import Reasons
from hexlearn.curation.text.oppositions import MinimalPairs, in_words, is_affix, oppositions
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.graph.lookup import display_name

Tally = tuple[float, int]
"""Of the pairs of names with an opposition: the weight of the stated ones, and their number."""

_MIN_WEIGHT, _MIN_AFFIX_WEIGHT = 0.4, 2.0
_FEW_OVERLAPS, _OVERLAP_POWER = 0.05, 6
_MOST_STATED = 20_000
_PRECEDENTS = 3


@dataclass(frozen=True)
class DisjointnessPrior:
    """What other ontologies declare disjoint."""

    oppositions: Mapping[str, Tally]
    weights: Mapping[str, float]
    intercept: float


@cache
def shipped_prior() -> DisjointnessPrior:
    """Return the prior that comes with hexlearn."""
    stored = json.loads(resources.files(__package__).joinpath("disjointness.json").read_bytes())
    tallies = {key: (weight, count) for key, (weight, count) in stored["oppositions"].items()}
    return DisjointnessPrior(tallies, stored["weights"], stored["intercept"])


class DisjointnessEvidence:
    """The evidence on pairs of one graph. A pair has its lower position first."""

    def __init__(self, context: GraphContext, prior: DisjointnessPrior | None = None) -> None:
        self._context, self._prior = context, prior or shipped_prior()
        self._names = context.term_text.name_tokens
        self._minimal_pairs = MinimalPairs(self._names)
        self._overlaps: dict[str, Pairs] = {}

    @cached_property
    def stated(self) -> dict[str, dict[tuple[int, int], float]]:
        """For each opposition, the pairs that this graph declares disjoint or opposite.

        Two of many mutually disjoint labels say little about their words, and so weigh less.
        """
        facts = self._context.facts
        pairs = distinct(facts.asserted_exclusions.pairs, facts.opposites)
        degrees = np.bincount(pairs.ravel(), minlength=self._context.size)
        weights = degrees[pairs].prod(axis=1) ** -0.5
        found: dict[str, dict[tuple[int, int], float]] = defaultdict(dict)
        for place in np.argsort(-weights, kind="stable")[:_MOST_STATED]:
            first, second = pairs[place].tolist()
            for key in oppositions(self._names[first], self._names[second]):
                found[key][first, second] = float(weights[place])
        return {key: each for key, each in found.items() if max(each.values()) >= _MIN_WEIGHT}

    def tallies(self) -> dict[str, Tally]:
        """Return what this graph would add to a prior."""
        return {
            key: (self._weights_here[key], max(len(pairs), len(self._minimal_pairs.of(key))))
            for key, pairs in self.stated.items()
        }

    def candidates(self) -> Pairs:
        """Return the stated opposites, and the pairs whose names have a known opposition."""
        keys = sorted(filter(self._is_known, {*self._prior.oppositions, *self.stated}))
        return distinct(self._context.facts.opposites, *map(self._minimal_pairs.of, keys))

    def keys(self, pairs: Pairs) -> list[list[str]]:
        """Return each pair's oppositions, known or not."""
        names = self._names
        return [oppositions(names[first], names[second]) for first, second in pairs.tolist()]

    def columns(self, pairs: Pairs) -> dict[str, NDArray]:
        """Return the features of the prior. None counts the pair's own axiom."""
        context, keys = self._context, self.keys(pairs)
        known = np.zeros((len(pairs), 5), np.float32)
        for row in np.flatnonzero([any(map(self._is_known, each)) for each in keys]):
            pair = int(pairs[row, 0]), int(pairs[row, 1])
            known[row] = np.max([self._record(key, pair) for key in keys[row]], axis=0)
        below = np.diff(context.descendants.indptr)[pairs.T]
        siblings, family = self._families(pairs)
        return {
            "opposed elsewhere": np.log1p(known[:, 0]),
            "share opposed elsewhere": known[:, 1],
            "opposed here": np.log1p(known[:, 2]),
            "share opposed here": known[:, 3],
            "share overlapping here": known[:, 4],
            "one word differs": np.array([bool(each) for each in keys], bool),
            "one affix differs": np.array([any(map(is_affix, each)) for each in keys], bool),
            "siblings": siblings,
            "family size": np.log(family),
            "descendants, fewer": np.log(below.min(axis=0)),
            "name length": np.log1p(context.term_text.name_lengths[pairs.T].min(axis=0)),
        }

    def logits(self, columns: Mapping[str, NDArray]) -> NDArray[np.float64]:
        """Return the prior's log odds for the rows of :meth:`columns`."""
        logits = np.full(len(columns["siblings"]), self._prior.intercept)
        for name, weight in self._prior.weights.items():
            logits += weight * columns[name]
        return logits

    def trust(self, key: str) -> float:
        """Return how far a known opposition carries over to further pairs, from 0 to 1.

        It rises with the pairs that state it, and falls with those that overlap here.
        """
        weight, cases = self._weight(key), len(self._minimal_pairs.of(key))
        overlapping = len(self._overlapping(key))
        return weight / (weight + 1) * (1 - overlapping / (cases + 1)) ** _OVERLAP_POWER

    def are_opposites(self, pairs: Pairs) -> Mask:
        """Return which pairs the source states to be opposites."""
        return among(pairs, self._context.facts.opposites)

    def pattern(self, keys: list[str]) -> str:
        """Return the best attested of a pair's oppositions, or "" if none is known."""
        return max(filter(self._is_known, keys), key=self._weight, default="")

    def is_exclusive(self, key: str) -> bool:
        """Return whether a known opposition is well attested, and few of its pairs overlap here."""
        overlapping, cases = len(self._overlapping(key)), len(self._minimal_pairs.of(key))
        return self._weight(key) >= 1 and overlapping - 1 <= _FEW_OVERLAPS * cases

    def reasons(self, pairs: Pairs) -> list[Reasons]:
        """Return what speaks for and against each pair."""
        columns = (pairs.tolist(), self.keys(pairs), self.are_opposites(pairs))
        return [self._reasons(*row) for row in zip(*columns, strict=True)]

    def _is_known(self, key: str) -> bool:
        """One example shows that two words are opposed, but not yet two affixes."""
        known = key in self._prior.oppositions or key in self.stated
        return known and (not is_affix(key) or self._weight(key) >= _MIN_AFFIX_WEIGHT)

    def _weight(self, key: str) -> float:
        return self._prior.oppositions.get(key, (0.0, 0))[0] + self._weights_here.get(key, 0.0)

    @cached_property
    def _weights_here(self) -> dict[str, float]:
        return {key: sum(pairs.values()) for key, pairs in self.stated.items()}

    def _record(self, key: str, pair: tuple[int, int]) -> tuple[float, ...]:
        if not self._is_known(key):
            return (0.0,) * 5
        elsewhere, count = self._prior.oppositions.get(key, (0.0, 0))
        here = max(self._weights_here.get(key, 0) - self.stated.get(key, {}).get(pair, 0), 0)
        cases = max(len(self._minimal_pairs.of(key)), here, 1)
        overlapping = len(self._overlapping(key))
        return elsewhere, elsewhere / (count + 1), here, here / cases, overlapping / cases

    def _overlapping(self, key: str) -> Pairs:
        """Return the pairs with this opposition that have a common descendant."""
        if key not in self._overlaps:
            pairs = self._minimal_pairs.of(key)
            below = self._context.descendants
            shared = (sparse_dots(below, below, pairs) > 0) if len(pairs) else np.zeros(0, bool)
            self._overlaps[key] = pairs[shared]
        return self._overlaps[key]

    def _families(self, pairs: Pairs) -> tuple[Mask, NDArray]:
        """Return which pairs share a parent, and its mean number of children, or else 100."""
        parents = self._context.parents
        shared = sparse_dots(parents, parents, pairs)
        sizes = sparse_dots(parents, sparse.csr_array(parents * parents.sum(axis=0)), pairs)
        return shared > 0, np.where(shared > 0, sizes / np.maximum(shared, 1), 100)

    def _reasons(self, pair: list[int], keys: list[str], opposite: bool) -> Reasons:
        context, key = self._context, self.pattern(keys)
        supporting = ["the ontology states that they are opposites"] if opposite else []
        opposing, precedents = list[str](), list[str]()
        if key:
            wording = self._wording(keys[0], key, pair)
            supporting += wording.supporting
            opposing += wording.opposing
            precedents += wording.precedents
        if common := _common(context.partners, pair):
            supporting.append(f'both are declared disjoint from "{self._name(common[0])}"')
            precedents += [self._axiom(label, common[0]) for label in pair]
        if parents := _common(context.parents, pair):
            supporting.append(f'both are children of "{self._name(parents[0])}"')
        else:
            opposing.append("they share no direct parent")
        below = np.diff(context.descendants.indptr)[pair] - 1
        if below.all() and not _common(context.descendants, pair):
            supporting.append(f"none of the {below.sum():,} terms below them lies under both")
        elif not below.any():
            opposing.append("neither has a child that could show an overlap")
        if not (key or opposite or common):
            opposing.append("their names hold no known contrast, and may describe different axes")
        return Reasons(
            tuple(supporting),
            tuple(opposing),
            tuple(precedents[:_PRECEDENTS]),
            f"names differ by {in_words(key)}" if key else "",
        )

    def _wording(self, seen: str, key: str, pair: list[int]) -> Reasons:
        supporting, opposing = [f"their names differ only by {in_words(seen)}"], []
        others = [each for each in self.stated.get(key, {}) if list(each) != sorted(pair)]
        if others:
            supporting.append(
                f"{len(others):,} other pair(s) that differ by {in_words(key)} are disjoint or "
                "opposite here"
            )
        elif key in self._prior.oppositions:
            supporting.append(
                f"in public ontologies, terms that differ by {in_words(key)} are declared "
                "disjoint or opposite"
            )
        if len(overlapping := self._overlapping(key)):
            first, second = map(self._name, overlapping[0])
            opposing.append(
                f"{len(overlapping):,} of the {len(self._minimal_pairs.of(key)):,} pair(s) that "
                f'differ in this way have a common descendant, as "{first}" and "{second}" do'
            )
        precedents = (self._axiom(*each) for each in others[:_PRECEDENTS])
        return Reasons(tuple(supporting), tuple(opposing), tuple(precedents))

    def _axiom(self, first: int, second: int) -> str:
        verb = "disjoint_from" if self._context.partners[first, second] else "is_opposite_of"
        return f"{self._name(first)} {verb} {self._name(second)}"

    def _name(self, label: int) -> str:
        return display_name(self._context.facts.terms[label])


def exclusion_reasons(context: GraphContext, pairs: Pairs) -> list[Reasons]:
    """Return what speaks for and against the disjointness of any pairs, in a curator's words."""
    return DisjointnessEvidence(context).reasons(np.sort(pairs, axis=1)) if len(pairs) else []


def _common(matrix: sparse.csr_array, pair: list[int]) -> list[int]:
    first, second = (matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]] for i in pair)
    return np.intersect1d(first, second).tolist()
