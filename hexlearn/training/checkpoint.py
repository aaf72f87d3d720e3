"""The checkpoint file: one safetensors file, with JSON and a checksum in its header."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from hexlearn.graph.storage import check_version
from hexlearn.outputs import atomic_file
from hexlearn.training.state import State
from hexlearn_ontologies.errors import HexlearnError, file_error

FORMAT = "hexlearn-checkpoint"
VERSION = 1


def write_checkpoint(path: Path, state: State) -> None:
    """Replace the checkpoint, all at once."""
    tensors, seen = {}, set()
    for key, value in state.items():
        if isinstance(value, Tensor):
            memory = value.untyped_storage().data_ptr()
            # safetensors refuses tensors that overlap.
            tensors[key] = value.clone() if memory in seen else value
            seen.add(memory)
    values = json.dumps({key: value for key, value in state.items() if key not in tensors})
    header = {"format": FORMAT, "version": str(VERSION), "values": values}
    with atomic_file(path) as draft:
        draft.write_bytes(save(tensors, header | {"crc32": _checksum(tensors, values)}))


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


def _checksum(tensors: Mapping[str, Tensor], values: str) -> str:
    total = zlib.crc32(values.encode())
    for key, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{key}{tensor.dtype}{tuple(tensor.shape)}".encode(), total)
        if tensor.numel():
            total = zlib.crc32(tensor.flatten().view(torch.uint8).numpy().data, total)
    return f"{total:08x}"
