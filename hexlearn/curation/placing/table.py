"""Write where new terms belong, as a table or as stanzas, and put it in words."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TextIO

import numpy as np

from hexlearn.curation.duplicates import is_same_name
from hexlearn.curation.placement import Placement, find_placements, known_terms
from hexlearn.curation.placing.similar import Similar
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.errors import Note, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.graph.validation import describe
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_id, spreadsheet_text
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.records import Term, scope_of

COLUMNS = ("id", "label", "name", "score", "predicted", "role", "relation", "evidence", "warning")

_SHOWN = 20
_NO_PLACE = "no good place"
_PREDICTED = ("parent", "ancestor")


@dataclass(frozen=True)
class PlacedTerms:
    """What went into the file.

    Attributes:
        sentences: A few lines for each of the first terms.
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


class PlacedRequests:
    """Requests with their places in a model's graph."""

    def __init__(self, model: Model, requests: Sequence[Term], progress: Progress = SILENT) -> None:
        self._graph, self._terms = model.graph, known_terms(model.graph, requests)
        with progress.task("Placing the terms"):
            found = find_placements(model.graph, requests, PretrainedVectors.of(model, progress))
        self._placed = list(zip(requests, found, strict=True))

    def write_table(self, path: StrPath, top_k: int, min_score: float = 0.0) -> PlacedTerms:
        """Write each term's parents, ancestors and candidates by score, then its nearest terms."""
        predicted, listed, hidden = 0, 0, 0
        with atomic_text(path) as stream:
            csv.writer(stream, delimiter="\t", lineterminator="\n").writerow(COLUMNS)
            for request, placement in self._placed:
                lines = _lines(self._graph, placement)
                shown = [line for line in lines[:top_k] if line.score >= min_score]
                shown += (
                    _Line(each.term, each.likeness, "similar", "", self._about(request, each))
                    for each in placement.similar
                )
                self._write_lines(stream, request, shown, "; ".join(self._warnings(placement)))
                calls = [sum(line.role in _PREDICTED for line in some) for some in (lines, shown)]
                predicted, hidden = predicted + calls[0], hidden + calls[0] - calls[1]
                listed += len(shown)
        message = "{} predicted label[ is|s are] not listed. Raise --top-k or lower --min-score."
        cut = [Note("predicted_not_listed", hidden, plural(hidden, message))] if hidden else []
        return self._summary(predicted, listed, cut)

    def write_stanzas(self, path: StrPath) -> PlacedTerms:
        """Write an OBO stanza for each term that has a place."""
        from hexlearn.curation.placing.stanzas import stanza, stanza_ids

        placed = [(request, placement) for request, placement in self._placed if placement.parents]
        ids = stanza_ids(self._graph, [request for request, _ in placed])
        stanzas, made_up = [], []
        for id_, (request, placement) in zip(ids, placed, strict=True):
            warnings = list(self._warnings(placement))
            stanzas.append(stanza(self._graph, request._replace(id=id_), placement, warnings))
            made_up += [id_] * (id_ != request.id)
        with atomic_text(path) as stream:
            stream.write("\n".join(stanzas))
        message = "{} stanza[ has|s have] a placeholder id. Give [it|each] one from your own range."
        parents = sum(len(placement.parents) for _, placement in placed)
        return self._summary(parents, len(stanzas), tally("placeholder_ids", message, made_up))

    def _write_lines(self, stream: TextIO, request: Term, lines: list[_Line], warning: str) -> None:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        for line in lines:
            term, chosen = self._terms[line.label], int(line.role in _PREDICTED)
            cells = (*map(spreadsheet_id, (request.id, term.id)), spreadsheet_text(term.name))
            first = spreadsheet_text(warning) if line is lines[0] else ""
            writer.writerow((*cells, f"{line.score:.6g}", chosen, *line[2:], first))

    def _is_obsolete(self, similar: Similar) -> bool:
        return similar.term >= len(self._graph.terms)

    def _about(self, request: Term, similar: Similar) -> str:
        """Return what a curator needs to tell whether a near term is the requested one."""
        graph, term, parts = self._graph, self._terms[similar.term], []
        if self._is_obsolete(similar):
            heir = graph.index.get(graph.aliases.get(term.id, ""))
            replaced = "" if heir is None else f", and replaced by {describe(graph.terms[heir])}"
            parts.append(f"Obsolete{replaced}.")
        for synonym in term.synonyms:
            if is_same_name(synonym, request.name):
                kind = f"{scope_of(synonym).lower()} synonym".strip()
                parts.append(f'It has the {kind} "{synonym}".')
        return " ".join(parts + [f"Defined as: {term.definition}"] * bool(term.definition))

    def _warnings(self, placement: Placement) -> Iterator[str]:
        for each in placement.duplicates:
            yield f"likely duplicate of {describe(self._terms[each.first])}: {each.reason}"
        for similar in filter(self._is_obsolete, placement.similar):
            if similar.likeness == 1:
                yield f"named like the obsolete {describe(self._terms[similar.term])}"
        if not placement.parents:
            yield _NO_PLACE

    def _summary(self, predicted: int, listed: int, notes: list[Note]) -> PlacedTerms:
        twins = [
            f"{_title(request)} as {describe(self._terms[placement.duplicates[0].first])}"
            for request, placement in self._placed
            if placement.duplicates
        ]
        homeless = [_title(request) for request, placement in self._placed if not placement.parents]
        notes = [
            *tally("likely_duplicates", "{} term[|s] may exist already.", twins),
            *tally("no_good_place", f"{{}} term[ has|s have] {_NO_PLACE} here.", homeless),
            *notes,
        ]
        return PlacedTerms(
            len(self._placed),
            predicted,
            listed,
            tuple(notes),
            tuple(line for each in self._placed[:_SHOWN] for line in self._sentences(*each)),
            [self._record(*each) for each in self._placed],
        )

    def _sentences(self, request: Term, placement: Placement) -> Iterator[str]:
        yield _title(request)
        yield from (f"  {warning}" for warning in self._warnings(placement))
        for each in placement.parents:
            yield f"  {each.chance:.2f}  {each.relation} {describe(self._terms[each.label])}"
        names = (
            display_name(self._terms[each.term]) + " (obsolete)" * self._is_obsolete(each)
            for each in placement.similar
        )
        yield f"  similar: {'; '.join(names)}"

    def _record(self, request: Term, placement: Placement) -> dict[str, Any]:
        def about(place: int) -> dict[str, str]:
            return {"id": self._terms[place].id, "name": self._terms[place].name}

        return {
            "id": request.id,
            "name": request.name,
            "placed": bool(placement.parents),
            "parents": [
                about(each.label) | {"relation": each.relation, "score": each.chance}
                for each in placement.parents
            ],
            "duplicates": [
                about(each.first) | {"reason": each.reason} for each in placement.duplicates
            ],
            "similar": [
                about(each.term) | {"score": each.likeness, "obsolete": self._is_obsolete(each)}
                for each in placement.similar
            ],
        }


def _lines(graph: HexGraph, placement: Placement) -> list[_Line]:
    """An ancestor has the score of the best candidate below it, and follows that one."""
    depths, lines = np.diff(graph.ancestors.indptr), dict[int, _Line]()
    direct = {each.label: each for each in (*placement.others[::-1], *placement.parents)}
    parents = [each.label for each in placement.parents]
    above = set(graph.ancestors[parents].indices.tolist())
    for each in sorted(direct.values(), key=lambda each: -each.chance):
        path = graph.ancestors[[each.label]].indices
        for label in path[np.argsort(-depths[path], kind="stable")].tolist():
            if label in above and label not in parents:
                lines.setdefault(label, _Line(label, each.chance, "ancestor"))
            elif label in direct:
                role = "parent" if label in parents else "candidate"
                lines.setdefault(label, _Line(label, each.chance, role, *direct[label][2:]))
    return list(lines.values())


def _title(term: Term) -> str:
    name = display_name(term)
    return term.id if name == term.id else f"{term.id} ({name})"
