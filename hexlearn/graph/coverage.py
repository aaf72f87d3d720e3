"""Which of a source's axioms the reasoner cannot use, or can use only in part."""

from collections import defaultdict
from collections.abc import Iterator

from hexlearn.errors import Note, plural
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.records import Expression, Logic

_KINDS = {
    "or": "a union",
    "not": "a complement",
    "count": "a cardinality",
    "value": "a comparison of data values",
    "other": "'only', an inverse or another expression outside OWL 2 EL",
}
_NOT_LOADED = ("imports", "absent_imports")


def unused_axioms(logic: Logic) -> list[tuple[str, str]]:
    """Return the kind of each such axiom, and a class or relation that it is about."""
    found = list(logic.unused)
    # Each axiom as what it concludes from, and what it concludes.
    axioms: list[tuple[tuple[Expression, ...], tuple[Expression, ...]]] = [
        *((definition, definition) for definition in logic.definitions),
        *(((lower,), (upper,)) for lower, upper in logic.inclusions),
        *(((relation,), (filler,)) for relation, filler in logic.ranges),
    ]
    for premises, conclusions in axioms:
        operators = [name for each in premises for name in _beyond(each, premise=True)]
        operators += [name for each in conclusions for name in _beyond(each, premise=False)]
        if operators:
            about = (each for each in (*premises, *conclusions) if isinstance(each, str))
            found.append((_KINDS[operators[0]], next(about, "")))
    return found


def unused_note(graph: HexGraph) -> list[Note]:
    """Warn that rows were not checked against all of the source, if that is so."""
    by_kind = defaultdict(list)
    for kind, about in unused_axioms(graph.logic):
        by_kind[kind].append(local_name(about))
    axioms = sum(map(len, by_kind.values()))
    imports = sum(note.count for note in graph.notes if note.code in _NOT_LOADED)
    if not axioms + imports:
        return []
    parts = [plural(axioms, "{} axiom[|s] that it cannot use")] * bool(axioms)
    parts += [plural(imports, "{} import[|s] that [was|were] not loaded")] * bool(imports)
    kinds = [
        f"{len(about):,} with {kind}" + (f" (as on {max(about)})" if max(about) else "")
        for kind, about in sorted(by_kind.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]
    message = (
        f"The reasoner's check is incomplete: the ontology has {' and '.join(parts)}. "
        "Run a full reasoner before you merge accepted rows."
    )
    return [Note("unused_axioms", axioms + imports, message, tuple(kinds[:3]))]


def _beyond(expression: Expression, premise: bool) -> Iterator[str]:
    """Yield the operators that the reasoner weakens or leaves out, on that side of an axiom."""
    if isinstance(expression, str):
        return
    operator = expression.operator
    if operator in ("count", "other", *(("not", "value") if premise else ("or",))):
        yield operator
    for operand in expression.operands:
        yield from _beyond(operand, premise or operator == "not")
