"""Tell the inputs that are unlike the training rows, for which the scores mean little."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix, blocks
from hexlearn.encoders.inputs import InstanceInputs, Rows
from hexlearn.errors import tally
from hexlearn.evidence.homology.transfer import Homology

_FEWEST_ROWS, _FIT_ROWS, _CUTOFF_ROWS, _AXES = 50, 1_000, 4_000, 32
_RARE_SHARE, _MARGIN, _LEAST_VARIANCE = 0.005, 1.5, 0.02
_SPANS_BEYOND = 2.0


@dataclass(frozen=True)
class Domain:
    """The applicability domain: how far from the centre of the encoded rows a row may lie.

    For dense rows that is the squared Mahalanobis distance under probabilistic PCA. For sparse
    ones, such as TF-IDF, it is the reciprocal of the cosine with the centre.

    Attributes:
        axes: The principal axes, [axes, columns]; none for sparse rows.
        variances: The variance along each axis, then that of every other direction.
        cutoff: ``_MARGIN`` times the distance that one training row in 200 exceeds.
        empty_is_usual: Whether more training rows than that hold nothing.
    """

    centre: NDArray[np.float32]
    axes: NDArray[np.float32]
    variances: NDArray[np.float32]
    cutoff: float = np.inf
    empty_is_usual: bool = False

    @classmethod
    def fit(cls, matrix: Matrix) -> Self | None:
        """Fit on some of the rows and set the cutoff on others, unless there are too few."""
        count, width = matrix.shape
        if count < _FEWEST_ROWS:
            return None
        order = np.random.default_rng(0).permutation(count)
        fitted, others = (
            matrix[np.sort(r)] for r in (order[::2][:_FIT_ROWS], order[1::2][:_CUTOFF_ROWS])
        )
        centre = np.asarray(fitted.mean(axis=0), np.float32)
        if sparse.issparse(fitted):
            domain = cls(centre, np.zeros((0, width), np.float32), np.zeros(0, np.float32))
        else:
            _, lengths, axes = np.linalg.svd(fitted - centre, full_matrices=False)
            variances, kept = lengths**2 / fitted.shape[0], min(_AXES, width, fitted.shape[0] // 4)
            rest = variances[kept:].sum() / max(width - kept, 1)
            least = _LEAST_VARIANCE * variances.sum() / width + 1e-12
            floored = np.maximum(np.append(variances[:kept], rest), least)
            domain = cls(centre, axes[:kept].astype(np.float32), floored.astype(np.float32))
        usual = np.quantile(domain.distances(others), 1 - _RARE_SHARE, method="higher")
        empty = np.mean(abs(others).sum(axis=1) == 0) > _RARE_SHARE
        return replace(domain, cutoff=float(_MARGIN * usual), empty_is_usual=bool(empty))

    def distances(self, rows: NDArray | sparse.csr_array) -> NDArray[np.float32]:
        """Return each encoded row's distance."""
        if sparse.issparse(rows) or not len(self.variances):
            lengths = np.sqrt((rows * rows).sum(axis=1)) * np.linalg.norm(self.centre)
            return np.maximum(lengths, 1e-9) / np.maximum(rows @ self.centre, 1e-18)
        centred = rows - self.centre
        along = np.square(centred @ self.axes.T)
        rest = np.maximum(np.einsum("ij,ij->i", centred, centred) - along.sum(axis=1), 0)
        return along @ (1 / self.variances[:-1]) + rest / self.variances[-1]

    def outside(self, matrix: Matrix) -> NDArray[np.intp]:
        """Return the encoded rows that lie beyond the cutoff."""
        return np.flatnonzero(np.concatenate([*map(self.distances, blocks(matrix))]) > self.cutoff)


def has_domain(inputs: InstanceInputs, encoder: str) -> bool:
    """Return whether distances between encoded rows mean anything. Sequences have own checks."""
    return encoder != "textcnn" and not inputs.columns.holds.endswith("sequences")


def with_unusual(
    rows: Rows, features: Features, inputs: InstanceInputs, domain: Domain | None
) -> Rows:
    """Return the rows with a reason for each that is unlike the training rows, and a note."""
    reasons: dict[int, str] = {}
    if domain is not None:
        what = "wording" if inputs.columns.texts else "combination of values"
        reasons |= dict.fromkeys(
            domain.outside(rows.matrix).tolist(), f"its {what} is unlike any in training"
        )
    reasons |= _odd_values(features, inputs, domain is not None and domain.empty_is_usual)
    if inputs.profile is not None:
        hits = rows.found.get(Homology.kind)
        has_homolog = np.zeros(len(rows.ids), bool) if hits is None else hits.has_homolog()
        reasons |= inputs.profile.unusual(inputs.columns.documents(features), has_homolog)
    reasons = dict(sorted(reasons.items()))
    message = "{} row[|s] [is|are] unlike the training rows, so the scores may be far off."
    note = tally("unusual_rows", message, [f"{rows.ids[r]} ({why})" for r, why in reasons.items()])
    return replace(rows, unusual=reasons, notes=(*rows.notes, *note))


def _odd_values(features: Features, inputs: InstanceInputs, empty_is_usual: bool) -> dict[int, str]:
    """Find empty rows, and numbers far beyond their column's range, which scaling would hide."""
    columns, knots, reasons, start = inputs.columns, inputs.scaler.knots, {}, 0
    if not columns.numeric_count or inputs.scaler.keeps_zeros:
        return {}
    low, high = knots[:, 0].astype(float), knots[:, -1].astype(float)
    reach = np.where(high > low, _SPANS_BEYOND * (high - low), np.inf)
    for block in blocks(columns.encode(features)):
        values = block[:, : columns.numeric_count]
        values = values.toarray() if sparse.issparse(values) else values
        beyond = (values < low - reach) | (values > high + reach)
        for row in np.flatnonzero(beyond.any(axis=1)).tolist():
            at = int(beyond[row].argmax())
            name = columns.numeric_names[at] if columns.numeric_names else f"column {at + 1}"
            reasons[start + row] = (
                f"{name} is {values[row, at]:.4g}, and {low[at]:.4g} to {high[at]:.4g} in training"
            )
        if not (columns.texts or empty_is_usual):
            empty = np.isnan(values).all(axis=1) & (
                abs(block[:, columns.numeric_count :]).sum(axis=1) == 0
            )
            reasons |= dict.fromkeys((start + np.flatnonzero(empty)).tolist(), "it has no values")
        start += len(values)
    return reasons
