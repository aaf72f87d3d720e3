"""The graph attention network that gives a ball to a label with too few rows to train one."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from hexlearn.geometry.halfspaces import MAX_OFFSET, unit

RELATIONS = ("ancestor", "similar text", "annotated together")
EDGE_FEATURES, LABEL_FEATURES = 3, 5


class Neighbourhoods(NamedTuple):
    """What the network reads of some labels.

    Attributes:
        neighbours: Trained labels, [labels, relations, k]; -1 where there are fewer than ``k``.
        edge_features: [labels, relations, k, EDGE_FEATURES].
        features: [labels, LABEL_FEATURES].
        prototypes: The direction of each label's own few rows, [labels, dim]; zero with none.
    """

    neighbours: Tensor
    edge_features: Tensor
    features: Tensor
    prototypes: Tensor

    def take(self, labels: Tensor) -> "Neighbourhoods":
        """Return those of some of the labels."""
        return Neighbourhoods(*(part[labels] for part in self))


class ZeroShotGnn(nn.Module):
    """One layer of attention from a label to trained labels, with a head for each relation.

        u = m + Σ_r g_r Σ_j softmax_j(w_r · e_ij) (u_j - m) + g_p prototype + g_m m

    ``m`` is the mean trained direction, which says little of any one label. The offset is linear in
    the label's features. No weight depends on the axes of the space, so weights that were fitted
    on one run serve its refit, and a later release of the ontology.
    """

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Parameter(torch.tensor([[0.0, 0, 0], [4, 0, 0], [0, 0, 0]]))
        self.gates = nn.Parameter(torch.tensor([0.7, 1.0, 1.0, 0.5, 0.0]))
        self.offset = nn.Linear(LABEL_FEATURES + 1, 1)
        nn.init.zeros_(self.offset.weight)
        nn.init.constant_(self.offset.bias, 2.0)

    def forward(self, labels: Neighbourhoods, table: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        """Return unit directions and offsets, given the trained directions and their mean."""
        present = labels.neighbours >= 0
        logits = (labels.edge_features * self.attention.unsqueeze(1)).sum(-1)
        weights = logits.masked_fill(~present, -1e4).softmax(-1) * present
        weights = (weights * self.gates[: len(RELATIONS), None]).flatten(1)
        messages = nn.functional.embedding_bag(
            labels.neighbours.clamp_min(0).flatten(1),
            table - mean,
            per_sample_weights=weights,
            mode="sum",
        )
        by_prototype, by_mean = self.gates[len(RELATIONS) :]
        directions = unit(messages + by_prototype * labels.prototypes + (1 + by_mean) * mean)
        features = torch.cat([labels.features, (directions.detach() @ mean).unsqueeze(1)], 1)
        return directions, self.offset(features).squeeze(1).clamp(0, MAX_OFFSET)
