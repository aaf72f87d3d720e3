"""How far a list can be trusted, in the words that the terminal and the report share."""

from hexlearn.curation.ranking.result import HiddenEdgeReport, Ranking, WithheldCounts
from hexlearn.errors import plural

DOUBTS = (
    "The confidence is the chance that the edge is wrong.",
    "Accept an edge to keep it. Reject it, and it is removed, or changed to its replacement.",
)

_CLOSURES = {
    "full": "Closure full: the rows' labels follow the hidden edges, and so give them away.",
    "sampled": "Closure sampled: the rows' labels do not follow the hidden edges.",
}


def expected_right(found: Ranking) -> float:
    """Return how many of the rows with a calibrated confidence should be right."""
    return sum(row.confidence for row in found.rows if row.calibrated)


def meaning(found: Ranking) -> list[str]:
    """Say what the confidence means, and how many rows it promises."""
    lines = [
        "The confidence is the chance that a careful reader finds the row right."
        if found.of_ontology
        else "The confidence is the estimated chance that the graph lacks this relation."
    ]
    return lines + expectation(found)


def expectation(found: Ranking, outcome: str = "right") -> list[str]:
    """Say how many rows should bear out their confidence, if any has a calibrated one."""
    count = sum(row.calibrated for row in found.rows)
    rows = "the {} rows" if count == len(found.rows) else "the {} calibrated rows"
    said = f"Expect about {expected_right(found):,.0f} of {plural(count, rows)} to be {outcome}."
    return [said] if count > 1 else []


def recovery_table(report: HiddenEdgeReport) -> dict[str, dict[str, float]]:
    """Return the figures by method and by heading, or nothing if too few edges were hidden."""
    methods = {
        "this ranking": report.ranking,
        report.geometry_name: report.geometry,
        report.baseline_name: report.baseline,
    }
    return {
        name: {
            "MRR": row.mrr,
            "Hits@1": row.hits_at_1,
            "Hits@10": row.hits_at_10,
            f"P@{row.k}": row.precision_at_k,
            "AP": row.average_precision,
        }
        for name, row in methods.items()
        if row
    }


def fallback(kind: str, report: HiddenEdgeReport) -> list[str]:
    """Say why no fitted ranker orders this kind, if none does."""
    if report.method == "uncalibrated":
        return [
            f"Too few {kind}s are known to calibrate their confidence. Use it to sort those rows, "
            "not as a probability."
        ]
    if report.method == "geometry":
        return [f"Reranking did no better, so the {kind}s are ranked by {report.geometry_name}."]
    return []


def recovered(counts: WithheldCounts) -> list[str]:
    """Say how many withheld constraints the rows gave back, and how many the geometry found."""
    lines, implications, exclusions = [], "withheld implications", "withheld exclusions"
    if counts.mined or counts.mined_exclusions:
        lines.append(
            f"Mined from the rows, and so shown to training: {counts.mined:,} of "
            f"{counts.implications:,} {implications} and {counts.mined_exclusions:,} of "
            f"{counts.exclusions:,} {exclusions}."
        )
        implications, exclusions = f"other {implications}", f"other {exclusions}"
    shortlisted = (
        f"Of {counts.implications - counts.mined:,} {implications}, the geometry alone recovered "
        f"{counts.shortlisted:,} among a term's ten best parents"
    )
    if counts.nested is None:
        return [*lines, f"{shortlisted}."]
    return [
        *lines,
        f"{shortlisted}, and {counts.nested:,} as nested balls.",
        f"Of {counts.exclusions - counts.mined_exclusions:,} {exclusions}, it recovered "
        f"{counts.apart:,} as balls that lie apart.",
    ]


def caveats(found: Ranking) -> list[str]:
    """Say what flatters the measured figures."""
    lines = []
    if any(report.ranking for report in found.reports.values()):
        lines.append(
            "These figures say how well known edges are found again after they were hidden. They "
            "do not say how many rows of the list are right: the confidence does."
        )
    if any(report.ranking and not report.geometry for report in found.reports.values()):
        lines.append("The balls were trained on the hidden edges, so this ranking leaves them out.")
    if found.closure and (lines or found.withheld):
        lines.append(_CLOSURES[found.closure])
    return lines
