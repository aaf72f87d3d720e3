"""What a run has done so far, so that another process can go on from there.

Training is a fixed sequence of stages, and all between them follows from their results. So a
resumed run takes the same path from the top: a finished stage hands back its result at once, and
the stage that was under way goes on from its last saved epoch.

The file is safetensors. Its header holds the state as JSON, in which each tensor is a reference.
"""

import json
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from hexlearn.errors import HexlearnError, file_error
from hexlearn.graph.storage import check_version
from hexlearn.io.outputs import atomic_file

State = dict[str, Any]
"""Tensors and JSON values, in dicts and lists to any depth."""

FORMAT = "hexlearn-checkpoint"
VERSION = 3
_TENSOR = "$tensor"
_LEAST_SECONDS, _MOST_SECONDS = 1.0, 60.0
_SHARE_AT_RISK = 0.1
_SHARE_SPENT_SAVING = 0.02


class Checkpointer:
    """Hands out the saved state of each stage in turn, and decides when to save again.

    Args:
        write: Stores a state. Without it, nothing is kept.
        saved: The last state that an earlier run stored.
    """

    def __init__(
        self, write: Callable[[State], None] | None = None, saved: State | None = None
    ) -> None:
        saved = saved or {}
        self._write = write
        self._saved: list[State] = saved.pop("stages", [])
        self._finished: list[State] = []
        self._last, self._cost = time.monotonic(), 0.0
        self._start = self._last - saved.get("seconds", 0.0)

    def begin(self) -> State:
        """Start the next stage, and return what was saved of it."""
        return self._saved.pop(0) if self._saved else {}

    def is_due(self) -> bool:
        """Return whether enough work is at risk to be worth the time that saving takes."""
        now = time.monotonic()
        at_risk = min(max(_SHARE_AT_RISK * (now - self._start), _LEAST_SECONDS), _MOST_SECONDS)
        return now - self._last >= max(at_risk, self._cost / _SHARE_SPENT_SAVING)

    def offer(self, state: Callable[[], State], place: str) -> None:
        """Save the stage that is under way, if it is time. ``place`` says how far it is."""
        if self._write and self.is_due():
            now = time.monotonic()
            stages = [*self._finished, state()]
            self._write({"seconds": now - self._start, "place": place, "stages": stages})
            self._last = time.monotonic()
            self._cost = self._last - now

    def finish(self, result: Callable[[], State]) -> None:
        """End the stage. Its result joins every later checkpoint."""
        if self._write:
            self._finished.append(result())


def write_checkpoint(path: Path, state: State) -> None:
    """Replace the checkpoint, all at once."""
    tensors: dict[str, Tensor] = {}
    storages: set[int] = set()

    def refer(tensor: Tensor) -> dict[str, str]:
        tensor = tensor.detach().as_subclass(Tensor).cpu().contiguous()
        storage, key = tensor.untyped_storage().data_ptr(), str(len(tensors))
        tensors[key] = tensor.clone() if storage in storages else tensor  # safetensors shares none
        storages.add(storage)
        return {_TENSOR: key}

    values = json.dumps(state, default=refer)
    header = {"format": FORMAT, "version": str(VERSION), "values": values}
    header["crc32"] = _checksum(tensors, values)
    # save_file has its own temporary file. In this folder, remove_drafts finds it after a kill.
    with (
        atomic_file(path) as draft,
        TemporaryDirectory(".partial", f".{path.name}.", draft.parent) as folder,
    ):
        try:
            save_file(tensors, Path(folder, path.name), header)
        except SafetensorError as error:
            raise file_error(path, f"cannot write it ({error}). Is the disk full?") from None
        Path(folder, path.name).replace(draft)


def read_checkpoint(path: Path) -> State:
    """Read a checkpoint, after checking that it is whole."""
    try:
        with safe_open(path, "pt") as file:
            header, keys = file.metadata() or {}, file.keys()
            _check_format(path, header)
            tensors = {key: file.get_tensor(key).clone() for key in keys}
    except SafetensorError:
        raise _damaged(path, "it is cut short, or another kind of file") from None
    if _checksum(tensors, header.get("values", "")) != header.get("crc32"):
        raise _damaged(path, "its checksum is wrong")
    return json.loads(
        header["values"],
        object_hook=lambda value: tensors[value[_TENSOR]] if _TENSOR in value else value,
    )


def _check_format(path: Path, header: Mapping[str, str]) -> None:
    if header.get("format") != FORMAT:
        raise _damaged(path, "it does not name its format")
    version = header.get("version", "")
    check_version(path, int(version) if version.isdecimal() else version, VERSION)
    if int(version) < VERSION:
        raise file_error(
            path,
            "an earlier hexlearn wrote this checkpoint, and this one trains differently. Finish "
            "the run with that release, or leave out --resume to start again.",
        )


def _damaged(path: Path, cause: str) -> HexlearnError:
    return file_error(path, f"the checkpoint is damaged ({cause}). Delete it to start again.")


def _checksum(tensors: Mapping[str, Tensor], values: str) -> str:
    total = zlib.crc32(values.encode())
    for key, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{key}{tensor.dtype}{tuple(tensor.shape)}".encode(), total)
        if tensor.numel():
            total = zlib.crc32(tensor.flatten().view(torch.uint8).numpy().data, total)
    return f"{total:08x}"
