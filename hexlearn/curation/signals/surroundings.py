"""How the source compares with the terms around the target, and the target with its own."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import best_of, row_means, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.encoders.tfidf import unit_rows
from hexlearn.graph.edges import lookup


class Surroundings(Signal):
    """An "infrasound" is no "sound" that lies under "coastal inlet": the word has two senses."""

    needs = Need.TEXT
    costly = True

    def columns(self) -> Columns:
        """Return what the texts of parents and children share with the other term's."""
        context, text, pairs = self.context, self.text, self.pairs
        parents, members = context.parents, context.members
        names, words, definitions = text.name_vectors, text.name_words, text.definition_vectors
        weights, mean_parent = names.power(2), row_means(parents)
        around = unit_rows(definitions + mean_parent @ (names + definitions))
        inherited = (parents @ (context.kinds.ancestors @ words)).sign()
        known = (inherited + text.title_words + text.definition_words).sign()
        unexplained = sparse.csr_array(words > inherited, dtype=np.float32)
        itself = np.stack([self.targets, self.targets], axis=1)
        genus = context.definitions.claims.genus

        def best_child(vectors: sparse.csr_array) -> NDArray:
            def cosine(rows: NDArray, children: NDArray) -> NDArray:
                return sparse_dots(vectors, vectors, np.stack([self.sources[rows], children], 1))

            return best_of(members, self.targets, cosine)

        def in_parent(rows: NDArray, up: NDArray) -> NDArray:
            return sparse_dots(weights, words, np.stack([self.targets[rows], up], axis=1))

        def claimed(rows: NDArray, up: NDArray) -> NDArray:
            return lookup(genus, up, self.targets[rows])

        return {
            "surroundings alike": np.sqrt(sparse_dots(around, around, pairs)),
            "target's parents' words known": sparse_dots(mean_parent @ weights, known, self.back),
            "target's words known": sparse_dots(weights, known, self.back),
            "target's definition known": sparse_dots(definitions.power(2), known, self.back),
            "target's words unexplained": sparse_dots(weights, unexplained, self.back),
            "named like a child": best_child(names),
            "defined like a child": best_child(definitions),
            "children have target's words": sparse_dots(
                weights, row_means(members) @ words, itself
            ),
            "a parent has target's words": best_of(parents, self.sources, in_parent),
            "a parent claims target": best_of(parents, self.sources, claimed),
        }
