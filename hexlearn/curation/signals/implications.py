"""Missing implications: the candidates, and the features that a ranker scores them by.

A ranker learns from edges that were hidden at random, but true omissions are not random: they come
in families, and leave no fresh hole. So the columns say how much a pair looks like an edge, and
not how much its term seems to have just lost one. Those that did would single out the exceptions
that curators made on purpose.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.curation.ranking.calibration import PER_TERM, RelationKind
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.pairwise import (
    Values,
    among,
    best_partners,
    dense_dots,
    distinct,
    expand,
    find,
    group_maxima,
    lengths,
    lowest_share,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.ranker import Columns
from hexlearn.curation.text.contrasts import clashing, differ_in_one_word, flipped_signs
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.geometry.halfspaces import unit
from hexlearn.graph import closure
from hexlearn.graph.cooccurrence import confident_pairs
from hexlearn.graph.edges import Mask, Pairs, adjacency, as_pairs, lookup, pair_keys
from hexlearn.graph.hexgraph import HexGraph

_MIN_SHARE_OF_ROWS = 0.5
NEEDS_OWN_BALL = ("geometry reversed", "angle", "margin", "open", "reliability", "words on edges")
"""The endings of the columns that need the source's ball, or that count the other candidates."""

_FAMILY_OF_OMISSIONS = 12
_MIN_RELIABILITY = 0.3
_BY_GEOMETRY, _BY_NAME, _ANALOGIES = 12, 3, 5
_MOST_RELATIONS = 4


