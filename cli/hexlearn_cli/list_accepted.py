"""``infer-relations --accept``: export what a curator accepted."""

import hashlib
from pathlib import Path

from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.review.accepted import read_accepted
from hexlearn.io.files import StrPath
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result
from hexlearn_cli.list_writing import Destination, write_result


def export_accepted(
    store: RankingStore, sheet: StrPath, reading: ReadOptions, to: Destination, progress: Progress
) -> Result:
    """Write the sheet's changes that the graph still needs."""
    rows, notes = read_accepted(sheet, store.facts, reading)
    found = Ranking(rows, notes=tuple(notes))
    return write_result(found, store.graph, to, progress, what="accepted")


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
