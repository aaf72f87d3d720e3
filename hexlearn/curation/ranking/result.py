"""The result of ranking, as plain arrays that can be stored. Nothing here needs the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import Note
from hexlearn.graph.edges import Pairs

CUTOFF = 0.5
"""A list ends by itself where a row is likelier wrong than right."""

Columns = dict[str, NDArray]
"""Numbers by name, each with a value for every pair."""


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of label positions. Every array has an entry for each pair.

    Attributes:
        confidences: The chance that each is right.
        relations: ``is_a``, ``part_of``, ``disjoint_from``, or "" for a pattern in the data.
        cutoff: The confidence at which a list ends by itself.
        columns: Further figures, by name.
    """

    pairs: Pairs
    confidences: NDArray[np.floating]
    relations: NDArray[np.str_] = field(default_factory=lambda: np.zeros(0, str))
    cutoff: float = 0.0
    columns: Mapping[str, NDArray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.relations):
            object.__setattr__(self, "relations", np.full(len(self.pairs), ""))

    def __getitem__(self, rows: NDArray) -> Self:
        return replace(
            self,
            pairs=self.pairs[rows],
            confidences=self.confidences[rows],
            relations=self.relations[rows],
            columns={name: values[rows] for name, values in self.columns.items()},
        )


class Reasons(NamedTuple):
    """What speaks for a pair and against it, as clauses in a curator's words.

    Attributes:
        precedents: Existing edges of the same pattern, each as "a is_a b".
        group: The pattern, for deciding its rows together, or "".
    """

    supporting: tuple[str, ...] = ()
    opposing: tuple[str, ...] = ()
    precedents: tuple[str, ...] = ()
    group: str = ""


@dataclass(frozen=True)
class Recovery:
    """Ranks are among a term's candidates. The precisions are of one list over all terms.

    A hidden edge that is not among the candidates counts as missed. Tied pairs share their ranks.
    """

    mrr: float
    hits_at_1: float
    hits_at_10: float
    k: int
    precision_at_k: float
    average_precision: float


@dataclass(frozen=True)
class HiddenEdgeReport:
    """How a kind of relation is ranked, and how that did on ``hidden`` edges.

    Attributes:
        method: ``shipped`` for an ontology alone. With rows ``reranked``, ``geometry`` with a
            calibrated confidence, or ``uncalibrated``.
        ranking: No edge was scored by a ranker that was fitted on it.
        geometry: The balls alone. None if they were trained on the hidden edges.
    """

    method: str
    hidden: int
    ranking: Recovery | None = None
    geometry: Recovery | None = None
    baseline: Recovery | None = None
    baseline_name: str = ""
    geometry_name: str = "geometry"


@dataclass(frozen=True)
class WithheldCounts:
    """Counts of withheld constraints.

    Attributes:
        nested: Implications whose balls lie one inside the other. None if labels are points.
        shortlisted: Implications whose parent is among the geometry's first ten for the child,
            other true ancestors aside.
        apart: Exclusions whose balls do not meet.
        mined: Implications that training found again in the rows' labels, and so was shown. They
            count neither as nested nor as shortlisted.
        mined_exclusions: The same for exclusions, which do not count as apart.
    """

    implications: int
    nested: int | None
    shortlisted: int
    exclusions: int
    apart: int | None
    mined: int = 0
    mined_exclusions: int = 0


@dataclass(frozen=True)
class Ranking:
    """The scored candidates, the rows that were chosen from them, and how far to trust those.

    Attributes:
        rows: The list, best first. It is empty until ``missing.choose_rows`` has made one.
        scored: The candidates of each kind. Their columns hold the model's figures that a row
            quotes, and ``inferable`` for what a reasoner finds.
        reports: How well each kind's hidden edges were found again. For an ontology alone these,
            and ``withheld``, are measured only on demand.
        reasons: Those of the best parents, by their two positions as in "3 14".
        closure: Whether the rows' labels were closed under the ``full`` graph, which gives hidden
            edges away, or under the ``sampled`` one. None for an ontology alone.
        ending: Where the list ends, and why.
        duplicates: Terms that may mean the same. They are not among the rows.
    """

    rows: list[Suggestion] = field(default_factory=list)
    scored: Mapping[str, ScoredPairs] = field(default_factory=dict)
    reports: Mapping[str, HiddenEdgeReport] = field(default_factory=dict)
    withheld: WithheldCounts | None = None
    notes: tuple[Note, ...] = ()
    closure: str | None = None
    ending: str = ""
    duplicates: Sequence[Duplicate] = ()
    reasons: Mapping[str, Reasons] = field(default_factory=dict)

    @property
    def of_ontology(self) -> bool:
        """Whether the model learned from an ontology's own text, with no rows."""
        return self.closure is None

    def is_calibrated(self, kind: str) -> bool:
        """Return whether this kind's confidence is more than an order."""
        report = self.reports.get(kind)
        return self.of_ontology or (report is not None and report.method != "uncalibrated")

    def only(self, kinds: Sequence[str]) -> Self:
        """Return the candidates of these kinds."""
        scored = {kind: each for kind, each in self.scored.items() if kind in kinds}
        reports = {kind: each for kind, each in self.reports.items() if kind in kinds}
        return replace(self, scored=scored, reports=reports)
