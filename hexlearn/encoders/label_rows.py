"""A label's own text as examples of it: its name, each synonym, and name with definition."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.lookup import display_name
from hexlearn_ontologies.records import Term

_JOINT = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCESSION = re.compile(r"[A-Za-z]+(?::[A-Z]?\d+|_\d{5,})")

OF_VECTORS, OF_NGRAMS, USUAL_LOGIT = 10.0, 20.0, -3.0
"""A label that has only its text, among sets: the weights of two cosines, and the bias."""


class LabelRows(NamedTuple):
    """Texts, and the place of each one's label."""

    texts: list[str]
    labels: NDArray[np.intp]


def texts_of(term: Term) -> list[str]:
    """Return a label's texts. An id stands in for its name, unless it is a code like ``A01``.

    >>> texts_of(Term("lost_card", definition="A card has gone.", synonyms=("stolen card",)))
    ['lost card', 'stolen card', 'lost card. A card has gone.']
    >>> [texts_of(Term(id_)) for id_ in ("A01", "01/02", "GO:0005515", "HP_0001250")]
    [[], [], [], []]
    >>> [texts_of(Term(id_)) for id_ in ("Arts/Crafts", "猫", "खेल", "covid_19")]
    [['Arts/Crafts'], ['猫'], ['खेल'], ['covid 19']]
    """
    name = display_name(term)
    name = "" if not term.name and _is_code(name) else _JOINT.sub(" ", name).strip()
    defined = ". ".join(filter(None, (name, term.definition)))
    return [text for text in dict.fromkeys((name, *term.synonyms, defined)) if text.strip()]


def label_rows(terms: Sequence[Term], labels: NDArray[np.intp]) -> LabelRows:
    """Return the texts of some of the terms."""
    pairs = [(text, label) for label in labels.tolist() for text in texts_of(terms[label])]
    return LabelRows([text for text, _ in pairs], np.array([label for _, label in pairs], np.intp))


def _is_code(id_: str) -> bool:
    has_word = any(part.isalpha() for part in re.findall(r"[^\W_]{2,}", id_))
    return id_.isascii() and (not has_word or _ACCESSION.fullmatch(id_) is not None)
