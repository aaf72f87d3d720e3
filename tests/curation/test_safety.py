import itertools

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hexlearn import HexGraph
from hexlearn.curation.review.safety import ScoredEdge, safe_list
from synthetic import graphs


def logic(graph, rows):
    """Return, by networkx, each label's ancestors and the exclusions; None for a cycle."""
    links = networkx.DiGraph(graph.asserted_implications.pairs.tolist())
    links.add_nodes_from(range(len(graph.labels)))
    links.add_edges_from(row[1:3] for row in rows if row.kind == "implication")
    if not networkx.is_directed_acyclic_graph(links):
        return None
    exclusions = graph.asserted_exclusions.pairs.tolist()
    exclusions += [row[1:3] for row in rows if row.kind == "exclusion"]
    return {label: {label} | networkx.descendants(links, label) for label in links}, exclusions


def ranked(rows):
    rows = sorted(rows, key=lambda row: -row.confidence)
    return {
        kind: [row for row in rows if row.kind == kind] for kind in ("implication", "exclusion")
    }


candidates = st.lists(
    st.builds(
        lambda kind, pair, confidence: ScoredEdge(kind, *pair, confidence),
        st.sampled_from(["implication", "exclusion"]),
        st.sampled_from(list(itertools.permutations(range(7), 2))),
        st.floats(0.3, 1),
    ),
    max_size=30,
)


@settings(max_examples=300)
@given(graphs(), candidates, st.integers(1, 12))
def test_the_whole_list_can_be_accepted_and_no_row_follows_from_the_rest(graph, rows, top):
    listed = safe_list(graph, ranked(rows), top)
    assert len(listed) <= top
    assert [row.confidence for row in listed] == sorted(
        (row.confidence for row in listed), reverse=True
    )
    above, exclusions = logic(graph, listed)
    assert not any({a, b} <= labels for labels in above.values() for a, b in exclusions)
    for row in listed:
        above, exclusions = logic(graph, [other for other in listed if other is not row])
        if row.kind == "implication":
            assert row.target not in above[row.source]
        else:
            covering = set(itertools.product(above[row.source], above[row.target]))
            assert not any((a, b) in covering or (b, a) in covering for a, b in exclusions)


GRAPH = HexGraph.from_edges([("b", "c")], labels="abcd")


@pytest.mark.parametrize(
    ("kind", "blunt", "sharp"), [("implication", (0, 2), (0, 1)), ("exclusion", (1, 3), (2, 3))]
)
def test_the_specific_parent_and_the_general_exclusion_win_unless_far_less_likely(
    kind, blunt, sharp
):
    first = ScoredEdge(kind, *blunt, 0.9)
    close, remote = ScoredEdge(kind, *sharp, 0.7), ScoredEdge(kind, *sharp, 0.1)
    assert safe_list(GRAPH, ranked([first, close]), 5) == [close]
    assert safe_list(GRAPH, ranked([first, remote]), 5) == [first]


def test_confidence_alone_decides_between_the_kinds():
    flat = HexGraph.from_edges(labels=map(str, range(80)))
    implications = [ScoredEdge("implication", 2 * i, 2 * i + 1, 0.9) for i in range(20)]
    exclusions = [ScoredEdge("exclusion", 2 * i, 2 * i + 1, 0.1) for i in range(20, 40)]
    for top, expected in ((12, 0), (23, 3)):
        kinds = [row.kind for row in safe_list(flat, ranked(implications + exclusions), top)]
        assert (len(kinds), kinds.count("exclusion")) == (top, expected)
