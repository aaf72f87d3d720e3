"""Score the labels that no training row carries, by the balls that the GNN gave them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from hexlearn.constraints.planning import Constraints
from hexlearn.evidence.source import Block, Evidence, Fitted, Lesson, Scores
from hexlearn.settings import Settings
from hexlearn_ontologies.records import is_named


@dataclass(frozen=True)
class UnseenLabels(Evidence):
    """Lets the network's scores count for untrained labels.

    Attributes:
        placed: Which labels have a ball although they have no row.
        raised: Which labels gained trained descendants in a newer release of the ontology. They
            take those labels' scores, and so do not cap them.
    """

    kind: ClassVar[str] = "unseen labels"
    means: ClassVar[str] = "their text and their neighbours"
    placed: NDArray[np.bool_]
    raised: NDArray[np.bool_] | None = None

    @classmethod
    def fit(cls, lesson: Lesson) -> Fitted | None:
        if not (lesson.validation_rows and places_unseen(lesson.settings, lesson.constraints)):
            return None
        placed = placeable(lesson.constraints, lesson.support)
        return Fitted(cls(placed)) if placed.any() else None

    @property
    def labels(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.placed)

    @property
    def keeps_network_scores(self) -> bool:
        return self.raised is None

    def adjust(self, scores: Scores, block: Block) -> Scores:
        scores = np.where(self.placed[block.labels], block.network, scores)
        if self.raised is None:
            return scores
        lifted = block.propagator.raise_ancestors(scores * block.trained)
        return np.where(self.raised[block.labels], np.maximum(scores, lifted), scores)


def places_unseen(settings: Settings, constraints: Constraints) -> bool:
    """Return whether a run gives balls to its untrained labels.

    With implications withheld, a label could not be placed below the parents that it lacks.
    """
    return (
        settings.zero_shot
        and settings.solver == "network"
        and settings.score == "distance"
        and is_named(constraints.kept.terms)
        and not len(constraints.withheld.asserted_implications)
    )


def placeable(constraints: Constraints, support: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return the untrained labels that lie below a trained one."""
    return (support == 0) & (constraints.kept.ancestors @ (support > 0))
