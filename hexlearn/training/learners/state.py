"""Read and write all that training changes in an object, without the object having to list it.

Every attribute is saved, at any depth, unless its class names it in ``UNSAVED``. So a forgotten
declaration makes a checkpoint larger, and never wrong.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

State = dict[str, Any]
"""Tensors and JSON values, by their path from the object."""

_Put = Callable[[Any], None]
_NEVER_CHANGED = (type(None), str, slice, torch.device, torch.dtype)


def capture(root: object) -> State:
    """Return the state. Its tensors are on the CPU, and may share memory with the object's."""
    state: State = {}
    for path, value, _ in _leaves(root, "", _unchangeable, set()):
        if isinstance(value, torch.optim.Optimizer):
            for number, moments in value.state_dict()["state"].items():
                state |= {f"{path}/{number}/{name}": _plain(each) for name, each in moments.items()}
        else:
            state[path] = _plain(value)
    return state


def restore(root: object, state: Mapping[str, Any]) -> None:
    """Put a state back, in place, into an object that was made with the same arguments.

    Raises:
        ValueError: If the state is that of another kind or size of object.
    """
    rest = dict(state)
    for path, value, put in list(_leaves(root, "", _unchangeable, set())):
        if isinstance(value, torch.optim.Optimizer):
            _restore_moments(value, {key: rest.pop(key) for key in within(path, rest)})
            continue
        if path not in rest:
            raise ValueError(f"{path} is missing")
        saved = rest.pop(path)
        if isinstance(value, Tensor | np.ndarray):
            if tuple(saved.shape) != tuple(value.shape):
                raise ValueError(f"{path} has another shape")
            if isinstance(value, Tensor):
                value.data.copy_(saved)
            elif not np.array_equal(value, saved.numpy()):  # a constant may be read-only
                value[...] = saved.numpy()
        elif isinstance(value, np.random.Generator):
            value.bit_generator.state = saved
        elif isinstance(value, torch.Generator):
            value.set_state(saved.clone())
        elif saved != value:
            put(saved)
    if rest:
        raise ValueError(f"{next(iter(rest))} has no place")


def within(path: str, state: Mapping[str, Any]) -> list[str]:
    """Return the keys below a path."""
    return [key for key in state if key.startswith(f"{path}/")]


def _leaves(value: Any, path: str, put: _Put, seen: set[int]) -> Iterator[tuple[str, Any, _Put]]:
    if isinstance(value, bool | int | float | np.generic):
        yield path, value, put
    elif not isinstance(value, _NEVER_CHANGED) and id(value) not in seen:
        seen.add(id(value))
        kinds = (Tensor, np.ndarray, np.random.Generator, torch.Generator, torch.optim.Optimizer)
        if isinstance(value, kinds):
            yield path, value, put
            return
        for name, child, put_child in _children(value, path):
            yield from _leaves(child, f"{path}/{name}", put_child, seen)


def _children(value: Any, path: str) -> list[tuple[Any, Any, _Put]]:
    if isinstance(value, nn.Module):
        named = (*value.named_parameters(), *value.named_buffers())
        return [(name, tensor, _unchangeable) for name, tensor in named]
    if isinstance(value, tuple):
        return [(place, item, _unchangeable) for place, item in enumerate(value)]
    if isinstance(value, list | dict):
        items = enumerate(value) if isinstance(value, list) else value.items()
        return [(key, item, partial(value.__setitem__, key)) for key, item in items]
    if not hasattr(value, "__dict__"):
        raise TypeError(f"Cannot save {path}, a {type(value).__name__}. Name it in UNSAVED.")
    # A dataclass's other attributes are caches.
    names = [field.name for field in fields(value)] if is_dataclass(value) else list(vars(value))
    return [
        (name, getattr(value, name), partial(object.__setattr__, value, name))
        for name in names
        if name not in getattr(value, "UNSAVED", ())
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.data.as_subclass(Tensor).cpu().contiguous()
    if isinstance(value, np.ndarray):
        return torch.tensor(value)
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, torch.Generator):
        return value.get_state()
    return value.item() if isinstance(value, np.generic) else value


def _restore_moments(optimiser: torch.optim.Optimizer, saved: Mapping[str, Any]) -> None:
    """Not ``load_state_dict``: it makes geoopt's step count a float32, which rounds otherwise."""
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    optimiser.state.clear()
    for key, value in saved.items():
        *_, number, name = key.split("/")
        weight = weights[int(number)]
        own = value.to(weight.device, copy=True) if isinstance(value, Tensor) else value
        optimiser.state[weight][name] = own


def _unchangeable(value: object) -> None:
    raise ValueError("a number in a tuple has changed")
