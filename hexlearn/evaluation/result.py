"""What measuring a model on labelled rows gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hexlearn.errors import Note
from hexlearn.evaluation.disagreements import Disagreement
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.by_label import LabelCounts, LabelScore
from hexlearn.model.calibration import Bin, StatedPrecision


@dataclass(frozen=True)
class Evaluation:
    """A model's figures on some rows, and where it is wrong.

    Attributes:
        rows: How many rows were measured.
        model: The metrics by name, as fractions. CAFA's are named ``NAMESPACE/METRIC``.
        baseline: The same for a predictor that knows only how common each label is.
        errors: The rows whose labels the model disagrees with, the surest first.
        trained_on: How many of the rows the model was trained on.
        precisions: What asking for some precisions gives, if the model is calibrated.
    """

    graph: HexGraph = field(repr=False)
    rows: int
    model: dict[str, float]
    baseline: dict[str, float]
    label_counts: LabelCounts = field(repr=False)
    errors: Sequence[Disagreement] = field(default=(), repr=False)
    trained_on: int = 0
    notes: tuple[Note, ...] = ()
    reliability: tuple[Bin, ...] = field(default=(), repr=False)
    precisions: tuple[StatedPrecision, ...] = field(default=(), repr=False)

    @property
    def per_label(self) -> list[LabelScore]:
        """The figures of each label that is true or predicted at least once, worst first."""
        return self.label_counts.scores(self.graph)

    @property
    def accuracy_by_level(self) -> list[float]:
        """For rows of one path, how often the best leaf's path is right, from the top down."""
        return by_level(self.model)


def by_level(metrics: Mapping[str, float]) -> list[float]:
    """Return the metrics that are named ``level_1`` onwards."""
    return [value for key, value in metrics.items() if key.removeprefix("level_").isdigit()]


def by_namespace(metrics: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """Group the metrics that are named ``NAMESPACE/METRIC``."""
    groups: dict[str, dict[str, float]] = {}
    for key, value in metrics.items():
        namespace, _, name = key.rpartition("/")
        if namespace:
            groups.setdefault(namespace, {})[name] = value
    return groups
