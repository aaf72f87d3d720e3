"""Scored candidates, as plain arrays that can be stored. Nothing here needs the model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import Note
from hexlearn.graph.edges import Pairs, pair_keys


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of label positions. Every array has an entry for each pair.

    Attributes:
        confidences: What orders one list over all terms.
        relations: ``is_a``, ``part_of``, ``disjoint_from``, or "" for a pattern in the data.
        per_term: What orders a term's own candidates. Both default to ``confidences`` and "".
        cutoff: The confidence below which reading stops paying.
        columns: Further figures, by name.
    """

    pairs: Pairs
    confidences: NDArray[np.floating]
    relations: NDArray[np.str_] = field(default_factory=lambda: np.zeros(0, str))
    per_term: NDArray[np.floating] = field(default_factory=lambda: np.zeros(0))
    cutoff: float = 0.0
    columns: Mapping[str, NDArray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.relations):
            object.__setattr__(self, "relations", np.full(len(self.pairs), ""))
        if not len(self.per_term):
            object.__setattr__(self, "per_term", self.confidences)

    def __getitem__(self, rows: NDArray) -> Self:
        return replace(
            self,
            pairs=self.pairs[rows],
            confidences=self.confidences[rows],
            relations=self.relations[rows],
            per_term=self.per_term[rows],
            columns={name: values[rows] for name, values in self.columns.items()},
        )

    def confidence_of(self, pairs: Pairs) -> NDArray[np.float64]:
        """Return each pair's confidence, or NaN for one that is no candidate."""
        known, keys = pair_keys(self.pairs), pair_keys(pairs)
        if not len(known):
            return np.full(len(pairs), np.nan)
        order = np.argsort(known, kind="stable")
        places = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
        return np.where(known[places] == keys, self.confidences[places], np.nan)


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
class CalibrationReport:
    """How a kind of relation is ranked, and how that did on ``hidden`` edges.

    Attributes:
        method: ``reranked``, ``geometry`` with calibrated confidence, or ``uncalibrated``.
        ranking: Each edge was scored by a ranker fitted on other terms' edges only.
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
    """The scored candidates of each kind, and how the scores did on held-out edges."""

    scored: Mapping[str, ScoredPairs]
    reports: Mapping[str, CalibrationReport]
    withheld: WithheldCounts | None = None
    notes: tuple[Note, ...] = ()

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """Return what to store, as JSON and as arrays of numbers."""
        kinds = {}
        arrays: dict[str, NDArray] = {}
        for kind, each in self.scored.items():
            names, codes = np.unique(each.relations, return_inverse=True)
            kinds[kind] = {
                "relations": names.tolist(),
                "cutoff": each.cutoff,
                "columns": list(each.columns),
            }
            arrays |= {
                f"{kind}.pairs": each.pairs,
                f"{kind}.confidences": each.confidences,
                f"{kind}.relations": codes.astype(np.uint8),
                f"{kind}.per_term": each.per_term,
                **{f"{kind}.columns.{name}": values for name, values in each.columns.items()},
            }
        document = {
            "kinds": kinds,
            "reports": {kind: asdict(report) for kind, report in self.reports.items()},
            "withheld": self.withheld and asdict(self.withheld),
            "notes": [asdict(note) for note in self.notes],
        }
        return document, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        """Undo :meth:`state`."""
        scored = {
            kind: ScoredPairs(
                arrays[f"{kind}.pairs"],
                arrays[f"{kind}.confidences"],
                np.array(about["relations"], str)[arrays[f"{kind}.relations"]],
                arrays[f"{kind}.per_term"],
                about["cutoff"],
                {name: arrays[f"{kind}.columns.{name}"] for name in about["columns"]},
            )
            for kind, about in document["kinds"].items()
        }
        reports = {
            kind: CalibrationReport(
                **report
                | {
                    name: report[name] and Recovery(**report[name])
                    for name in ("ranking", "geometry", "baseline")
                }
            )
            for kind, report in document["reports"].items()
        }
        withheld = document["withheld"] and WithheldCounts(**document["withheld"])
        notes = (Note(**note | {"examples": tuple(note["examples"])}) for note in document["notes"])
        return cls(scored, reports, withheld, tuple(notes))
