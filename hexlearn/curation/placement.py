"""Where does a requested term belong, and does it exist already?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hexlearn.curation.duplicates import Duplicate, duplicates_of_new, is_named_as
from hexlearn.curation.placing.likeness import Likeness
from hexlearn.curation.placing.parents import Scored, score_parents
from hexlearn.curation.placing.similar import Similar, nearest_terms
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.encoders.inputs import Rows
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.model.trained import Model, Scores, Sets
from hexlearn_ontologies.records import Term

_OTHER_LABELS = 1e-6
_MOST_PARENTS, _FURTHER_PARENT = 3, 0.4
_FEWEST_IS_A, _WORTH_LISTING = 5, 0.03
_SURE, _SOMEWHAT_ALIKE, _VERY_ALIKE = 0.2, 0.15, 0.3


class Candidate(NamedTuple):
    """A label that may be a new term's direct parent, and the chance that it is."""

    label: int
    chance: float
    relation: str
    evidence: str


@dataclass(frozen=True)
class Placement:
    """Where one new term belongs. Terms go by their place in :func:`known_terms`.

    Attributes:
        parents: An ``is_a``, then any further ones, then any ``part_of``, all in one namespace.
            None follows from another. There are none if the term has no good place.
        others: The next candidates, best first.
        duplicates: ``second`` is this term. ``first`` is a label, or an earlier new term.
        similar: The nearest existing terms, obsolete ones included.
    """

    parents: Sequence[Candidate]
    others: Sequence[Candidate]
    duplicates: Sequence[Duplicate]
    similar: Sequence[Similar]


def known_terms(graph: HexGraph, requests: Sequence[Term]) -> list[Term]:
    """Return the graph's labels, then its obsolete terms, then the requests."""
    retired = (term._replace(name=_without_mark(term.name)) for term in graph.retired)
    return [*graph.terms, *retired, *requests]


def find_placements(
    graph: HexGraph, requests: Sequence[Term], pretrained: PretrainedVectors | None = None
) -> list[Placement]:
    """Return the parents, the likely duplicates and the nearest terms of each request."""
    terms, labels = known_terms(graph, requests), len(graph.terms)
    existing = len(terms) - len(requests)
    likeness = Likeness(terms, labels, pretrained)
    scored, nearest = score_parents(graph, requests, likeness), nearest_terms(likeness, existing)
    duplicates: list[list[Duplicate]] = [[] for _ in requests]
    for each in duplicates_of_new(terms, existing):
        if not labels <= each.first < existing:
            duplicates[each.second - existing].append(each)
    namespaces, heads = {term.namespace for term in graph.terms}, likeness.ends[:, -1]
    has_known_head = np.isin(heads[existing:], heads[:labels])
    placements = []
    for row, request in enumerate(requests):
        twins = {one.first for one in duplicates[row] if is_named_as(request, terms[one.first])}
        wanted = request.namespace if request.namespace in namespaces else ""
        ranked = [
            each
            for relation, table in scored.items()
            for each in _candidates(graph, relation, table, row)
            if each.label not in twins and _fits(graph.terms[each.label], wanted)
        ]
        # Shared words are not enough: "liver fibrosis" is no cell.
        enough = _SOMEWHAT_ALIKE if has_known_head[row] else _VERY_ALIKE
        is_familiar = nearest[row][0].likeness >= enough
        is_familiar |= any(each.first < labels for each in duplicates[row])
        parents = _choose(graph, ranked, is_familiar)
        others = sorted(_runners_up(ranked, parents), key=lambda each: -each.chance)
        placements.append(Placement(parents, others, duplicates[row], nearest[row]))
    return placements


def place_terms(model: Model, rows: Rows) -> Iterator[tuple[Scores, Sets]]:
    """Yield consistent scores, led by each term's best direct parent, and the predicted sets."""
    placements = iter(find_placements(model.graph, rows.terms, PretrainedVectors.of(model)))
    ancestors = model.graph.ancestors
    for raw, _ in model.predict_blocks(rows.matrix, raw=True):
        direct, chosen = _OTHER_LABELS * raw, np.zeros(raw.shape, bool)
        for row, placement in zip(range(len(raw)), placements, strict=False):
            for each in (*placement.parents, *placement.others):
                direct[row, each.label] = max(direct[row, each.label], each.chance)
            chosen[row, ancestors[[each.label for each in placement.parents]].indices] = True
        yield model.consistency.scores(direct), chosen


def _candidates(graph: HexGraph, relation: str, scored: Scored, row: int) -> Iterator[Candidate]:
    """Yield one request's candidates, best first."""
    clues, chances = scored
    start, stop = np.searchsorted(clues.pairs[:, 0], [row, row + 1])
    signs = {
        "genus" if relation == "is_a" else "whole": (0.3, "its definition says so"),
        "words in name": (0, "its name holds this term's words"),
        "analogy": (0, "terms with like names have like parents"),
    }
    for place in start + np.argsort(-chances[start:stop], kind="stable"):
        reasons = [
            why for name, (least, why) in signs.items() if clues.columns[name][place] > least
        ]
        if clues.siblings[place] >= 0:
            kin = "child" if relation == "is_a" else "part"
            sibling = display_name(graph.terms[clues.siblings[place]])
            reasons.append(f'it resembles the {kin} "{sibling}"')
        sentence = "; ".join(reasons) or "its text is like this term's"
        evidence = f"{sentence[0].upper()}{sentence[1:]}."
        yield Candidate(int(clues.pairs[place, 1]), float(chances[place]), relation, evidence)


def _choose(graph: HexGraph, ranked: list[Candidate], is_familiar: bool) -> list[Candidate]:
    """Take the best ``is_a``, and the likely parents that add something and clash with none."""
    if not ranked or ranked[0].relation != "is_a" or not (is_familiar or ranked[0].chance >= _SURE):
        return []
    parents, namespace = ranked[:1], graph.terms[ranked[0].label].namespace
    for each in ranked[1:]:
        room = sum(parent.relation == each.relation for parent in parents) < _MOST_PARENTS
        if room and each.chance >= _FURTHER_PARENT and _fits(graph.terms[each.label], namespace):
            parents += [each] * all(_adds_to(graph.facts, each, parent) for parent in parents)
    return parents


def _adds_to(facts: HexGraph, new: Candidate, chosen: Candidate) -> bool:
    pair = as_pairs([(chosen.label, new.label)])
    if new.relation != chosen.relation:
        return not facts.implies(pair)[0]
    both = np.concatenate([pair, pair[:, ::-1]])
    if new.relation == "part_of":
        return not facts.implies(both).any()
    return not (facts.is_a.implies(both).any() or facts.is_a.excludes(pair)[0])


def _runners_up(ranked: list[Candidate], parents: list[Candidate]) -> Iterator[Candidate]:
    for place, each in enumerate(ranked):
        is_first = place < _FEWEST_IS_A and each.relation == "is_a"
        if each not in parents and (is_first or each.chance >= _WORTH_LISTING):
            yield each


def _fits(term: Term, namespace: str) -> bool:
    return not (namespace and term.namespace) or term.namespace == namespace


def _without_mark(name: str) -> str:
    """OBO Foundry ontologies put "obsolete" before such a term's name."""
    return name[9:] if name.lower().startswith(("obsolete ", "obsolete_")) else name
