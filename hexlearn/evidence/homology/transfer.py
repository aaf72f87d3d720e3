"""Transfer labels from a protein's hits to its scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.errors import Note
from hexlearn.evidence.homology.database import ProteinDatabase, homolog_note, protein_sequences
from hexlearn.evidence.homology.hits import SIGNIFICANT_EVALUE, Hits
from hexlearn.evidence.homology.rule import VoteRule
from hexlearn.evidence.homology.unvoted import follow_ancestors
from hexlearn.evidence.source import Block, Evidence, Fitted, Lesson, Query, Scores
from hexlearn.graph.counted import KnownLabels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import Progress

# Nearly all cells are false, have no vote and score next to nothing. A sample stands for those.
_SURELY_SAMPLED, _LEAST_SAMPLED, _FEWEST_CELLS = 0.05, 0.005, 20_000
_MOST_FITTED_ROWS = 2_000


@dataclass(frozen=True)
class Homology(Evidence):
    """The training proteins with their labels, and the rule by which they vote.

    Attributes:
        targets: Their closed labels, [proteins, graph labels].
        annotated: The namespaces in which each has a label. In the others it has no vote.
        training_rows: How many of them, from the first on, give the labels' frequencies. The
            validation rows follow.
    """

    kind: ClassVar[str] = "homology"
    means: ClassVar[str] = "homologs"
    database: ProteinDatabase
    targets: sparse.csr_array
    annotated: KnownLabels
    training_rows: int
    rule: VoteRule

    @classmethod
    def of(
        cls,
        database: ProteinDatabase,
        graph: HexGraph,
        targets: sparse.csr_array,
        training_rows: int,
    ) -> Self:
        """Take the proteins' closed labels, with the default rule."""
        rows, labels = targets.shape
        whole = KnownLabels((), np.zeros(labels, np.intp), np.ones((rows, 1), bool))
        annotated = known_namespaces(graph, targets) or whole
        rule = VoteRule.default(annotated.known.shape[1])
        return cls(database, targets, annotated, training_rows, rule)

    @classmethod
    def fit(cls, lesson: Lesson) -> Fitted | None:
        settings, training, progress = lesson.settings, lesson.training_rows, lesson.progress
        if settings.aligner == "none" or not (
            database := ProteinDatabase.of(lesson.rows, settings)
        ):
            return None
        homology = cls.of(database, lesson.graph, lesson.targets, training)
        if not lesson.validation_rows:
            return Fitted(homology)
        if lesson.rows.hits is None:
            valid = database.ids[training:], database.sequences[training:]
            hits = database.find(*valid, progress=progress)[0]
        else:
            hits = database.find(database.ids, database.sequences, lesson.rows.hits)[0][training:]
        to_training = hits.where(hits.table["subject"] < training)
        # A split by homology leaves a family's other validation rows as its only homologs. A date
        # or a column says that new rows will differ from their own kind's, so only training counts.
        voters = hits if settings.split_by in ("random", "homology") else to_training
        # A copy among the validation rows would hand a protein its own labels.
        asked, found = training + voters.table["query"], voters.table["subject"]
        voters = voters.where((lesson.copies[asked] != lesson.copies[found]) | (found < training))
        some = np.arange(0, len(hits), 1 + len(hits) // _MOST_FITTED_ROWS)
        with progress.task("Weighing homologs against the network"):
            homology = homology.fit_rule(
                lesson.scores(some),
                voters[some],
                training + some,
                None if lesson.unknown is None else lesson.unknown[some],
                recalibrate=not settings.single_path,  # siblings must share their parent's score
            )
        return Fitted(homology, to_training, [homolog_note(to_training, "validation row")])

    def look_up(self, query: Query, progress: Progress) -> tuple[Hits, list[Note]]:
        hits, notes = self.database.find(query.ids, protein_sequences(query), query.hits, progress)
        return hits, [*notes, homolog_note(hits)]

    def adjust(self, scores: Scores, block: Block) -> Scores:
        if block.found is None:
            return scores
        combined = self.combine(scores, block.labels, block.found)
        unvoted = ~np.isin(block.labels, self.labels)
        if not unvoted.any():
            return combined
        return follow_ancestors(scores, combined, unvoted, block.propagator)

    def relabelled(
        self, graph: HexGraph, relabel: Callable[[sparse.csr_array], sparse.csr_array]
    ) -> Self:
        other = self.of(self.database, graph, relabel(self.targets), self.training_rows)
        # The last is for the labels in no namespace.
        known = dict(zip((*self.annotated.names, ""), self.rule.trust, strict=True))
        trust = [known.get(name, other.rule.trust[0]) for name in (*other.annotated.names, "")]
        return replace(other, rule=replace(self.rule, trust=trust))

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """The labels that a hit can vote for, sorted."""
        return np.unique(self.targets.indices).astype(np.intp)

    def combine(self, scores: NDArray, columns: NDArray, hits: Hits) -> NDArray[np.float32]:
        """Return the network's probabilities for the labels ``columns``, moved by the hits."""
        places = np.searchsorted(columns, self.labels)
        weights = self._matrix(hits, self.rule.weights(hits.table).numpy())
        totals = weights @ self.annotated.known
        shares = self.rule.shares(torch.from_numpy(totals)).numpy()
        own = torch.from_numpy(scores[:, places]), torch.from_numpy(self._frequencies)
        mixed = self.rule.recalibrated(*own).numpy()
        mixed *= (1 - shares).astype(np.float32)[:, self._namespaces]
        votes = (weights @ self._labels_voted).tocoo()
        spaces = votes.row, self._namespaces[votes.col]
        mixed[votes.row, votes.col] += shares[spaces] * votes.data / totals[spaces]
        combined = scores.astype(np.float32)
        combined[:, places] = np.minimum(mixed, 1)
        return combined

    def fit_rule(
        self,
        blocks: Iterable[NDArray],
        hits: Hits,
        rows: NDArray[np.integer],
        unknown: sparse.csr_array | None = None,
        recalibrate: bool = True,
    ) -> Self:
        """Fit the rule by maximum likelihood on proteins that the network did not train on.

        Args:
            blocks: The network's scores for all labels, a few of those proteins at a time.
            rows: Their places in the database.
            unknown: Their cells whose truth is not known.
        """
        row, column, scores, counts = self._sample(blocks, hits, rows, unknown)
        if not len(row):
            return self
        cells = sparse.csr_array(
            (1 + np.arange(len(row)), (row, column)), (len(rows), len(self.labels))
        )
        votes = self._labels_voted[hits.table["subject"]].tocoo()
        voted = cells[hits.table["query"][votes.row], votes.col] - 1 if votes.nnz else votes.row
        voter, voted = (torch.from_numpy(a[voted >= 0]).long() for a in (votes.row, voted))
        queries = torch.from_numpy(hits.table["query"].astype(np.int64))
        annotated = torch.from_numpy(self.annotated.known[hits.table["subject"]])
        spaces = torch.from_numpy(row * annotated.shape[1] + self._namespaces[column])
        own = (
            torch.from_numpy(scores).double(),
            torch.from_numpy(self._frequencies[column]).double(),
        )

        def predict(rule: VoteRule) -> torch.Tensor:
            weights = rule.weights(hits.table)
            totals = weights.new_zeros(len(rows), annotated.shape[1])
            totals = totals.index_add(0, queries, weights[:, None] * annotated)
            shares = rule.shares(totals).ravel()[spaces]
            vote = weights.new_zeros(len(row)).index_add(0, voted, weights[voter])
            vote = vote / totals.ravel()[spaces].clamp_min(1e-30)
            return (1 - shares) * rule.recalibrated(*own) + shares * vote.clamp_max(1)

        truth = torch.from_numpy(self._labels_voted[rows[row], column]).double()
        rule = self.rule.fitted(predict, truth, torch.from_numpy(counts), recalibrate)
        return replace(self, rule=rule)

    def nearest(
        self, hits: Hits, row: int, label: int, count: int = 3
    ) -> list[tuple[str, float, float]]:
        """Return the id, identity and bit score of a row's best homologs that carry the label."""
        start, stop = np.searchsorted(hits.table["query"], [row, row + 1])
        table, carriers = hits.table[start:stop], self._carriers
        carry = carriers.indices[carriers.indptr[label] : carriers.indptr[label + 1]]
        table = table[np.isin(table["subject"], carry) & (table["evalue"] <= SIGNIFICANT_EVALUE)]
        return [
            (self.database.ids[hit["subject"]], float(hit["identity"]), float(hit["bits"]))
            for hit in table[:count]
        ]

    def _sample(
        self, blocks: Iterable[NDArray], hits: Hits, rows: NDArray, unknown: sparse.csr_array | None
    ) -> list[NDArray]:
        """Return the row, column, score and count of the cells to fit on."""
        telling = self._matrix(hits, np.ones(len(hits.table))) @ self._labels_voted
        telling = telling + self._labels_voted[rows]
        random, start, found = np.random.default_rng(0), 0, []
        least = max(_LEAST_SAMPLED, _FEWEST_CELLS / max(len(rows) * len(self.labels), 1))
        for block in blocks:
            scores, some = block[:, self.labels], slice(start, start + len(block))
            chances = np.clip(scores / _SURELY_SAMPLED, least, 1).astype(np.float64)
            chances[telling[some].nonzero()] = 1
            kept = random.random(scores.shape) < chances
            kept &= self.annotated.known[rows[some]][:, self._namespaces]
            if unknown is not None:
                kept[unknown[some][:, self.labels].nonzero()] = False
            row, column = np.nonzero(kept)
            found.append((start + row, column, scores[kept], 1 / chances[kept]))
            start = some.stop
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]

    def _matrix(self, hits: Hits, weights: NDArray) -> sparse.csr_array:
        places = hits.table["query"], hits.table["subject"]
        return sparse.csr_array((weights, places), (len(hits), self.targets.shape[0]))

    @cached_property
    def _labels_voted(self) -> sparse.csr_array:
        """The targets in the columns ``labels``, less the roots of namespaces with no vote."""
        entries = self.targets[:, self.labels].tocoo()
        kept = self.annotated.known[entries.row, self._namespaces[entries.col]]
        places = entries.row[kept], entries.col[kept]
        return sparse.csr_array((entries.data[kept], places), entries.shape)

    @cached_property
    def _namespaces(self) -> NDArray[np.intp]:
        return self.annotated.namespace_of[self.labels]

    @cached_property
    def _frequencies(self) -> NDArray[np.float32]:
        training = slice(self.training_rows)
        rows = self.annotated.known[training].sum(axis=0)[self._namespaces]
        return ((self._labels_voted[training].sum(axis=0) + 0.5) / (rows + 1)).astype(np.float32)

    @cached_property
    def _carriers(self) -> sparse.csc_array:
        return self.targets.tocsc()
