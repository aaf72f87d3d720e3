"""Give balls to the labels that training could not, from their text and their neighbours."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.encoders.label_text import encoded_texts
from hexlearn.encoders.terms import Vocabulary
from hexlearn.geometry.halfspaces import unit
from hexlearn.geometry.nesting import fit_inside
from hexlearn.graph.edges import adjacency
from hexlearn.model.classifier import Classifier
from hexlearn.nn.devices import CPU
from hexlearn.nn.gnn import EDGE_FEATURES, MOST_NEIGHBOURS, RELATIONS, LabelGnn, Neighbourhoods

_BLOCK_ENTRIES = 4_000_000
# An n-gram in more of the trained labels than this tells little, and makes the product dense.
_COMMON_SHARE, _NEVER_COMMON = 0.05, 50


class GnnInputs(NamedTuple):
    """What the GNN reads for some labels' directions, and the features for their offsets."""

    neighbourhoods: Neighbourhoods
    features: Tensor

    def balls(self, gnn: LabelGnn, table: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        """Return those labels' directions and offsets, given the trained directions."""
        directions = gnn(self.neighbourhoods, table, mean)
        return directions, gnn.offsets(self.features, directions, mean)


class LabelNeighbours:
    """Finds the trained labels that speak for a model's untrained ones.

    Args:
        labels: The positions of the untrained labels. Each has a trained ancestor.
    """

    def __init__(self, model: Classifier, labels: NDArray) -> None:
        self.labels, self._model = labels, model
        self._trained = np.flatnonzero(model.support)
        ancestors = model.constraints.kept.ancestors
        self._ancestors = ancestors[labels][:, self._trained]
        self._depths = np.diff(ancestors.indptr)[labels] - np.diff(self._ancestors.indptr)
        self._descendants = np.bincount(ancestors.indices, minlength=ancestors.shape[0])[labels]

    def neighbourhoods(self, rows: int | None = None) -> GnnInputs:
        """Return the network's inputs, from the model's first ``rows`` rows or from all."""
        model, trained = self._model, self._trained
        assert model.training_rows is not None
        observed = model.observed[:rows].astype(np.float32)
        own = observed[:, self.labels].T.tocsr()
        counts, support = np.diff(own.indptr), model.support[trained].astype(np.float32)
        carried, by_rarity = observed[:, trained], sparse.diags_array(1 / support)
        parents = adjacency(model.constraints.kept.minimal_implications.pairs, len(model.support))
        nearest = self._ancestors > self._ancestors @ parents[trained][:, trained]

        def together(block: slice) -> sparse.csr_array:
            met = own[block] @ carried
            return (met - met.multiply(self._ancestors[block])) @ by_rarity

        relations = (
            self._best(lambda block: nearest[block] @ by_rarity),
            self._similar,
            self._best(together),
        )
        places, strengths = (np.stack(parts, axis=1) for parts in zip(*relations, strict=True))
        terms = model.graph.terms
        namespaces = np.unique([term.namespace for term in terms], return_inverse=True)[1]
        same = namespaces[trained[places]] == namespaces[self.labels, None, None]
        edges = np.stack([strengths, np.log(support[places]) / 4, same], axis=-1)
        assert edges.shape[1::2] == (len(RELATIONS), EDGE_FEATURES)
        features = [
            np.log1p(counts),
            np.log(self._depths),
            np.log(self._descendants) / 2,
            np.log(strengths[:, 0, 0]) / 4 + 1,
            2 * strengths[:, 1, 0] - 1,
        ]
        prototypes = own @ model.training_rows.directions[:rows].astype(np.float32)
        centre, encoder = torch.tensor(model.training_rows.centre), model.network.to(CPU).encoder
        neighbourhoods = Neighbourhoods(
            torch.from_numpy(np.where(strengths > 0, trained[places], -1)),
            torch.from_numpy(edges).float(),
            unit(torch.from_numpy(prototypes)),
            encoded_texts([terms[i] for i in self.labels], model.inputs, encoder, centre, CPU),
        )
        return GnnInputs(neighbourhoods, torch.from_numpy(np.stack(features, axis=1)).float())

    @cached_property
    def _similar(self) -> tuple[NDArray, NDArray]:
        terms = self._model.graph.terms
        known = [terms[label] for label in self._trained]
        vocabulary = Vocabulary.fit(known)
        theirs = vocabulary.vectors(known).joined()
        holders = np.bincount(theirs.indices, minlength=theirs.shape[1])
        telling = np.flatnonzero(holders <= max(_NEVER_COMMON, _COMMON_SHARE * len(known)))
        ours = vocabulary.vectors([terms[label] for label in self.labels]).joined()[:, telling]
        columns = theirs[:, telling].T.tocsr()
        return self._best(lambda block: ours[block] @ columns)

    def _best(self, scores: Callable[[slice], sparse.csr_array]) -> tuple[NDArray, NDArray]:
        """Return each label's highest columns and their values, falling. Zeros fill the rest."""
        places = np.zeros((len(self.labels), MOST_NEIGHBOURS), np.int64)
        values = np.zeros(places.shape, np.float32)
        step = max(1, _BLOCK_ENTRIES // len(self._trained))
        for start in range(0, len(self.labels), step):
            block = sparse.csr_array(scores(slice(start, start + step)))
            # Each row's entries side by side: far narrower than the trained labels.
            lengths = np.diff(block.indptr)
            filled = np.arange(max(MOST_NEIGHBOURS, lengths.max())) < lengths[:, None]
            table, columns = np.zeros(filled.shape, np.float32), np.zeros(filled.shape, np.int32)
            table[filled], columns[filled] = block.data, block.indices
            best, order = torch.from_numpy(table).topk(MOST_NEIGHBOURS)
            values[start : start + step] = best.numpy()
            places[start : start + step] = np.take_along_axis(columns, order.numpy(), axis=1)
        return places, values


def trained_directions(model: Classifier) -> tuple[Tensor, Tensor]:
    """Return every label's direction, and the mean of the trained ones."""
    table = model.network.geometry.directions.cpu()
    return table, table[torch.from_numpy(model.support > 0)].mean(0)


@torch.no_grad()
def fill_in(
    model: Classifier,
    weights: Mapping[str, NDArray],
    labels: NDArray,
    inputs: GnnInputs,
    nested: bool = False,
) -> Classifier:
    """Return the model with the GNN's balls for these labels.

    Args:
        nested: Whether the model's balls all nest, and must go on doing so.
    """
    gnn, geometry = LabelGnn(), model.network.geometry
    gnn.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    balls, places = (geometry.directions, geometry.offsets), torch.from_numpy(labels)
    found = inputs.balls(gnn, *trained_directions(model))
    directions, offsets = (
        old.index_copy(0, places, new) for old, new in zip(balls, found, strict=True)
    )
    filled = np.isin(np.arange(len(offsets)), labels)
    if nested:
        pairs = model.constraints.kept.asserted_implications.pairs
        directions, offsets = fit_inside(balls, (directions, offsets), pairs, filled)
    geometry = replace(geometry, directions=directions, offsets=offsets)
    return replace(model, network=replace(model.network, geometry=geometry), label_gnn=weights)
