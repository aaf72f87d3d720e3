"""A model applied to some rows, with the user's options. Every format and the estimator use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.encoders.inputs import Rows
from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.graph.propagation import sparse_sets
from hexlearn.model.classifier import Classifier
from hexlearn.model.terms import TermModel
from hexlearn.model.top_k import TieOrder, TopK, without_rows
from hexlearn.model.trained import Model, Scores, Sets, SparseBlocks
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Progress

DEFAULT_TOP_K = 100
_NO_CALLS = "{} row[|s] [has|have] no label that is sure enough to predict."


@dataclass(frozen=True)
class PredictionOptions:
    """How to predict, and which labels to write.

    Attributes:
        specific: Keep only the most specific predicted labels.
        best: Predict each row's likeliest leaf with its ancestors, however unsure.
        precision: The share of the calls that should be right, in place of the best F1.
        explain: Add to each line of a table the training rows that it rests on.
        include_unusual: Predict labels also for the rows that are unlike those of training.
        taxon: The NCBI taxon of a GAF file's gene products.
        database: Its column 1: where their ids come from.
        reference: Its column 6: what describes the method.
    """

    raw: bool = False
    device: str = "auto"
    top_k: int = DEFAULT_TOP_K
    min_score: float = 0.0
    specific: bool = False
    best: bool = False
    precision: float | None = None
    explain: bool = False
    include_unusual: bool = False
    taxon: int | None = None
    database: str | None = None
    reference: str | None = None


@dataclass(frozen=True)
class PredictionSummary:
    """What went into a file.

    Attributes:
        preview: A line for each of the first few rows, for the screen.
        data: More keys for ``--json``.
    """

    rows: int
    predicted: int
    listed: int
    notes: tuple[Note, ...] = ()
    preview: tuple[str, ...] = ()
    data: dict[str, Any] = field(default_factory=dict)


class Listed(NamedTuple):
    """The labels to write for a block of rows, whose ``ids`` begin at row ``start``."""

    start: int
    ids: Sequence[str]
    best: TopK


class Predictor:
    """Scores rows a block at a time.

    Attributes:
        model: The model on its device, with the thresholds of the stated precision.
        notes: Where that precision cannot be had.
        refused: Which rows get scores but no predicted label, since they are unusual.
    """

    def __init__(
        self, model: Model, rows: Rows, options: PredictionOptions, progress: Progress = SILENT
    ) -> None:
        self.rows, self.options, self.progress = rows, options, progress
        self.notes: list[Note] = []
        self.refused = np.zeros(len(rows.ids), bool)
        self.refused[[*rows.unusual]] = not options.include_unusual
        if options.best:
            _check_best(model, options)
        if options.precision is not None:
            if options.raw:
                raise HexlearnError("--precision is for consistent scores. Leave out --raw.")
            model, self.notes = model.at_precision(options.precision, options.specific)
        device = choose_device(options.device, len(rows.ids) * len(model.graph.labels))
        self._places_terms = isinstance(model, TermModel) and not options.raw
        self.model = model if self._places_terms else model.on(device)

    def blocks(self) -> SparseBlocks:
        """Yield every score, and the predicted sets."""
        with self.progress.task("Predicting", len(self.rows.ids)) as advance:
            start = 0
            for scores, chosen in self._whole_sets():
                if self.options.best and isinstance(self.model, Classifier):
                    chosen = self.model.best_paths(scores)
                chosen = without_rows(chosen, self.refused[start : start + len(scores)])
                start += len(scores)
                yield scores, self.model.most_specific(chosen) if self.options.specific else chosen
                advance(len(scores), "")

    def arrays(self) -> tuple[Scores, Sets]:
        """Return all :meth:`blocks` as two [rows, labels] arrays."""
        blocks = ((scores, chosen.toarray()) for scores, chosen in self.blocks())
        return self.model.gather(blocks, len(self.rows.ids))

    def calls(self) -> Iterator[Listed]:
        """Yield each row's predicted labels, by falling score, as far as the options list them."""
        ties, top_k = self._ties(), self.options.top_k
        return self._listed(TopK.of_sets(*block, top_k, ties) for block in self.blocks())

    def best(self) -> Iterator[Listed]:
        """Yield each row's best labels, predicted or not; with the option ``best``, its path."""
        return self.calls() if self.options.best else self._listed(self._top_k())

    def _top_k(self) -> Iterator[TopK]:
        rows, options = self.rows, self.options
        if self._places_terms:
            ties = self._ties()
            yield from (TopK.of_scores(*block, options.top_k, ties) for block in self.blocks())
            return
        with self.progress.task("Predicting", len(rows.ids)) as advance:
            for best in self.model.best_labels(rows.matrix, options.top_k, options.raw, rows.found):
                yield best
                advance(best.chosen.shape[0], "")

    def _listed(self, blocks: Iterator[TopK]) -> Iterator[Listed]:
        start = 0
        for best in blocks:
            ids = self.rows.ids[start : start + best.chosen.shape[0]]
            chosen = without_rows(best.chosen, self.refused[start : start + len(ids)])
            best = replace(best, chosen=chosen)
            yield Listed(start, ids, best.only(best.scores >= self.options.min_score))
            start += len(ids)

    def _whole_sets(self) -> Iterator[tuple[Scores, sparse.csr_array]]:
        if not self._places_terms:
            return self.model.score_blocks(self.rows.matrix, self.options.raw, self.rows.found)
        from hexlearn.curation.placement import place_terms

        return ((scores, sparse_sets(sets)) for scores, sets in place_terms(self.model, self.rows))

    def _ties(self) -> TieOrder:
        # A new term's ancestors tie with its best parent, which is the answer and so comes first.
        return TieOrder.of(self.model.graph, parents_first=not isinstance(self.model, TermModel))


def _check_best(model: Model, options: PredictionOptions) -> None:
    if isinstance(model, TermModel):
        raise HexlearnError(
            "--best needs a classifier, and this model places new terms. Leave it out, or make a "
            "classifier of texts with: hexlearn train --classify."
        )
    if options.raw or options.precision is not None:
        raise HexlearnError(
            "--best answers for every row, from consistent scores. Leave out --precision and "
            "--raw, or --best."
        )


class Counts:
    """Counts what a writer lists, and what the options kept it from listing."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._predicted, self._listed, self._shown = predictor, 0, 0, 0
        self._silent: list[str] = []

    def add(self, listed: Listed, flags: NDArray[np.bool_] | None = None) -> None:
        """Count a block. ``flags`` say which of its labels are predicted; by default all are."""
        best = listed.best
        self._predicted, self._listed = (
            self._predicted + best.chosen.nnz,
            self._listed + len(best.rows),
        )
        self._shown += len(best.rows) if flags is None else int(flags.sum())
        if flags is None:
            refused = self._predictor.refused[listed.start : listed.start + len(listed.ids)]
            silent = np.flatnonzero((np.diff(best.chosen.indptr) == 0) & ~refused)
            self._silent += [listed.ids[row] for row in silent.tolist()]

    def summary(self) -> PredictionSummary:
        """Return the counts, with a note on whatever is missing from the file."""
        cut, notes = (
            self._predicted - self._shown,
            tally("rows_without_calls", _NO_CALLS, self._silent),
        )
        if cut:
            message = plural(
                cut,
                "{} predicted label[|s] [is|are] not listed. Raise --top-k or lower --min-score.",
            )
            notes.append(Note("predicted_not_listed", cut, message))
        return PredictionSummary(
            len(self._predictor.rows.ids), self._predicted, self._listed, tuple(notes)
        )
