"""The EL reasoner, against HermiT and against itself when axioms come one at a time."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hermit
from graph_checks import justified
from hexlearn import build_hex
from hexlearn.curation.review.safety import ScoredEdge, inferable, reasoner_of, safe_list
from hexlearn.graph.reasoning import Reasoner
from hexlearn_ontologies.records import NOTHING, Compound, Edge, Logic

BASE = "http://example.org/o#"
SIZE, WORLDS = 9, 40
RELATIONS = ("part_of", "within", "in", "r", "s")


def random_axioms(rng, world):
    """Return a small ontology in functional syntax. Worlds share relations, but no class."""
    classes = [f":w{world}c{number}" for number in range(SIZE)]

    def expression(depth):
        kind = rng.choice(["name", "some", "some", "and"]) if depth else "name"
        if kind == "some":
            return f"ObjectSomeValuesFrom(:{rng.choice(RELATIONS)} {expression(depth - 1)})"
        if kind == "and":
            inner = f"ObjectSomeValuesFrom(:{rng.choice(RELATIONS)} {expression(depth - 1)})"
            return f"ObjectIntersectionOf({rng.choice(classes)} {inner})"
        return rng.choice(classes)

    def restriction(filler):
        return f"ObjectSomeValuesFrom(:{rng.choice(RELATIONS)} {filler})"

    axioms = [f"Declaration(Class({name}))" for name in classes]
    for _ in range(5):  # a parent comes earlier, so that the stated edges form no cycle
        parent, child = sorted(rng.sample(classes, 2))
        axioms.append(f"SubClassOf({child} {parent})")
    for _ in range(7):
        parent, child = sorted(rng.sample(classes, 2))
        axioms.append(f"SubClassOf({child} {restriction(parent)})")
    for place in rng.sample(range(2, SIZE), 3):
        genus, filler = rng.choices(classes[:place], k=2)
        inner = restriction(restriction(filler) if rng.random() < 0.2 else filler)
        axioms.append(f"EquivalentClasses({classes[place]} ObjectIntersectionOf({genus} {inner}))")
    axioms.append(f"SubClassOf({restriction(expression(1))} {restriction(expression(1))})")
    pair = rng.sample(classes, 2)
    pair = map(restriction, pair) if rng.random() < 0.4 else pair
    return [*axioms, f"DisjointClasses({' '.join(pair)})"]


def document(axioms):
    about_relations = [
        *(f"Declaration(ObjectProperty(:{name}))" for name in RELATIONS),
        "TransitiveObjectProperty(:part_of)",
        "SubObjectPropertyOf(:within :part_of)",
        "SubObjectPropertyOf(ObjectPropertyChain(:in :part_of) :in)",
        "SubObjectPropertyOf(ObjectPropertyChain(:r :r :within) :s)",
        "SubObjectPropertyOf(:r :s)",
    ]
    body = "\n".join([*about_relations, *axioms])
    return f"Prefix(:=<{BASE}>)\nOntology(<http://example.org/o>\n{body}\n)\n"


def owl(row, graph):
    source, target = (f"<{graph.labels[end]}>" for end in row[1:3])
    if row.kind == "exclusion":
        return f"DisjointClasses({source} {target})"
    target = f"ObjectSomeValuesFrom(:part_of {target})" if row.part_of else target
    return f"SubClassOf({source} {target})"


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """Random ontologies as one graph, with HermiT's classes for them and for some questions."""
    pytest.importorskip("pyhornedowl")
    rng, folder = random.Random(0), tmp_path_factory.mktemp("worlds")
    axioms = [axiom for world in range(WORLDS) for axiom in random_axioms(rng, world)]
    (folder / "worlds.ofn").write_text(document(axioms))
    graph = build_hex(folder / "worlds.ofn").facts
    assert len(graph.labels) == SIZE * WORLDS
    families = [
        [place for place, key in enumerate(graph.labels) if key.startswith(f"{BASE}w{world}c")]
        for world in range(WORLDS)
    ]
    pairs = [tuple(rng.sample(family, 2)) for family in families for _ in range(4)]
    questions = [
        axiom
        for a, b in pairs
        for first, second in [(f"<{graph.labels[a]}>", f"<{graph.labels[b]}>")]
        for axiom in (
            f"SubClassOf(:both{a}_{b} ObjectIntersectionOf({first} {second}))",
            f"EquivalentClasses(:inside{b} ObjectSomeValuesFrom(:part_of {second}))",
        )
    ]
    (folder / "asked.ofn").write_text(document([*axioms, *questions]))
    return folder, axioms, graph, families, pairs, hermit.classify(folder / "asked.ofn")


def test_subsumption_and_satisfiability_agree_with_hermit(worlds):
    *_, graph, _, _, above = worlds
    reasoner, labels, inferred, empty = reasoner_of(graph), set(graph.labels), 0, 0
    for label in graph.labels:
        ours, theirs = reasoner.superclasses(label), above[label] | {label}
        assert (NOTHING in ours) == (NOTHING in theirs), label
        empty += NOTHING in ours
        if NOTHING not in ours:
            assert ours == theirs & labels, label
            inferred += sum(not graph.entails(label, parent) for parent in ours)
    assert inferred > 5 and 10 < empty < len(labels) / 2


