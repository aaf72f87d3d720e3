"""The figures of the validation rows and of the test rows, as the page's tables hold them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hexlearn.errors import Note
from hexlearn.evaluation.result import Evaluation, by_namespace
from hexlearn.evaluation.wording import NAMESPACE_METRICS, Wording, trained_on, wordings
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.by_label import LabelCounts
from hexlearn.model.calibration import Bin
from hexlearn.model.classifier import Classifier


@dataclass(frozen=True)
class MeasuredRows:
    """What is known of one set of rows. An older model lacks some of it.

    Attributes:
        key: ``validation`` or ``test``.
        metrics: Those of the ``model`` and of the ``baseline``.
        notes: What was left out of them.
        warning: Says that the model was trained on some of the rows, or is empty.
    """

    key: str
    rows: int | None
    metrics: Mapping[str, Mapping[str, float]]
    reliability: Sequence[Bin]
    label_counts: LabelCounts | None
    notes: Sequence[Note]
    warning: str = ""

    @property
    def title(self) -> str:
        """The rows' name."""
        return f"{self.key.capitalize()} rows"

    @classmethod
    def of_validation(cls, model: Classifier) -> "MeasuredRows":
        """Return what the model remembers of its validation rows."""
        known = model.calibration
        rows, bins = (None, ()) if known is None else (known.rows, known.reliability)
        overlap = model.validation_overlap
        warning = trained_on(overlap, max(rows or 0, overlap))
        found = (bins, model.label_counts, model.metric_notes, warning)
        return cls("validation", rows, model.metrics, *found)

    @classmethod
    def of_test(cls, test: Evaluation) -> "MeasuredRows":
        """Return what ``evaluate`` found."""
        metrics = {"model": test.model, "baseline": test.baseline}
        warning = trained_on(test.trained_on, test.rows)
        found = (test.reliability, test.label_counts, test.notes, warning)
        return cls("test", test.rows, metrics, *found)


class MetricLine(NamedTuple):
    """A metric, with the model's and the baseline's figure on each set of rows that has them."""

    wording: Wording
    is_share: bool
    cells: list[tuple[float, float] | None]


def metric_groups(parts: Sequence[MeasuredRows]) -> list[tuple[str, list[int], list[MetricLine]]]:
    """Return the metrics of all labels, then each namespace's name, counts of rows and metrics."""
    measured = {key: value for part in parts for key, value in part.metrics["model"].items()}

    def lines(prefix: str, known: Mapping[str, Wording]) -> list[MetricLine]:
        every = (
            MetricLine(wording, key != "smin", [_cell(part, prefix + key) for part in parts])
            for key, wording in known.items()
        )
        return [line for line in every if any(line.cells)]

    return [("", [], lines("", wordings(measured)))] + [
        (
            name,
            [int(part.metrics["model"].get(f"{name}/rows", 0)) for part in parts],
            lines(f"{name}/", NAMESPACE_METRICS),
        )
        for name in by_namespace(measured)
    ]


def label_scores(parts: Sequence[MeasuredRows], graph: HexGraph) -> list[dict[str, Any]]:
    """Return each label's figures on the last set of rows, for ``label-table.js``."""
    if not parts or parts[-1].label_counts is None:
        return []
    return [
        {name: _plain(value) for name, value in each._asdict().items()}
        for each in parts[-1].label_counts.scores(graph)
    ]


def _cell(part: MeasuredRows, key: str) -> tuple[float, float] | None:
    own, other = (part.metrics[name].get(key, math.nan) for name in ("model", "baseline"))
    return (own, other) if math.isfinite(own + other) else None


def _plain(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 4)
    return value
