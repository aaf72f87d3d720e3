"""Enforced exclusions hold in nested balls themselves."""

import pytest
import torch

from hexlearn.constraints.planning import Constraints
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.settings import Settings
from hexlearn.training.pipeline import fit
from synthetic import CPU, SMALL, dataset


def share_apart(**overrides):
    model = fit(dataset(), SMALL | {"epochs": 12, "single_path": False} | overrides)
    kept, enforced = model.constraints.kept, model.constraints.enforced
    assert len(enforced) == 12
    assert model.count_holding(kept)[0] == len(kept.asserted_implications)
    return (model.network.geometry.margins(enforced)[1] >= 0).mean()


@pytest.mark.parametrize("overrides", [{}, {"refit": True}, {"constraint_batch": 6}])
def test_all_enforced_exclusions_are_apart_and_all_implications_nest(overrides):
    assert share_apart(**overrides) == 1


def test_they_overlap_without_the_loss():
    assert share_apart(use_exclusions=False) < 0.5


def test_a_multiplier_grows_only_while_its_own_exclusion_is_broken():
    graph = HexGraph.from_edges([], [("a", "b"), ("a", "c")])
    constraints = Constraints(graph, graph, as_pairs([]), graph.asserted_exclusions.pairs)
    loss = ConstraintLoss(constraints, Settings(nested=True), CPU)
    directions = torch.tensor([[1.0, 0], [1, 0.1], [-1, 0.1]])

    def multipliers_after(offset, steps):
        for _ in range(steps):
            drawn = loss.draw()
            loss.of(directions[drawn], torch.full((len(drawn),), offset))
            loss.step()
        return loss.state_dict()["multipliers"].tolist()

    (first, idle), (second, _) = multipliers_after(1.0, 1), multipliers_after(1.0, 1)
    assert idle == 0 < first < second
    assert multipliers_after(8.0, 100) == [0, 0]
