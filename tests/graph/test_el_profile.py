"""The corners of OWL 2 EL, of OBO and of long chains, and what the reasoner says it cannot use."""

import random
import time

import pytest
import rdflib

import hermit
from graph_checks import justified
from hexlearn import build_hex
from hexlearn.curation.review.safety import ScoredEdge, reasoner_of, unsafe
from hexlearn.graph.coverage import unused_note
from hexlearn_ontologies.records import NOTHING, Edge

pyhornedowl = pytest.importorskip("pyhornedowl")

BASE, OBO = "http://e.org/", "http://purl.obolibrary.org/obo/"
XSD = "<http://www.w3.org/2001/XMLSchema#integer>"
# In each, "A is_a B" makes a class unsatisfiable.
BREAKING = {
    "self": "SubClassOf(:A ObjectHasSelf(:r)) ObjectPropertyDomain(:r :C) DisjointClasses(:B :C)",
    "own range": "SubClassOf(:A ObjectHasSelf(:r)) ObjectPropertyRange(:r :C) "
    "DisjointClasses(:B :C)",
    "value": "SubClassOf(:A ObjectHasValue(:r :i)) EquivalentClasses(:C ObjectHasValue(:r :i)) "
    "DisjointClasses(:B :C)",
    "value's domain": "SubClassOf(:A ObjectHasValue(:r :i)) ObjectPropertyDomain(:r :C) "
    "DisjointClasses(:B :C)",
    "value's class": "SubClassOf(:A ObjectHasValue(:r :i)) ClassAssertion(:C :i) "
    "DisjointClasses(:B ObjectSomeValuesFrom(:r :C))",
    "two ranges": "SubClassOf(:A ObjectHasValue(:r :i)) SubClassOf(:B ObjectHasValue(:s :i)) "
    "ObjectPropertyRange(:r :C) ObjectPropertyRange(:s :D) DisjointClasses(:C :D)",
    "one of": "SubClassOf(:A ObjectOneOf(:i)) SubClassOf(:B ObjectOneOf(:j)) "
    "DifferentIndividuals(:i :j)",
    "reflexive": "ReflexiveObjectProperty(:r) SubClassOf(:A :C) "
    "DisjointClasses(:B ObjectSomeValuesFrom(:r :C))",
    "range": "ObjectPropertyRange(:r ObjectIntersectionOf(:C :T)) DisjointClasses(:C :D) "
    "SubClassOf(ObjectIntersectionOf(:A :B) ObjectSomeValuesFrom(:r :D))",
    "data": f'SubClassOf(:A DataHasValue(:d "1"^^{XSD})) DataPropertyDomain(:d :C) '
    "DisjointClasses(:B :C)",
}


def document(axioms, classes="ABCDT"):
    declared = [f"Declaration(Class(:{name}))" for name in classes]
    declared += [f"Declaration(ObjectProperty(:{name}))" for name in "rs"]
    declared += ["Declaration(DataProperty(:d))"]
    declared += [f"Declaration(NamedIndividual(:{name}))" for name in "ij"]
    return f"Prefix(:=<{BASE}>)\nOntology(<{BASE}o>\n{' '.join(declared)}\n{axioms}\n)\n"


def graph_of(folder, name, text, **options):
    (folder / name).write_text(text)
    return build_hex(folder / name, exclusions="declared", **options)


def harm(graph, source, target):
    return unsafe(graph, [ScoredEdge("implication", graph.index[source], graph.index[target], 1)])[
        0
    ]


@pytest.mark.parametrize("syntax", ["ofn", "rdf"])
@pytest.mark.parametrize("case", BREAKING)
def test_an_is_a_that_breaks_an_el_axiom_is_refused(tmp_path, case, syntax):
    text = document(BREAKING[case])
    if syntax == "rdf":
        text = pyhornedowl.open_ontology_from_string(text, "ofn").save_to_string("rdf")
        assert rdflib.Graph().parse(data=text, format="xml")
    graph = graph_of(tmp_path, f"o.{syntax}", text)
    assert "unsatisfiable" in harm(graph, f"{BASE}A", f"{BASE}B")
    assert harm(graph, f"{BASE}A", f"{BASE}T") is None
    assert unused_note(graph) == []


