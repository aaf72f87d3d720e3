"""The checkpoint file: one safetensors file, with JSON and a checksum in its header."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from hexlearn.graph.storage import check_version
from hexlearn.outputs import atomic_file
from hexlearn.training.learners.state import State
from hexlearn_ontologies.errors import HexlearnError, file_error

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
