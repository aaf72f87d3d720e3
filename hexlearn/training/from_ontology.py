"""Train on an ontology alone, once, with every edge that is kept."""

import torch

from hexlearn.constraints.planning import plan_for_ontology
from hexlearn.encoders.inputs import TermInputs
from hexlearn.encoders.terms import name_of
from hexlearn.encoders.tokens import tokens
from hexlearn.errors import HexlearnError
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.terms import TermModel
from hexlearn.nn.devices import CPU, seeded
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings
from hexlearn.training.checkpoint import Checkpointer
from hexlearn.training.loop import DivergenceError, Job, StageResult, run_epochs
from hexlearn.training.ontology_learner import OntologyLearner
from hexlearn.training.thresholds import DEFAULT_THRESHOLD


def fit(
    graph: HexGraph,
    settings: Settings,
    device: torch.device,
    progress: Progress = SILENT,
    checkpointer: Checkpointer | None = None,
) -> TermModel:
    """Train a model on the graph's own text."""
    _require_text(graph)
    with progress.task("Reading names, synonyms and definitions"):
        constraints = plan_for_ontology(graph, settings)
        inputs = TermInputs.fit(graph.terms, settings, device, progress)
        text = inputs.vectors(graph.terms, device, progress)

    def as_model(outcome: StageResult) -> TermModel:
        points = outcome.network.points(text.joined())
        return TermModel(
            settings=settings,
            graph=graph,
            constraints=constraints,
            inputs=inputs,
            points=torch.cat([block[0].cpu() for block in points]),
            network=outcome.network.to(CPU),
            threshold=DEFAULT_THRESHOLD,
            history=outcome.history,
            validation=None,
            notes=constraints.notes,
        )

    job = Job(checkpointer or Checkpointer(), device=device)
    with seeded(settings.seed):
        learner = OntologyLearner(text, constraints, settings, device)
        try:
            return as_model(run_epochs(learner, "Training", settings.epochs, progress, None, job))
        except DivergenceError as error:
            error.model = as_model(error.outcome) if error.outcome else None
            raise


def _require_text(graph: HexGraph) -> None:
    def is_worded(text: str) -> bool:
        return any(word.isalpha() and len(word.encode()) > 2 for word in tokens(text))

    def has_text(name: str, fallback: str) -> bool:
        return bool(name) or (is_worded(fallback) and sum(map(str.isdigit, fallback)) < 3)

    worded = sum(has_text(term.name or term.definition, name_of(term)) for term in graph.terms)
    if worded < 0.1 * len(graph.terms) or not worded:
        raise HexlearnError(
            f"Only {worded:,} of the graph's {len(graph.terms):,} labels have a name or a "
            "definition, so there is no text to learn from. Give instances: "
            "hexlearn train --data FILE"
        )
