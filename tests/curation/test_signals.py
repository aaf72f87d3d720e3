"""Single signals, and the views of one relation that they read, against plain Python."""

import itertools
from functools import cached_property

import networkx
import numpy as np
from hypothesis import given

from hexlearn import HexGraph
from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.signals.branches import Branches
from hexlearn.curation.signals.counterexamples import Counterexamples
from hexlearn.curation.signals.differentia import Differentia
from hexlearn.curation.signals.edits import Edits
from hexlearn.curation.signals.heads import Heads
from hexlearn.curation.signals.rival_parents import RivalParents
from hexlearn.graph.edges import as_pairs
from synthetic import graphs


def look(signal, edges, *pairs, labels=()):
    graph = HexGraph.from_edges(edges, labels=labels)
    places = as_pairs([[graph.index[end] for end in pair] for pair in pairs])
    return signal(GraphContext(graph).along("is_a"), places)


def test_a_new_signal_is_one_class_that_gives_columns_and_sentences():
    class SameLength(Signal):
        needs = Need.TEXT

        def columns(self):
            return {"same length": self._same}

        def clauses(self):
            return [Clause(row, "both names have as many words") for row in rows_of(self._same)]

        @cached_property
        def _same(self):
            return self.text.name_lengths[self.sources] == self.text.name_lengths[self.targets]

    graph, pairs = HexGraph.from_edges(labels=["a b", "c d", "e"]), as_pairs([(0, 1), (0, 2)])
    context = GraphContext(graph)
    assert registry.measure(context, pairs, [SameLength])["same length"].tolist() == [True, False]
    assert [bool(each.supporting) for each in registry.reasons(context, pairs, [SameLength])] == [
        True,
        False,
    ]
    assert registry.measure(GraphContext(graph, ids_are_names=False), pairs, [SameLength]) == {}


def test_the_head_of_a_name_stands_before_its_first_preposition():
    targets = ["cell", "muscle", "gut"]
    source = "muscle cell of the gut"
    signal = look(Heads, [], *((source, each) for each in targets), labels=[source, *targets])
    names = ("same head", "target's head is a modifier", "target's head follows a preposition")
    assert np.array_equal([signal.columns()[name] for name in names], np.eye(3))
    assert [(each.row, each.supports) for each in signal.clauses()] == [(1, False), (2, False)]


def test_a_term_with_the_targets_parent_and_further_word_is_put_forward():
    edges = [
        ("ciliated cell", "cell"),
        ("lung cell", "cell"),
        ("ciliated lung lining", "lung cell"),
    ]
    signal = look(
        Differentia, [*edges, ("ciliated hair", "hair")], ("ciliated lung lining", "ciliated cell")
    )
    assert Differentia.candidates(signal.context, 30).tolist() == signal.pairs.tolist()
    (clause,) = signal.clauses()
    assert clause.text == "like the target it lies under cell, and its name has 'ciliated'"


def test_an_edit_is_counted_over_all_names_that_have_it():
    things = ["lake", "river", "pond", "creek", "marsh", "well", "bog"]
    labels = [*things, *(f"dry {thing}" for thing in things)]
    signal = look(Edits, [("dry well", "well")], ("dry lake", "lake"), labels=labels)
    said = "of 6 pairs of names that differ so, only 1 is joined"
    assert Clause(0, said, False) in list(signal.clauses())


def test_without_balls_an_edit_of_several_edges_puts_pairs_forward():
    edges = [("zinc sale", "metal sale"), ("zinc mine", "metal mine"), ("tin mine", "metal mine")]
    pair = ("zinc theft", "metal theft")
    signal = look(Edits, edges, pair, labels=[*pair, "tin theft"])
    found = Edits.candidates(signal.context, 30)
    assert found[~signal.context.holds(found)].tolist() == signal.pairs.tolist()


def test_a_contrast_one_level_up_speaks_against_a_row():
    edges = [("plasma cell", "negative cell")]
    pair = ("positive cell", "plasma cell")
    (clause,) = look(RivalParents, edges, pair, labels=pair).clauses()
    assert (clause.text, clause.supports) == (
        "its name contradicts that of the target's parent",
        False,
    )


@given(graphs())
def test_branches_are_apart_if_no_term_lies_in_both(graph):
    size, oracle = len(graph.labels), networkx.DiGraph(graph.asserted_implications.pairs.tolist())
    oracle.add_nodes_from(range(size))
    above = [networkx.descendants(oracle, label) | {label} for label in range(size)]
    below = [networkx.ancestors(oracle, label) | {label} for label in range(size)]
    pairs = as_pairs(list(itertools.product(range(size), repeat=2)))
    expected = [
        max(
            min(len(below[one]), len(below[other])) * below[one].isdisjoint(below[other])
            for one, other in itertools.product(above[source], above[target])
        )
        for source, target in pairs.tolist()
    ]
    found = Branches(GraphContext(graph), pairs).columns()["branches apart"]
    np.testing.assert_allclose(np.expm1(found), expected, atol=1e-4)


def test_an_edit_that_the_ontology_never_joins_speaks_against_a_row():
    things = ["tRNA", "rRNA", "mRNA", "snRNA", "miRNA", "piRNA"]
    labels, edges = [*things, *(f"{thing} gene" for thing in things)], [("short mRNA", "mRNA")]
    signal = look(Counterexamples, edges, ("tRNA gene", "tRNA"), labels=labels)
    said = "none of 5 other pairs of names that differ so is joined"
    assert list(signal.clauses()) == [Clause(0, said, False)]
    columns = signal.columns()
    assert columns["such a head fails"] > 0.5 > columns["such a head holds"]
