"""Read and write all that training changes in an object, without the object having to list it.

Every attribute is saved, at any depth, unless its class names it in ``UNSAVED``. So a forgotten
declaration makes a checkpoint larger, and never wrong.
"""

import json
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from hexlearn.errors import HexlearnError, file_error
from hexlearn.graph.storage import check_version
from hexlearn.io.outputs import atomic_file

State = dict[str, Any]
"""Tensors and JSON values, by their path from the object."""

_Put = Callable[[Any], None]
_NEVER_CHANGED = (type(None), str, slice, torch.device, torch.dtype)
_LEAST_SECONDS, _MOST_SECONDS = 1.0, 60.0
_SHARE_AT_RISK = 0.1
_SHARE_SPENT_SAVING = 0.02
FORMAT = "hexlearn-checkpoint"
VERSION = 1
_TYPES = {
    torch.float64: "F64",
    torch.float32: "F32",
    torch.int64: "I64",
    torch.int32: "I32",
    torch.uint8: "U8",
    torch.bool: "BOOL",
}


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


class Checkpointer:
    """Hands out the saved state of each stage in turn, and decides when to save again.

    Args:
        write: Stores a state. Without it, nothing is kept.
        saved: The last state that an earlier run stored.
    """

    def __init__(
        self, write: Callable[[State], None] | None = None, saved: State | None = None
    ) -> None:
        self._write, self._saved, self._stage = write, saved or {}, 0
        self._finished: State = {}
        self._last, self._cost = time.monotonic(), 0.0
        self._start = self._last - self._saved.get("seconds", 0.0)

    def begin(self) -> State:
        """Start the next stage, and return what was saved of it."""
        self._stage += 1
        path = f"stage{self._stage}"
        return {key[len(path) + 1 :]: self._saved.pop(key) for key in within(path, self._saved)}

    def is_due(self) -> bool:
        """Return whether enough work is at risk to be worth the time that saving takes."""
        now = time.monotonic()
        at_risk = min(max(_SHARE_AT_RISK * (now - self._start), _LEAST_SECONDS), _MOST_SECONDS)
        return now - self._last >= max(at_risk, self._cost / _SHARE_SPENT_SAVING)

    def offer(self, state: Callable[[], State], place: str) -> None:
        """Save the stage that is under way, if it is time. ``place`` says how far it is."""
        if self._write and self.is_due():
            now = time.monotonic()
            about = {"seconds": now - self._start, "place": place}
            self._write(about | self._finished | self._of_stage(state()))
            self._last = time.monotonic()
            self._cost = self._last - now

    def finish(self, result: Callable[[], State]) -> None:
        """End the stage. Its result joins every later checkpoint."""
        if self._write:
            self._finished |= self._of_stage(result())

    def _of_stage(self, state: State) -> State:
        return {f"stage{self._stage}/{key}": value for key, value in state.items()}


def write_checkpoint(path: Path, state: State) -> None:
    """Replace the checkpoint, all at once."""
    tensors = {key: value for key, value in state.items() if isinstance(value, Tensor)}
    values = json.dumps({key: value for key, value in state.items() if key not in tensors})
    header = {"format": FORMAT, "version": str(VERSION), "values": values}
    with atomic_file(path) as draft, draft.open("wb") as stream:
        stream.writelines(_safetensors(tensors, header | {"crc32": _checksum(tensors, values)}))


def read_checkpoint(path: Path) -> State:
    """Read a checkpoint, after checking that it is whole."""
    try:
        with safe_open(path, "pt") as file:
            header, keys = file.metadata() or {}, file.keys()
            if header.get("format") != FORMAT:
                raise damaged(path, "it does not name its format")
            version = header.get("version", "")
            check_version(path, int(version) if version.isdecimal() else version, VERSION)
            tensors = {key: file.get_tensor(key).clone() for key in keys}
    except SafetensorError:
        raise damaged(path, "it is cut short, or another kind of file") from None
    if _checksum(tensors, header.get("values", "")) != header.get("crc32"):
        raise damaged(path, "its checksum is wrong")
    return json.loads(header["values"]) | tensors


def damaged(path: Path, cause: str) -> HexlearnError:
    """Return the error for a checkpoint that cannot be used."""
    return file_error(path, f"the checkpoint is damaged ({cause}). Delete it to start again.")


def _safetensors(
    tensors: Mapping[str, Tensor], metadata: Mapping[str, str]
) -> Iterator[bytes | memoryview]:
    """Yield the file in pieces, with no copy.

    The library's ``save`` holds two more copies of the state, and its ``save_file`` has a
    temporary file of its own, which a kill would leave behind.
    """
    widest_first = sorted(tensors, key=lambda key: -tensors[key].itemsize)  # so all are aligned
    index: dict[str, object] = {"__metadata__": metadata}
    end = 0
    for key in widest_first:
        tensor = tensors[key]
        span = [end, end := end + tensor.nbytes]
        index[key] = {"dtype": _TYPES[tensor.dtype], "shape": tensor.shape, "data_offsets": span}
    header = json.dumps(index).encode()
    header += b" " * (-len(header) % 8)
    yield len(header).to_bytes(8, "little") + header
    yield from (_bytes(tensors[key]) for key in widest_first)


def _bytes(tensor: Tensor) -> bytes | memoryview:
    return tensor.flatten().view(torch.uint8).numpy().data if tensor.numel() else b""


def _checksum(tensors: Mapping[str, Tensor], values: str) -> str:
    total = zlib.crc32(values.encode())
    for key, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{key}{tensor.dtype}{tuple(tensor.shape)}".encode(), total)
        total = zlib.crc32(_bytes(tensor), total)
    return f"{total:08x}"
