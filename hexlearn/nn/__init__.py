"""Torch modules. Only `HexHead` and `HexLoss` are public.

They need the packages that are built on this one, so they load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexlearn.head import HexHead, HexLoss

__all__ = ["HexHead", "HexLoss"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'hexlearn.nn' has no attribute {name!r}")
    return getattr(import_module("hexlearn.head"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
