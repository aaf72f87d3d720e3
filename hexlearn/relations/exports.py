"""Write suggestions in the formats that ontology tools apply."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from typing import TextIO

from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.edges import Edges
from hexlearn.graph.exporting import ExportedEdges, write_obo, write_turtle
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_text
from hexlearn.relations.earlier import keep_copy
from hexlearn.relations.sheet import write_sheet
from hexlearn.relations.suggestions import Suggestion
from hexlearn_ontologies.identifiers import OBO_PURL, full_iri
from hexlearn_ontologies.records import Term

ENDINGS = {"tsv": ".tsv", "robot": ".robot.tsv", "kgcl": ".kgcl", "obo": ".obo", "ttl": ".ttl"}
_PART_OF = "BFO:0000050"
_ROBOT_COLUMNS = {
    "is_a": ("Parent", "SC %"),
    "part_of": ("Part of", f"SC {_PART_OF} some %"),
    "disjoint_from": ("Disjoint from", "DC %"),
}


def write_relations(
    rows: Sequence[Suggestion], path: StrPath, format_: str
) -> tuple[int, list[Note]]:
    """Write the rows that the format may hold. Return their number, and what was left out."""
    notes = []
    if format_ != "tsv":
        axioms = [row for row in rows if row.relation]
        if rows and not axioms:
            raise HexlearnError(
                "These rows are patterns in the data, and co-annotation is not is_a or "
                "disjoint_from. Write them as TSV, mark the true ones in the decision column, "
                f"then run: hexlearn infer-relations --accept relations.tsv --format {format_}"
            )
        if patterns := len(rows) - len(axioms):
            message = f"Left out {patterns:,} pattern(s) in the data that nobody has accepted."
            notes.append(Note("unaccepted_patterns", patterns, message))
        rows = [row for row in axioms if format_ != "kgcl" or row.kind == "implication"]
        if disjoint := len(axioms) - len(rows):
            message = f"Left out {disjoint:,} exclusion(s), which KGCL cannot state. ROBOT can."
            notes.append(Note("kgcl_exclusions", disjoint, message))
    with atomic_text(path) as stream:
        if format_ in ("obo", "ttl"):
            (write_obo if format_ == "obo" else write_turtle)(_patch(rows), stream)
        else:
            {"tsv": write_sheet, "robot": _write_robot, "kgcl": _write_kgcl}[format_](rows, stream)
        notes += keep_copy(path, format_)
    return len(rows), notes


def _patch(rows: Sequence[Suggestion]) -> ExportedEdges:
    """Return just the new edges, among bare terms: the source ontology has their text."""
    labels = sorted({label for row in rows for label in (row.source, row.target)})
    index = {label: place for place, label in enumerate(labels)}
    pairs = defaultdict(list)
    for row in rows:
        pairs[row.relation].append((index[row.source], index[row.target]))
    exclusions = Edges.of({"declared": pairs.pop("disjoint_from", [])}, symmetric=True)
    graph = HexGraph(tuple(map(Term, labels)), Edges.of(pairs), exclusions)
    return ExportedEdges(graph, graph.asserted_implications, exclusions, every_origin=True)


def _write_robot(rows: Sequence[Suggestion], stream: TextIO) -> None:
    # A column for a relation that is not used would still make ROBOT look for its property.
    used = [name for name in _ROBOT_COLUMNS if any(row.relation == name for row in rows)]
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    titles, templates = ["ID", "Name", "Target name"], ["ID", "", ""]
    for title, template in map(_ROBOT_COLUMNS.__getitem__, used):
        titles += [title, f"{title}: evidence"]
        templates += [template, ">A rdfs:comment"]
    table.writerows([titles, templates])
    for row in rows:
        comment = f"Suggested by hexlearn, confidence {row.confidence:.2f}. {row.evidence}".strip()
        cells = [
            _curie(row.source, "{}"),
            *map(spreadsheet_text, (row.source_name, row.target_name)),
        ]
        for name in used:
            cells += [_curie(row.target, "<{}>"), comment] if name == row.relation else ["", ""]
        table.writerow(cells)


def _write_kgcl(rows: Sequence[Suggestion], stream: TextIO) -> None:
    for row in rows:
        predicate = _PART_OF if row.relation == "part_of" else "rdfs:subClassOf"
        source, target = (_curie(label, "<{}>") for label in (row.source, row.target))
        stream.write(f"create edge {source} {predicate} {target}\n")


def _curie(label: str, otherwise: str) -> str:
    """Return an OBO id as it is, and any other label as its IRI in the given frame."""
    iri = full_iri(label)
    return label if iri != label and iri.startswith(OBO_PURL) else otherwise.format(iri)
