"""The defaults for rows that hold text or sequences."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexlearn.training.defaults import DataShape

# A hidden layer over thousands of sparse columns only finds more ways to memorise the rows.
_NGRAMS: dict[str, Any] = {
    "hidden_layers": 0,
    "input_dropout": 0.4,
    "temperature": 8.0,
    "row_balance": 0.0,
}
_TEXTCNN: dict[str, Any] = {
    "start": "random",
    "hidden_width": 300,
    "dropout": 0.5,
    "input_dropout": 0.1,
    "weight_decay": 0.1,
    "temperature": 8.0,
    "learning_rate": 0.002,
    "row_balance": 0.0,
}
_OF_SEQUENCES = {"min_support": 3, "skip": True}
_OF_TEXT = {"thresholds": "by-frequency", "mined_share": 1.0}
_MANY_SEQUENCES = 5_000


def for_shape(shape: "DataShape", perceptron: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults, given those that a perceptron would have on such rows."""
    own = {"ngrams": _NGRAMS, "textcnn": _TEXTCNN}.get(shape.encoder)
    defaults = perceptron if own is None else _pace(shape.rows) | own
    if shape.holds == "text":
        return defaults | _OF_TEXT
    ensemble = {"members": 3} if own is None and shape.rows <= _MANY_SEQUENCES else {}
    return defaults | _OF_SEQUENCES | ensemble


def _pace(rows: int) -> dict[str, Any]:
    """Return the batch size and the patience for an encoder with a vector for each word."""
    batch_size = min(max(rows // 12, 32), 512)
    return {"batch_size": batch_size, "patience": max(2, 100 // -(-rows // batch_size))}
