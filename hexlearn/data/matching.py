"""Turn label names into a matrix over a graph's labels, and count all that is lost on the way."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from hexlearn.data.annotations import Entry
from hexlearn.data.labels import Labels
from hexlearn.errors import Note, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder, Way
from hexlearn.graph.validation import describe
from hexlearn.io.cells import fold, listing

_SMALL_SHARE = 0.1
_FEW_NAMES = 10
_FEW_INSTANCES = 100

_WAYS: dict[Way, tuple[str, str]] = {
    "spelling": ("respelled_labels", "Matched {} annotation[|s] under another spelling of the id."),
    "alias": ("aliased_labels", "Matched {} annotation[|s] through an alias or a replaced id."),
    "name": ("named_labels", "Matched {} annotation[|s] by the label's name."),
    "synonym": ("synonym_labels", "Matched {} annotation[|s] by another of the label's names."),
    "obsolete": ("obsolete_labels", "Dropped {} annotation[|s] to obsolete labels."),
    "ambiguous": ("ambiguous_labels", "Dropped {} annotation[|s] whose name fits several labels."),
    "unknown": ("unknown_labels", "Dropped {} annotation[|s] to labels that the graph lacks."),
}


@dataclass(frozen=True)
class Matched:
    """The entries that can be trained on.

    Attributes:
        rows: Their positions among all entries.
        conflicts: The known negatives that an instance's own labels imply. They are dropped.
        refusal: Why this is too little to train on, if it is.
    """

    rows: list[int]
    labels: Labels
    conflicts: sparse.csr_array
    notes: list[Note]
    refusal: str | None


def almost_nothing(matched: int, total: int, few: int = _FEW_INSTANCES) -> bool:
    """Return whether a match is both a small share and a small number.

    A small share alone is no fault: the graph may be one branch of an ontology.
    """
    return matched == 0 or (matched < _SMALL_SHARE * total and matched < few)


def match_entries(entries: Sequence[Entry], finder: LabelFinder, held_out: bool = False) -> Matched:
    """Match every name. An instance that had labels and loses them all is left out.

    Args:
        held_out: The rows only measure a model, so adding their labels to the graph is no cure.
    """
    graph = finder.graph
    names = Counter(chain.from_iterable(dict.fromkeys(entry.labels or ()) for entry in entries))
    denied = Counter(chain.from_iterable(dict.fromkeys(entry.negatives) for entry in entries))
    doubted = set(chain.from_iterable(entry.unknown for entry in entries))
    places = {name: finder.match(name).place for name in chain(names, denied, doubted)}
    known = {name: place for name, place in places.items() if place is not None}
    known |= _in_the_same_language(known, finder)
    zeros = _lost_zeros([name for name in names if finder.match(name).way == "unknown"], graph)
    labelled = [row for row, entry in enumerate(entries) if entry.labels]
    lost = {row for row in labelled if known.keys().isdisjoint(entries[row].labels or ())}
    rows = [
        row for row, entry in enumerate(entries) if entry.labels is not None and row not in lost
    ]
    kept = [entries[row] for row in rows]
    targets = _matrix((entry.labels or () for entry in kept), known, len(graph.labels))
    negatives = _matrix((entry.negatives for entry in kept), known, len(graph.labels))
    gaps = _matrix((entry.unknown for entry in kept), known, len(graph.labels))
    conflicts = negatives.multiply(graph.close(targets)).tocsr() if negatives.nnz else negatives
    clashes = [
        f"{kept[row].id} is NOT {describe(graph.terms[label])}"
        for row, label in zip(*conflicts.nonzero(), strict=True)
    ]
    matched = sum(name in known for name in names)
    summary = (
        f"Matched {matched:,} of {plural(len(names), '{} label name[|s]')} to the graph: "
        f"{plural(len(rows), '{} instance[|s]')} with {plural(targets.nnz, '{} annotation[|s]')}."
    )
    notes = [
        Note("matched", len(rows), summary),
        *_name_notes(names + denied, finder, held_out, can_add=not zeros),
        *unlabelled_notes(entries),
        *tally(
            "unknown_cells",
            "In {} instance[|s], a missing cell leaves a label unknown: it is not learned there.",
            [entry.id for entry in kept if entry.unknown],
        ),
        *tally(
            "no_label_left",
            "Left out {} instance[|s] with no label in the graph.",
            [entries[row].id for row in sorted(lost)],
        ),
        *tally(
            "empty_label_sets",
            "Kept {} instance[|s] whose list of labels is empty, as having none.",
            [entry.id for entry in kept if not entry.labels],
        ),
        *tally(
            "negation_conflicts",
            "Dropped {} NOT annotation[|s] that the same instance's labels contradict.",
            clashes,
        ),
    ]
    refusal = None
    # A few words may match by chance. An ontology's ids do not: the graph is a small branch.
    few = 1 if any(map(ONTOLOGY_ID.fullmatch, known)) else _FEW_NAMES
    if not names:
        refusal = no_labels(entries)
    elif zeros:
        refusal = zeros
    elif almost_nothing(matched, len(names), few) or almost_nothing(
        len(labelled) - len(lost), len(labelled)
    ):
        unknown = [name for name, _ in names.most_common() if name not in known]
        hint = next(filter(None, (_suggestion(name, finder) for name in unknown[:3])), "")
        refusal = (
            f"almost nothing matches the graph: {matched:,} of {len(names):,} label names, on "
            f"{len(labelled) - len(lost):,} of {len(labelled):,} labelled instances. The data has "
            f"{listing(unknown, 3)}{hint}; the graph has {listing(graph.labels, 3)}. Build the "
            "graph from the ontology that these labels come from, with: hexlearn build-hex"
        )
    labels = Labels.of(targets, negatives > conflicts, _still_unknown(gaps, targets, graph))
    return Matched(rows, labels, conflicts, notes, refusal)


def _in_the_same_language(known: dict[str, int], finder: LabelFinder) -> dict[str, int]:
    """Among German names, "Gift" is the German name of poison and not the English one of gift."""
    ways = Counter(finder.match(name).way for name in known)
    if ways["synonym"] <= ways["name"]:
        return {}
    others = {name: finder.by_synonym(name) for name in known if finder.match(name).way == "name"}
    return {name: places[0] for name, places in others.items() if len(places) == 1}


def _lost_zeros(unknown: list[str], graph: HexGraph) -> str | None:
    """Return a refusal if the data and the graph differ in the leading zeros of their codes.

    The codes that do match cannot be trusted then: 11 may have been 011.
    """
    codes = [name for name in unknown if re.fullmatch(r"\d+(\.\d+)*", name)]
    labels = {label.lstrip("0"): label for label in graph.labels if codes and label[:1].isdigit()}
    for code in codes:
        if label := labels.get(code.removesuffix(".0").lstrip("0")):
            if label == code.removesuffix(".0"):
                continue
            where = "these labels" if len(label) > len(code) else "the graph's source"
            return (
                f"the data has the code {code!r} where the graph has {label!r}, so leading zeros "
                f"were lost from {where}, and other codes may now match the wrong label. Restore "
                "them from the original file: import the column as text in a spreadsheet, or read "
                "it with dtype=str in pandas."
            )
    return None


def _still_unknown(
    gaps: sparse.csr_array, true: sparse.csr_array, graph: HexGraph
) -> sparse.csr_array:
    """Return the missing cells that no true label settles."""
    if not gaps.nnz:
        return gaps
    closed = graph.close(true)
    if (closed > true + gaps).nnz:
        # These rows leave the ancestors to be added, so a 0 above a missing cell denies nothing.
        gaps = graph.close(gaps)
    return gaps > closed


def unlabelled_notes(entries: Sequence[Entry]) -> list[Note]:
    """Count the instances whose labels are not known, by cause."""
    filtered, negated, absent = list[str](), list[str](), list[str]()
    for entry in entries:
        if entry.labels is None:
            (filtered if entry.filtered else negated if entry.negatives else absent).append(
                entry.id
            )
    return [
        *tally("no_evidence", "Left out {} instance[|s] with no accepted evidence.", filtered),
        *tally("only_negatives", "Left out {} instance[|s] with only NOT annotations.", negated),
        *tally("unlabelled", "Left out {} instance[|s] whose labels are not given.", absent),
    ]


def no_labels(entries: Sequence[Entry]) -> str:
    """Return why no instance has a label."""
    if any(entry.filtered for entry in entries):
        return "no annotation has the evidence that was asked for. Try --evidence all."
    return "no instance has a label. Fill in the labels, or give a file of them with --labels."


def _name_notes(
    names: Counter[str], finder: LabelFinder, held_out: bool, can_add: bool
) -> list[Note]:
    groups: dict[Way, Counter[str]] = {way: Counter() for way in _WAYS}
    for name, count in names.items():
        way, place = finder.match(name)
        if way != "id":
            groups[way][name if place is None else f"{name} as {finder.graph.labels[place]}"] = (
                count
            )
    notes = []
    for way, group in groups.items():
        code, message = _WAYS[way]
        examples = tuple(
            name[:80] + (_suggestion(name, finder) if way == "unknown" else "")
            for name, _ in group.most_common(3)
        )
        if way == "unknown" and held_out:
            message = "Dropped {} annotation[|s] to labels that the model does not have."
        elif way == "unknown" and can_add and not any(map(ONTOLOGY_ID.fullmatch, group)):
            message += " To keep them, give build-hex this data and --add-labels."
        notes.append(Note(code, group.total(), plural(group.total(), message), examples))
    return [note for note in notes if note.count]


def _suggestion(name: str, finder: LabelFinder) -> str:
    """Name the label that a typing slip stood for. An id with other digits is just another id."""
    close = None if ONTOLOGY_ID.fullmatch(name) else finder.nearest(name)
    if close is None or re.sub(r"\d", "", fold(close.id)) == re.sub(r"\d", "", fold(name)):
        return ""
    return f" (did you mean {describe(close)}?)"


def _matrix(rows: Iterable[Iterable[str]], known: dict[str, int], width: int) -> sparse.csr_array:
    lists = [sorted({known[name] for name in names if name in known}) for names in rows]
    starts = np.cumsum([0, *map(len, lists)])
    indices = np.fromiter(chain.from_iterable(lists), np.int32, starts[-1])
    entries = (np.ones(len(indices), bool), indices, starts.astype(np.int32))
    return sparse.csr_array(entries, shape=(len(lists), width))
