import numpy as np
from hypothesis import given

from hexlearn import HexGraph, build_hex
from hexlearn.curation.exclusions import exclusion_reasons, score_exclusions
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.graph.edges import as_pairs
from synthetic import graphs


def family(parent, *children):
    return [(child, parent) for child in children]


def ranked(graph):
    scored = score_exclusions(GraphContext(graph.facts))
    order = np.argsort(-scored.confidences, kind="stable")
    pairs = [{graph.labels[label] for label in pair} for pair in scored.pairs[order]]
    return pairs, scored.confidences[order]


def reasons(graph, first, second):
    pair = as_pairs([(graph.index[first], graph.index[second])])
    return exclusion_reasons(GraphContext(graph.facts), pair)[0]


def test_a_known_contrast_is_listed_and_plain_siblings_are_not():
    graph = HexGraph.from_edges(family("paint", "toxic paint", "non-toxic paint", "red paint"))
    assert ranked(graph)[0] == [{"toxic paint", "non-toxic paint"}]
    said = reasons(graph, "toxic paint", "non-toxic paint")
    assert '"non toxic" against "toxic"' in said.supporting[0]
    assert said.group == 'names differ by "non-"'
    assert "no known contrast" in reasons(graph, "toxic paint", "red paint").opposing[0]


def test_a_contrast_is_learned_from_the_ontologys_own_axioms():
    edges = family("gate", "zig gate", "zag gate") + family("road", "zig road", "zag road")
    assert ranked(HexGraph.from_edges(edges))[0] == []
    graph = HexGraph.from_edges(edges, [("zig gate", "zag gate")])
    assert ranked(graph)[0] == [{"zig road", "zag road"}]
    assert reasons(graph, "zig road", "zag road").precedents == ("zag gate disjoint_from zig gate",)


def test_a_contrast_whose_pairs_overlap_here_counts_for_less():
    edges = [
        edge
        for thing in ("tea", "wine", "soup")
        for edge in family(thing, f"mature {thing}", f"immature {thing}")
    ]
    mixed = HexGraph.from_edges([*edges, ("blend", "mature tea"), ("blend", "immature tea")])
    pairs, confidences = ranked(mixed)
    assert {"mature tea", "immature tea"} not in pairs
    assert confidences[0] < ranked(HexGraph.from_edges(edges))[1].min()
    assert "1 of the 3 pairs" in reasons(mixed, "mature wine", "immature wine").opposing[0]


def test_stated_opposites_are_listed_whatever_their_names(tmp_path):
    (tmp_path / "o.obo").write_text(
        "[Term]\nid: T:1\nname: mood\n\n[Term]\nid: T:2\nname: glad\nis_a: T:1\n"
        "relationship: is_opposite_of T:3\n\n[Term]\nid: T:3\nname: glum\nis_a: T:1\n\n"
        "[Term]\nid: T:4\nname: calm\nis_a: T:1\n"
    )
    graph = build_hex(tmp_path / "o.obo")
    assert ranked(graph)[0] == [{"T:2", "T:3"}]
    assert "opposites" in reasons(graph, "T:3", "T:2").supporting[0]


def test_one_odd_sibling_says_nothing_of_a_large_family():
    rest = [
        f"{word} process"
        for word in ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "zeta"]
    ]
    edges = family("process", "phase", *rest)
    assert ranked(HexGraph.from_edges(edges, [("phase", each) for each in rest]))[0] == []


def test_the_pair_that_completes_a_declared_family_is_listed():
    members = ["ab", "cd", "ef", "gh", "ij"]
    declared = [(a, b) for a in members for b in members if a < b]
    graph = HexGraph.from_edges(family("top", *members), declared[1:])
    assert ranked(graph)[0] == [set(declared[0])]


def test_rivals_of_the_same_terms_need_not_be_disjoint_from_each_other():
    members = ["ab", "cd", "ef", "gh"]
    declared = [(a, b) for a in members[:2] for b in members[2:]]
    assert ranked(HexGraph.from_edges(family("top", *members), declared))[0] == []


def test_what_concerns_two_places_may_concern_both():
    wheels = family("wheel", "left wheel", "right wheel")
    faults = family("rust", "rust of the left door", "rust of the right door")
    others = [(f"rust of the {part}", "rust") for part in ("roof", "sill", "boot")]
    graph = HexGraph.from_edges(wheels + faults + others)
    pairs, confidences = ranked(graph)
    assert pairs[0] == {"left wheel", "right wheel"}
    assert confidences[0] > 0.75
    assert confidences[1] < 0.6
    assert "may concern both" in reasons(graph, *sorted(pairs[1])).opposing[0]


def test_a_common_part_does_not_hide_an_exclusion(tmp_path):
    (tmp_path / "o.obo").write_text(
        "[Term]\nid: T:1\nname: left room\n\n[Term]\nid: T:2\nname: right room\n\n"
        "[Term]\nid: T:3\nname: wall\nrelationship: part_of T:1\nrelationship: part_of T:2\n"
    )
    assert ranked(build_hex(tmp_path / "o.obo"))[0] == [{"T:1", "T:2"}]


@given(graphs())
def test_no_candidate_is_known_or_impossible(graph):
    for pair in ranked(graph)[0]:
        more = HexGraph.from_edges(graph.implications, [*graph.exclusions, tuple(pair)])
        assert more.notes == ()
        assert not graph.excludes(as_pairs([[graph.index[label] for label in pair]]))[0]
