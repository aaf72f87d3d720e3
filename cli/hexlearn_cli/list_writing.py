"""Write what ``infer-relations`` found, and say what to do with the file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from hexlearn import shell
from hexlearn.curation.patches import lists
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.summary import expected_right
from hexlearn.errors import plural
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.outputs import Output
from hexlearn.progress import Progress
from hexlearn_cli.console import Result
from hexlearn_cli.options import model_words


@dataclass(frozen=True)
class Destination:
    """Where a list goes, in which format, and the model that the next command should name."""

    output: Output
    format: str
    model_path: str

    @property
    def path(self) -> str:
        """The file, as the user named it."""
        return str(self.output.path)


def write_result(
    found: Ranking,
    graph: HexGraph,
    to: Destination,
    progress: Progress,
    *,
    what: str = "suggested",
    summary: Sequence[str] = (),
    remarks: Sequence[str] = (),
    fail_above: float | None = None,
    data: Mapping[str, Any] | None = None,
) -> Result:
    """Write the rows, and return the command's result.

    Args:
        what: ``suggested``, ``suspect`` or ``accepted``.
        summary: Lines for the terminal alone.
        remarks: Lines for the terminal, and for the head of a Markdown comment.
        data: More keys for ``--json``.
    """
    failing = sum(fail_above is not None and row.confidence >= fail_above for row in found.rows)
    if failing:
        remarks = [
            *remarks,
            plural(failing, f"{{}} row[|s] reach[es|] {fail_above:g}, which fails this check. ")
            + "Mend the ontology, or record your decision with hexlearn decide.",
        ]
    with progress.task(f"Writing {to.path}"), to.output.replacing():
        written, left_out, command = lists.write_list(found, graph, to.path, to.format, remarks)
    duplicates = lists.write_duplicates(found, graph, to.path) if to.format == "tsv" else []

    counts = Counter(row.kind for row in found.rows)
    removals = sum(row.existing for row in found.rows) if what == "accepted" else 0
    opening = f"Wrote {to.path}: {plural(written, f'{{}} {what} relation[|s]')}"
    if written == len(found.rows) and len(counts) > 1:
        opening += f" ({plural(counts['implication'], '{} implication[|s]')} and "
        opening += f"{plural(counts['exclusion'], '{} exclusion[|s]')})"
    if removals:
        opening += plural(removals, ". {} of them remove[s|] an edge")
    lines = [f"{opening}.", *summary, *remarks]
    if command:
        lines.append(f"Apply it with: {command}")
    lines += _next_steps(to, what == "accepted", written)
    keys = {
        "output": to.path,
        "rows": written,
        "implications": counts["implication"],
        "exclusions": counts["exclusion"],
        "expected_right": None if what == "accepted" else expected_right(found),
        "withheld": found.withheld and asdict(found.withheld),
        "closure": found.closure,
        "recovery": {kind: asdict(report) for kind, report in found.reports.items()},
        "ending": found.ending,
        "removals": removals,
        "command": command,
        "changed_terms": None,
        "failing": failing,
        "duplicates": [
            {"source": graph.labels[first], "target": graph.labels[second], "reason": reason}
            for first, second, reason in found.duplicates
        ],
        **(data or {}),
    }
    notes = [*found.notes, *left_out, *duplicates, *to.output.notes]
    return Result("\n".join(lines), keys, notes, status=int(bool(failing)))


def _next_steps(to: Destination, accepted: bool, rows: int) -> list[str]:
    where, sheet = model_words(to.model_path), shell.quote(to.path)
    if accepted and not rows:
        return [
            f"Next: nothing is left to apply, so list more with hexlearn infer-relations{where}"
        ]
    if accepted or to.format not in lists.FOR_READING:
        return ["Next: merge it into the ontology, then run hexlearn build-hex again"]
    if to.format == "markdown":
        return [f"Next: post it, or look into a row with hexlearn explain{where} TERM TERM"]
    if not rows:
        return [f"Next: see weaker rows with hexlearn infer-relations{where} --top 20"]
    if to.path == "-":
        return [f"Next: review it in a browser with hexlearn report{where}"]
    return [
        f"To review it in a browser: hexlearn report{where} --sheet {sheet}",
        f"Next: fill in the decision column, then hexlearn decide{where} {sheet}",
    ]
