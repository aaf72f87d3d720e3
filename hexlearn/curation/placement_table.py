"""Write where new terms belong as a table, and put it in words."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hexlearn.curation.placement import Placement, find_placements
from hexlearn.encoders.inputs import Rows
from hexlearn.errors import Note, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.graph.validation import describe
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_text
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.records import Term

COLUMNS = ("id", "label", "name", "score", "predicted", "role", "relation", "evidence", "warning")

_SHOWN = 20
_NO_PLACE = "no good place"


@dataclass(frozen=True)
class PlacedTerms:
    """What went into the table.

    Attributes:
        sentences: A line for each of the first terms.
        records: For every term, its parents and likely duplicates, ready for JSON.
    """

    rows: int
    predicted: int
    listed: int
    notes: tuple[Note, ...]
    sentences: tuple[str, ...]
    records: list[dict[str, Any]]


class _Line(NamedTuple):
    label: int
    score: float
    role: str
    relation: str = ""
    evidence: str = ""


def write_placements(
    model: Model,
    rows: Rows,
    path: StrPath,
    top_k: int,
    min_score: float = 0.0,
    progress: Progress = SILENT,
) -> PlacedTerms:
    """Write each term's parents, their ancestors and the next candidates, by falling score."""
    with progress.task("Placing the terms"):
        placements = find_placements(model, rows)
    terms, predicted, listed, hidden = (*model.graph.terms, *rows.terms), 0, 0, 0
    with atomic_text(path) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(COLUMNS)
        for id_, placement in zip(rows.ids, placements, strict=True):
            lines = _lines(model.graph, placement)
            shown = [line for line in lines[:top_k] if line.score >= min_score]
            warning = "; ".join(_warnings(terms, placement))
            for line in shown:
                term, chosen = terms[line.label], int(line.role != "candidate")
                cells = (id_, term.id, spreadsheet_text(term.name), f"{line.score:.6g}", chosen)
                writer.writerow((*cells, *line[2:], warning * (line is shown[0])))
            predicted += sum(line.role != "candidate" for line in lines)
            hidden += sum(line.role != "candidate" for line in lines[len(shown) :])
            listed += len(shown)
    named = list(zip(rows.ids, rows.terms, placements, strict=True))
    return PlacedTerms(
        len(rows.ids),
        predicted,
        listed,
        _notes(terms, named, hidden),
        tuple(_sentence(terms, *each) for each in named[:_SHOWN]),
        [_record(terms, *each) for each in named],
    )


def _lines(graph: HexGraph, placement: Placement) -> list[_Line]:
    """An ancestor has the score of the best candidate below it, and follows that one."""
    depths, lines = np.diff(graph.ancestors.indptr), dict[int, _Line]()
    direct = {each.label: each for each in (*placement.others, *placement.parents)}
    parents = [each.label for each in placement.parents]
    above = set(graph.ancestors[parents].indices.tolist())
    for each in sorted((*placement.parents, *placement.others), key=lambda each: -each.chance):
        path = graph.ancestors[[each.label]].indices
        for label in path[np.argsort(-depths[path], kind="stable")].tolist():
            if label in above and label not in parents:
                lines.setdefault(label, _Line(label, each.chance, "ancestor"))
            elif label in direct:
                role = "parent" if label in parents else "candidate"
                lines.setdefault(label, _Line(label, each.chance, role, *direct[label][2:]))
    return list(lines.values())


def _warnings(terms: Sequence[Term], placement: Placement) -> Iterator[str]:
    for each in placement.duplicates:
        yield f"likely duplicate of {describe(terms[each.first])}: {each.reason}"
    if not placement.parents:
        yield _NO_PLACE


def _sentence(terms: Sequence[Term], id_: str, term: Term, placement: Placement) -> str:
    parents = (
        f"{each.relation or 'under'} {describe(terms[each.label])}, {each.chance:.2f}"
        for each in placement.parents
    )
    return f"{_title(id_, term)}: {'; '.join((*_warnings(terms, placement), *parents))}"


def _record(terms: Sequence[Term], id_: str, term: Term, placement: Placement) -> dict[str, Any]:
    def about(label: int) -> dict[str, str]:
        return {"id": terms[label].id, "name": terms[label].name}

    return {
        "id": id_,
        "name": term.name,
        "placed": bool(placement.parents),
        "parents": [
            about(each.label) | {"relation": each.relation, "score": each.chance}
            for each in placement.parents
        ],
        "duplicates": [
            about(each.first) | {"reason": each.reason} for each in placement.duplicates
        ],
    }


def _notes(
    terms: Sequence[Term], named: Sequence[tuple[str, Term, Placement]], hidden: int
) -> tuple[Note, ...]:
    twins = [
        f"{_title(id_, term)} as {describe(terms[placement.duplicates[0].first])}"
        for id_, term, placement in named
        if placement.duplicates
    ]
    homeless = [_title(id_, term) for id_, term, placement in named if not placement.parents]
    message = f"{hidden:,} predicted label(s) are not listed. Raise --top-k or lower --min-score."
    return (
        *tally(
            "likely_duplicates", "{} term(s) are likely duplicates: they may exist already.", twins
        ),
        *tally("no_good_place", f"{{}} term(s) have {_NO_PLACE} in this ontology.", homeless),
        *([Note("predicted_not_listed", hidden, message)] if hidden else []),
    )


def _title(id_: str, term: Term) -> str:
    name = display_name(term)
    return id_ if name == id_ else f"{id_} ({name})"
