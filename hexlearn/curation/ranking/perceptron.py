"""The form of the shipped rankers: a logistic regression with one hidden layer beside it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.result import Columns

_BLOCK_ROWS = 50_000


@dataclass(frozen=True)
class Perceptron:
    """Turns columns into log odds. It is smooth, so a small edit moves a list only a little.

    A column that is missing stands at its centre. One that goes past the range that the fit saw
    stops there.

    Attributes:
        ranges: For each column, the least value, the centre, the greatest value and the scale.
        weights: For each column, its weight in the sum, and then in each hidden unit.
        biases: That of the sum, and then of each hidden unit.
        outputs: The weight of each hidden unit in the sum.
    """

    names: Sequence[str]
    ranges: NDArray[np.float32]
    weights: NDArray[np.float32]
    biases: NDArray[np.float32]
    outputs: NDArray[np.float32]

    @classmethod
    def read(cls, document: Mapping[str, Any]) -> Self:
        """Undo :meth:`document`."""
        table = np.array(list(document["columns"].values()), np.float32)
        biases, outputs = (np.array(document[key], np.float32) for key in ("biases", "outputs"))
        return cls(list(document["columns"]), table[:, :4], table[:, 4:], biases, outputs)

    def document(self) -> dict[str, Any]:
        """Return it for JSON, to four digits."""

        def short(values: NDArray) -> list[float]:
            return [float(f"{value:.4g}") for value in values.tolist()]

        table = np.concatenate([self.ranges, self.weights], axis=1)
        columns = dict(zip(self.names, map(short, table), strict=True))
        return {"columns": columns, "biases": short(self.biases), "outputs": short(self.outputs)}

    def logits(self, columns: Columns) -> NDArray[np.float32]:
        """Return the log odds of each row."""
        used = [place for place, name in enumerate(self.names) if name in columns]
        least, centre, greatest, scale = self.ranges[used].T[:, :, None]
        logits = np.empty(len(next(iter(columns.values()))), np.float32)
        for start in range(0, len(logits), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = np.array([columns[self.names[place]][rows] for place in used], np.float32)
            sums = ((block.clip(least, greatest) - centre) / scale).T @ self.weights[used]
            sums += self.biases
            logits[rows] = sums[:, 0] + np.maximum(sums[:, 1:], 0) @ self.outputs
        return logits


@cache
def shipped(name: str) -> Mapping[str, Perceptron]:
    """Return the fits in a file that comes with hexlearn, such as ``parents``."""
    stored = json.loads(resources.files(__package__).joinpath(f"{name}.json").read_bytes())
    return {key: Perceptron.read(each) for key, each in stored.items()}
