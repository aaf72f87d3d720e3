"""``infer-relations --changed-since``: check what a pull request changed."""

from dataclasses import replace

from hexlearn.building import build_hex
from hexlearn.curation.missing import ListOptions, infer_relations
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.scope import changed_terms
from hexlearn.errors import plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result
from hexlearn_cli.list_summary import describe
from hexlearn_cli.list_writing import Destination, write_result


def check_changes(
    store: RankingStore,
    old: str,
    options: ListOptions,
    fail_above: float | None,
    to: Destination,
    progress: Progress,
) -> Result:
    """List the rows about terms that are new or changed since the ontology or graph ``old``."""
    graph = store.graph
    relations = ["is_a", "part_of"] if "part_of" in graph.asserted_implications.names else None
    before = build_hex(old, relations=relations, exclusions="declared", progress=progress)
    changed = changed_terms(before, graph)
    found = infer_relations(store, replace(options, about=changed), progress)
    return write_result(
        found,
        graph,
        to,
        progress,
        what="suspect" if options.suspect else "suggested",
        summary=describe(found, options.suspect),
        remarks=[plural(len(changed), "{} term[ is|s are] new or changed since ") + f"{old}."],
        fail_above=fail_above,
        data={"changed_terms": len(changed)},
    )