def candidates(context: RankingContext, count: int = PER_TERM) -> Pairs:
    """Return about ``count`` possible parents for each label."""
    related = context.facts.ancestors + context.descendants
    lists = (
        [best_partners(context.points, context.planes, related, count)]
        if context.geometry.has_balls
        else []
    )
    if context.targets is not None:
        # Instances lie deepest in the commonest labels. A rare parent shows in its direction.
        lists.append(best_partners(*context.nearness, related, count // 2 if lists else count))
        together = confident_pairs(context.targets, 1, _MIN_SHARE_OF_ROWS)
        together = together[~context.facts.implies(together)]
        _, parents, both = context.row_counts(together)
        lists.append(together[ranks_within(together[:, 0], both + 1 / (1 + parents)) < count])
    pairs = distinct(*lists, _from_names(context))
    pairs = pairs[~context.facts.implies(pairs[:, ::-1]) & ~_breaks_exclusion(context, pairs)]
    pairs = pairs[~flipped_signs(context.term_text, pairs)]
    if context.targets is None:
        # An id with no text, such as an imported term's, gives model and curator nothing to go by.
        pairs = pairs[np.logical_and(*context.term_text.has_text[pairs.T])]
        pairs = pairs[~_leaves_an_import(context, pairs)]
    known = context.namespaces[context.facts.asserted_implications.pairs]
    if len(known) and (known[:, 0] == known[:, 1]).all():
        pairs = pairs[np.equal(*context.namespaces[pairs.T])]
    return pairs


def _from_names(context: RankingContext) -> Pairs:
    """Return each term's nearest open analogies, and the longest names within its own."""
    templates, text = context.templates, context.term_text
    likely = ~templates.holds & (templates.reliability >= _MIN_RELIABILITY)
    analogies = templates.pairs[likely]
    analogies = analogies[ranks_within(analogies[:, 0], -templates.distance[likely]) < _ANALOGIES]
    within = text.containments[~context.facts.implies(text.containments)]
    within = within[ranks_within(within[:, 0], text.name_lengths[within[:, 1]]) < _BY_NAME]
    return distinct(analogies, within)


def plausible(context: RankingContext, pairs: Pairs) -> Mask:
    """Return which candidates are worth their features, which take most of the time."""
    if context.targets is not None:
        return np.ones(len(pairs), bool)
    names = context.term_text.name_vectors
    return (
        (ranks_within(pairs[:, 0], context.logits(pairs)) < _BY_GEOMETRY)
        | (ranks_within(pairs[:, 0], sparse_dots(names, names, pairs)) < _BY_NAME)
        | among(pairs, _from_names(context))
    )


def _plausible_candidates(context: RankingContext, count: int) -> Pairs:
    pairs = candidates(context, count)
    return pairs[plausible(context, pairs)]


def plain_score(context: RankingContext, pairs: Pairs) -> Values:
    """Return a score from 0 to 1 that needs no calibration: the geometry's, with the rows'."""
    inside = special.expit(context.logits(pairs).astype(np.float64))
    if context.targets is None:
        return inside
    children, _, both = context.row_counts(pairs)
    # A rare parent scores low at any point, so the geometry has the smaller say.
    return lowest_share(both, children) * inside**0.05


def baseline(context: RankingContext, pairs: Pairs) -> tuple[str, Values]:
    """Return the name and the scores of the simple method to beat."""
    if context.targets is None:
        names = context.term_text.name_vectors
        return "name similarity", sparse_dots(names, names, pairs)
    children, _, both = context.row_counts(pairs)
    return "P(parent | child)", both / np.maximum(children, 1)


def features(context: RankingContext, pairs: Pairs) -> Columns:
    """Return every column. The names of those that come from the geometry start with it."""
    columns = _geometry(context, pairs) | _structure(context, pairs)
    if context.term_text.name_words.nnz:
        columns |= _text(context, pairs) | _patterns(context, pairs)
        columns |= (
            _templates(context, pairs) | _inherited(context, pairs) | _contrasts(context, pairs)
        )
    if len(context.facts.other_relations):
        columns |= _other_relations(context, pairs) | _typed_relations(context, pairs)
    if context.targets is not None:
        columns |= _rows(context, pairs)
    return columns


def _geometry(context: RankingContext, pairs: Pairs) -> Columns:
    source, target = pairs.T
    logits = context.logits(pairs)
    lead = _behind_best(context, pairs, logits)
    angle, inside, _ = context.margins(pairs)
    places = unit(context.points[:, :-1])
    families = unit(torch.from_numpy(row_means(context.children) @ places.numpy()))
    chances = np.exp(lead) / np.bincount(source, np.exp(lead))[source]
    belief = sparse.csr_array((chances, (source, target)), shape=(context.size, context.size))
    belief.data[belief.data < 0.01] = 0
    belief.eliminate_zeros()
    return {
        "geometry": logits,
        "geometry behind best": lead,
        "geometry rank": np.log1p(ranks_within(source, logits)),
        "geometry share": chances,
        "geometry reversed": context.logits(pairs[:, ::-1]),
        "geometry angle": angle,
        "geometry margin": inside,
        "geometry size": context.geometry.offsets.numpy()[target],
        "geometry of points": dense_dots(places, places, pairs),
        "geometry of family": dense_dots(places, families, pairs),
        "geometry above": sparse_dots(belief, context.facts.ancestors, pairs),
        "geometry below": sparse_dots(belief, context.descendants, pairs),
    }


def _structure(context: RankingContext, pairs: Pairs) -> Columns:
    source, target = pairs.T
    ancestors, parents, back = context.facts.ancestors, context.parents, pairs[:, ::-1]
    shared = sparse_dots(ancestors, ancestors, pairs)
    mean_parent, mean_child = row_means(parents), row_means(context.children)
    # Row p of these holds, for each label, the share of its children that lie under p.
    children_under = (mean_child @ ancestors).T.tocsr()
    children_of = (mean_child @ parents).T.tocsr()
    itself = sparse.eye_array(context.size, format="csr", dtype=np.float32)
    return {
        "has no parent": lengths(parents)[source] == 0,
        "descendants": np.log(lengths(context.descendants))[source],
        "target's parents": np.log1p(lengths(parents))[target],
        "target's children": np.log1p(lengths(context.children))[target],
        "target's descendants": np.log(lengths(context.descendants))[target],
        "new ancestors": np.log(lengths(ancestors)[target] - shared),
        "shared ancestors": shared / lengths(ancestors)[source],
        "shared parents": sparse_dots(parents, parents, pairs),
        "target's parents above": sparse_dots(mean_parent, ancestors, back),
        "parents above target": sparse_dots(mean_parent, ancestors, pairs),
        "parents near target": sparse_dots(mean_parent, (parents @ parents), pairs),
        "children under target": sparse_dots(itself, children_under, pairs),
        "siblings under target": sparse_dots(mean_parent, children_under, pairs),
        "siblings with target": sparse_dots(mean_parent, children_of, pairs),
    }


def _text(context: RankingContext, pairs: Pairs) -> Columns:
    text, back = context.term_text, pairs[:, ::-1]
    source, target = pairs.T
    names, definitions = np.array(text.names, object), np.array(text.definition_texts, object)
    shared = sparse_dots(text.name_words, text.name_words, pairs)
    similarity = sparse_dots(text.name_vectors, text.name_vectors, pairs)
    weights = text.name_vectors.power(2)
    mention = np.fromiter(map(str.find, definitions[source], names[target]), np.float32)
    in_definition = sparse_dots(weights, text.definition_words, back)
    family = sparse_dots(weights, row_means(context.children) @ text.name_words, pairs)
    return {
        "name similarity": similarity,
        "name behind best": _behind_best(context, pairs, similarity),
        "synonym similarity": sparse_dots(text.title_vectors, text.title_vectors, pairs),
        "definition similarity": sparse_dots(
            text.definition_vectors, text.definition_vectors, pairs
        ),
        "spelling similarity": sparse_dots(text.spellings, text.spellings, pairs),
        "words dropped": lengths(text.name_words)[source] - shared,
        "words added": lengths(text.name_words)[target] - shared,
        "words": text.name_lengths[source],
        "target in name": sparse_dots(weights, text.name_words, back),
        "target in synonyms": sparse_dots(weights, text.title_words, back),
        "target in definition": in_definition,
        "name in target's definition": sparse_dots(weights, text.definition_words, pairs),
        "name in target's children": family,
        "family behind best": _behind_best(context, pairs, family),
        "definition opens with target": np.where(mention < 0, 0, 10 / (10 + np.abs(mention))),
        "name ends with target": np.fromiter(map(str.endswith, names[source], names[target]), bool),
        "same first word": text.first_words[source] == text.first_words[target],
        "same last word": text.last_words[source] == text.last_words[target],
    }


def _patterns(context: RankingContext, pairs: Pairs) -> Columns:
    """How often the same edit of a text marks a known implication, and how often it does not."""
    text, edges = context.term_text, context.facts.asserted_implications.pairs
    entailed = as_pairs(np.transpose(context.facts.ancestors.nonzero()))
    columns: Columns = {}
    for name, hashes in (("name", text.name_hashes), ("definition", text.definition_hashes)):
        keys, known = edits(hashes, pairs), EditCounts(edits(hashes, entailed))
        holds = known.count(keys)
        # A few open cases may be one omission. Many show an edit that means something else.
        open_cases = np.maximum(EditCounts(keys).count(keys) - _FAMILY_OF_OMISSIONS, 0)
        columns |= {
            f"{name} edit on edges": np.log1p(EditCounts(edits(hashes, edges)).count(keys)),
            f"{name} edit entailed": np.log1p(holds),
            f"{name} edit reversed": np.log1p(known.count(-keys)),
            f"{name} edit open": np.log1p(open_cases),
            f"{name} edit reliability": holds / (holds + open_cases + 1),
        }
    for name, hashes in (("first", text.first_words), ("last", text.last_words)):
        keys = hashes[pairs[:, 0]] * 3 + hashes[pairs[:, 1]]
        holds = EditCounts(hashes[edges[:, 0]] * 3 + hashes[edges[:, 1]]).count(keys)
        trials = np.maximum(EditCounts(keys).count(keys), _FAMILY_OF_OMISSIONS)
        columns[f"{name} words on edges"] = np.log((holds + 0.1) / trials)
    return columns


def _templates(context: RankingContext, pairs: Pairs) -> Columns:
    """Whether the pair completes a monotone template, or runs against one."""
    templates = context.templates
    best, against = templates.best(pairs), templates.best(pairs[:, ::-1])
    reliability = np.append(templates.reliability, 0)
    return {
        "template": best >= 0,
        "template share": reliability[best],
        "template support": np.log1p(np.append(templates.support, 0))[best],
        "template distance": np.log1p(np.append(templates.distance, 0))[best],
        "template reversed": reliability[against],
    }


def _inherited(context: RankingContext, pairs: Pairs) -> Columns:
    """Whether the source's ancestors have the target's words, and where its own words lead."""
    text, ancestors, back = context.term_text, context.facts.ancestors, pairs[:, ::-1]
    words, weights = text.name_words, text.name_vectors.power(2)
    inherited = (ancestors @ words).sign()
    mentioned = (inherited + text.title_words + text.definition_words).sign()
    # Of the terms with a word, the share that lie under each label.
    holders = words.sum(axis=0)
    shares = sparse.csr_array(sparse.diags_array(1 / (holders + 1)) @ (words.T @ ancestors))
    contained = text.containments
    holds = np.bincount(contained[:, 1], context.facts.implies(contained), context.size)
    cases = np.bincount(contained[:, 1], minlength=context.size)
    contains = find(pair_keys(contained), pair_keys(pairs)) >= 0
    return {
        "inherited words": sparse_dots(weights, inherited, back),
        "foreign words": lengths(words)[pairs[:, 1]] - sparse_dots(words, mentioned, back),
        "telling word": sparse_dots(words, sparse.csr_array(shares.T).power(3), pairs) ** (1 / 3),
        "telling name": contains * lowest_share(holds, cases)[pairs[:, 1]],
        "target's depth": np.log(lengths(ancestors))[pairs[:, 1]],
    }


def _contrasts(context: RankingContext, pairs: Pairs) -> Columns:
    """Whether the names differ as siblings' do."""
    text, parents = context.term_text, context.parents
    words, keys = text.name_words, np.abs(edits(text.name_hashes, pairs))
    rivals = np.zeros(len(pairs), bool)
    adding = np.flatnonzero(sparse_dots(words, words, pairs) < lengths(words)[pairs[:, 1]])
    for block, owners, entries in expand(parents, pairs[adding, 0]):
        rows = adding[block[owners]]
        both = np.stack([parents.indices[entries], pairs[rows, 1]], axis=1)
        rivals[rows[differ_in_one_word(text, both)]] = True
    return {
        "name edit on siblings": np.log1p(context.contrasts.sibling_edits.count(keys)),
        "contrasting words": sparse_dots(words, context.contrasts.opposed_words(), pairs[:, ::-1]),
        "rival parent": rivals,
        "clash": clashing(text, pairs),
    }


def _other_relations(context: RankingContext, pairs: Pairs) -> Columns:
    """Whether the source already joins the pair in another way, such as by ``part_of``."""
    edges, ancestors = context.facts.other_relations.pairs, context.facts.ancestors
    others, hashes = adjacency(edges, context.size), context.term_text.name_hashes
    return {
        "related": lookup(others, *pairs.T),
        "related in reverse": lookup(others, *pairs.T[::-1]),
        "related to a descendant": sparse_dots(others, context.descendants, pairs) > 0,
        "related by inheritance": lookup(ancestors @ others, *pairs.T),
        "related in two steps": lookup(others @ others, *pairs.T),
        "related to nothing": lengths(others)[pairs[:, 0]] == 0,
        "name edit on other relations": np.log1p(
            EditCounts(edits(hashes, edges)).count(edits(hashes, pairs))
        ),
    }


def _typed_relations(context: RankingContext, pairs: Pairs) -> Columns:
    """The same for the commonest relations apart: ``develops_from`` is not ``regulates``."""
    links, ancestors, columns = context.facts.links, context.facts.ancestors, Columns()
    for name in sorted(links, key=lambda name: -len(links[name]))[:_MOST_RELATIONS]:
        stated = adjacency(links[name], context.size)
        inherited = ancestors @ stated
        for way, some in (("", pairs), (" in reverse", pairs[:, ::-1])):
            # Stated, inherited, or at least to something under the other term.
            steps = (stated, inherited, inherited @ ancestors)
            found = np.array([lookup(step, *some.T) for step in steps], bool)
            columns[f"by {name}{way}"] = np.asarray(found.sum(axis=0), np.int8)
    return columns


def _rows(context: RankingContext, pairs: Pairs) -> Columns:
    assert context.targets is not None
    children, parents, both = context.row_counts(pairs)
    share, lowest = both / np.maximum(children, 1), lowest_share(both, children)
    always = (both == children) & (both > 0)
    return {
        "rows": np.log1p(children),
        "has no rows": children == 0,
        "target's rows": np.log1p(parents),
        "target is rarer": parents < children,
        "share": share,
        "share at least": lowest,
        "share behind best": _behind_best(context, pairs, share),
        "share reversed": both / np.maximum(parents, 1),
        "always": always,
        "rank among always": np.log1p(ranks_within(pairs[:, 0], share + 1e-3 / (1 + parents))),
        "surprise": np.log1p(
            -both * np.log((parents + 0.5) / (context.targets.shape[0] + 1)) * share
        ),
    }


def _breaks_exclusion(context: RankingContext, pairs: Pairs) -> Mask:
    """Return where a new parent would put some descendant under two disjoint labels."""
    ends = np.flatnonzero(np.diff(context.partners.indptr))
    above = sparse.csr_array(context.facts.ancestors[:, ends])
    forbidden = (context.descendants @ above) @ context.partners[ends][:, ends]
    return sparse_dots(above, forbidden, pairs[:, ::-1]) > 0


def _leaves_an_import(context: RankingContext, pairs: Pairs) -> Mask:
    """Return where a term that hangs from imported ids alone would join a branch apart from them.

    Its place is in the file that was not loaded. Without it, it merely looks like an orphan.
    """
    if context.term_text.has_text.all():
        return np.zeros(len(pairs), bool)
    edges = context.facts.asserted_implications
    is_a = edges.pairs[edges.having(["is_a", "entailed"])]
    roots = np.setdiff1d(np.arange(context.size), is_a[:, 0])
    named = context.term_text.has_text[roots]
    above = sparse.csr_array(closure.ancestors(is_a, context.size)[:, roots])
    joined = above @ (above.T @ above)
    return ~(above @ named)[pairs[:, 0]] & (sparse_dots(joined, above, pairs) == 0)


def _behind_best(context: RankingContext, pairs: Pairs, values: NDArray) -> Values:
    return values - group_maxima(pairs[:, 0], values, context.size, -np.inf)[pairs[:, 0]]


IMPLICATION = RelationKind(
    "implication",
    _plausible_candidates,
    features,
    plain_score,
    baseline,
    HexGraph.implies,
    lambda hidden: hidden.implications,
)
