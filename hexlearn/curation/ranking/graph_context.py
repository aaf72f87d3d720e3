"""What the graph and its text say about pairs of labels. No model is needed."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.signals.links import Conditions
from hexlearn.curation.text.contrasts import Contrasts
from hexlearn.curation.text.templates import Templates
from hexlearn.curation.text.term_text import TermText
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph


class GraphContext:
    """A graph's facts, with tables that are built when first used.

    Attributes:
        facts: The implications and the declared exclusions. Assumed exclusions are not facts.
    """

    facts: HexGraph
    term_text: TermText

    def __init__(self, facts: HexGraph, ids_are_names: bool = True) -> None:
        self.facts, self.term_text = facts, TermText(facts.terms, ids_are_names)

    @property
    def size(self) -> int:
        """The number of labels."""
        return len(self.facts.labels)

    @cached_property
    def parents(self) -> sparse.csr_array:
        """Row ``i`` holds the direct parents of label ``i``."""
        return adjacency(self.facts.minimal_implications.pairs, self.size)

    @cached_property
    def children(self) -> sparse.csr_array:
        """Row ``i`` holds the direct children of label ``i``."""
        return self.parents.T.tocsr()

    @cached_property
    def descendants(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all that imply it."""
        return self.facts.ancestors.T.tocsr()

    @cached_property
    def partners(self) -> sparse.csr_array:
        """Row ``i`` holds the labels declared disjoint from label ``i``."""
        pairs = self.facts.asserted_exclusions.pairs
        return adjacency(np.concatenate([pairs, pairs[:, ::-1]]), self.size)

    @cached_property
    def namespaces(self) -> NDArray[np.int64]:
        """A number for each label's namespace."""
        return np.unique([term.namespace for term in self.facts.terms], return_inverse=True)[1]

    @cached_property
    def templates(self) -> Templates:
        """The names that are built around other terms' names."""
        return Templates(self.facts, self.term_text.slots)

    @cached_property
    def contrasts(self) -> Contrasts:
        """The changes of wording that set siblings apart."""
        return Contrasts(self.facts, self.term_text)

    @cached_property
    def conditions(self) -> Conditions:
        """What the logical definitions and the other relations demand of each label."""
        return Conditions(self.facts)
