"""What speaks for a missing parent and against it, in a curator's words.

Each check yields ``(row, clause)`` for the pairs that it has something to say about.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import find, lengths, sparse_dots
from hexlearn.curation.ranking.result import Reasons
from hexlearn.curation.signals import links
from hexlearn.curation.text.contrasts import clash, clashing
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.graph.edges import Pairs, lookup, pair_keys
from hexlearn.graph.lookup import display_name

Clauses = Iterator[tuple[int, str]]
Check = Callable[[GraphContext, Pairs], Clauses]

_PRECEDENTS = 3
_TELLING_SHARE = 0.5
_OPENING_WORDS = 4


def implication_reasons(context: GraphContext, pairs: Pairs) -> list[Reasons]:
    """Return the reasons for any pairs, candidates or not. They come from the graph alone."""

    def gather(*checks: Check) -> list[tuple[str, ...]]:
        found: list[tuple[str, ...]] = [()] * len(pairs)
        for check in checks:
            for row, clause in check(context, pairs):
                found[row] += (clause,)
        return found

    supporting = gather(_completes_template, _repeats_edit, _names_target, _kin_under, _meets)
    opposing = gather(_clashes, _otherwise_related, _against_pattern, _strays, _fails_to_meet)
    patterns = _patterns(context, pairs)
    return [
        Reasons(yes, no, *pattern)
        for yes, no, pattern in zip(supporting, opposing, patterns, strict=True)
    ]


def _completes_template(context: GraphContext, pairs: Pairs) -> Clauses:
    templates, best = context.templates, _monotone(context, pairs)
    for row in _rows(best >= 0):
        first, second = _names(context, templates.fillers[best[row]])
        yield (
            row,
            f"{first} lies under {second}, and terms named '{templates.text(best[row])}' follow "
            f"their X in {templates.support[best[row]]:,} of {templates.cases[best[row]]:,} cases",
        )


def _repeats_edit(context: GraphContext, pairs: Pairs) -> Clauses:
    counts = _on_edges(context).count(edits(context.term_text.name_hashes, pairs))
    for row in _rows(counts):
        yield row, f"{counts[row]:,} existing edge(s) join names that differ in the same way"


def _names_target(context: GraphContext, pairs: Pairs) -> Clauses:
    text = context.term_text
    words, names = _word_sets(context), text.names
    definitions = cache(text.definition_of)
    for row, (source, target) in enumerate(pairs.tolist()):
        if not names[target]:
            continue
        if f" {names[source]}".endswith(f" {names[target]}"):
            yield row, "its name ends with the target's name"
        elif words(target) <= words(source):
            yield row, "its name has every word of the target's"
        elif any(words(target).issubset(each) for each in text.synonym_tokens[source]):
            yield row, "a synonym of it has every word of the target's name"
        before, found, _ = f" {definitions(source)} ".partition(f" {names[target]} ")
        if found:
            opens = before.count(" ") < _OPENING_WORDS
            yield row, f"its definition {'opens with' if opens else 'mentions'} the target"


def _kin_under(context: GraphContext, pairs: Pairs) -> Clauses:
    siblings, under = _siblings_under(context, pairs)
    for row in _rows((under > 0) & (under >= _TELLING_SHARE * siblings)):
        yield row, f"{under[row]:,} of its {siblings[row]:,} sibling(s) lie under the target"
    children = lengths(context.children)[pairs[:, 0]].astype(int)
    under = sparse_dots(context.children, context.descendants, pairs).astype(int)
    for row in _rows((under > 0) & (under >= _TELLING_SHARE * children)):
        yield row, f"{under[row]:,} of its {children[row]:,} child term(s) lie under the target"
    for row in _rows(links.mirrored(context.facts, pairs)):
        yield row, "its opposite lies under the target's opposite"


def _meets(context: GraphContext, pairs: Pairs) -> Clauses:
    for row in _rows(context.conditions.count(pairs)[0]):
        yield row, f"like the target, it has {_conditions(context, pairs[row], met=True)}"


def _fails_to_meet(context: GraphContext, pairs: Pairs) -> Clauses:
    for row in _rows(context.conditions.count(pairs)[1]):
        unmet = _conditions(context, pairs[row], met=False)
        yield row, f"the target has {unmet}, which is not stated for the source"


def _clashes(context: GraphContext, pairs: Pairs) -> Clauses:
    names = context.term_text.name_tokens
    for row in _rows(clashing(context.term_text, pairs)):
        if found := clash(names[pairs[row, 0]], names[pairs[row, 1]]):
            yield row, f"its name has '{found.source}' where the target's has '{found.target}'"
    for row in _rows(links.opposed(context.facts, pairs)):
        yield row, "it would lie under two terms that are stated to be opposites"


def _otherwise_related(context: GraphContext, pairs: Pairs) -> Clauses:
    forwards = links.linking_relations(context.facts, pairs)
    backwards = links.linking_relations(context.facts, pairs[:, ::-1])
    for row in _rows(forwards != ""):
        yield row, f"it is already joined to the target by {forwards[row]}"
    for row in _rows((backwards != "") & (backwards != forwards)):
        yield row, f"the target is joined to it by {backwards[row]}"


def _against_pattern(context: GraphContext, pairs: Pairs) -> Clauses:
    templates, reverse = context.templates, _monotone(context, pairs[:, ::-1])
    for row in _rows(reverse >= 0):
        first, second = _names(context, templates.fillers[reverse[row]])
        yield row, f"{first} lies under {second}, which suggests the reverse edge"
    best = np.where(_monotone(context, pairs) < 0, templates.best(pairs), -1)
    for row in _rows(np.append(templates.cases, 0)[best] > _PRECEDENTS):
        yield (
            row,
            f"terms named '{templates.text(best[row])}' follow their X in only "
            f"{templates.support[best[row]]:,} of {templates.cases[best[row]]:,} such cases",
        )
    keys, known = edits(context.term_text.name_hashes, pairs), _on_edges(context)
    forwards, backwards = known.count(keys), known.count(-keys)
    for row in _rows(backwards > forwards):
        yield row, f"{backwards[row]:,} edge(s) between names that differ so run the other way"
    apart = context.contrasts.sibling_edits.count(np.abs(keys))
    apart = apart - (sparse_dots(context.parents, context.parents, pairs) > 0)
    for row in _rows(apart > forwards + 1):
        yield row, f"in {apart[row]:,} other case(s), names that differ so are siblings"


def _strays(context: GraphContext, pairs: Pairs) -> Clauses:
    """The target has words that the source has nowhere, or lies in another branch."""
    text, above, words = context.term_text, context.facts.ancestors, _word_sets(context)

    @cache
    def known(label: int) -> frozenset[str]:
        ancestors = above.indices[above.indptr[label] : above.indptr[label + 1]].tolist()
        own = [*text.synonym_tokens[label], text.definition_of(label).split()]
        return frozenset().union(*map(words, ancestors), *own)

    for row, (source, target) in enumerate(pairs.tolist()):
        if foreign := words(target) - known(source):
            listed = ", ".join(f"'{word}'" for word in text.name_tokens[target] if word in foreign)
            yield row, f"neither its text nor its ancestors' names have the target's {listed}"
    siblings, under = _siblings_under(context, pairs)
    shared = sparse_dots(context.parents, above, pairs)
    for row in _rows((siblings > _PRECEDENTS) & (under == 0) & (shared == 0)):
        yield row, f"none of its {siblings[row]:,} siblings lies under the target"


def _patterns(context: GraphContext, pairs: Pairs) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each pair's precedents and the name of its pattern: its template, or else its edit."""
    templates, text = context.templates, context.term_text
    edges = context.facts.asserted_implications
    origins, edge_keys = edges.main_origins(), edits(text.name_hashes, edges.pairs)
    by_edit = np.argsort(edge_keys, kind="stable")
    sorted_keys, keys = edge_keys[by_edit], edits(text.name_hashes, pairs)
    starts, stops = (np.searchsorted(sorted_keys, keys, side) for side in ("left", "right"))
    direct = find(pair_keys(edges.pairs), pair_keys(templates.pairs))

    @cache
    def spell(edge: int) -> str:
        source, target = _names(context, edges.pairs[edge])
        return f"{source} {origins[edge]} {target}"

    @cache
    def of_template(pattern: int) -> tuple[str, ...]:
        places = direct[(templates.patterns == pattern) & (direct >= 0)]
        return tuple(map(spell, places[:_PRECEDENTS].tolist()))

    columns = (pairs, _monotone(context, pairs), starts, np.where(keys != 0, stops, starts))
    for (source, target), analogy, start, stop in zip(*(c.tolist() for c in columns), strict=True):
        if analogy >= 0:
            yield of_template(int(templates.patterns[analogy])), templates.text(analogy)
        elif start < stop:
            precedents = tuple(map(spell, by_edit[start:stop][:_PRECEDENTS].tolist()))
            yield precedents, _edit_in_words(text.name_tokens[source], text.name_tokens[target])
        else:
            yield (), ""


