"""All that a graph's source states, as one list of axioms that can be compared and spelled out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn_ontologies.identifiers import USUAL_NAMES, local_name
from hexlearn_ontologies.records import ASSUMED, ENTAILED, NOTHING, THING, Edge, Expression, Logic

_WORDS = {THING: "anything", NOTHING: "nothing"}


class Axiom(NamedTuple):
    """One entry of the field of :class:`Logic` that ``kind`` names."""

    kind: Literal["edges", "disjoint", "definitions", "inclusions", "chains", "ranges"]
    parts: tuple[Any, ...]

    @property
    def subjects(self) -> list[str]:
        """The classes in whose stanza an editor finds it."""
        if self.kind in ("chains", "ranges"):
            return []
        ends = self.parts[: 2 if self.kind == "disjoint" else 1]
        return [end for end in ends if isinstance(end, str)]


def stated_logic(graph: HexGraph) -> Logic:
    """Return the source's axioms, whichever of them the graph took for its own edges."""
    edges = (
        Edge(*pair, origin)
        for origin, pairs in graph.asserted_implications.by_origin().items()
        if origin not in (*ASSUMED, ENTAILED)
        for pair in graph.spell(pairs)
    )
    exclusions = (graph.facts.asserted_exclusions, graph.clashing_exclusions)
    disjoint = (pair for each in exclusions for pair in graph.spell(each.pairs))
    return Logic.union([Logic(tuple(edges), tuple(disjoint)), graph.logic])


def axioms_of(logic: Logic) -> list[Axiom]:
    """Return each axiom once, in a form that does not depend on the order of a file."""
    axioms = [
        *(Axiom("edges", edge) for edge in logic.edges if edge.origin not in logic.annotations),
        *(Axiom("disjoint", tuple(sorted(pair))) for pair in logic.disjoint),
        *(Axiom("definitions", (key, _sorted(meaning))) for key, meaning in logic.definitions),
        *(Axiom("inclusions", tuple(map(_sorted, pair))) for pair in logic.inclusions),
        *(Axiom("chains", chain) for chain in logic.chains),
        *(Axiom("ranges", (relation, _sorted(filler))) for relation, filler in logic.ranges),
    ]
    return list(dict.fromkeys(axioms))


def logic_of(axioms: Iterable[Axiom]) -> Logic:
    """Undo :func:`axioms_of`."""
    fields = defaultdict[str, list[Any]](list)
    for kind, parts in axioms:
        fields[kind].append(parts)
    return Logic(**{kind: tuple(entries) for kind, entries in fields.items()})


def symbols(axiom: Axiom) -> set[str]:
    """Return the classes and the relations that an axiom names."""
    parts = (*axiom.parts[0], axiom.parts[1]) if axiom.kind == "chains" else axiom.parts
    return {symbol for part in parts for symbol in _symbols(part)}


def spell(axiom: Axiom, graph: HexGraph) -> str:
    """Return an axiom in the words of OBO, with class expressions as Protégé shows them."""
    kind, (first, second, *rest) = axiom
    if kind == "chains":
        return f"{' then '.join(map(_relation, first))} implies {_relation(second)}"
    if kind == "ranges":
        return f"{_relation(first)} has the range {_spell(second, graph)}"
    verbs = {"disjoint": "disjoint_from", "definitions": "equivalent_to", "inclusions": "is_a"}
    verb = _relation(rest[0]) if rest else verbs[kind]
    return f"{_spell(first, graph)} {verb} {_spell(second, graph)}"


def _sorted(expression: Expression) -> Expression:
    if isinstance(expression, str):
        return expression
    return expression._replace(operands=tuple(sorted(map(_sorted, expression.operands), key=repr)))


def _symbols(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    else:
        yield expression.relation
        yield from (symbol for each in expression.operands for symbol in _symbols(each))


def _relation(name: str) -> str:
    return USUAL_NAMES.get(name, name)


def _spell(expression: Expression, graph: HexGraph) -> str:
    if isinstance(expression, str):
        if expression in graph.index:
            return f"'{display_name(graph.terms[graph.index[expression]])}'"
        return _WORDS.get(expression) or local_name(expression)
    parts, relation = [_spell(each, graph) for each in expression.operands], expression.relation
    match expression.operator:
        case "and" | "or":
            return f"({f' {expression.operator} '.join(parts)})"
        case "some" | "count":
            return f"({_relation(relation)} some {parts[0]})"
        case "self":
            return f"({_relation(relation)} Self)"
        case "not":
            return f"(not {parts[0]})"
        case "other":
            return "(...)"
    return f"{{{expression.operands[0]}}}"
