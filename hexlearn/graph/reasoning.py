"""A reasoner for OWL EL: subsumption and satisfiability, with axioms added one at a time.

It applies the completion rules of the EL calculus. Each class, intersection and "related to some"
expression is a node with the set of all nodes that subsume it. The rules only ever add a link from
a node to one of its subsumers, and the sets flow down the links, so that most of the work is done
by set operations. Whatever lies outside EL is weakened or left out, so all answers are entailed.

An individual is a class that has exactly one member, named ``{id}``.
"""

import gc
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from heapq import heappop, heappush
from itertools import count

from hexlearn_ontologies.records import (
    ASSUMED,
    ENTAILED,
    NOTHING,
    THING,
    Compound,
    Edge,
    Expression,
    Logic,
)

_TOP, _BOTTOM = 0, 1
_TYPED_LITERAL = re.compile(r'".*"\^\^<(.*)>', re.DOTALL)
_ATOMS = ("one", "value", "self")


class Reasoner:
    """Answers questions about classes, by id. It works out only what a question depends on.

    >>> bowed = Compound("some", ("bow",), "played_with")
    >>> reasoner = Reasoner(
    ...     [Edge("violin", "instrument", "is_a"), Edge("violin", "bow", "played_with")],
    ...     [("bowed", "drum")],
    ...     Logic(definitions=(("bowed", Compound("and", ("instrument", bowed))),)),
    ... )
    >>> sorted(reasoner.superclasses("violin")), reasoner.are_disjoint("violin", "drum")
    (['bowed', 'instrument', 'violin'], True)
    >>> reasoner.add(Edge("violin", "drum", "is_a"))
    'violin'
    """

    def __init__(
        self, edges: Iterable[Edge], disjoint: Iterable[tuple[str, str]], logic: Logic
    ) -> None:
        self._nodes: dict[object, int] = {THING: _TOP, NOTHING: _BOTTOM}
        self._names = {_TOP: THING, _BOTTOM: NOTHING}
        self._told: defaultdict[int, list[int]] = defaultdict(list)
        self._restrictions: dict[int, tuple[str, int]] = {}
        self._parts: set[int] = set()
        self._individuals: set[int] = set()
        self._selves: dict[int, str] = {}  # "related to itself", with the relation
        self._derived: set[int] = set()  # the restrictions that no axiom has
        # What holds where two nodes both do, under each of the two.
        self._together: defaultdict[int, dict[int, list[int]]] = defaultdict(dict)
        # The restrictions that some axiom concludes from: by relation, then by filler.
        self._premises: defaultdict[str, dict[int, int]] = defaultdict(dict)

        self._above: dict[int, set[int]] = {}
        self._below: dict[int, list[int]] = {}
        self._users: defaultdict[int, list[int]] = defaultdict(list)
        self._pending: dict[int, set[int]] = {}
        self._queue: list[tuple[int, int]] = []
        self._turn: dict[int, int] = {}
        self._turns = count()
        self._undo: list[Callable[[], object]] | None = None
        self._complete = self._has_disjointness = self._has_ties = False

        with _without_collection():
            self._read_relations(logic)
            self._read_classes([*edges, *logic.edges], [*disjoint, *logic.disjoint], logic)
            self._choose_chains()
        if self._individuals:
            self._settle_individuals()

    def superclasses(self, key: str) -> set[str]:
        """Return the classes that subsume a class: itself too, and ``NOTHING`` if it is empty."""
        with self._supposing(key) as above:
            return self._spell(above)

    def unsatisfiable(self) -> list[str]:
        """Return every class that can have no member."""
        if not self._has_disjointness:
            return []
        self._saturate()
        named = self._names.items()
        return [key for node, key in named if node != _BOTTOM and _BOTTOM in self._above[node]]

    def wholes(self, key: str) -> set[str]:
        """Return the classes of which a class is part."""
        # The chain rule has made part_of transitive only if some axiom depends on that.
        with self._supposing(key) as above:
            found, waiting = set[int](), [above]
            while waiting:
                for node in self._parts & waiting.pop():
                    whole = self._restrictions[node][1]
                    if whole not in found:
                        found |= self._above[whole]
                        waiting.append(self._above[whole])
        return self._spell(found)

    def are_disjoint(self, first: str, second: str) -> bool:
        """Return whether nothing can belong to both classes."""
        one, other = self._subsumers(first), self._subsumers(second)
        if _BOTTOM in one or _BOTTOM in other:
            return True
        together, extra = self._together, other - one
        meets = (not together[n].keys().isdisjoint(extra) for n in together.keys() & (one - other))
        if not (self._individuals or self._selves or any(meets)):
            return False
        both = self._node(("question",))
        with self._trial():
            self._start(both)
            self._link(both, self._named(first))
            self._link(both, self._named(second))
            self._run()
            if self._individuals and _BOTTOM not in self._above[both]:
                return not self._is_possible(both)
            return _BOTTOM in self._above[both]

    def add(self, edge: Edge, *, keep: bool = True) -> str | None:
        """Add an axiom, or return a class that it would make unsatisfiable and change nothing.

        The origin ``disjoint_from`` makes the two classes disjoint.
        """
        if self._has_disjointness or edge.origin == "disjoint_from":
            self._saturate()
        source, target = self._named(edge.source), self._named(edge.target)
        if edge.origin not in ("is_a", "disjoint_from"):
            target = self._some(edge.origin, target)
        self._settle([source, target])
        with self._trial() as undo:
            if edge.origin == "disjoint_from":
                self._make_disjoint(source, target, undo)
            else:
                self._link(source, target)
            broken = self._run(until_broken=True)
            if broken is None and self._individuals:
                broken = self._broken_by_individuals([source, target])
            if keep and broken is None:
                undo.clear()
        return broken

    # From axioms to nodes

    def _read_relations(self, logic: Logic) -> None:
        self._super_relations: defaultdict[str, list[str]] = defaultdict(list)
        self._closed_relations: dict[str, frozenset[str]] = {}
        self._chains = [("part_of", "part_of", "part_of")]
        for path, relation in logic.chains:
            if len(path) == 1:
                self._super_relations[path[0]].append(relation)
            first = path[0]
            for place, second in enumerate(path[1:], 2):
                result = relation if place == len(path) else " then ".join(path[:place])
                self._chains.append((first, second, result))
                first = result
        self._ranges: defaultdict[str, list[Expression]] = defaultdict(list)
        for relation, filler in logic.ranges:
            self._ranges[relation].append(filler)

    def _wider(self, relation: str) -> frozenset[str]:
        """Return a relation with all that it is a sub-relation of."""
        if relation not in self._closed_relations:
            found, waiting = {relation}, [relation]
            while waiting:
                waiting += (new := set(self._super_relations[waiting.pop()]) - found)
                found |= new
            self._closed_relations[relation] = frozenset(found)
        return self._closed_relations[relation]

    def _read_classes(
        self, edges: Iterable[Edge], disjoint: Iterable[tuple[str, str]], logic: Logic
    ) -> None:
        told, named, silent = self._told, self._named, {*logic.annotations, *ASSUMED}
        for source, target, relation in edges:
            if relation in ("is_a", ENTAILED):
                told[named(source)].append(named(target))
            elif relation not in silent:
                told[named(source)].append(self._some(relation, named(target)))
        for first, second in disjoint:
            self._conclude(named(first), named(second), _BOTTOM)
        both_ways = [
            pair for key, meaning in logic.definitions for pair in ((key, meaning), (meaning, key))
        ]
        for lower, upper in (*both_ways, *logic.inclusions):
            for conclusion in _conjuncts(upper):
                self._include(lower, self._consequence(conclusion))

    def _include(self, lower: Expression, upper: int) -> None:
        self._has_disjointness |= upper == _BOTTOM
        *first, last = [self._premise(part) for part in _conjuncts(lower)] or [_TOP]
        if last is None or upper == _TOP:
            return
        if not first:
            self._told[last].append(upper)
        elif (rest := self._intersection(first)) is not None:
            self._conclude(rest, last, upper)

    def _premise(self, expression: Expression) -> int | None:
        """Return a node that the rules recognise, and that holds only where the expression does."""
        if isinstance(expression, str):
            return self._named(expression)
        if expression.operator in _ATOMS:
            return self._atom(expression)
        parts = [self._premise(part) for part in expression.operands]
        if expression.operator == "and":
            return self._intersection(parts)
        if expression.operator == "or":
            union = self._node(("or", *parts))
            for part in parts:
                if part is not None:
                    self._told[part].append(union)
            return union
        if expression.operator == "some" and parts[0] is not None:
            node = self._some(expression.relation, parts[0])
            self._premises[expression.relation][parts[0]] = node
            return node
        return None

    def _intersection(self, parts: Sequence[int | None]) -> int | None:
        whole = parts[0] if parts else _TOP
        for part in parts[1:]:
            if whole is None or part is None:
                return None
            previous, whole = whole, self._node(("both", whole, part))
            self._conclude(previous, part, whole)
        return whole

    def _consequence(self, expression: Expression) -> int:
        """Return a node that holds wherever the expression does, and unfolds into its parts."""
        if isinstance(expression, str):
            return self._named(expression)
        if expression.operator in _ATOMS:
            return self._atom(expression)
        if expression.operator in ("some", "count"):
            return self._some(expression.relation, self._consequence(expression.operands[0]))
        if expression.operator == "and":
            return self._all_of([self._consequence(part) for part in expression.operands])
        if (
            expression.operator == "not"
            and (opposite := self._premise(expression.operands[0])) is not None
        ):
            node = self._node(("not", opposite))
            self._conclude(node, opposite, _BOTTOM)
            return node
        return _TOP

    def _all_of(self, parts: list[int]) -> int:
        node = self._node(("and", *parts))
        self._told[node] = parts
        return node

    def _atom(self, expression: Compound) -> int:
        """Return the node of an individual, a data value or a relation to itself."""
        if expression.operator == "one":
            self._individuals.add(node := self._named(f"{{{expression.operands[0]}}}"))
            return node
        is_new, node = expression not in self._nodes, self._node(expression)
        if is_new and expression.operator == "self":
            self._selves[node] = relation = expression.relation
            wider = (Compound("self", (), name) for name in sorted(self._wider(relation)))
            self._told[node] += [*map(self._atom, wider), self._some(relation, _TOP)]
            self._told[node] += self._range_of(relation)
        elif is_new and (typed := _TYPED_LITERAL.fullmatch(str(expression.operands[0]))):
            self._told[node].append(self._atom(Compound("value", (typed[1],))))
        return node

    def _some(self, relation: str, filler: int) -> int:
        node = self._node(("some", relation, filler))
        if node not in self._restrictions:
            ranges = self._range_of(relation) if self._ranges else []
            self._restrict(node, relation, self._all_of([filler, *ranges]) if ranges else filler)
        return node

    def _range_of(self, relation: str) -> list[int]:
        """Return a node for each range. It is made before its parts, which may need it in turn."""
        nodes = []
        for name in sorted(self._wider(relation) & self._ranges.keys()):
            is_new = ("range", name) not in self._nodes
            nodes.append(node := self._node(("range", name)))
            if is_new:
                self._told[node] = [self._consequence(each) for each in self._ranges[name]]
        return nodes

    def _restrict(self, node: int, relation: str, filler: int) -> None:
        self._restrictions[node] = relation, filler
        if "part_of" in self._wider(relation):
            self._parts.add(node)

    def _conclude(self, first: int, second: int, result: int) -> None:
        results = self._together[first].setdefault(second, [])
        self._together[second][first] = results
        results.append(result)
        self._has_disjointness |= result == _BOTTOM

    def _named(self, key: str) -> int:
        node = self._nodes.get(key)
        if node is None:
            self._names[node := self._node(key)] = key
        return node

    def _node(self, key: object) -> int:
        return self._nodes.setdefault(key, len(self._nodes))

    def _choose_chains(self) -> None:
        """Keep the chains that can lead to a premise or to part_of. The rest only cost time."""
        needed = set(self._premises)
        if any(
            "part_of" in self._wider(result) and {a, b} != {result} for a, b, result in self._chains
        ):
            needed.add("part_of")
        chosen: set[tuple[str, str, str]] = set()
        while new := {c for c in self._chains if needed & self._wider(c[2])} - chosen:
            chosen |= new
            needed.update(step for chain in new for step in chain[:2])
        self._chains = sorted(chosen)
        self._selves = {n: name for n, name in self._selves.items() if needed & self._wider(name)}
        self._rules: dict[str, tuple[list[dict[int, int]], dict[str, list[str]]]] = {}

    def _rules_of(self, relation: str) -> tuple[list[dict[int, int]], dict[str, list[str]]]:
        """Return the premises that a relation can satisfy, and its chains by their second step."""
        if relation not in self._rules:
            wider, chains = self._wider(relation), defaultdict(list)
            known = {name for name, _ in self._restrictions.values()} if self._chains else set()
            known |= {"part_of", *(chain[2] for chain in self._chains)}
            for first, second, result in self._chains:
                for name in known if first in wider else ():
                    if second in self._wider(name):
                        chains[name].append(result)
            premises = [self._premises[name] for name in wider if name in self._premises]
            self._rules[relation] = premises, dict(chains)
        return self._rules[relation]

    # The completion

    def _subsumers(self, key: str) -> set[int]:
        node = self._named(key)
        if node not in self._above:
            self._settle([node])
        return self._above[node]

    def _spell(self, nodes: set[int]) -> set[str]:
        return set(map(self._names.__getitem__, self._names.keys() & nodes)) - {THING}

    def _saturate(self) -> None:
        if not self._complete:
            self._settle(list(self._names))
            self._complete = True

    def _settle(self, nodes: Iterable[int]) -> None:
        with _without_collection():
            for node in nodes:
                self._start(node)
                self._run()

    def _start(self, root: int) -> None:
        """Bring in a node and all that it is told to depend on, queued with the parents first."""
        stack = [(root, False)]
        while stack:
            node, is_ready = stack.pop()
            if is_ready:
                self._turn[node] = next(self._turns)
                self._send(node, {node})
                for parent in self._told.get(node, ()):
                    self._link(node, parent)
                if node in self._restrictions:
                    filler = self._restrictions[node][1]
                    self._append(self._users[filler], node)
                    self._follow(node, self._above[filler])
                if node != _TOP:
                    self._link(node, _TOP)
            elif node not in self._above:
                self._above[node], self._below[node] = set(), []
                if self._undo is not None:
                    self._undo.append(partial(self._above.pop, node))
                stack.append((node, True))
                if node in self._restrictions:
                    stack.append((self._restrictions[node][1], False))
                stack += [(parent, False) for parent in self._told.get(node, ())]

    def _link(self, node: int, parent: int) -> None:
        if parent not in self._above:
            self._start(parent)
        self._append(self._below[parent], node)
        self._send(node, self._above[parent])

    def _append(self, nodes: list[int], node: int) -> None:
        nodes.append(node)
        if self._undo is not None:
            self._undo.append(nodes.pop)

    def _send(self, node: int, subsumers: set[int]) -> None:
        if node in self._pending:
            self._pending[node] |= subsumers
        else:
            self._pending[node] = set(subsumers)
            heappush(self._queue, (self._turn[node], node))

    def _run(self, until_broken: bool = False) -> str | None:
        """Apply the rules until nothing follows, or until a class becomes unsatisfiable."""
        together = self._together
        while self._queue:
            node = heappop(self._queue)[1]
            above = self._above[node]
            new = self._pending.pop(node) - above
            if not new:
                continue
            above |= new
            if self._undo is not None:
                self._undo.append(partial(above.difference_update, new))
            if until_broken and _BOTTOM in new and node in self._names:
                return self._names[node]
            for child in self._below[node]:
                self._send(child, new)
            for first in together.keys() & new:
                partners = together[first]
                for second in partners.keys() & above:
                    for result in partners[second]:
                        if result not in above:
                            self._link(node, result)
            if node not in self._derived:  # their loops would have loops without end
                for loop in self._selves.keys() & new:
                    self._link(node, self._reached(self._selves[loop], node))
            for user in tuple(self._users.get(node, ())):
                self._follow(user, new)
        return None

    def _follow(self, node: int, subsumers: set[int]) -> None:
        """Draw the consequences for a restriction of what its filler has turned out to be."""
        if not subsumers:
            return
        premises, chains = self._rules_of(self._restrictions[node][0])
        found = [table[filler] for table in premises for filler in table.keys() & subsumers]
        for further in self._restrictions.keys() & subsumers if chains else ():
            relation, filler = self._restrictions[further]
            found += [self._reached(result, filler) for result in chains.get(relation, ())]
        if _BOTTOM in subsumers:
            found.append(_BOTTOM)
        if chains:
            # The nearest step of a long chain brings all further ones with it.
            found.sort(key=lambda parent: -len(self._above.get(parent, ())))
        for parent in found:
            known = parent in self._above[node] or parent in self._pending.get(node, ())
            if parent != node and not known:
                self._link(node, parent)

    def _reached(self, relation: str, filler: int) -> int:
        """Return the restriction that a chain leads to. Its filler gets no ranges a second time."""
        node = self._node(("reached" if self._ranges else "some", relation, filler))
        if node not in self._restrictions:
            self._restrict(node, relation, filler)
            self._derived.add(node)
        return node

    def _make_disjoint(self, first: int, second: int, undo: list[Callable[[], object]]) -> None:
        self._conclude(first, second, _BOTTOM)
        undo.append(self._together[first][second].pop)
        seen, waiting = {first}, [first]
        while waiting:
            node = waiting.pop()
            if second in self._above[node]:
                self._link(node, _BOTTOM)
            else:
                waiting += (new := set(self._below[node]) - seen)
                seen |= new

    # Individuals. What lies within {i} is i, but only if it has a member at all. So this rule
    # holds only on the supposition that some class has one.

    def _settle_individuals(self) -> None:
        self._saturate()
        self._merge(self._individuals)
        for node in self._tied_classes():
            if not self._is_possible(node):
                self._link(node, _BOTTOM)
                self._run()
        self._has_ties = bool(self._tied())

    def _broken_by_individuals(self, changed: list[int]) -> str | None:
        if not self._tied():
            return None
        self._has_ties = True
        near = self._depending_on(changed)
        reaches_all = not near.isdisjoint(self._individuals)
        if reaches_all and (broken := self._merge(self._individuals, until_broken=True)):
            return broken
        suspects = (node for node in self._tied_classes() if reaches_all or node in near)
        return next((self._names[node] for node in suspects if not self._is_possible(node)), None)

    def _tied(self) -> set[int]:
        """Return the nodes that lie within an individual which is not known to lie within them."""
        return {
            node
            for one in self._individuals
            for node in _reach([one], self._below)
            if node not in self._above[one] and _BOTTOM not in self._above[node]
        }

    def _tied_classes(self) -> list[int]:
        nodes = self._depending_on(self._tied()) & self._names.keys()
        return sorted(node for node in nodes if _BOTTOM not in self._above[node])

    def _depending_on(self, nodes: Iterable[int]) -> set[int]:
        return _reach(nodes, self._below, self._users)

    def _is_possible(self, node: int) -> bool:
        with self._trial():
            self._merge([node])
            return all(_BOTTOM not in self._above[each] for each in (node, *self._individuals))

    @contextmanager
    def _supposing(self, key: str) -> Iterator[set[int]]:
        """Yield a class's subsumers, with all that follows if it has a member."""
        above = self._subsumers(key)
        if not self._has_ties:
            yield above
            return
        with self._trial():
            self._merge([self._named(key)])
            yield above

    def _merge(self, roots: Iterable[int], until_broken: bool = False) -> str | None:
        """Make each individual all that the members of ``roots``, which exist, require it to be."""
        while True:
            seen, waiting, links = set(roots), list(roots), []
            while waiting:
                above = self._above[node := waiting.pop()]
                links += [
                    (i, node) for i in self._individuals & above if node not in self._above[i]
                ]
                fillers = {self._restrictions[n][1] for n in self._restrictions.keys() & above}
                waiting += fillers - seen
                seen |= fillers
            if not links:
                return None
            for individual, node in links:
                self._link(individual, node)
            if broken := self._run(until_broken):
                return broken
            roots = {*roots, *self._individuals}

    @contextmanager
    def _trial(self) -> Iterator[list[Callable[[], object]]]:
        """Take back all that the block derives, unless it empties the list."""
        undo: list[Callable[[], object]] = []
        outer, self._undo = self._undo, undo
        try:
            yield undo
        finally:
            self._undo = outer
            self._queue.clear()
            self._pending.clear()
            for step in reversed(undo):
                step()


def can_infer(logic: Logic) -> bool:
    """Return whether the axioms can entail more than paths of a graph's edges do."""
    return bool(
        logic.definitions
        or logic.inclusions
        or logic.ranges
        or logic.disjoint
        or any(edge.origin in ("is_a", "part_of") for edge in logic.edges)
        or any(name == "part_of" and set(path) != {name} for path, name in logic.chains)
    )


def _reach(start: Iterable[int], *tables: Mapping[int, list[int]]) -> set[int]:
    reached, waiting = set(start), list(start)
    while waiting:
        node = waiting.pop()
        waiting += (new := {far for table in tables for far in table.get(node, ())} - reached)
        reached |= new
    return reached


def _conjuncts(expression: Expression) -> Sequence[Expression]:
    is_intersection = isinstance(expression, Compound) and expression.operator == "and"
    return expression[1] if is_intersection else [expression]


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would scan the growing sets over and over, and they hold no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
