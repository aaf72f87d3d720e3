"""Turn the notes that stand for lost data into Python warnings."""

import warnings
from collections.abc import Iterable

from hexlearn_ontologies.records import Note

_LOSSES = frozenset(
    {
        "ambiguous_labels",
        "contradicted_declared_exclusions",
        "empty_texts",
        "infinite_values",
        "no_label_left",
        "obsolete_labels",
        "sequence_marks",
        "texts_cut",
        "unknown_labels",
        "unknown_words",
        "unlabelled",
        "unseen_categories",
        "unused_columns",
    }
)


def warn_of_losses(notes: Iterable[Note]) -> None:
    """Warn the caller of a public function about whatever it gave in vain."""
    for note in notes:
        if note.code.removeprefix("validation_") in _LOSSES:
            warnings.warn(str(note), stacklevel=3)
