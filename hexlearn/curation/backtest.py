"""Suggest parents on one release of an ontology, and see how many a later release has adopted."""

from collections.abc import Sequence
from dataclasses import dataclass

from hexlearn.curation.adoption import Adoption, LaterRelease, measure_adoption
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.scope import Scope
from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Overrides
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job
from hexlearn.training.pipeline import fit


@dataclass(frozen=True)
class Backtest:
    """The adoption of a list, and what the two releases have in common.

    Attributes:
        shared: The terms that are in both.
        added: The later release's direct edges between those that the earlier did not entail.
    """

    adoption: Adoption
    shared: int
    added: int
    notes: tuple[Note, ...]


def backtest(
    old: HexGraph | Model,
    new: HexGraph,
    overrides: Overrides,
    prefixes: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = SILENT,
) -> Backtest:
    """Train on ``old``, unless it is a model already, and score its list against ``new``."""
    graph = old if isinstance(old, HexGraph) else old.graph
    later = LaterRelease(graph, new)
    shared, added = int(later.alive.sum()), later.added()
    if shared < 2:
        raise HexlearnError(
            f"The two files have {plural(shared, '{} id[|s]')} in common: the first starts with "
            f"{graph.labels[0]!r}, the second with {new.labels[0]!r}. Give two releases of one "
            "ontology, the earlier first."
        )
    Scope.of(graph, prefixes=prefixes)  # a wrong prefix should not wait for the training
    if isinstance(old, HexGraph):
        dataset = Dataset(old)
        job = Job(device=choose_device(device, dataset.work(overrides), progress.say))
        old = fit(dataset, overrides, job, progress)
    adoption = measure_adoption(RankingStore(old), later, prefixes, progress)

    gone = [label for label, alive in zip(graph.labels, later.alive, strict=True) if not alive]
    notes = tally(
        "terms_gone",
        "{} [term is|terms are] obsolete, merged or absent in the later release, so "
        + plural(adoption.unjudged, "{} [row that names one was|rows that name one were]")
        + " passed over.",
        gone,
    )
    if not added:
        message = "The later release adds no edge between the terms that both have."
        notes.append(Note("nothing_added", 1, message))
    if len(gone) > len(new.labels) - shared and added < LaterRelease(new, graph).added():
        message = "The second file has fewer terms and edges. Is it really the later release?"
        notes.append(Note("releases_swapped", 1, message))
    return Backtest(adoption, shared, added, tuple(notes))
