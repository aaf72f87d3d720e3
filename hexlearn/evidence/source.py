"""The protocol of a source of evidence: it is fitted after the network, and adjusts its scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.planning import Constraints
from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Propagator
from hexlearn.io.files import StrPath
from hexlearn.progress import Progress
from hexlearn.settings import Settings

Scores = NDArray[np.float32]

Found = Mapping[str, Any]
"""What each kind of source looked up for some rows. Indexing such a value selects rows."""


def take_found(found: Found | None, rows: slice | NDArray[np.integer]) -> Found:
    """Return what was found for some of the rows."""
    return {kind: each[rows] for kind, each in (found or {}).items()}


@dataclass(frozen=True)
class Query:
    """Rows as the user gave them.

    Attributes:
        holds: What they are, as ``Columns.holds`` says.
        documents: Each row's text or sequence; empty strings if the rows have none.
        hits: The user's own search for their homologs.
    """

    ids: Sequence[str]
    holds: str
    documents: Sequence[str]
    hits: StrPath | None = None


@dataclass(frozen=True)
class Lesson:
    """What a source is fitted on: the rows that trained the network, then the validation rows.

    Attributes:
        copies: A number for each of them, which equal and nearly equal rows share.
        targets: The closed labels of both.
        training_rows: How many of them trained the network.
        support: How many of those trained each label.
        unknown: The cells of the validation rows whose truth is not known.
        scores: Yields in blocks the consistent scores of some validation rows, by their places
            among those rows, as the network and the earlier sources give them.
    """

    settings: Settings
    graph: HexGraph
    constraints: Constraints
    rows: Query
    copies: NDArray[np.intp]
    targets: sparse.csr_array
    training_rows: int
    support: NDArray[np.int64]
    unknown: sparse.csr_array | None
    scores: Callable[[NDArray[np.integer]], Iterator[Scores]]
    progress: Progress

    @property
    def validation_rows(self) -> int:
        """How many rows the network has not seen."""
        return len(self.rows.ids) - self.training_rows


class Fitted(NamedTuple):
    """A fitted source, and what it finds for the validation rows among the training rows alone."""

    source: "Evidence"
    found: Any = None
    notes: Sequence[Note] = ()


class Block(NamedTuple):
    """What a source may consult while it adjusts the scores of a few rows.

    Attributes:
        labels: The label of each column, rising.
        trained: Which columns had training rows.
        network: The network's own scores, also of the labels that it was not trained on.
        propagator: Moves scores along the implications among the columns.
        found: What the source's :meth:`Evidence.look_up` gave for these rows, or None.
    """

    labels: NDArray[np.intp]
    trained: NDArray[np.bool_]
    network: Scores
    propagator: Propagator
    found: Any = None


class Evidence(ABC):
    """A frozen dataclass, which is stored with the model. The final pass comes after it.

    Attributes:
        kind: Its name in a stored model.
        means: Ends the sentence "these labels are scored from ...".
    """

    kind: ClassVar[str]
    means: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, lesson: Lesson) -> Fitted | None:
        """Return the source for these rows, or None if it has nothing to say of them."""

    @abstractmethod
    def adjust(self, scores: Scores, block: Block) -> Scores:
        """Return new [rows, columns] probabilities. An untrained label starts at 0."""

    @property
    def labels(self) -> NDArray[np.intp]:
        """The labels that it can score even where the network had no row for them."""
        return np.zeros(0, np.intp)

    @property
    def keeps_network_scores(self) -> bool:
        """Whether all its scores are the network's, so that the best few can be found quickly."""
        return False

    def look_up(self, query: Query, progress: Progress) -> tuple[Any, list[Note]]:
        """Return what :meth:`adjust` needs to know of new rows, or None, and notes for the user."""
        return None, []

    def relabelled(
        self, graph: HexGraph, relabel: Callable[[sparse.csr_array], sparse.csr_array]
    ) -> Self:
        """Return the source for a newer release. ``relabel`` converts closed label sets to it."""
        raise HexlearnError(
            f"This model scores labels from {self.means}, and cannot follow another release. "
            "Leave out --hex, or train it again on that release."
        )