def test_two_relations_with_one_local_name_stay_apart(tmp_path):
    other = "SubClassOf(:A ObjectSomeValuesFrom(<http://f.org/r> :C)) SubClassOf(:A :T)"
    own = "EquivalentClasses(:D ObjectIntersectionOf(:T ObjectSomeValuesFrom(:r :C))) "
    own += "DisjointClasses(:B :D)"
    together = graph_of(tmp_path, "both.ofn", document(f"{other} {own}"))
    for name, axioms in (("own.ofn", own), ("other.ofn", other)):
        (tmp_path / name).write_text(document(axioms))
    merged = build_hex([tmp_path / "own.ofn", tmp_path / "other.ofn"]).facts
    assert [harm(graph, f"{BASE}A", f"{BASE}B") for graph in (together, merged)] == [None, None]
    by_word = build_hex(tmp_path / "both.ofn", relations="r")
    assert by_word.entails(f"{BASE}A", f"{BASE}C") and by_word.entails(f"{BASE}D", f"{BASE}C")


def stanzas(*terms):
    return "".join(f"\n[Term]\nid: {term}\n" for term in terms)


@pytest.mark.parametrize(
    ("relation", "typedef", "iri"),
    [
        ("RO:0002162", "name: in taxon", f"{OBO}RO_0002162"),
        ("in_taxon", "xref: RO:0002162", f"{OBO}RO_0002162"),
        ("in_taxon", "name: in taxon", f"{OBO}x#in_taxon"),
    ],
)
def test_the_header_of_an_obo_file_binds_the_reasoner(tmp_path, relation, typedef, iri):
    fly, mouse = (f"ObjectSomeValuesFrom(<{iri}> <{OBO}X_{number}>)" for number in (4, 5))
    header = f"ontology: x\nowl-axioms: Ontology(\\nDisjointClasses({fly} {mouse})\\n)\n"
    cells = (f"X:{n}\nrelationship: {relation} X:{n + 3}" for n in (1, 2))
    text = header + stanzas(*cells, "X:4", "X:5") + f"\n[Typedef]\nid: {relation}\n{typedef}\n"
    graph = graph_of(tmp_path, "x.obo", text)
    assert "X:1 unsatisfiable" in harm(graph, "X:1", "X:2")
    assert unused_note(graph) == []
    broken = graph_of(tmp_path, "x.obo", text.replace("Classes(", "Classes(("))
    assert "not valid OWL" in str(unused_note(broken)[0])


def test_an_annotation_does_not_silence_the_relation_of_its_name(tmp_path):
    text = stanzas(
        "X:0",
        "X:1\nis_a: X:0\nrelationship: has_part X:3",
        "X:2\nintersection_of: X:0\nintersection_of: has_part X:3",
        "X:3\nproperty_value: has_part X:0",
        "X:4\nis_a: X:0\nproperty_value: has_part X:3",
    )
    graph = graph_of(tmp_path, "x.obo", text, reason=True)
    assert graph.entails("X:1", "X:2") and not graph.entails("X:4", "X:2")
    assert graph.spell(graph.links["has_part"]) == (("X:1", "X:3"), ("X:2", "X:3"))


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("o.ofn", document("SubClassOf(:A ObjectAllValuesFrom(:r :B))"), "'only'"),
        ("o.ofn", document("SubClassOf(:A ObjectUnionOf(:B :C))"), "a union"),
        ("o.ofn", document("InverseObjectProperties(:r :s)"), "InverseObjectProperties"),
        ("o.ofn", document("FunctionalDataProperty(:d)"), "FunctionalDataProperty"),
        ("o.obo", stanzas("X:1") + "\n[Typedef]\nid: r\nis_symmetric: true\n", "symmetric"),
        ("o.obo", "import: http://e.org/absent.owl\n" + stanzas("X:1"), "1 import"),
    ],
    ids=range(6),
)
def test_what_the_reasoner_cannot_use_is_named(tmp_path, name, text, kind):
    (note,) = unused_note(graph_of(tmp_path, name, text))
    assert kind in str(note) and note.count == 1


@pytest.mark.parametrize("about_part_of", ["", "range: X:0\n"])
def test_a_long_chain_of_parts_is_classified_quickly(tmp_path, about_part_of):
    links = (f"X:{n}\nis_a: X:0\nrelationship: part_of X:{n - 1}" for n in range(2, 601))
    inner = "X:inner\nintersection_of: X:0\nintersection_of: part_of X:1"
    text = stanzas("X:0", "X:1", inner, *links) + f"\n[Typedef]\nid: part_of\n{about_part_of}"
    start = time.process_time()
    graph = graph_of(tmp_path, "x.obo", text, reason=True)
    assert graph.is_a.entails("X:600", "X:inner")
    assert time.process_time() - start < 10  # the cube of the length took minutes


