"""Weigh the experts by the likelihood of held-out rows, starting from weights that usually suit.

With no rows only the labels' text counts. With few, the weights stay near their start, and with
many the rows decide. So the text fades as the rows grow, unless it goes on helping.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from hexlearn.encoders.label_rows import OF_NGRAMS, OF_VECTORS, USUAL_LOGIT
from hexlearn.training.linear.examples import COLUMNS, NGRAMS, VECTORS, Examples
from hexlearn.training.linear.experts import CHOICE, MARGIN, MEAN, SPARSE, TEXT, Key

Scores = Mapping[Key, NDArray[np.float32]]

# For rows of one path, and for other rows. With None, the expert is left out.
_USUAL: Mapping[Key, tuple[float | None, float | None]] = {
    (TEXT, VECTORS): (2.0, 3.5),
    (MEAN, VECTORS): (7.0, 1.0),
    (MARGIN, VECTORS): (None, 0.7),
    (CHOICE, VECTORS): (0.7, None),
    (TEXT, NGRAMS): (4.0, 12.0),
    (MEAN, NGRAMS): (5.0, 1.5),
    (MARGIN, NGRAMS): (4.0, 2.0),
    (SPARSE[0], NGRAMS): (0.0, 1.5),
    (SPARSE[1], NGRAMS): (0.0, 0.2),
    (MARGIN, COLUMNS): (0.5, 0.5),
}
_WITHOUT_ROWS: Mapping[Key, tuple[float, float]] = {
    (TEXT, VECTORS): (14.0, OF_VECTORS),
    (TEXT, NGRAMS): (20.0, OF_NGRAMS),
}
_BESIDE_VECTORS = (0.3, 0.6)
# Of an expert's usual weight, what the labels above a path's end get.
_INNER_SHARE = {TEXT: 0.05, MARGIN: 0.2}
_INTERCEPT = 0.5
# How firmly the start is held, in units of each expert's spread.
_PULL = 10.0
_MOST_CELLS = 2_000_000


@dataclass(frozen=True)
class Blend:
    """A label's logit is the weighted sum of the experts' scores, plus an offset.

    Attributes:
        inner: With one path a row, the weights for the labels above the paths' ends.
        intercept: Otherwise the offset is this, plus ``slope`` times the label's usual log-odds.
    """

    weights: Mapping[Key, float]
    inner: Mapping[Key, float]
    intercept: float = 0.0
    slope: float = 0.0

    @classmethod
    def usual(cls, views: Collection[str], single_path: bool, rows: bool, texts: bool) -> Self:
        """Return the start, for the experts that these views, rows and label texts allow."""
        case, weights = int(not single_path), dict[Key, float]()
        for (kind, view), usual in (_USUAL if rows else _WITHOUT_ROWS).items():
            if view in views and (texts or kind != TEXT) and (weight := usual[case]) is not None:
                lesser = view == NGRAMS and VECTORS in views
                weights[kind, view] = weight * (_BESIDE_VECTORS[case] if lesser else 1)
        if not single_path:
            return cls(weights, {}, _INTERCEPT if rows else USUAL_LOGIT)
        inner = {
            key: _INNER_SHARE[key[0]] * x for key, x in weights.items() if key[0] in _INNER_SHARE
        }
        return cls(weights, inner)

    def without(self, keys: Collection[Key]) -> Self:
        """Return the blend less some experts."""
        return replace(self, weights={k: x for k, x in self.weights.items() if k not in keys})

    def factors(self, size: int, ends: NDArray | None) -> dict[Key, NDArray[np.float32]]:
        """Return what each expert's score of each label is multiplied by."""
        is_end = np.ones(size, bool) if ends is None else np.isin(np.arange(size), ends)
        return {
            key: np.where(is_end, weight, self.inner.get(key, 0)).astype(np.float32)
            for key, weight in self.weights.items()
        }

    def fitted_to_paths(
        self, scores: Scores, rows: Examples, paths: sparse.csr_array, ends: NDArray
    ) -> Self:
        """Return the weights under which the rows' own paths are likeliest. All must be whole."""
        if not len(rows):
            return self
        some = slice(None, None, 1 + len(rows) * len(ends) // _MOST_CELLS)
        above = paths.astype(np.float32) - sparse.eye_array(paths.shape[1], format="csr")[ends]
        features = np.stack(
            [scores[key][some][:, ends] for key in self.weights]
            + [scores[key][some] @ above.T for key in self.inner],
            dtype=np.float32,
        )
        weights, true = (
            rows.weights[some],
            np.argsort(ends)[np.searchsorted(np.sort(ends), rows.ends[some])],
        )
        lines = np.arange(len(true))

        def loss(logits: NDArray) -> tuple[float, NDArray]:
            logits = logits - logits.max(axis=1, keepdims=True)
            chances = np.exp(logits)
            totals = chances.sum(axis=1)
            chances *= (weights / totals)[:, None]
            chances[lines, true] -= weights
            return float(weights @ (np.log(totals) - logits[lines, true]).astype(float)), chances

        start = [*self.weights.values(), *self.inner.values()]
        found = iter(_minimise(loss, features, start, features.std(axis=2).mean(axis=1), 0))
        of_ends, inner = ({key: next(found) for key in x} for x in (self.weights, self.inner))
        return type(self)(of_ends, inner)

    def fitted_to_sets(self, scores: Scores, rows: Examples, log_odds: NDArray) -> Self:
        """Return the weights under which the rows' true and false labels are likeliest."""
        true, weights = (each.numpy() for each in rows.cells())
        # Most cells are false, and a sample of those tells as much.
        share = min(1.0, _MOST_CELLS / 4 / true.size)
        drawn = (true > 0) | (np.random.default_rng(0).random(true.shape) < share)
        cells = drawn & (weights > 0)
        weights, true = (weights / np.where(true, 1, share))[cells].astype(np.float32), true[cells]
        constants = (np.broadcast_to(each, cells.shape) for each in (1, log_odds))
        columns = (*(scores[key] for key in self.weights), *constants)
        features = np.stack([each[cells] for each in columns], dtype=np.float32)

        def loss(logits: NDArray) -> tuple[float, NDArray]:
            losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - true * logits
            return float((weights * losses).sum(dtype=float)), weights * (
                special.expit(logits) - true
            )

        spreads = np.append(features[:-2].std(axis=1), [0.1, 1])
        start = [*self.weights.values(), self.intercept, self.slope]
        *found, intercept, slope = _minimise(loss, features, start, spreads, signed=2)
        return type(self)(dict(zip(self.weights, found, strict=True)), {}, intercept, slope)


def _minimise(
    loss: Callable[[NDArray], tuple[float, NDArray]],
    features: NDArray[np.float32],
    start: list[float],
    spreads: NDArray,
    signed: int,
) -> list[float]:
    """Minimise the loss of a weighted sum of features. Only ``signed`` last ones may be < 0."""
    flat, spreads = features.reshape(len(features), -1), np.maximum(spreads, 1e-3).astype(float)
    first = np.array(start) * spreads

    def objective(scaled: NDArray) -> tuple[float, NDArray]:
        logits = (scaled / spreads).astype(np.float32) @ flat
        value, by_logits = loss(logits.reshape(features.shape[1:]))
        gap = scaled - first
        return value + _PULL / 2 * gap @ gap, flat @ by_logits.ravel() / spreads + _PULL * gap

    bounds = [(0, None)] * (len(start) - signed) + [(None, None)] * signed
    options = {"maxiter": 40, "ftol": 1e-5}
    found = optimize.minimize(objective, first, jac=True, bounds=bounds, options=options)
    return (found.x / spreads).tolist()
