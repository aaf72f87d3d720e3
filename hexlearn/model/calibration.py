"""How often a model was right on held-out rows, and the thresholds for a stated precision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.errors import Note

LOGITS = np.arange(-5, 12, 0.25)
THRESHOLDS = special.expit(LOGITS).astype(np.float32)
_FEWEST_CALLS = 20
_WORTH_SAYING = 0.03


@dataclass(frozen=True)
class Bin:
    """One point of a reliability diagram: the scores from ``low`` to ``high``.

    Attributes:
        accuracy: The share of them whose label is true. Like the mean, it is NaN for no score.
    """

    low: float
    high: float
    count: int
    mean_score: float
    accuracy: float


@dataclass(frozen=True)
class StatedPrecision:
    """What a request for a precision gave on some labelled rows.

    Attributes:
        specific: Whether it is about the most specific calls alone.
        recall: The share of all true labels below the roots that the predicted sets hold.
    """

    requested: float
    specific: bool
    precision: float
    recall: float
    calls: int


@dataclass(frozen=True)
class Calibration:
    """The calls below the roots that each of ``THRESHOLDS`` gave on the validation rows.

    Attributes:
        namespaces: Each has a threshold of its own. Labels in none are under the empty name.
        calls: [2, namespaces, thresholds]: all calls, then the most specific ones.
        right: How many of them were true.
    """

    rows: int
    namespaces: tuple[str, ...]
    calls: NDArray[np.int64]
    right: NDArray[np.int64]
    reliability: tuple[Bin, ...]

    def thresholds(self, precision: float, specific: bool) -> tuple[dict[str, float], list[Note]]:
        """Return each namespace's lowest threshold for a precision; infinity if there is none."""
        what = "most specific calls" if specific else "calls"
        found, notes = {}, []
        for place, name in enumerate(self.namespaces):
            logits, curve = self._curve(int(specific), place)
            where = f" in {name}" if name else ""
            if not len(curve) or curve[-1] < precision:
                best = (
                    f"at best {np.floor(100 * curve[-1]) / 100:.2f} of the {what} were right"
                    if len(curve)
                    else f"there were fewer than {_FEWEST_CALLS} {what}"
                )
                message = (
                    f"A precision of {precision:g} cannot be reached{where}: on the validation "
                    f"rows, {best}. No label below the roots is predicted{where and ' there'}."
                )
                found[name] = np.inf
                notes.append(Note("precision_not_reached", 1, message))
                continue
            first = int(np.argmax(curve >= precision))
            around = slice(max(first - 1, 0), first + 1)
            found[name] = float(special.expit(np.interp(precision, curve[around], logits[around])))
            if curve[0] > precision + _WORTH_SAYING:
                message = f"Even the lowest threshold gives a precision of {curve[0]:.2f}{where}."
                notes.append(Note("precision_exceeded", 1, message))
        return found, notes

    def _curve(self, kind: int, namespace: int) -> tuple[NDArray, NDArray]:
        """Return the logits that have enough calls, and the precision there, made to rise."""
        from scipy.optimize import isotonic_regression

        calls, right = self.calls[kind, namespace], self.right[kind, namespace]
        enough = calls >= _FEWEST_CALLS
        if not enough.any():
            return LOGITS[:0], LOGITS[:0]
        smooth = isotonic_regression(right[enough] / calls[enough], weights=calls[enough])
        return LOGITS[enough], smooth.x