def random_world(rng, world):
    """Individuals, loops and ranges. No individual gets a class that could make it impossible."""
    classes = [f":w{world}c{number}" for number in range(6)]
    relations, individuals = ([f":w{world}{name}" for name in names] for names in ("rs", "ij"))

    def expression(depth=1):
        relation, individual = rng.choice(relations), rng.choice(individuals)
        inner = expression(depth - 1) if depth else rng.choice(classes)
        choices = [
            *rng.choices(classes, k=3),
            f"ObjectSomeValuesFrom({relation} {inner})",
            f"ObjectHasValue({relation} {individual})",
            f"ObjectSomeValuesFrom({relation} "
            f"ObjectIntersectionOf({inner} ObjectOneOf({individual})))",
            f"ObjectHasSelf({relation})",
        ]
        return rng.choice(choices)

    axioms = [f"Declaration(Class({name}))" for name in classes]
    axioms += [f"SubClassOf({name} {expression()})" for name in rng.choices(classes, k=7)]
    for name in rng.sample(classes, 3):
        axioms.append(
            f"SubClassOf(ObjectIntersectionOf({rng.choice(classes)} {expression()}) {name})"
        )
    optional = [
        f"ObjectPropertyRange({relations[0]} {rng.choice(classes)})",
        f"ObjectPropertyDomain({rng.choice(relations)} {rng.choice(classes)})",
        f"SubObjectPropertyOf({relations[0]} {relations[1]})",
    ]
    axioms += [*rng.sample(optional, 2), f"DisjointClasses({' '.join(rng.sample(classes, 2))})"]
    return classes, "\n".join(axioms)


def test_individuals_loops_and_ranges_agree_with_hermit(tmp_path):
    rng = random.Random(0)
    worlds = [random_world(rng, world) for world in range(60)]
    added = [rng.sample(classes, 2) for classes, _ in worlds]
    # Each world twice, the second time with one more axiom.
    later = [
        f"{axioms} SubClassOf({a} {b})".replace(":w", ":v")
        for (_, axioms), (a, b) in zip(worlds, added, strict=True)
    ]
    (tmp_path / "all.ofn").write_text(document("\n".join([*(w[1] for w in worlds), *later]), ""))
    above, refused = hermit.classify(tmp_path / "all.ofn"), 0
    for (classes, axioms), edge in zip(worlds, added, strict=True):
        graph = graph_of(tmp_path, "one.ofn", document(axioms, ""))
        reasoner = reasoner_of(graph)
        for label in graph.labels:
            ours, theirs = reasoner.superclasses(label), above[label] | {label}
            assert (NOTHING in ours) == (NOTHING in theirs), label
            assert NOTHING in ours or ours & graph.index.keys() == theirs & graph.index.keys()
        iris = [BASE + name[1:] for name in classes]
        breaks = any(NOTHING in above[iri.replace("/w", "/v")] - above[iri] for iri in iris)
        ends = (graph.aliases.get(BASE + name[1:], BASE + name[1:]) for name in edge)
        assert (reasoner.add(Edge(*ends, "is_a")) is not None) == breaks, edge
        refused += breaks
    assert 5 < refused < 55


@pytest.mark.parametrize("case", BREAKING)
def test_every_corner_is_justified(tmp_path, case):
    text = document(f"{BREAKING[case]} SubClassOf(:A :B) SubClassOf(:A :T)")
    axioms = justified(graph_of(tmp_path, "o.ofn", text))[f"{BASE}A"]
    assert "'A' is_a 'B'" in axioms and "'A' is_a 'T'" not in axioms


def test_random_worlds_with_individuals_are_justified(tmp_path):
    rng = random.Random(1)
    texts = [document(random_world(rng, 0)[1], "") for _ in range(40)]
    assert sum(len(justified(graph_of(tmp_path, "o.ofn", text))) for text in texts) > 10


def test_a_justification_is_spelled_path_by_path(tmp_path):
    text = document(
        "SubClassOf(:A :B) SubClassOf(:A ObjectSomeValuesFrom(:r :T)) SubClassOf(:B :C) "
        "EquivalentClasses(:D ObjectIntersectionOf(:C ObjectSomeValuesFrom(:s :T))) "
        "SubObjectPropertyOf(:r :s) DisjointClasses(:A :D)"
    )
    assert justified(graph_of(tmp_path, "o.ofn", text))[f"{BASE}A"] == [
        "'A' is_a 'B'",
        "'B' is_a 'C'",
        "'A' r 'T'",
        "r implies s",
        "'D' equivalent_to ('C' and (s some 'T'))",
        "'A' disjoint_from 'D'",
    ]
