"""``infer-relations --changed-since``: check what a pull request changed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hexlearn.curation.changes import Changes, Difference, Unsatisfiable, find_changes
from hexlearn.curation.earlier_version import read_earlier
from hexlearn.curation.missing import ListOptions
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.errors import HexlearnError, plural
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.validation import describe
from hexlearn.progress import Progress
from hexlearn_cli.console import Result
from hexlearn_cli.graph_today import BUILT, graph_today
from hexlearn_cli.list_summary import spell
from hexlearn_cli.list_writing import Destination, write_result

_SHOWN = 10


def check_changes(
    store: RankingStore,
    old: str,
    options: ListOptions,
    fail_above: float | None,
    to: Destination,
    progress: Progress,
) -> Result:
    """Report what is amiss in the model's graph, and was not in the ontology or graph ``old``."""
    graph = store.graph
    _refuse_stale_model(graph, old, to.model_path)
    changes = find_changes(store, read_earlier(old, graph, progress), options, progress)
    failing = 0 if fail_above is None else changes.failing(fail_above)
    remarks = [plural(len(changes.changed), "{} term[ is|s are] new or changed since ") + f"{old}."]
    if fail_above is not None:
        remarks.append(_verdict(changes, fail_above))
    # A patch applies all its rows, so it must not hold the edges that are only in doubt.
    is_patch = to.format not in ("tsv", "markdown")
    listed = [row for row in changes.rows if not (is_patch and row.existing)]
    data = {
        "changed_terms": len(changes.changed),
        "unsatisfiable": list(map(_record, changes.unsatisfiable)),
        "suspects": sum(row.existing for row in changes.rows),
        "failing": failing,
    }
    result = write_result(
        replace(changes, rows=listed),
        graph,
        to,
        progress,
        what="suggested" if is_patch else "suspect or missing",
        summary=list(_findings(changes, graph)),
        remarks=remarks,
        data=data,
    )
    return replace(result, status=int(bool(failing)))


def _refuse_stale_model(trained: HexGraph, old: str, model_path: str) -> None:
    """The check of a model from before the edit would pass, whatever the edit did."""
    if not Path(BUILT).is_file() or Path(BUILT).resolve() == Path(old).resolve():
        return
    today, _ = graph_today(model_path)
    if today.labels != trained.labels or Difference(trained, today).changed:
        raise HexlearnError(
            f"{BUILT} has changed since {model_path} was trained, and the check reads the model's "
            "graph. Run hexlearn train again first."
        )


def _findings(changes: Changes, graph: HexGraph) -> Iterator[str]:
    items = {
        "unsatisfiable": list(map(_explained, changes.unsatisfiable)),
        "suspects": [
            f"{spell(row)}\n        {row.evidence}" for row in changes.rows if row.existing
        ],
        "duplicates": [
            f"{describe(graph.terms[second])} and {describe(graph.terms[first])}: {reason}"
            for first, second, reason in changes.duplicates
        ],
        "missing": [spell(row) for row in changes.rows if not row.existing],
    }
    for kind, heading in changes.headings.items():
        yield f"{heading}:"
        yield from (f"  {item}" for item in items[kind][:_SHOWN])
        if len(items[kind]) > _SHOWN:
            yield f"  and {len(items[kind]) - _SHOWN:,} more"


def _explained(found: Unsatisfiable) -> str:
    others = plural(len(found.dependents), ", with {} class[|es] that lead[s|] to it")
    axioms = (f"    {each}{'  (new)' * (each in found.new_axioms)}" for each in found.axioms)
    return "\n".join([describe(found.term) + others * bool(found.dependents), *axioms])


def _verdict(changes: Changes, fail_above: float) -> str:
    rows = changes.failing(fail_above) - len(changes.unsatisfiable) - len(changes.namesakes)
    advice = {
        "Mend the axioms of {} unsatisfiable class[|es].": len(changes.unsatisfiable),
        "Merge or rename {} pair[|s] of terms with one name.": len(changes.namesakes),
        f"Act on the {{}} row[|s] of {fail_above:g} or more, or record [it|them] with hexlearn "
        "decide.": rows,
    }
    steps = [plural(count, text) for text, count in advice.items() if count]
    return " ".join(["The check fails.", *steps]) if steps else "The check passes."


def _record(found: Unsatisfiable) -> dict[str, object]:
    return {
        "id": found.term.id,
        "name": found.term.name,
        "axioms": found.axioms,
        "new_axioms": found.new_axioms,
        "dependents": [term.id for term in found.dependents],
    }
