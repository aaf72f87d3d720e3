"""A label's own text as examples of it: its name, each synonym, and name with definition."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.terms import name_of
from hexlearn_ontologies.records import Term

_JOINT = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")


class LabelRows(NamedTuple):
    """Texts, and the place of each one's label."""

    texts: list[str]
    labels: NDArray[np.intp]


def texts_of(term: Term) -> list[str]:
    """Return a label's texts. An id stands in for its name, unless it is a code like ``A01``.

    >>> texts_of(Term("lost_card", definition="A card has gone.", synonyms=("stolen card",)))
    ['lost card', 'stolen card', 'lost card. A card has gone.']
    >>> texts_of(Term("A01"))
    []
    """
    name = name_of(term)
    is_code = not term.name and not any(part.isalpha() for part in re.findall(r"[^\W_]{2,}", name))
    name = "" if is_code else _JOINT.sub(" ", name).strip()
    defined = ". ".join(filter(None, (name, term.definition)))
    return [text for text in dict.fromkeys((name, *term.synonyms, defined)) if text.strip()]


def label_rows(terms: Sequence[Term], labels: NDArray[np.intp]) -> LabelRows:
    """Return the texts of some of the terms."""
    pairs = [(text, label) for label in labels.tolist() for text in texts_of(terms[label])]
    return LabelRows([text for text, _ in pairs], np.array([label for _, label in pairs], np.intp))
