"""Count the constraints that hold in the balls themselves, before any consistency pass."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.edges import Pairs
from hexlearn.model.terms import TermModel
from hexlearn.model.trained import Model

_TITLES = {
    "kept": "kept for training",
    "enforced": "enforced at prediction",
    "mined": "mined from the rows",
    "mined_back": "withheld, but mined back from the rows",
    "withheld": "withheld from training",
}


@dataclass(frozen=True)
class Satisfaction:
    """One ``group`` of the implications or the exclusions.

    Attributes:
        holding: Those whose balls are nested, or apart. None if the labels are points.
        points_inside: For the implications of an ontology alone, those whose child's point lies
            in the parent's ball. That is the constraint which such a model is trained on: its
            balls are not asked to nest.
    """

    kind: str
    group: str
    count: int
    holding: int | None
    points_inside: int | None = None

    @property
    def title(self) -> str:
        """The group in words."""
        return f"{self.kind.capitalize()}s {_TITLES[self.group]}"


def satisfaction(model: Model) -> list[Satisfaction]:
    """Return a count for each group that has a constraint."""
    constraints = model.constraints
    withheld, back = constraints.withheld.asserted_implications.pairs, constraints.mined_back()
    kept_exclusions = constraints.kept.asserted_exclusions.pairs
    groups = {
        ("implication", "kept"): constraints.kept.asserted_implications.pairs,
        ("implication", "mined"): constraints.mined[~constraints.kept.implies(constraints.mined)],
        ("implication", "mined_back"): withheld[back],
        ("implication", "withheld"): withheld[~back],
        ("exclusion", "kept"): kept_exclusions,
        ("exclusion", "enforced"): constraints.enforced,
        ("exclusion", "withheld"): constraints.withheld.asserted_exclusions.pairs,
    }
    if isinstance(model, TermModel):  # it enforces all that it keeps
        del groups["exclusion", "enforced"]
    return [_count(model, *name, pairs) for name, pairs in groups.items() if len(pairs)]


def summary_counts(model: Model) -> dict[str, int | None]:
    """Return the counts that ``train --json`` gives. None stands for one that does not apply."""
    constraints, balls = model.constraints, model.network.geometry.has_balls
    kept, withheld = constraints.kept, constraints.withheld
    implications = _count(model, "implication", "kept", kept.asserted_implications.pairs)
    exclusions = _count(model, "exclusion", "kept", kept.asserted_exclusions.pairs)
    back = constraints.mined_back()
    unseen = _count(model, "implication", "withheld", withheld.asserted_implications.pairs[~back])
    enforced = _count(model, "exclusion", "enforced", constraints.enforced)
    recovered = unseen.points_inside if isinstance(model, TermModel) else unseen.holding
    return {
        "kept_implications": implications.count,
        "kept_exclusions": exclusions.count,
        "withheld_implications": len(back),
        "withheld_exclusions": len(withheld.asserted_exclusions),
        "holding_implications": implications.holding,
        "holding_exclusions": exclusions.holding,
        "mined_implications": int((~kept.implies(constraints.mined)).sum()),
        "enforced_exclusions": enforced.count,
        "holding_enforced_exclusions": enforced.holding,
        "points_inside_parents": implications.points_inside,
        "withheld_mined_back": int(back.sum()),
        "withheld_recovered_by_geometry": recovered if balls else None,
    }


def _count(model: Model, kind: str, group: str, pairs: Pairs) -> Satisfaction:
    geometry, holding, inside = model.network.geometry, None, None
    if geometry.has_balls:
        holding = _at_least_zero(geometry.margins(pairs)[kind == "exclusion"])
        if isinstance(model, TermModel) and kind == "implication":
            inside = _at_least_zero(geometry.depths(model.points, pairs))
    return Satisfaction(kind, group, len(pairs), holding, inside)


def _at_least_zero(values: NDArray) -> int:
    return int(np.count_nonzero(values >= 0))
