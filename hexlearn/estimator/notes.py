"""What the estimator tells its caller: warnings about lost data, and progress if asked."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hexlearn.errors import Note
from hexlearn.progress import Advance, Progress

_LOSSES = frozenset(
    {
        "ambiguous_labels",
        "contradicted_declared_exclusions",
        "empty_texts",
        "id_columns_unused",
        "infinite_values",
        "label_columns_unused",
        "no_label_left",
        "obsolete_labels",
        "overlap",
        "possible_leak",
        "precision_not_reached",
        "sequence_marks",
        "texts_cut",
        "unknown_labels",
        "unknown_words",
        "unlabelled",
        "unseen_categories",
        "unusual_rows",
        "unused_columns",
    }
)


def warn_of_losses(notes: Iterable[Note]) -> None:
    """Warn the caller of a public function about whatever it gave in vain."""
    for note in notes:
        if note.code.removeprefix("validation_") in _LOSSES:
            warnings.warn(str(note), stacklevel=3)


class VerboseProgress(Progress):
    """A line on standard error for each stage, and for each epoch."""

    def say(self, message: str) -> None:
        sys.stderr.write(f"{message}\n")

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Advance]:
        self.say(f"{description} ...")
        yield lambda done, status: self.say(f"  {status}") if status else None
