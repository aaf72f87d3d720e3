"""What did a change to the ontology break, or leave out? What was amiss before does not count."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hexlearn.curation.duplicates import Duplicate, duplicates_of_new, is_same_name
from hexlearn.curation.imports import imported
from hexlearn.curation.missing import ListOptions, choose_rows
from hexlearn.curation.ranking.result import Ranking, ScoredPairs
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.review.safety import reasoner_of
from hexlearn.curation.scope import Scope
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.encoders.tokens import tokens
from hexlearn.errors import Note, plural
from hexlearn.graph.axioms import Axiom, axioms_of, spell, stated_logic
from hexlearn.graph.coverage import unused_note
from hexlearn.graph.edges import Mask, Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.justification import Justifier
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.records import DISJOINT, Edge, Term

_MOST_JUSTIFIED = 20
_JOINING = frozenset(("a", "an", "and", "by", "for", "in", "of", "or", "the", "to", "with"))


class Unsatisfiable(NamedTuple):
    """A class that can have no member.

    Attributes:
        axioms: Enough to make it so, and none to spare. Only the first 20 classes get them.
        new_axioms: Those of them that the change added.
        dependents: The classes that are unsatisfiable because they lead to this one.
    """

    term: Term
    axioms: tuple[str, ...]
    new_axioms: tuple[str, ...]
    dependents: tuple[Term, ...]


@dataclass(frozen=True)
class Changes(Ranking):
    """What a change brought. The rows are the suspect edges, and then the missing relations.

    Attributes:
        changed: The ids of the terms that are new, or whose text or own axioms differ.
        namesakes: The duplicates among the ontology's own terms whose names are the same.
    """

    changed: Collection[str] = ()
    unsatisfiable: Sequence[Unsatisfiable] = ()
    namesakes: Sequence[Duplicate] = ()

    def failing(self, confidence: float) -> int:
        """Count the rows that reach a confidence, and the faults that are in no doubt."""
        rows = sum(row.confidence >= confidence for row in self.rows)
        return len(self.unsatisfiable) + len(self.namesakes) + rows

    @property
    def headings(self) -> dict[str, str]:
        """Each kind of finding that there is, with its count in words, the worst first."""
        suspects = sum(row.existing for row in self.rows)
        counts = {
            "unsatisfiable": (len(self.unsatisfiable), "{} unsatisfiable class[|es]"),
            "suspects": (suspects, "{} suspect edge[|s]"),
            "duplicates": (len(self.duplicates), "{} likely duplicate[|s]"),
            "missing": (len(self.rows) - suspects, "{} missing relation[|s]"),
        }
        return {kind: plural(*each) for kind, each in counts.items() if each[0]}


class Difference:
    """How a graph differs from an earlier one. A term that was merged goes by its successor's id.

    Attributes:
        added: The axioms that only the new graph states.
        reworded: The ids of the terms that are new, or whose text differs.
        changed: Those, and the ids of the terms whose own axioms differ.
    """

    def __init__(self, old: HexGraph, new: HexGraph) -> None:
        self.old, self.new = old, new
        self.axioms = axioms_of(stated_logic(new))
        before = set(axioms_of(stated_logic(old).renamed(self.today)))
        self.added = set(self.axioms) - before
        self.old_places = np.array([old.index.get(label, -1) for label in new.labels], np.int32)
        self.reworded = {
            term.id
            for term, place in zip(new.terms, self.old_places.tolist(), strict=True)
            if place < 0 or _text(term) != _text(old.terms[place])
        }
        edited = {key for each in before.symmetric_difference(self.axioms) for key in each.subjects}
        self.changed = self.reworded | (edited & new.index.keys())

    def today(self, key: str) -> str:
        """Return the id that stands for an earlier one."""
        return self.new.aliases.get(key, key)


def find_changes(
    store: RankingStore, old: HexGraph, options: ListOptions, progress: Progress = SILENT
) -> Changes:
    """Compare a model's graph with an earlier one.

    ``options.kind`` chooses the missing relations; with ``options.suspect`` none is sought.
    """
    facts = store.facts
    scope = Scope.of(facts, options.root, options.prefixes)
    with progress.task("Comparing the two"):
        difference = Difference(old, facts)
        unsatisfiable = _unsatisfiable(difference) if difference.added else []
        is_own = scope.sources if options.prefixes else ~imported(facts)
        duplicates = replace(scope, sources=is_own).duplicates(_duplicates(difference))
    names = [term.name for term in facts.terms]
    namesakes = [each for each in duplicates if is_same_name(names[each.first], names[each.second])]
    lists, backlog = [], 0
    if difference.added:
        ranking = store.suspects(KIND_NAMES, progress)
        scored = {kind: each[_are_new(difference, each)] for kind, each in ranking.scored.items()}
        lists.append(
            choose_rows(facts, replace(ranking, scored=scored), replace(options, suspect=True))
        )
    if difference.changed and not options.suspect:
        # A new term that repeats an old one wants merging, not that one's parents and children.
        copies = [at for each in namesakes for at in each[:2] if difference.old_places[at] < 0]
        ranking, scored = store.missing(options.kinds, options.per_term, progress), {}
        for kind, each in ranking.scored.items():
            each = each[each.confidences >= options.floor(each)]
            each = each[np.asarray(~np.isin(each.pairs, copies).any(axis=1))]
            brought, earlier = _origins(difference, kind, each)
            scored[kind], backlog = each[brought], backlog + int(earlier.sum())
        lists.append(choose_rows(facts, replace(ranking, scored=scored), options))
    message = "Left out {} candidate[|s] about the changed terms that the change did not bring."
    notes = [
        *(note for each in lists for note in each.notes),
        *unused_note(facts),
        Note("backlog", backlog, plural(backlog, message)),
        *store.notes,
    ]
    return Changes(
        rows=[row for each in lists for row in each.rows],
        notes=tuple(dict.fromkeys(note for note in notes if note.count)),
        closure=lists[0].closure if lists else None,
        duplicates=duplicates,
        changed=difference.changed,
        unsatisfiable=unsatisfiable,
        namesakes=[each for each in namesakes if is_own[each.first] and is_own[each.second]],
    )


def _text(term: Term) -> tuple[object, ...]:
    return term.name, term.definition, frozenset(term.synonyms)


def _unsatisfiable(difference: Difference) -> list[Unsatisfiable]:
    """Return the classes at the root of what the change made unsatisfiable."""

    def empty(graph: HexGraph) -> set[str]:
        # Without other axioms, a graph holds no exclusion that leaves a label empty.
        reasoner = reasoner_of(graph.facts)
        return set(reasoner.unsatisfiable()) if reasoner else set()

    graph = difference.new
    left = empty(graph)
    if not left or not (left := left - set(map(difference.today, empty(difference.old)))):
        return []
    users = defaultdict(set)
    for kind, parts in difference.axioms:
        if kind == "edges" and parts[0] != parts[1] and left.issuperset(parts[:2]):
            users[parts[1]].add(parts[0])
    derived, justifier = set[str]().union(*users.values()), Justifier(difference.axioms)

    def term(key: str) -> Term:
        return graph.terms[graph.index[key]] if key in graph.index else Term(key)

    found: list[Unsatisfiable] = []
    for key in sorted(left, key=lambda key: (key in derived, key not in difference.changed, key)):
        if key not in left:
            continue
        left.remove(key)
        for each in (family := [key]):
            family += sorted(users[each] & left)
            left -= users[each]
        axioms = justifier.justify(key) if len(found) < _MOST_JUSTIFIED else []
        spelled = tuple(spell(axiom, graph) for axiom in axioms)
        new = tuple(spell(axiom, graph) for axiom in axioms if axiom in difference.added)
        found.append(Unsatisfiable(term(key), spelled, new, tuple(map(term, family[1:]))))
    return found


def _duplicates(difference: Difference) -> list[Duplicate]:
    """Return the likely duplicates of new and reworded terms, those of one name first."""
    old, new, reworded = difference.old, difference.new, difference.reworded

    def pairs(graph: HexGraph) -> dict[tuple[str, ...], str]:
        terms = sorted(graph.terms, key=lambda term: term.id in reworded)
        first_new = sum(term.id not in reworded for term in terms)
        found = duplicates_of_new(terms, first_new) if first_new < len(terms) else []
        return {tuple(sorted(terms[at].id for at in each[:2])): each.reason for each in found}

    known, found = pairs(old), []
    # A name that recurs, such as "Other", is this ontology's habit.
    uses = Counter(term.name.casefold() for term in old.terms)
    for ids, reason in pairs(new).items():
        first, second = sorted(new.index[key] for key in ids)
        one, other, pair = new.terms[first], new.terms[second], as_pairs([(first, second)])
        if is_same_name(one.name, other.name):
            is_excused = uses[one.name.casefold()] > 1 or " > " in one.id
        else:
            is_excused = bool(new.implies(pair)[0] or new.implies(pair[:, ::-1])[0])
        is_excused |= len({one.namespace, other.namespace} - {""}) > 1
        if not (ids in known or is_excused or new.is_a.excludes(pair)[0]):
            found.append(Duplicate(first, second, reason))
    return found


def _are_new(difference: Difference, edges: ScoredPairs) -> Mask:
    pairs = zip(difference.new.spell(edges.pairs), edges.relations.tolist(), strict=True)
    axioms = (
        Axiom("disjoint", tuple(sorted(pair)))
        if relation == DISJOINT
        else Axiom("edges", Edge(*pair, relation))
        for pair, relation in pairs
    )
    return np.array([axiom in difference.added for axiom in axioms], bool)


def _origins(difference: Difference, kind: str, scored: ScoredPairs) -> tuple[Mask, Mask]:
    """Return which rows the change brought, and which others are about a changed term.

    A row between two old terms is the change's if it held before, or if the source's text has
    come to name more of the target. Otherwise, mending a slip of the pen would inherit a backlog.
    """
    old, new, pairs = difference.old, difference.new, scored.pairs
    about = np.logical_or(*np.array([label in difference.changed for label in new.labels])[pairs.T])
    before, is_part = difference.old_places[pairs], scored.relations == "part_of"
    brought = np.logical_or(*(before.T < 0))
    if kind == "implication":
        brought[~brought] = old.holds(before[~brought], is_part[~brought])
    else:
        brought[~brought] = old.facts.is_a.excludes(before[~brought])

    def named(graph: HexGraph, pair: Pairs) -> set[str]:
        source, target = (graph.terms[at] for at in pair)
        cited = {target.id} if target.id in source.definition else set()
        words = {word for word in tokens(target.name) if word not in _JOINING}
        return cited | words.intersection(tokens(f"{source.name} {source.definition}"))

    for row in np.flatnonzero(about & ~brought).tolist():
        brought[row] = not named(new, pairs[row]) <= named(old, before[row])
    # A new term lacks whatever its old parent lacks.
    for alike in (is_part, ~is_part) if kind == "implication" else ():
        gaps = pairs[alike & ~brought & (scored.confidences >= scored.cutoff)]
        inherited = new.is_a.ancestors @ adjacency(gaps, len(new.terms))
        brought &= ~(alike & lookup(inherited, *pairs.T))
    return brought, about & ~brought
