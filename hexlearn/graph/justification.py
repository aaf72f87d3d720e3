"""Why a class is unsatisfiable: a set of axioms that makes it so, and has none to spare."""

from collections import defaultdict
from collections.abc import Sequence

from hexlearn.graph.axioms import Axiom, logic_of, symbols
from hexlearn.graph.reasoning import Reasoner
from hexlearn_ontologies.records import NOTHING, THING, Expression


class Justifier:
    """Finds justifications among some axioms, with the reasoner as a black box."""

    def __init__(self, axioms: Sequence[Axiom]) -> None:
        self._waiting = defaultdict[str, list[Axiom]](list)
        for axiom in axioms:
            if axiom.kind == "edges":
                triggers = {axiom.parts[0]}
            else:
                triggers = {THING} if _bears_on(axiom, {THING}) else symbols(axiom)
            for symbol in triggers:
                self._waiting[symbol].append(axiom)

    def justify(self, key: str) -> list[Axiom]:
        """Return the axioms in reading order. The class must be unsatisfiable."""

        def suffice(axioms: list[Axiom]) -> bool:
            return NOTHING in Reasoner([], [], logic_of(axioms)).superclasses(key)

        def needed(given: list[Axiom], others: list[Axiom], has_grown: bool) -> list[Axiom]:
            """QuickXplain (Junker 2004), which prefers the earlier of ``others``."""
            if has_grown and suffice(given):
                return []
            if len(others) < 2:
                return others
            near, far = others[: len(others) // 2], others[len(others) // 2 :]
            far = needed(given + near, far, True)
            return needed(given + far, near, bool(far)) + far

        return _in_reading_order(key, needed([], self._module(key), False))

    def _module(self, key: str) -> list[Axiom]:
        """Return the axioms that still say something if all that the class never reaches is empty.

        They entail all that the whole does about it (Cuenca Grau et al. 2008), and are far fewer.
        """
        found: dict[Axiom, None] = {}
        reached = {key, THING}
        for symbol in (queue := [key, THING]):
            for axiom in self._waiting.get(symbol, ()):
                if axiom not in found and _bears_on(axiom, reached):
                    found[axiom] = None
                    queue += sorted(new := symbols(axiom) - reached)
                    reached |= new
        return list(found)


def _in_reading_order(key: str, axioms: list[Axiom]) -> list[Axiom]:
    """Follow each path from the class to its end, and then give the axioms that join the paths."""

    def starting_at(keys: set[str]) -> list[Axiom]:
        return [one for one in axioms[::-1] if one.kind != "disjoint" and one.parts[0] in keys]

    ordered: dict[Axiom, None] = {}
    stack = starting_at({key})
    while stack:
        if (axiom := stack.pop()) not in ordered:
            ordered[axiom] = None
            stack += starting_at(symbols(axiom) - {axiom.parts[0]})
    return list(ordered | dict.fromkeys(axioms))


def _bears_on(axiom: Axiom, reached: set[str]) -> bool:
    if axiom.kind == "chains":
        return reached.issuperset(axiom.parts[0])
    sides = [_may_hold(side, reached) for side in axiom.parts[:2]]
    if axiom.kind == "disjoint":
        return all(sides)
    return any(sides) if axiom.kind == "definitions" else sides[0]


def _may_hold(expression: Expression, reached: set[str]) -> bool:
    if isinstance(expression, str):
        return expression in reached
    if expression.operator in ("one", "value"):
        return True
    parts = (_may_hold(each, reached) for each in expression.operands)
    if expression.operator == "or":
        return any(parts)
    is_related = expression.operator in ("some", "self") and expression.relation in reached
    return (is_related or expression.operator == "and") and all(parts)
