"""Multi-label learning under implications and exclusions.

The public names load on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexlearn.building import build_hex
    from hexlearn.constraints.consistency import make_consistent
    from hexlearn.errors import HexlearnError
    from hexlearn.estimator.classifier import HexClassifier
    from hexlearn.estimator.targets import binarize
    from hexlearn.graph.hexgraph import HexGraph
    from hexlearn.io.options import ReadOptions

__all__ = [
    "HexClassifier",
    "HexGraph",
    "HexlearnError",
    "ReadOptions",
    "binarize",
    "build_hex",
    "make_consistent",
]

_HOMES = {
    "HexClassifier": "hexlearn.estimator.classifier",
    "HexGraph": "hexlearn.graph.hexgraph",
    "HexlearnError": "hexlearn.errors",
    "ReadOptions": "hexlearn.io.options",
    "binarize": "hexlearn.estimator.targets",
    "build_hex": "hexlearn.building",
    "make_consistent": "hexlearn.constraints.consistency",
}


def __getattr__(name: str) -> Any:
    if name in ("metrics", "nn"):
        return import_module(f"hexlearn.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'hexlearn' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
