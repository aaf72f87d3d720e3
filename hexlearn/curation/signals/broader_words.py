"""Whether each word that the target adds is a broader word for one of the source's."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import best_of, lengths, lowest_share
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.graph.edges import lookup


class BroaderWords(Signal):
    """Terms with "femur" have "bone" above them, wherever they lie. Those with "tibia" do not."""

    needs = Need.TEXT
    costly = True

    def columns(self) -> Columns:
        """Return how badly the worst of the target's further words follows from the source's."""
        words, above = self.text.name_words, self.context.kinds.ancestors
        inherited = (above @ words).sign()
        gained = sparse.csr_array(inherited > words, dtype=np.float32)
        hits, together = sparse.csr_array(words.T @ gained), sparse.csr_array(words.T @ words)
        uses = words.sum(axis=0)
        added = sparse.csr_array(words[self.targets] > words[self.sources])
        dropped = sparse.csr_array(words[self.sources] > words[self.targets])

        def doubt(rows: NDArray, new: NDArray) -> NDArray:
            def follows(at: NDArray, old: NDArray) -> NDArray:
                cases = uses[old] - lookup(together, old, new[at])
                return lowest_share(lookup(hits, old, new[at]), cases)

            return 1 - np.sqrt(best_of(dropped, rows, follows))

        def unknown(rows: NDArray, new: NDArray) -> NDArray:
            return doubt(rows, new) * (lookup(inherited, self.sources[rows], new) == 0)

        rows = np.arange(len(self.pairs))
        return {
            "an added word does not follow": best_of(added, rows, doubt),
            "a foreign word does not follow": best_of(added, rows, unknown),
            "rarest added word": best_of(added, rows, lambda _, new: 1 / np.sqrt(uses[new])),
            "rarest dropped word": best_of(dropped, rows, lambda _, old: 1 / np.sqrt(uses[old])),
            "adds more words than it drops": lengths(added) > lengths(dropped),
        }
