"""Write the recorded decisions into the editors' own file, after checking the result."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hexlearn.building import build_hex
from hexlearn.curation.patches.functional_file import FunctionalFile
from hexlearn.curation.patches.obo_file import OboFile, UnloadableError
from hexlearn.curation.patches.patch import derived, edge_of
from hexlearn.curation.review.accepted import recorded_changes, stated_edges
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.safety import reasoner_of
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.graph.coverage import unused_note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath, is_gzipped, text_encoding
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.catalog import USUAL_NAME
from hexlearn_ontologies.records import DISJOINT, Edge

_IMPORT_NOTES = ("imports", "absent_imports")


@dataclass(frozen=True)
class Applied:
    """An ontology's bytes before and after, and the rows that make the difference."""

    before: bytes
    after: bytes
    added: Sequence[Suggestion]
    removed: Sequence[Suggestion]
    notes: Sequence[Note]


def apply_decisions(
    path: StrPath,
    decisions_path: StrPath,
    catalog: StrPath | None = None,
    sources: Sequence[StrPath] = (),
    progress: Progress = SILENT,
) -> Applied:
    """Return the file with the accepted rows added and the rejected edges removed.

    Args:
        catalog: Maps the imports to local files; by default the one beside the ontology.
        sources: Further ontologies, whose terms the decisions name. They are only read.
    """
    is_obo = _check_format(path) is FileFormat.OBO
    if catalog is None and Path(path).with_name(USUAL_NAME).is_file():
        catalog = Path(path).with_name(USUAL_NAME)
    content = Path(path).read_bytes()
    with progress.task(f"Reading {path}"):
        graph = _build([path, *sources], catalog)
        decisions = Decisions.read(graph, decisions_path)
        rows, notes = recorded_changes(decisions, graph)
    if not rows:
        return Applied(content, content, [], [], notes)

    encoding = "utf-8" if text_encoding(path) == "utf-8-sig" else "cp1252"
    file = _editor(content.decode(encoding, "surrogateescape"), graph, is_obo)
    added, removed, left = _edit(file, rows, graph)
    try:
        result = file.text().encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        letters = error.object[error.start : error.end]
        raise file_error(path, f"its encoding has no {letters!r}. Save it as UTF-8.") from None
    notes += [*left, *unused_note(graph), *(n for n in graph.notes if n.code in _IMPORT_NOTES)]
    with progress.task("Checking the result"), tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder, Path(path).name)).write_bytes(result)
        try:
            edited = _build([draft, *sources], catalog, graph)
            broken = _unsatisfiable(edited)
            fault = _fault(graph, edited, added, removed, broken)
        except HexlearnError as error:
            fault = f"would not load ({str(error).replace(str(draft), str(path))})"
    try:
        if not fault and isinstance(file, OboFile) and (why := file.pronto_fault()):
            fault = f"would not load in pronto ({why})"
    except UnloadableError as error:
        message = f"pronto did not check the new lines: it refuses their stanzas anyway ({error})."
        notes.append(Note("pronto_cannot_load", 1, message))
    if fault:
        raise file_error(
            path,
            f"with the decisions of {decisions_path}, the file {fault}. Nothing was written. "
            "Reject or clear the row at fault with hexlearn decide, or make the change by hand.",
        )
    message = "{} class[ was|es were] unsatisfiable before, and still [is|are]."
    notes += tally("unsatisfiable_before", message, sorted(broken))
    return Applied(content, result, added, removed, [*notes, *_orphans(edited, removed)])


def _check_format(path: StrPath) -> FileFormat:
    kind = sniff(path)
    if kind not in (FileFormat.OBO, FileFormat.OWL_FUNCTIONAL):
        raise file_error(
            path,
            f"this is {kind.description}, and apply edits OBO and OWL functional syntax. For any "
            "other, write a patch: hexlearn infer-relations --accept decisions.tsv --format robot",
        )
    if is_gzipped(path) or text_encoding(path) not in ("utf-8-sig", "cp1252"):
        raise file_error(path, "apply edits plain UTF-8 text. Unpack the file, or save it as such.")
    return kind


def _build(paths: list[StrPath], catalog: StrPath | None, like: HexGraph | None = None) -> HexGraph:
    build = partial(build_hex, paths, exclusions="declared", catalog=catalog)
    if like:
        return build(relations=like.recipe.relations)
    try:
        return build()
    except HexlearnError:  # a cycle through part_of is sound OWL; any other fault comes again
        return build(relations="is_a")


