"""Features that give the labels away."""

from collections import Counter

import numpy as np
from scipy import sparse

from hexlearn.data.instances import LabelledInstances
from hexlearn.errors import Note, tally

_FEWEST_ROWS = 20
_ALL_BUT = 0.9


def leak_warnings(data: LabelledInstances) -> list[Note]:
    """Name the categorical columns that alone all but determine the labels.

    Each row is given the commonest label set among the other rows of its category. A column is
    named if that mends nine in ten of the errors that the commonest set of all makes.
    """
    sets = _label_sets(data.targets)
    errors = len(sets) - max(Counter(sets).values(), default=0)
    found = []
    for name, cells in data.features.categorical.items() if errors >= _FEWEST_ROWS / 2 else ():
        best: dict[str, int] = {}
        for (category, _), count in Counter(zip(cells.tolist(), sets, strict=True)).items():
            best[category] = max(best.get(category, 0), count if count > 1 else 0)
        if len(sets) - sum(best.values()) <= (1 - _ALL_BUT) * errors:
            found.append(f"{name!r} (right on {sum(best.values()) / len(sets):.0%} of the rows)")
    message = (
        "{} categorical column(s) alone all but determine the labels, so the scores may be a leak. "
        "If new rows will not have such a column, train again with --ignore-column NAME."
    )
    return tally("possible_leak", message, found)


def _label_sets(targets: sparse.csr_array) -> list[bytes]:
    return [
        row.tobytes() for row in np.split(targets.sorted_indices().indices, targets.indptr[1:-1])
    ]
