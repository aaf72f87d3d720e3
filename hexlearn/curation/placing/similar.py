"""The existing terms, obsolete ones included, that a request may only be another wording of."""

from typing import NamedTuple

import numpy as np

from hexlearn.curation.placing.likeness import Likeness, blocks_of, cosines, largest, transposed

SHOWN = 5
# Fitted on the exact synonyms of the Sequence, Cell and fission yeast ontologies, and of PATO.
_WEIGHTS = {"phrase": 0.3, "text": 0.35, "letters": 0.1, "in definition": 0.25, "meaning": 0.6}


class Similar(NamedTuple):
    """A term, and from 0 to 1 how like the request it reads. 1 is the same name, or a synonym."""

    term: int
    likeness: float


def nearest_terms(likeness: Likeness, existing: int) -> list[list[Similar]]:
    """Return, for each term after the first ``existing``, the nearest of those."""
    known, asked = (likeness.texts.rows(rows) for rows in (slice(existing), slice(existing, None)))
    theirs, own = likeness.views(known), likeness.views(asked)
    own["phrase"] = own["in definition"] = likeness.by_letters(asked.names)
    theirs["phrase"] = likeness.by_letters(likeness.phrases[: likeness.starts[existing]])
    theirs["in definition"] = likeness.by_letters(known.definitions)
    weights = {name: weight for name, weight in _WEIGHTS.items() if name in own}
    columns = {name: transposed(theirs[name]) for name in weights}
    found = []
    for some in blocks_of(asked.names.shape[0], likeness.starts[existing]):
        blocks = {name: cosines(own[name][some], columns[name]) for name in weights}
        phrase = np.maximum.reduceat(blocks["phrase"], likeness.starts[:existing], axis=1)
        blocks["phrase"] = phrase
        scores = sum(weights[name] * blocks[name] for name in weights) / sum(weights.values())
        order = np.where(phrase > 0.9999, 1 + scores, scores).astype(np.float32)
        terms, values = largest(order, SHOWN)
        rows = zip(terms.tolist(), values.clip(0, 1).tolist(), strict=True)
        found += [list(map(Similar, *row)) for row in rows]
    return found