def _edit_in_words(source: Sequence[str], target: Sequence[str]) -> str:
    dropped = " ".join(word for word in source if word not in target)
    added = " ".join(word for word in target if word not in source)
    if dropped and added:
        return f"'{dropped}' becomes '{added}'"
    return f"'{dropped}' is dropped" if dropped else f"'{added}' is added" if added else ""


def _monotone(context: GraphContext, pairs: Pairs) -> NDArray[np.int64]:
    """Return each pair's best analogy if its template mostly holds, and else -1."""
    templates, best = context.templates, context.templates.best(pairs)
    mostly = np.append(templates.support >= _TELLING_SHARE * templates.cases, False)
    return np.where(mostly[best], best, -1)


def _on_edges(context: GraphContext) -> EditCounts:
    edges = context.facts.asserted_implications.pairs
    return EditCounts(edits(context.term_text.name_hashes, edges))


def _siblings_under(context: GraphContext, pairs: Pairs) -> tuple[NDArray, NDArray]:
    """Return the number of each source's siblings, and of those that lie under the target."""
    sources, places = np.unique(pairs[:, 0], return_inverse=True)
    families = context.parents[sources] @ context.children
    under = families.astype(np.int32) @ context.facts.ancestors
    counts = lookup(under, places, pairs[:, 1])
    # A sibling that is the target itself says nothing.
    is_sibling = sparse_dots(context.parents, context.parents, pairs) > 0
    return np.diff(families.indptr)[places] - 1 - is_sibling, counts - is_sibling


def _conditions(context: GraphContext, pair: NDArray, met: bool) -> str:
    conditions, facts = context.conditions, context.facts
    has, wanted = (
        matrix.indices[matrix.indptr[label] : matrix.indptr[label + 1]].tolist()
        for matrix, label in ((conditions.met, pair[0]), (conditions.stated, pair[1]))
    )
    chosen = [conditions.names[each] for each in wanted if (each in has) == met]
    return " and ".join(
        f"{relation} "
        + (display_name(facts.terms[facts.index[filler]]) if filler in facts.index else filler)
        for relation, filler in chosen[:_PRECEDENTS]
    )


def _word_sets(context: GraphContext) -> Callable[[int], frozenset[str]]:
    return cache(lambda label: frozenset(context.term_text.name_tokens[label]))


def _names(context: GraphContext, labels: NDArray) -> list[str]:
    return [display_name(context.facts.terms[label]) for label in labels.tolist()]


def _rows(flags: NDArray) -> list[int]:
    return np.flatnonzero(flags).tolist()
