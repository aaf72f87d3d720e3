"""Score rows by experts that never saw them, and fit the blend to those scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.cooccurrence import label_counts
from hexlearn.progress import Progress
from hexlearn.training.linear.blend import Blend, Scores
from hexlearn.training.linear.examples import Examples
from hexlearn.training.linear.experts import SPARSE, Expert, Key, fit_experts
from hexlearn.training.linear.task import Task

FOLDS = 4
FEWEST_ROWS = 20
# Further folds are not worth their time once so many rows have been scored.
_ENOUGH_ROWS, _MOST_ROWS = 1_500, 5_000
_MOST_VALIDATION_SCORES = 20_000_000
# Given validation rows need no help from cross-validation if they are so many.
_ENOUGH_VALIDATION_ROWS = 500
_ROWS_TO_DROP_EXPERTS = 200


@dataclass(frozen=True)
class HeldOut:
    """Some rows, and each expert's scores of them from when it had not seen them."""

    rows: NDArray[np.intp]
    scores: Scores

    def joined(self, other: "HeldOut") -> "HeldOut":
        """Return both, for the experts that the other has."""
        if not len(self.rows):
            return other
        scores = {key: np.vstack([self.scores[key], x]) for key, x in other.scores.items()}
        return HeldOut(np.append(self.rows, other.rows), scores)


@dataclass(frozen=True)
class Outcome:
    """The experts of all the rows that train, their blend, and the scores that chose it."""

    experts: dict[Key, Expert]
    blend: Blend
    held_out: HeldOut


def learn(
    task: Task, groups: NDArray[np.intp], training: int, refit: bool, seed: int, progress: Progress
) -> Outcome:
    """Fit the experts and their blend.

    Args:
        groups: For each of the user's rows, a number shared by all that stay on one side.
        training: How many of those train. The rest validate, and lead the held-out rows.
        refit: Whether the final experts see them too.
    """
    examples, given = task.examples, len(groups)
    usual = Blend.usual(examples.views, task.ends is not None, training > 0, len(examples) > given)
    valid, every = np.arange(training, given), np.arange(len(examples))
    folds = (
        [] if len(valid) >= _ENOUGH_VALIDATION_ROWS else _folds(examples, groups[:training], seed)
    )
    held_out, again = HeldOut(every[:0], {}), refit and len(valid) > 0

    def without(rows: NDArray[np.intp]) -> dict[Key, Expert]:
        kept = examples.take(np.setdiff1d(every, rows)) if len(rows) else examples
        found = fit_experts(kept, usual.weights, task.start, task.ends)
        advance(1, "")
        return found

    with progress.task("Training", len(folds) + 1 + again) as advance:
        for number, fold in enumerate(folds):
            held_out = held_out.joined(_scored(without(np.append(fold, valid)), examples, fold))
            if number == 0 and len(fold) >= _ROWS_TO_DROP_EXPERTS:
                # The sparse experts take most of the time, so they stay only where they help.
                weights = _fitted(usual, task, held_out).weights
                costly = [key for key in weights if key[0] in SPARSE]
                usual = usual if any(map(weights.get, costly)) else usual.without(costly)
                held_out = HeldOut(fold, {key: held_out.scores[key] for key in usual.weights})
        experts = without(valid)
        if len(valid):
            step = 1 + len(valid) * len(task.labels) // _MOST_VALIDATION_SCORES
            first = _scored(experts, examples, valid[::step])
            held_out = first.joined(held_out) if folds else first
        if again:
            experts = without(valid[:0])
        blend = _fitted(usual, task, held_out) if len(held_out.rows) >= FEWEST_ROWS else usual
    return Outcome(experts, blend, held_out)


def log_odds(task: Task) -> NDArray[np.float32]:
    """Return how common each label is among the user's rows."""
    truth = task.examples.truth[np.flatnonzero(task.examples.describes < 0)]
    counts = label_counts(truth)
    return np.log((counts + 0.5) / (truth.shape[0] - counts + 0.5)).astype(np.float32)


def _folds(examples: Examples, groups: NDArray[np.intp], seed: int) -> list[NDArray[np.intp]]:
    """Deal whole groups out by their rarest labels, so that every fold leaves each label rows."""
    numbers, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    if len(groups) < FEWEST_ROWS or len(numbers) < 2:
        return []
    truth, random = examples.truth[firsts], np.random.default_rng(seed)
    rarest = sparse.csr_array(truth * (1 / (1 + label_counts(truth)))).argmax(axis=1)
    order = np.lexsort((random.random(len(numbers)), rarest))
    count = min(max(FOLDS, len(groups) // _MOST_ROWS), len(numbers))
    fold_of = (np.argsort(order) % count)[group_of]
    # The smallest first, since one large group can leave little to learn from.
    folds = sorted((np.flatnonzero(fold_of == fold) for fold in range(count)), key=len)
    return folds[: 1 + np.searchsorted(np.cumsum([*map(len, folds)]), _ENOUGH_ROWS)]


def _scored(experts: dict[Key, Expert], examples: Examples, rows: NDArray[np.intp]) -> HeldOut:
    views = {name: view[rows] for name, view in examples.views.items()}
    return HeldOut(rows, {key: each.scores(views[key[1]]) for key, each in experts.items()})


def _fitted(usual: Blend, task: Task, held_out: HeldOut) -> Blend:
    examples = task.examples
    if task.paths is None or task.ends is None:
        return usual.fitted_to_sets(held_out.scores, examples.take(held_out.rows), log_odds(task))
    # A label's only row would be scored as if the label had none, which no new row will be.
    own = examples.ends[examples.describes < 0]
    counts = np.bincount(own[own >= 0], minlength=examples.truth.shape[1])
    ends = examples.ends[held_out.rows]
    fair = np.flatnonzero((ends >= 0) & (counts[ends] > 1))
    scores = {key: each[fair] for key, each in held_out.scores.items()}
    return usual.fitted_to_paths(scores, examples.take(held_out.rows[fair]), task.paths, task.ends)
