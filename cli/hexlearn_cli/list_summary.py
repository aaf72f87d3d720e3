"""What the terminal says about a ranked list."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hexlearn.curation.ranking.result import Ranking
    from hexlearn.curation.suggestions import Suggestion

_ROWS_SHOWN = 3


def describe(found: "Ranking", suspect: bool = False) -> list[str]:
    """Return the best rows of each kind, where the list ends, and how far it can be trusted."""
    from hexlearn.curation import summary

    lines = []
    for kind in ("implication", "exclusion"):
        best = (row for row in found.rows if row.kind == kind)
        lines += [f"  {spell(row)}" for _, row in zip(range(_ROWS_SHOWN), best, strict=False)]
    lines += [found.ending, *(summary.DOUBTS if suspect else summary.meaning(found))]
    lines += summary.expectation(found, "wrong edges") if suspect else []
    for kind, report in found.reports.items():
        lines += summary.fallback(kind, report)
    return lines


def spell(row: "Suggestion") -> str:
    """Return a row as one line."""
    source, target = row.source_name or row.source, row.target_name or row.target
    instead = f"  (should be {row.replacement})" if row.replacement else ""
    return f"{row.confidence:.2f}  {source}  {row.verb}  {target}{instead}"
