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
    paragraphs = [summary.recovered(found.withheld)] if found.withheld else []
    for kind, report in found.reports.items():
        table = _tabulate(f"On {report.hidden:,} hidden {kind}s", summary.recovery_table(report))
        paragraphs.append(table + summary.fallback(kind, report))
    for paragraph in filter(None, [*paragraphs, summary.caveats(found)]):
        lines += ["", *paragraph]
    return lines


def spell(row: "Suggestion") -> str:
    """Return a row as one line."""
    source, target = row.source_name or row.source, row.target_name or row.target
    return f"{row.confidence:.2f}  {source}  {row.verb}  {target}"


def _tabulate(title: str, table: dict[str, dict[str, float]]) -> list[str]:
    if not table:
        return []
    lines = [f"{title:<32}" + "".join(f"{heading:>9}" for heading in next(iter(table.values())))]
    return lines + [
        f"  {name:<30}" + "".join(f"{figure:>9.2f}" for figure in row.values())
        for name, row in table.items()
    ]
