from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn import HexGraph, build_hex
from hexlearn.constraints.holdout import hold_out_folds
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.hidden_edges import hide
from hexlearn.curation.review.safety import facts_of
from hexlearn.curation.signals.disjointness import (
    DisjointnessPrior,
    exclusion_reasons,
    shipped_prior,
)
from hexlearn.curation.signals.exclusions import score_exclusions
from hexlearn.curation.text.oppositions import MinimalPairs, function_words, oppositions
from hexlearn.curation.text.term_text import TermText
from hexlearn.graph.edges import as_pairs

WORDS = ["polar", "nonpolar", "non", "apolar", "cell", "mature", "immature", "odorless", "odorous"]
names = st.lists(st.sampled_from(WORDS), max_size=3).map(tuple)


def context_of(graph):
    """An ontology's exclusions need no geometry."""
    return RankingContext(facts_of(graph), None, None, TermText(graph.terms, True), None)


def family(parent, *children):
    return [(child, parent) for child in children]


def ranked(graph, prior=None, trials=()):
    scored, report, notes = score_exclusions(context_of(graph), trials, prior=prior)
    order = np.argsort(-scored.confidences, kind="stable")
    pairs = [{graph.labels[label] for label in pair} for pair in scored.pairs[order]]
    return pairs, scored.confidences[order], report, notes


def reasons(graph, first, second):
    pair = as_pairs([(graph.index[first], graph.index[second])])
    return exclusion_reasons(context_of(graph), pair)[0]


@given(st.lists(names, unique=True, max_size=12))
def test_minimal_pairs_are_those_that_comparing_all_names_finds(names):
    expected = {}
    for first, one in enumerate(names):
        for second, other in enumerate(names[:first]):
            assert oppositions(one, other) == oppositions(other, one)
            for key in oppositions(one, other):
                expected.setdefault(key, []).append([second, first])
    for key, pairs in expected.items():
        assert MinimalPairs(names).of(key).tolist() == sorted(pairs)


def test_function_words_are_found_in_any_language():
    names = [[kind, "de", place] for kind in ("vin", "eau") for place in ("rose", "mer", "table")]
    assert function_words(names) == {"de"}


def test_a_known_contrast_is_listed_and_plain_siblings_are_not():
    graph = HexGraph.from_edges(family("paint", "toxic paint", "non-toxic paint", "red paint"))
    pairs, confidences, report, notes = ranked(graph)
    assert pairs == [{"toxic paint", "non-toxic paint"}]
    assert 0.1 < confidences[0] <= 0.5
    assert (report.method, notes) == ("uncalibrated", ())
    assert '"non-"' in reasons(graph, "toxic paint", "non-toxic paint").supporting[0]
    assert "no known contrast" in reasons(graph, "toxic paint", "red paint").opposing[-1]


def test_without_evidence_none_is_listed_and_a_note_says_why():
    graph = HexGraph.from_edges(
        family("enzyme", "hydrolase", "lyase")
        + family("hydrolase", "lipase", "amylase", "protease")
        + family("lyase", "aldolase", "fumarase", "enolase")
    )
    pairs, _, _, (note,) = ranked(graph)
    assert pairs == []
    assert note.code == "no_exclusion_evidence"


def test_a_contrast_is_learned_from_the_ontologys_own_axioms():
    edges = family("gate", "zig gate", "zag gate") + family("road", "zig road", "zag road")
    prior = replace(shipped_prior(), oppositions={})
    assert ranked(HexGraph.from_edges(edges), prior)[0] == []
    graph = HexGraph.from_edges(edges, [("zig gate", "zag gate")])
    assert ranked(graph, prior)[0] == [{"zig road", "zag road"}]
    assert reasons(graph, "zig road", "zag road").precedents == ("zag gate disjoint_from zig gate",)


def test_a_contrast_whose_pairs_overlap_here_counts_for_less():
    edges = [
        edge
        for thing in ("tea", "wine", "soup")
        for edge in family(thing, f"mature {thing}", f"immature {thing}")
    ]
    mixed = HexGraph.from_edges([*edges, ("blend", "mature tea"), ("blend", "immature tea")])
    pairs, confidences, *_ = ranked(mixed)
    assert {"mature tea", "immature tea"} not in pairs
    assert confidences[0] < ranked(HexGraph.from_edges(edges))[1].min() / 2
    assert "1 of the 3 pair(s)" in reasons(mixed, "mature wine", "immature wine").opposing[0]


def test_stated_opposites_are_listed_whatever_their_names(tmp_path):
    (tmp_path / "o.obo").write_text(
        "[Term]\nid: T:1\nname: mood\n\n[Term]\nid: T:2\nname: glad\nis_a: T:1\n"
        "relationship: is_opposite_of T:3\n\n[Term]\nid: T:3\nname: glum\nis_a: T:1\n\n"
        "[Term]\nid: T:4\nname: calm\nis_a: T:1\n"
    )
    graph = build_hex(tmp_path / "o.obo")
    assert ranked(graph, DisjointnessPrior({}, {}, 0.0))[0] == [{"T:2", "T:3"}]
    assert "opposites" in reasons(graph, "T:3", "T:2").supporting[0]


def test_one_odd_sibling_says_nothing_of_a_large_family():
    rest = [
        f"{word} process"
        for word in ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "zeta"]
    ]
    edges = family("process", "phase", *rest)
    assert ranked(HexGraph.from_edges(edges, [("phase", each) for each in rest]))[0] == []


def test_an_ontology_that_declares_much_gets_a_calibrated_ranker():
    groups = {
        top: [f"{top} {word}" for word in ["ab", "cd", "ef", "gh", "ij"]] for top in "pqrstuvw"
    }
    edges = [edge for top, members in groups.items() for edge in family(top, *members)]
    declared = [(a, b) for top in "pqrst" for a in groups[top] for b in groups[top] if a < b]
    graph = HexGraph.from_edges(edges, declared[1:])
    trials = [hide(context_of(graph), held, None) for held in hold_out_folds(graph, graph, 0, 5)]
    pairs, _, report, _ = ranked(graph, trials=trials)
    assert report.method != "uncalibrated" or report.ranking.average_precision > 0.5
    assert pairs[0] == set(declared[0])


@pytest.mark.parametrize("key", ["-|non-", "decreased|increased", "hyper-|hypo-"])
def test_the_shipped_prior_has_learned_the_common_contrasts(key):
    assert shipped_prior().oppositions[key][0] >= 3
