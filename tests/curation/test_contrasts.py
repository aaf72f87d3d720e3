import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn import HexGraph
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.text.axes import Kind, known_contrast
from hexlearn.curation.text.term_text import function_words
from hexlearn.graph.edges import as_pairs

WORDS = ["polar", "nonpolar", "apolar", "cell", "mature", "immature", "left", "right", "1st", "ii"]


def contrast(first, second, edges=(), exclusions=()):
    graph = HexGraph.from_edges(edges, exclusions, labels=[first, second])
    swaps = GraphContext(graph).contrasts.between(as_pairs([(0, 1)]))
    return Kind(swaps.kinds[0]), float(swaps.learned[0])


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("(-)-menthol synthesis", "(+)-menthol metabolism", Kind.SIGN),
        ("CD4+ cell", "CD4- cell", Kind.SIGN),
        ("non-classical monocyte", "classical monocyte", Kind.NEGATION),
        ("non-classical monocyte", "monocyte", Kind.NONE),
        ("conversion of unfolded to folded protein", "folded protein", Kind.NONE),
        ("inactive gene", "active gene", Kind.PREFIX),
        ("elevated level", "decreased level", Kind.QUALITY),
        ("elevated level", "increased level", Kind.NONE),
        ("CD4-positive, CD8-negative cell", "CD8-positive cell", Kind.QUALITY),
        ("5'-3' exonuclease", "3'-5' exonuclease", Kind.NUMBER),
        ("type II cell", "type 2 cell", Kind.NONE),
        ("second toe", "3rd toe", Kind.NUMBER),
        ("left lung", "right lung", Kind.PLACE),
    ],
)
def test_english_contrasts_need_no_example(first, second, kind):
    assert contrast(first, second)[0] == contrast(second, first)[0] == kind


def test_other_contrasts_are_learned_from_siblings_and_from_axioms():
    edges = [(f"{way} {thing}", thing) for way in ("zig", "zag") for thing in ("gate", "road")]
    assert contrast("zig hat", "zag hat") == (Kind.NONE, 0)
    assert contrast("zig hat", "zag hat", edges)[1] > 0
    assert contrast("zig hat", "zag hat", [*edges, ("zig cap", "zag cap")])[1] == 0
    assert contrast("zig hat", "zag hat", edges, [("zig gate", "zag gate")])[0] == Kind.DECLARED


@given(st.sets(st.frozensets(st.sampled_from(WORDS), min_size=1, max_size=3), min_size=1))
def test_minimal_pairs_are_those_that_comparing_all_names_finds(names):
    names = sorted(map(sorted, names))
    graph = HexGraph.from_edges(labels=[" ".join(name) for name in names])
    expected = [
        [a, b]
        for a, b in np.transpose(np.triu_indices(len(names), 1)).tolist()
        if len(names[a]) == len(names[b]) and len(swap := set(names[a]) ^ set(names[b])) == 2
        if known_contrast(*swap)[0]
    ]
    contrasts = GraphContext(graph).contrasts
    if not function_words(names):
        assert contrasts.minimal_pairs.tolist() == expected
        for pair, swap in zip(expected, contrasts.between(as_pairs(expected)).words, strict=True):
            assert pair in contrasts.pairs_with(swap[None])[1].tolist()


def test_function_words_are_found_in_any_language():
    names = [[kind, "de", place] for kind in ("vin", "eau") for place in ("rose", "mer", "table")]
    assert function_words(names) == {"de"}
