"""``infer-relations --accept``: export what a curator accepted."""

import hashlib
from pathlib import Path

from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.review.accepted import recorded_changes, sheet_changes
from hexlearn.curation.review.decisions import Decisions
from hexlearn.graph.coverage import unused_note
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result
from hexlearn_cli.graph_today import graph_today
from hexlearn_cli.list_writing import Destination, write_result


def export_accepted(
    sheet: str,
    log: str | None,
    graph_path: str | None,
    reading: ReadOptions,
    to: Destination,
    progress: Progress,
) -> Result:
    """Write the changes of a sheet, or of the file of decisions, that today's graph still needs."""
    with progress.task("Checking the accepted rows"):
        graph, remarks = graph_today(to.model_path, graph_path)
        decisions = Decisions.read(graph, log)
        if decisions.path and Path(sheet).is_file() and Path(sheet).samefile(decisions.path):
            rows, notes = recorded_changes(decisions, graph.facts)
        else:
            rows, notes = sheet_changes(sheet, graph.facts, decisions, reading)
    found = Ranking(rows, notes=(*remarks, *notes, *unused_note(graph)))
    return write_result(found, graph, to, progress, what="accepted")


def author_of(accept: str | None, log: str) -> str:
    """Name what writes the output, so that one round's export never replaces another's unkept.

    An export of the log of decisions holds all that the last one did and is still to be applied.
    """
    if accept is None or not Path(accept).is_file():
        return "infer-relations"
    if Path(log).is_file() and Path(accept).samefile(log):
        return f"infer-relations --accept {Path(log).name}"
    digest = hashlib.sha256(Path(accept).read_bytes()).hexdigest()[:8]
    return f"infer-relations --accept from this sheet ({digest})"
