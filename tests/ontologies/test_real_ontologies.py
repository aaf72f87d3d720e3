import pytest

from graph_checks import counts, stated
from hexlearn import build_hex


def build(path, **options):
    if ".ofn" in path.name:
        pytest.importorskip("pyhornedowl")
    return build_hex(path, **options)


def test_the_gene_ontology(real_data):
    graph = build(real_data / "go/go-2019.obo.gz", exclusions="declared")
    assert (len(graph.labels), len(graph.implications)) == (45_013, 81_816)
    assert (len(graph.asserted_exclusions), counts(graph)["is_a_exclusions"]) == (26, 4)
    assert len(graph.is_a.asserted_exclusions) == 30
    assert len(build_hex(graph, relations="is_a").implications) == 77_189


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("go/goslim_generic.obo", 149),
        ("ontologies/cl-edit.ofn.gz", 3_891),
        ("ontologies/physh-skos.ttl.gz", 3_925),
        ("ontologies/pizza.owl", 99),
        ("ontologies/so-2012.obo.gz", 1_951),
        ("ontologies/so-2024.obo.gz", 2_404),
        ("funcat/funcat-2.1_scheme", 1_362),
        ("text/hallmarks/hierarchy.tsv", 37),
    ],
)
def test_it_builds(real_data, name, labels):
    graph = build(real_data / name)
    assert len(graph.labels) == labels
    assert graph.implications
    assert graph.exclusions


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(
            ("go-nucleus.obo", f"go-nucleus.{end}")
            for end in ("owl.gz", "owl.ttl.gz", "ofn", "json.gz")
        ),
        *(("pato-simple.obo.gz", f"pato-simple.{end}") for end in ("owl.gz", "json.gz")),
        ("../funcat/funcat-2.1_scheme", "../funcat/funcat-2.1_scheme.xml"),
    ],
)
def test_formats_agree(real_data, first, second):
    expected, graph = (build(real_data / "ontologies" / name) for name in (first, second))
    holds_exclusions = ".json" not in second
    assert stated(graph) == {
        edge for edge in stated(expected) if holds_exclusions or "|" not in edge
    }
    assert graph.aliases == expected.aliases
    assert sorted(graph.terms) == sorted(expected.terms)
