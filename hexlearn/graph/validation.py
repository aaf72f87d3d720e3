"""Refuse or drop the edges that would make a graph contradict itself."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.graph.closure import ancestors, find_cycle
from hexlearn.graph.edges import IS_A, Edges, Mask, Pairs, as_pairs, pair_keys
from hexlearn.graph.exclusions import common_descendant, share_descendant
from hexlearn_ontologies.records import Term

_EXAMPLES = 3
_LONGEST_CYCLE_SHOWN = 20


def describe(term: Term) -> str:
    """Return a term as messages show it: its id, then its name if it has one."""
    if term.name and term.id.endswith(f"#{term.name}"):
        return term.name
    return f"{term.id} ({term.name})" if term.name and term.name != term.id else term.id


def drop_self_loops(
    terms: Sequence[Term], implications: Edges, exclusions: Edges
) -> tuple[Edges, Edges, list[Note]]:
    """Drop the edges from a label to itself."""
    loops = [edges.pairs[:, 0] == edges.pairs[:, 1] for edges in (implications, exclusions)]
    labels = [*implications.pairs[loops[0], 0], *exclusions.pairs[loops[1], 0]]
    note = Note(
        "self_loops",
        len(labels),
        plural(len(labels), "Dropped {} edge[|s] from a label to itself."),
        tuple(describe(terms[label]) for label in labels[:_EXAMPLES]),
    )
    return implications[~loops[0]], exclusions[~loops[1]], [note] if labels else []


def refuse_cycles(terms: Sequence[Term], implications: Edges) -> None:
    """Raise an error that spells out a cycle, if there is one."""
    cycle = find_cycle(implications.pairs, len(terms))
    if not cycle:
        return
    steps = as_pairs(list(zip(cycle, np.roll(cycle, -1), strict=True)))
    all_origins = implications.main_origins()
    places = np.searchsorted(pair_keys(implications.pairs), pair_keys(steps))
    origins = [all_origins[place] for place in places]
    words = [f"{terms[label].id} {origin}" for label, origin in zip(cycle, origins, strict=True)]
    if len(words) > _LONGEST_CYCLE_SHOWN:
        words[_LONGEST_CYCLE_SHOWN:] = [f"... {len(words) - _LONGEST_CYCLE_SHOWN:,} more ..."]
    named = [describe(terms[label]) for label in cycle[:_LONGEST_CYCLE_SHOWN] if terms[label].name]
    raise HexlearnError(
        f"The implications form a cycle: {' '.join(words)} {terms[cycle[0]].id}. "
        + (f"Its terms are {', '.join(named)}. " if named else "")
        + "Remove one of these edges from the source"
        + (", or keep only is_a with --relations is_a." if set(origins) != {"is_a"} else ".")
    )


def find_impossible(
    terms: Sequence[Term],
    implications: Edges,
    exclusions: Edges,
    closure: sparse.csr_array,
    strict: bool,
) -> tuple[Mask, list[Note]]:
    """Find the exclusions between labels that share a descendant, which no prediction can obey.

    Only ``is_a`` makes a label impossible. A part of a tissue is annotated as that tissue too,
    and may still be of a kind that is disjoint from it.
    """
    clashing = share_descendant(exclusions.pairs, implications.pairs, closure)
    if not clashing.any():
        return clashing, []
    pairs, kinds = exclusions.pairs[clashing], implications.pairs[implications.having(IS_A)]
    kinds_closure = closure if len(kinds) == len(implications) else ancestors(kinds, len(terms))
    impossible = share_descendant(pairs, kinds, kinds_closure)

    def note(code: str, message: str, some: Pairs, above: sparse.csr_array) -> list[Note]:
        examples = tuple(
            f"{describe(terms[common_descendant(pair, above)])} implies both "
            f"{describe(terms[pair[0]])} and {describe(terms[pair[1]])}"
            for pair in some[:_EXAMPLES].tolist()
        )
        return [Note(code, len(some), plural(len(some), message), examples)] if examples else []

    message = "Dropped {} exclusion[|s] that would make a label impossible."
    dropped = note("impossible_exclusions", message, pairs[impossible], kinds_closure)
    if dropped and strict:
        raise HexlearnError(
            plural(dropped[0].count, "{} exclusion[|s] would make a label impossible: ")
            + f"{'; '.join(dropped[0].examples)}. Mend the source, or leave out --strict."
        )
    message = (
        "{} exclusion[ holds|s hold] for is_a only. Curation obeys [it|them]. Predictions do not, "
        "since annotations also pass from a part to its whole."
    )
    return clashing, dropped + note("is_a_exclusions", message, pairs[~impossible], closure)
