"""Torch modules. Only `HexHead` and `HexLoss` are public.

They load on first use, so that naming this package does not import torch.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexlearn.nn.head import HexHead, HexLoss

__all__ = ["HexHead", "HexLoss"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'hexlearn.nn' has no attribute {name!r}")
    from hexlearn.nn import head

    return getattr(head, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
