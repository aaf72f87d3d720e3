"""The graph attention network that gives a label its direction from its text and its neighbours.

It runs twice. Before training, it starts every label from its own text and its parents'. After
training, it gives a ball to each label that had too few rows, from the trained labels around it.
"""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hexlearn.geometry.halfspaces import MAX_OFFSET, unit

RELATIONS = ("ancestor", "similar text", "annotated together")
EDGE_FEATURES, LABEL_FEATURES = 3, 5
MOST_NEIGHBOURS = 8
_BLOCK_LABELS = 2_048


class Gates(NamedTuple):
    """How much of each source goes into a direction. The first three are ``RELATIONS``."""

    ancestor: float
    similar: float
    together: float
    prototype: float
    mean: float
    text: float


# A label that leans far towards its parents starts too like its siblings.
BEFORE_TRAINING = Gates(0.2, 0.0, 0.0, 1.0, 0.0, 1.0)
AFTER_TRAINING = Gates(0.7, 1.0, 1.0, 0.5, 0.0, 1.0)


class Neighbourhoods(NamedTuple):
    """What the network reads of some labels.

    Attributes:
        neighbours: [labels, relations, k]; -1 where there are fewer than ``k``. The relations are
            the first of ``RELATIONS``.
        edge_features: [labels, relations, k, EDGE_FEATURES].
        prototypes: The direction of each label's own rows, [labels, dim]; zero with none.
        texts: The direction of each label's own text, [labels, dim]; zero with none.
    """

    neighbours: Tensor
    edge_features: Tensor
    prototypes: Tensor
    texts: Tensor

    def take(self, labels: Tensor | slice) -> "Neighbourhoods":
        """Return those of some of the labels."""
        return Neighbourhoods(*(part[labels] for part in self))


class LabelGnn(nn.Module):
    """One layer of attention, with a head for each relation ``r``.

        u = m + Σ_r g_r Σ_j softmax_j(w_r · e_ij) (h_j - m) + g_p prototype + g_m m + g_t text

    ``h_j`` is a neighbour's vector, and ``m`` the mean of those, which says little of any one
    label. No weight depends on the axes of the space, so weights that were fitted on one run serve
    its refit, and a later release of the ontology.
    """

    def __init__(self, gates: Gates = AFTER_TRAINING) -> None:
        super().__init__()
        self.attention = nn.Parameter(torch.tensor([[0.0, 0, 0], [4, 0, 0], [0, 0, 0]]))
        self.gates = nn.Parameter(torch.tensor(gates))
        self.offset = nn.Linear(LABEL_FEATURES + 1, 1)
        nn.init.zeros_(self.offset.weight)
        nn.init.constant_(self.offset.bias, 2.0)

    def forward(self, labels: Neighbourhoods, table: Tensor, mean: Tensor) -> Tensor:
        """Return the unit directions of some labels, given every label's vector."""
        centred, messages = table - mean, []
        for start in range(0, len(labels.texts), _BLOCK_LABELS):
            block = labels.take(slice(start, start + _BLOCK_LABELS))
            edges = self.edges(block.neighbours, block.edge_features)
            messages.append(_summed(centred, *edges, len(block.texts)))
        by_prototype, by_mean, by_text = self.gates[len(RELATIONS) :]
        own = by_prototype * labels.prototypes + by_text * labels.texts
        return unit(torch.cat(messages) + own + (1 + by_mean) * mean)

    def edges(self, neighbours: Tensor, edge_features: Tensor) -> tuple[Tensor, Tensor]:
        """Return each message's neighbour and label, [2, edges], and its weight."""
        present, relations = neighbours >= 0, neighbours.shape[1]
        logits = (edge_features * self.attention[:relations, None]).sum(-1)
        weights = logits.masked_fill(~present, -1e4).softmax(-1) * self.gates[:relations, None]
        return torch.stack([neighbours[present], present.nonzero()[:, 0]]), weights[present]

    def offsets(self, features: Tensor, directions: Tensor, mean: Tensor) -> Tensor:
        """Return offsets that are linear in [labels, LABEL_FEATURES], and in how usual each is."""
        features = torch.cat([features, (directions.detach() @ mean).unsqueeze(1)], 1)
        return self.offset(features).squeeze(1).clamp(0, MAX_OFFSET)


def _summed(table: Tensor, edges: Tensor, weights: Tensor, labels: int) -> Tensor:
    if not len(weights):
        return table.new_zeros(labels, table.shape[1])
    # Imported only now: it takes seconds, and most predictions never come here.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
        from torch_geometric.nn import SimpleConv

    return SimpleConv(aggr="sum")((table, None), edges, weights, size=(len(table), labels))
