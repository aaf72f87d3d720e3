"""The stages of training on an ontology alone: hold some edges out, learn, then bring them back."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.holdout import HeldOutEdges, hold_out_folds
from hexlearn.constraints.planning import plan_for_ontology
from hexlearn.encoders.inputs import TermInputs
from hexlearn.encoders.terms import name_of
from hexlearn.encoders.tokens import tokens
from hexlearn.errors import HexlearnError
from hexlearn.geometry.halfspaces import normals
from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.trained import Epoch, Model, Probe
from hexlearn.nn.devices import CPU, seeded
from hexlearn.nn.network import Network
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings
from hexlearn.training.checkpoint import Checkpointer
from hexlearn.training.loop import DivergenceError, EarlyStopping, Job, StageResult, run_epochs
from hexlearn.training.ontology_learner import OntologyLearner
from hexlearn.training.thresholds import DEFAULT_THRESHOLD

_MOST_PROBES = 5
_STOPPING_SHARE, _MIN_STOPPING_EDGES, _MAX_STOPPING_EDGES = 0.15, 200, 1_000
_FINISH_SHARE = 0.4
_BLOCK_EDGES = 256


def fit(
    graph: HexGraph,
    settings: Settings,
    device: torch.device,
    progress: Progress = SILENT,
    checkpointer: Checkpointer | None = None,
) -> Model:
    """Train a model on the graph's own text."""
    _require_text(graph)
    with progress.task("Reading names, synonyms and definitions"):
        constraints = plan_for_ontology(graph, settings)
        inputs = TermInputs.fit(graph.terms, settings, device, progress)
        text = inputs.vectors(graph.terms, device, progress)
        matrix = text.joined()
    kept, job = constraints.kept, Job(checkpointer or Checkpointer(), device=device)
    # Withheld edges calibrate infer-relations. If there are none, the hidden ones must do so.
    calibrates = settings.sample_ratio == 1
    folds = hold_out_folds(kept, kept, settings.seed, _MOST_PROBES if calibrates else 1)
    if not calibrates:
        folds = [HeldOutEdges(_stopping_edges(fold), as_pairs([])) for fold in folds]
    folds = [fold for fold in folds if len(fold)] or [HeldOutEdges(as_pairs([]), as_pairs([]))]

    history: list[Epoch] = []
    probes: list[Probe] = []
    outcome: StageResult | None = None

    def model(network: Network, validation: float | None) -> Model:
        return Model(
            settings=settings,
            graph=graph,
            constraints=constraints,
            inputs=inputs,
            points=_term_points(network, matrix),
            network=network.to(CPU),
            threshold=DEFAULT_THRESHOLD,
            targets=None,
            observed=None,
            probes=tuple(probes),
            history=tuple(history),
            validation=validation,
            notes=constraints.notes,
        )

    def run(
        learner: OntologyLearner, stage: str, epochs: int, rule: EarlyStopping | None
    ) -> StageResult:
        try:
            result = run_epochs(learner, stage, epochs, progress, rule, job)
        except DivergenceError as error:
            history.extend(error.outcome.history if error.outcome and not outcome else ())
            if good := outcome or error.outcome:
                error.model = model(good.network, good.best.validation)
            raise
        history.extend(result.history)
        return result

    with seeded(settings.seed):
        for number, hidden in enumerate(folds, 1):
            stopping = _stopping_edges(hidden) if calibrates else hidden.implications
            with progress.task("Starting the labels"):
                learner = OntologyLearner(text, constraints.without(hidden), settings, device)
            stage = "Training" + (f" {number} of {len(folds)}" if len(folds) > 1 else "")
            rule = EarlyStopping(_mean_reciprocal_rank(stopping, matrix, kept), settings.patience)
            outcome = run(learner, stage, settings.epochs, rule if len(stopping) else None)
            # Edges that chose the epoch would flatter the measured recovery.
            unused = HeldOutEdges(hidden.implications[len(stopping) :], hidden.exclusions)
            if len(unused):
                geometry = outcome.network.to(CPU).geometry
                probes.append(Probe(unused, geometry, _term_points(outcome.network, matrix)))
        assert outcome is not None
        validation = outcome.best.validation
        if len(hidden):
            epochs = max(1, round(_FINISH_SHARE * outcome.best.epoch))
            if settings.refit:
                epochs = outcome.best.epoch
                learner = OntologyLearner(text, constraints, settings, device)
            learner.follow(constraints)
            outcome = run(learner, "Finishing with every kept edge", epochs, None)
    return model(outcome.network, validation)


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


def _stopping_edges(hidden: HeldOutEdges) -> Pairs:
    """Return the first hidden implications, or none if so few would stop training by chance."""
    count = min(round(_STOPPING_SHARE * len(hidden.implications)), _MAX_STOPPING_EDGES)
    return hidden.implications[: count if count >= _MIN_STOPPING_EDGES else 0]


def _term_points(network: Network, matrix: sparse.csr_array) -> Tensor:
    return torch.cat([block[0].cpu() for block in network.points(matrix)])


def _mean_reciprocal_rank(
    edges: Pairs, matrix: sparse.csr_array, kept: HexGraph
) -> Callable[[Network], float]:
    """Return a scorer: the MRR of each parent among the labels not known to be ancestors."""

    def validator(network: Network) -> float:
        planes = normals(network.geometry.directions, network.geometry.offsets).cpu()
        ranks = []
        for block in np.array_split(edges, -(-len(edges) // _BLOCK_EDGES)):
            scores = (_term_points(network, matrix[block[:, 0]]) @ planes.T).numpy()
            true = scores[np.arange(len(block)), block[:, 1]]
            scores[kept.ancestors[block[:, 0]].nonzero()] = -np.inf
            ranks.append(1 + (scores >= true[:, None]).sum(axis=1))
        return float(np.mean(1 / np.concatenate(ranks)))

    return validator
