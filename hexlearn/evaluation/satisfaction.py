"""Count the constraints that hold in the balls themselves, before any consistency pass."""

from dataclasses import dataclass

from hexlearn.model.trained import Model


@dataclass(frozen=True)
class Satisfaction:
    """Constraints of one ``kind`` that were ``kept``, ``withheld`` or ``mined``.

    Attributes:
        holding: Those whose balls are nested, or apart. None if the labels are points.
    """

    kind: str
    group: str
    count: int
    holding: int | None


def count_satisfied(model: Model) -> list[Satisfaction]:
    """Return a count for each group that has a constraint."""
    constraints, geometry = model.constraints, model.network.geometry
    groups = {
        ("implication", "kept"): constraints.kept.asserted_implications.pairs,
        ("implication", "mined"): constraints.mined,
        ("implication", "withheld"): constraints.withheld.asserted_implications.pairs,
        ("exclusion", "kept"): constraints.kept.asserted_exclusions.pairs,
        ("exclusion", "withheld"): constraints.withheld.asserted_exclusions.pairs,
    }
    counts = []
    for (kind, group), pairs in groups.items():
        if len(pairs):
            holding = None
            if geometry.has_balls:
                inside, apart = geometry.margins(pairs)
                holding = int(((inside if kind == "implication" else apart) >= 0).sum())
            counts.append(Satisfaction(kind, group, len(pairs), holding))
    return counts
