"""Two choices that the rows settle before they are split: one path a row, and the solver."""

import numpy as np

from hexlearn.constraints.paths import check_single_path, forks, leaf_paths, path_ends
from hexlearn.data.columns import Columns
from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.nn.linear import MOST_EXACT_LABELS
from hexlearn.settings import OF_NETWORKS, Overrides, Settings, family_of
from hexlearn.training.dataset import Dataset
from hexlearn.training.defaults import before_data
from hexlearn.training.linear.task import MOST_COORDINATES

# Where more rows stop above the end of their path, stopping there is an answer of its own.
_LEAST_WHOLE_SHARE = 0.8
# The linear solver holds every n-gram of every row, and passes over them for each label.
_MOST_CELLS, _MOST_LETTERS, _MOST_LETTERS_BY_LABELS = 1e8, 6e7, 2e10
_INSIST = 'solver = "linear" in a --config file insists'
_LINEAR_ENCODERS = ("mlp", "ngrams", "hf:NAME")


def settle(dataset: Dataset, overrides: Overrides) -> tuple[Overrides, tuple[Note, ...]]:
    """Return the overrides with ``single_path`` and ``solver``, and say what was decided."""
    early, notes = before_data(overrides), tuple[Note, ...]()
    parts = [part for part in (dataset.data, dataset.valid) if part is not None and part.ids]
    single_path = early.single_path
    if single_path:
        for rows in parts:
            check_single_path(dataset.graph, rows.labels.true, rows.ids)
    elif "single_path" not in overrides and _allows_paths(early):
        single_path = _has_single_paths(dataset)
        notes = (_path_note(single_path, bool(parts)),)
    solver, why = _solver(dataset, overrides, early)
    if why:
        message = f"A network learns these texts, since the linear solver {why}."
        notes += (Note("network_for_text", 1, message),)
    return Overrides({**overrides, "single_path": single_path, "solver": solver}), notes


def _allows_paths(settings: Settings) -> bool:
    """The papers' models keep their own loss, and withheld edges must have no say in the choice."""
    usual = (settings.preset, settings.objective) == ("default", "cross-entropy")
    return usual and settings.sample_ratio == 1


def _has_single_paths(dataset: Dataset) -> bool:
    parts = [part.labels for part in (dataset.data, dataset.valid) if part is not None]
    graph, true = dataset.graph, dataset.annotated
    if not true.shape[0]:
        return True
    unsure = any(each.unknown is not None for each in parts)
    if unsure or not (true @ counted_labels(graph)).all() or len(forks(graph, true)[0]):
        return False
    closed = graph.close(true)
    if not len(graph.asserted_implications):
        # A label's only row cannot show that it implies the labels beside it.
        lonely = closed @ (label_counts(closed) == 1)
        if (lonely & (np.diff(closed.indptr) > 1)).any():
            return False
    ends = path_ends(leaf_paths(closed), graph)
    return bool(len(ends) > 1 and np.diff(closed[:, ends].indptr).mean() >= _LEAST_WHOLE_SHARE)


def _path_note(single_path: bool, has_rows: bool) -> Note:
    if not single_path:
        message = "Labels are predicted as sets, since not every row has exactly one leaf."
        return Note("several_paths", 1, message)
    reason = "Every row has one path" if has_rows else "With no rows to say otherwise"
    message = (
        f"{reason}, {'so ' * has_rows}each prediction is one path. --no-single-path allows several."
    )
    return Note("single_path", 1, message)


def _solver(dataset: Dataset, overrides: Overrides, early: Settings) -> tuple[str, str | None]:
    """Return the solver and, if text goes to a network that was not asked for, the reason."""
    assert dataset.data is not None
    rows, features = len(dataset.data.ids), dataset.data.features
    columns = Columns.fit(features) if rows else None
    holds = columns.holds if columns else "text"
    labels = int(np.count_nonzero(label_counts(dataset.graph.close(dataset.annotated))))
    refusal = _why_not_linear(dataset, early, holds, labels)
    if not rows and (refusal or overrides.get("solver") == "network"):
        raise HexlearnError(
            "With no rows, only the linear solver can learn from the labels' text"
            f"{f', and it {refusal}' if refusal else ''}. Leave that out, or give rows with --data."
        )
    if overrides.get("solver") == "linear" and refusal:
        raise HexlearnError(f'solver = "linear" {refusal}. Leave out that setting.')
    if "solver" in overrides or columns is None:
        return overrides.get("solver", "linear"), None
    if refusal:
        return "network", refusal if holds == "text" else None
    # A limit on the epochs asks for no network: the linear solver keeps it by running none.
    if idle := [name for name in OF_NETWORKS if name in overrides and name != "epochs"]:
        return "network", f"has no setting '{idle[0]}'"
    if labels * len(dataset.graph.labels) > MOST_COORDINATES:
        return "network", f"would make a huge model of so large a graph; {_INSIST}"
    letters = sum(map(len, columns.documents(features)))
    if rows * labels > _MOST_CELLS or letters > min(
        _MOST_LETTERS, _MOST_LETTERS_BY_LABELS / max(labels, 1)
    ):
        return "network", f"would be slow on so many; {_INSIST}"
    return "linear", None


def _why_not_linear(dataset: Dataset, settings: Settings, holds: str, labels: int) -> str | None:
    if holds != "text":
        return f"reads text, and the data hold {holds}"
    if dataset.hits is not None:
        return "cannot use --hits"
    if settings.preset != "default":
        return f"has no preset '{settings.preset}'"
    if family_of(settings.encoder) not in _LINEAR_ENCODERS:
        return f"cannot use the encoder '{settings.encoder}'"
    if settings.nested or settings.labels != "halfspaces":
        return "gives each label a half-space of its own, which need not nest"
    if labels > MOST_EXACT_LABELS:
        return f"takes at most {MOST_EXACT_LABELS:,} labels that have rows"
    return None