def test_parts_and_disjointness_agree_with_hermit(worlds):
    *_, graph, _, pairs, above = worlds
    labels = graph.labels
    disjoint = [NOTHING in above[f"{BASE}both{a}_{b}"] for a, b in pairs]
    assert inferable(graph, "exclusion", np.array(pairs)).tolist() == disjoint
    pairs = [(a, b) for a, b in pairs if NOTHING not in above[labels[a]]]
    for part_of in (False, True):
        implied = [
            (f"{BASE}inside{b}" if part_of else labels[b]) in above[labels[a]] for a, b in pairs
        ]
        marks = np.full(len(pairs), part_of)
        assert inferable(graph, "implication", np.array(pairs), marks).tolist() == implied
    assert any(disjoint) and any(implied) and not all(disjoint) and not all(implied)


def test_reason_adds_what_hermit_infers(worlds):
    folder, *_, above = worlds
    graph = build_hex(folder / "worlds.ofn", reason=True, relations="is_a", exclusions="declared")
    sound = {key for key in graph.labels if NOTHING not in above[key]}
    plain = {
        key for key in sound if not any(key in above[one] for one in above[key] & sound - {key})
    }
    for label in (key for key in plain if above[key] & sound <= plain):
        ours = {graph.labels[place] for place in graph.ancestors[[graph.index[label]]].indices}
        assert ours == above[label] & sound | {label}
    assert "entailed" in graph.asserted_implications.names


def test_hermit_finds_no_class_broken_by_a_whole_safe_list(worlds):
    folder, axioms, graph, families, _, above = worlds
    rng = random.Random(1)
    offered = {
        kind: [
            ScoredEdge(
                kind, *rng.sample(family, 2), 0.5, kind == "implication" and rng.random() < 0.3
            )
            for _ in range(6)
            for family in families
        ]
        for kind in ("implication", "exclusion")
    }
    listed = safe_list(graph, offered, 10_000)
    assert {row.kind for row in listed} == set(offered) and len(listed) > 2 * WORLDS
    (folder / "after.ofn").write_text(document([*axioms, *(owl(row, graph) for row in listed)]))
    after = hermit.classify(folder / "after.ofn")
    assert [key for key in graph.labels if NOTHING in after[key] - above[key]] == []


NAMES = "abcdef"
names, relations = st.sampled_from(NAMES), st.sampled_from(["part_of", "r"])
expressions = st.recursive(
    names,
    lambda inner: (
        st.builds(Compound, st.just("some"), st.tuples(inner), relations)
        | st.builds(Compound, st.sampled_from(["and", "or"]), st.tuples(inner, inner))
        | st.builds(Compound, st.just("not"), st.tuples(inner))
    ),
    max_leaves=3,
)
logics = st.builds(
    Logic,
    definitions=st.lists(st.tuples(names, expressions), max_size=4),
    inclusions=st.lists(st.tuples(expressions, expressions), max_size=2),
    chains=st.lists(st.tuples(st.lists(relations, min_size=1, max_size=2), relations), max_size=2),
    ranges=st.lists(st.tuples(relations, names), max_size=1),
)
edges = st.builds(Edge, names, names, st.sampled_from(["is_a", "is_a", "part_of", "disjoint_from"]))


def answers(reasoner):
    return {name: reasoner.superclasses(name) for name in NAMES}


def afresh(axioms, logic):
    disjoint = [edge[:2] for edge in axioms if edge.origin == "disjoint_from"]
    return Reasoner([edge for edge in axioms if edge.origin != "disjoint_from"], disjoint, logic)


@settings(max_examples=100)
@given(logics, st.lists(st.tuples(edges, st.booleans()), max_size=8))
def test_adding_one_at_a_time_is_starting_afresh_and_a_refusal_leaves_no_trace(logic, steps):
    reasoner, kept = Reasoner([], [], logic), []
    for edge, keep in steps:
        before, after = answers(afresh(kept, logic)), answers(afresh([*kept, edge], logic))
        broken = {name for name in NAMES if NOTHING in after[name] - before[name]}
        found = reasoner.add(edge, keep=keep)
        assert (found is not None) == bool(broken)
        kept += [edge] * (keep and not broken)
    assert answers(reasoner) == answers(afresh(kept, logic))
    for first, second in itertools.combinations(NAMES[:3], 2):
        both = [*kept, Edge("both", first, "is_a"), Edge("both", second, "is_a")]
        empty = NOTHING in afresh(both, logic).superclasses("both")
        assert reasoner.are_disjoint(first, second) == empty


def test_what_lies_outside_el_is_never_concluded_from():
    two_legs = Compound("count", ("leg",), "has")
    logic = Logic(
        definitions=(
            ("biped", Compound("and", ("animal", two_legs))),
            ("odd", Compound("and", ("animal", Compound("other")))),
            ("legged", Compound("some", ("leg",), "has")),
        ),
        ranges=(("has", "thing"),),
        inclusions=((Compound("some", ("thing",), "has"), "owner"),),
    )
    reasoner = Reasoner([Edge("ant", "animal", "is_a"), Edge("ant", "leg", "has")], [], logic)
    assert reasoner.superclasses("ant") == {"ant", "animal", "legged", "owner"}
    assert reasoner.superclasses("biped") == {"biped", "animal", "legged", "owner"}


def test_unsatisfiable_classes_are_justified(tmp_path):
    rng, path = random.Random(1), tmp_path / "worlds.ofn"
    path.write_text(document([a for world in range(WORLDS) for a in random_axioms(rng, world)]))
    assert len(justified(build_hex(path, exclusions="declared"))) > 10
