"""How many other candidates have the pair's edit, and are no edge either."""

import numpy as np

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.curation.text.term_text import EditCounts, edits

_FAMILY_OF_OMISSIONS = 12


class OpenEdits(Signal):
    """A few open cases may be one omission. Many show an edit that means something else."""

    needs = Need.TEXT | Need.ALL_CANDIDATES

    def columns(self) -> Columns:
        """Return the open cases beside those that hold, for whole texts and for their ends."""
        context, text, columns = self.context, self.text, Columns()
        for name, hashes in context.hashes.items():
            keys = edits(hashes, self.pairs)
            holds = context.entailed_edits[name].count(keys)
            open_cases = np.maximum(EditCounts(keys).count(keys) - _FAMILY_OF_OMISSIONS, 0)
            columns[f"{name} edit open"] = np.log1p(open_cases)
            columns[f"{name} edit reliability"] = holds / (holds + open_cases + 1)
        for name, hashes in (("first", text.first_words), ("last", text.last_words)):
            keys, known = (hashes[each] @ [3, 1] for each in (self.pairs, context.edges.pairs))
            trials = np.maximum(EditCounts(keys).count(keys), _FAMILY_OF_OMISSIONS)
            columns[f"{name} words on edges"] = np.log(
                (EditCounts(known).count(keys) + 0.1) / trials
            )
        return columns