def _editor(text: str, graph: HexGraph, is_obo: bool) -> OboFile | FunctionalFile:
    def label_of(key: str) -> str:
        return graph.aliases.get(key, key)

    if is_obo:
        return OboFile(
            text, graph.metadata, label_of, lambda key: graph.terms[graph.index[key]].name
        )
    return FunctionalFile(text, graph.metadata, label_of)


def _edit(
    file: OboFile | FunctionalFile, rows: Sequence[Suggestion], graph: HexGraph
) -> tuple[list[Suggestion], list[Suggestion], list[Note]]:
    """Return the rows that were added and removed, and notes on those that need a person."""
    doubted = [row for row in rows if row.existing]
    defined = list(derived(doubted, graph))
    removed = [row for row in doubted if row not in defined and file.remove(edge_of(row))]
    staying = [row for row in doubted if row not in removed]
    # A relation takes the place of another only once that is gone.
    blocked = {(row.source, row.target, row.replacement) for row in staying}
    wanted = [row for row in rows if not row.existing and edge_of(row) not in blocked]
    added = [row for row in wanted if file.add(edge_of(row), _signature(row))]
    notes = [
        *tally(
            "derived_removals",
            "Left {} rejected edge[|s] that a logical definition states. Edit the definition.",
            [row.statement for row in defined],
        ),
        *tally(
            "unstated_removals",
            "Left {} rejected edge[|s] that an import, or a larger axiom, states. Edit that.",
            [row.statement for row in staying if row not in defined],
        ),
        *tally(
            "imported_sources",
            "Left out {} accepted row[|s] about a term that has no stanza in this file.",
            [row.statement for row in wanted if row not in added],
        ),
    ]
    return added, removed, notes


def _orphans(graph: HexGraph, removed: Sequence[Suggestion]) -> list[Note]:
    placed = {edge.source for edge in stated_edges(graph) if edge.origin == "is_a"}
    lost = [row for row in removed if row.relation == "is_a" and row.source not in placed]
    return tally(
        "orphaned_terms",
        "{} term[ has|s have] no is_a left. hexlearn explain TERM suggests a parent.",
        list(dict.fromkeys(row.source_name or row.source for row in lost)),
    )


def _signature(row: Suggestion) -> str:
    who, when = row.by and f" by {row.by}", row.date and f" on {row.date}"
    return " ".join(f"Suggested by hexlearn. Accepted{who}{when}.".split())


def _fault(
    before: HexGraph,
    after: HexGraph,
    added: Sequence[Suggestion],
    removed: Sequence[Suggestion],
    broken: set[str],
) -> str:
    """Return how the new file differs from what was meant, or "" if it does not.

    Args:
        broken: Its unsatisfiable classes.
    """

    edited = {"is_a", "part_of", *(row.relation for row in removed)}

    def edges(rows: Sequence[Suggestion]) -> set[Edge]:
        stated = set(map(edge_of, rows))
        return stated | {Edge(b, a, DISJOINT) for a, b, origin in stated if origin == DISJOINT}

    def rest(graph: HexGraph) -> tuple[object, ...]:
        others = {edge for edge in graph.logic.edges if edge.origin not in edited}
        terms = {term for term in graph.terms if term.name or term.definition}
        return terms, others, set(graph.logic.definitions), set(graph.logic.inclusions)

    def follows(edge: Edge) -> bool:
        """A member of a union has an edge to it only while no other path leads there."""
        known = all(label in g.index for g in (before, after) for label in edge[:2])
        return known and all(g.is_a.entails(*edge[:2]) for g in (before, after))

    meant = (stated_edges(before, edited) - edges(removed)) | edges(added)
    asked = edges(added) | edges(removed)
    for edge in sorted(meant ^ stated_edges(after, edited)):
        if edge in asked or edge.origin != "is_a" or not follows(edge):
            verb = "lack" if edge in meant else "state"
            return f"would {verb} {edge.source} {edge.origin} {edge.target}"
    if rest(before) != rest(after):
        return "would differ by more than those edges"
    if broken and (new := broken - _unsatisfiable(before)):
        return f"would make {min(new)} unsatisfiable"
    return ""


def _unsatisfiable(graph: HexGraph) -> set[str]:
    reasoner = reasoner_of(graph)
    return set(reasoner.unsatisfiable()) if reasoner else set()
