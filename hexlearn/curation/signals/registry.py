"""The list of signals, and what they say together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import distinct
from hexlearn.curation.ranking.result import Columns, Reasons
from hexlearn.curation.signals.balls import Balls
from hexlearn.curation.signals.base import Pattern, Signal
from hexlearn.curation.signals.branches import Branches
from hexlearn.curation.signals.broader_words import BroaderWords
from hexlearn.curation.signals.conditions import Conditions
from hexlearn.curation.signals.contrasts import Contrasts
from hexlearn.curation.signals.counterexamples import Counterexamples
from hexlearn.curation.signals.definitions import Definitions
from hexlearn.curation.signals.differentia import Differentia
from hexlearn.curation.signals.edits import Edits
from hexlearn.curation.signals.heads import Heads
from hexlearn.curation.signals.inherited import InheritedWords
from hexlearn.curation.signals.kin import Kin
from hexlearn.curation.signals.links import Links
from hexlearn.curation.signals.names import Names
from hexlearn.curation.signals.nesting import Nesting
from hexlearn.curation.signals.opposites import Opposites
from hexlearn.curation.signals.phrasing import Phrasing
from hexlearn.curation.signals.rival_parents import RivalParents
from hexlearn.curation.signals.rows import Rows
from hexlearn.curation.signals.surroundings import Surroundings
from hexlearn.curation.signals.templates import Templates
from hexlearn.curation.signals.vectors import Vectors
from hexlearn.graph.edges import Pairs, as_pairs

Signals = Sequence[type[Signal]]

SIGNALS: Signals = (
    Templates,
    Edits,
    Counterexamples,
    Names,
    Heads,
    Differentia,
    Definitions,
    Phrasing,
    Contrasts,
    RivalParents,
    Opposites,
    Links,
    InheritedWords,
    BroaderWords,
    Surroundings,
    Kin,
    Branches,
    Conditions,
    Vectors,
    Rows,
    Balls,
    Nesting,
)
"""In the order in which their sentences stand in a row."""


def usable(context: GraphContext, signals: Signals = SIGNALS) -> list[type[Signal]]:
    """Return the signals whose needs the context meets."""
    return [signal for signal in signals if signal.needs in context.has]


def proposed(context: GraphContext, count: int, signals: Signals = SIGNALS) -> Pairs:
    """Return the sorted pairs that any signal puts forward."""
    return distinct(
        as_pairs([]), *(each.candidates(context, count) for each in usable(context, signals))
    )


def measure(context: GraphContext, pairs: Pairs, signals: Signals = SIGNALS) -> Columns:
    """Return the columns of every signal that can be used."""
    columns: Columns = {}
    for signal in usable(context, signals):
        if not signal.needs & context.unfair:
            columns |= signal(context, pairs).columns()
    return columns


def reasons(context: GraphContext, pairs: Pairs, signals: Signals = SIGNALS) -> list[Reasons]:
    """Return what the graph and its text say of any pairs, candidates or not."""
    sides: list[tuple[list[str], list[str]]] = [([], []) for _ in range(len(pairs))]
    patterns: dict[int, Pattern] = {}
    for signal in (each(context, pairs) for each in usable(context, signals)):
        for row, text, supports in signal.clauses():
            sides[row][not supports].append(text)
        patterns = {each.row: each for each in signal.patterns()} | patterns
    found = [Reasons(tuple(yes), tuple(no)) for yes, no in sides]
    for row, name, precedents in patterns.values():
        found[row] = found[row]._replace(precedents=precedents, group=name)
    return found


def kept(context: GraphContext, pairs: Pairs, implies: bool) -> Columns:
    """Return the model's figures that a list quotes."""
    columns: Columns = {}
    for signal in usable(context):
        columns |= signal(context, pairs).kept(implies)
    return columns


def recalled(figures: Mapping[str, Any], implies: bool) -> Iterator[tuple[str, bool]]:
    """Yield the clauses on one pair's kept figures, each with whether it supports the relation."""
    for signal in SIGNALS:
        yield from signal.recall(figures, implies)
