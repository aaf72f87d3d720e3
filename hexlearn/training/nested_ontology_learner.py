"""Train on an ontology alone, with balls that nest by construction."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.constraints.planning import Constraints
from hexlearn.encoders.terms import TermVectors
from hexlearn.geometry.nesting import Nesting, inherit
from hexlearn.nn.network import Network
from hexlearn.settings import Settings
from hexlearn.training.ontology_learner import OntologyLearner

# A label starts near its parents, with a vector long enough that its words only turn it a little.
_SPREAD, _LENGTH = 0.4, 4.0


class NestedOntologyLearner(OntologyLearner):
    """Grows every parent's ball around its children's, so a step costs a pass over all labels."""

    def __init__(
        self, text: TermVectors, constraints: Constraints, settings: Settings, device: torch.device
    ) -> None:
        super().__init__(text, constraints, replace(settings, start="random"), device)
        self._all = np.arange(len(constraints.kept.labels))
        directions = super().snapshot().geometry.directions
        start = inherit(directions, constraints.kept.asserted_implications.pairs, _SPREAD)
        self._own.table.add_(_LENGTH * start - directions)

    def follow(self, constraints: Constraints) -> None:
        """Train under these constraints from now on."""
        super().follow(constraints)
        pairs, size = constraints.kept.asserted_implications.pairs, len(constraints.kept.labels)
        self._nesting = Nesting(pairs, size).to(self._device)

    def snapshot(self) -> Network:
        """Return a copy of the model."""
        network = super().snapshot()
        directions, offsets = self._nesting.exact(
            network.geometry.directions, network.geometry.offsets
        )
        geometry = replace(network.geometry, directions=directions, offsets=offsets)
        return replace(network, geometry=geometry.to(self._device))

    def _labels(self, rows: NDArray) -> tuple[Tensor, Tensor]:
        directions, offsets = super()._labels(self._all)
        offsets, excess = self._nesting(directions, offsets)
        (excess / len(self._all)).backward(retain_graph=True)
        places = self._tensor(rows)
        return directions.index_select(0, places), offsets.index_select(0, places)
