"""What definitions claim: "an X that is part of a Y" claims ``is_a X`` and ``part_of Y``.

English gives each wording a first chance of marking each relation. The ontology's own edges then
correct it: in one, "involved in X" nearly always marks a whole, and "an X quality" a genus.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.text.mentions import Mention, MentionFinder, Role
from hexlearn.curation.text.term_text import TermText
from hexlearn.graph.edges import Pairs, as_pairs, lookup, pair_keys
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import Term

# The first chances of is_a and of part_of.
_CHANCES = {
    Role.GENUS: (0.9, 0.02),
    Role.AMOUNT: (0.5, 0.4),
    Role.WHOLE: (0.02, 0.9),
    Role.OUTER_WHOLE: (0.02, 0.7),
    Role.PLACE: (0.03, 0.3),
    Role.OTHER: (0.03, 0.03),
}
_MODIFIED, _BY_SYNONYM, _FOLLOWED = 0.85, 0.8, 0.2
# How many cases the chance so far counts for, against those of each narrower wording.
_WEIGHTS = (10, 4, 6)


@dataclass(frozen=True)
class Claims:
    """What some definitions say of a graph's labels, as [definitions, labels] tables.

    Attributes:
        genus: The chance that the defined term is a kind of the label, by the wording alone.
        whole: The same for its being a part of the label.
        exact: 1 where the label's name or id is a whole noun phrase: "a leaf", not "a young leaf".
        cited: 1 where the definition gives the label's id.
        mentioned: 1 wherever its first sentence names the label, in any role, or it cites it.
    """

    genus: sparse.csr_array
    whole: sparse.csr_array
    exact: sparse.csr_array
    cited: sparse.csr_array
    mentioned: sparse.csr_array


class Definitions:
    """Reads definitions as one ontology writes them.

    Attributes:
        claims: Those of the graph's own terms. No pair's own edge counts towards its chance.
    """

    def __init__(self, facts: HexGraph, text: TermText) -> None:
        self._size, self._finder = len(facts.terms), MentionFinder(facts, text)
        pairs, mentions = self._find(facts.terms, range(self._size))
        is_a, part_of = facts.is_a.implies(pairs), lookup(facts.wholes, *pairs.T)
        # Each mention as one case, and whether is_a or part_of holds of it. A distant ancestor,
        # such as "cell", turns up in any role, and so says nothing of a wording.
        cases = np.stack([np.ones(len(pairs)), is_a, part_of & ~is_a], axis=1)
        is_loose = np.array([each.role >= Role.PLACE for each in mentions], bool)
        cases[is_loose & is_a & ~among(pairs, facts.asserted_implications.pairs)] = 0
        self._wordings: dict[Hashable, int] = {}
        codes = self._codes(mentions)
        self._counts = np.zeros((len(self._wordings) + 1, 3))
        np.add.at(self._counts, codes, cases[:, None])
        self.claims = self._claims(
            self._size, pairs, mentions, self._counts[codes] - cases[:, None]
        )

    def read(self, terms: Sequence[Term]) -> Claims:
        """Return the claims of terms that are not in the graph."""
        pairs, mentions = self._find(terms, [-1] * len(terms))
        codes = self._codes(mentions).clip(max=len(self._counts) - 1)
        return self._claims(len(terms), pairs, mentions, self._counts[codes])

    def _find(self, terms: Sequence[Term], labels: Iterable[int]) -> tuple[Pairs, list[Mention]]:
        found = [
            (row, mention)
            for row, (term, own) in enumerate(zip(terms, labels, strict=True))
            if term.definition
            for mention in self._finder.find(term, own)
        ]
        return as_pairs([(row, each.label) for row, each in found]), [each for _, each in found]

    def _codes(self, mentions: Sequence[Mention]) -> NDArray[np.intp]:
        """Number each mention's wording at three levels, the broadest first."""
        codes = []
        for label, role, lead, modified, follower, source in mentions:
            shape = role, modified, bool(follower), source == "synonym"
            for wording in (shape, (*shape, lead, follower), (role, follower, label)):
                codes.append(self._wordings.setdefault(wording, len(self._wordings)))
        return np.array(codes, np.intp).reshape(-1, len(_WEIGHTS))

    def _claims(
        self, rows: int, pairs: Pairs, mentions: Sequence[Mention], counts: NDArray
    ) -> Claims:
        chances = np.array([_first_chances(each) for each in mentions]).reshape(-1, 2)
        for level, weight in enumerate(_WEIGHTS):
            before = chances
            chances = (weight * chances + counts[:, level, 1:]) / (weight + counts[:, level, :1])
        # The last level is the label's own. It shows a name that is mostly used in another sense,
        # and whether a label is a material. That many terms lie under it proves nothing more.
        is_amount = np.array([each.role is Role.AMOUNT for each in mentions], bool)
        is_plain = np.array([m.role is Role.WHOLE or m.source == "both" for m in mentions], bool)
        chances[~is_amount] = np.minimum(before, chances)[~is_amount]
        chances[is_plain & ~is_amount] = before[is_plain & ~is_amount]

        def table(values: Iterable[float]) -> sparse.csr_array:
            """Keep the largest value of each pair."""
            data = np.fromiter(values, np.float32, len(pairs))
            order = np.argsort(-data, kind="stable")
            kept = order[np.unique(pair_keys(pairs[order]), return_index=True)[1]]
            kept = kept[data[kept] > 0]
            return sparse.csr_array((data[kept], tuple(pairs[kept].T)), (rows, self._size))

        return Claims(
            genus=table(chances[:, 0]),
            whole=table(chances[:, 1]),
            exact=table(not (m.modified or m.follower or m.source == "synonym") for m in mentions),
            cited=table(each.source in ("id", "both") for each in mentions),
            mentioned=table(1 for _ in mentions),
        )


def _first_chances(mention: Mention) -> tuple[float, float]:
    share = _MODIFIED**mention.modified * _FOLLOWED ** bool(mention.follower)
    share *= _BY_SYNONYM ** (mention.source == "synonym")
    is_a, part_of = _CHANCES[mention.role]
    return share * is_a, share * part_of
