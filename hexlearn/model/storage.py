"""The ``model/`` format: JSON and safetensors, with no pickle."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hexlearn.graph.storage import check_version
from hexlearn.model.packing import pack, unpack, write_json
from hexlearn.model.trained import Model
from hexlearn.outputs import atomic_folder, beside, check_writable, current_folder
from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath

FORMAT = "hexlearn-model"
VERSION = 1
_MANIFEST = "model.json"
_SIGNS_OF_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    FileNotFoundError,
)
_RETRAIN = "Restore it from a copy, or run hexlearn train again."


def check_destination(path: StrPath) -> None:
    """Refuse a folder that holds something other than an earlier model."""
    check_writable(path, folder=True)
    folder = Path(path)
    # Told by two files, not by the manifest, so that a damaged model can be replaced.
    ours = _has_model_files(folder)
    manifest = folder / _MANIFEST
    ours = ours or (manifest.is_file() and FORMAT.encode() in manifest.read_bytes()[:100])
    if folder.exists() and any(folder.iterdir()) and not ours:
        raise file_error(path, "this folder holds other files. Name a new or empty one with -o.")


def save_model(model: Model, path: StrPath) -> None:
    """Write a model. An earlier one stays usable until this one is complete."""
    check_destination(path)
    with atomic_folder(path) as folder:
        contents = pack(model, folder)
        digests = {file.name: _digest(file) for file in sorted(folder.iterdir())}
        manifest = {"format": FORMAT, "version": VERSION, "sha256": digests, **contents}
        write_json(folder / _MANIFEST, manifest, indent=1)


def load_model(path: StrPath) -> Model:
    """Read a model onto the CPU, after checking that every file of it is whole."""
    manifest = _read_manifest(path)
    try:
        return _load(path, manifest)
    except HexlearnError:
        # A run may have replaced the folder while it was being read.
        if (newer := _read_manifest(path)) == manifest:
            raise
    return _load(path, newer)


def _load(path: StrPath, manifest: Mapping[str, Any]) -> Model:
    folder = current_folder(path)
    try:
        for name, digest in manifest["sha256"].items():
            file = folder / name
            if not file.is_file() or _digest(file) != digest:
                raise ValueError(
                    f"{name} is {'changed or cut short' if file.exists() else 'missing'}"
                )
        return unpack(folder, manifest)
    except _SIGNS_OF_DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = cause.partition("\n")[0]
        raise file_error(path, f"the model is damaged ({cause}). {_RETRAIN}") from None


def _read_manifest(path: StrPath) -> dict[str, Any]:
    folder = current_folder(path)
    if not (folder / _MANIFEST).is_file():
        if folder.is_dir() and _has_model_files(folder):
            raise file_error(path, f"the model is damaged ({_MANIFEST} is missing). {_RETRAIN}")
        if not folder.exists() and beside(path, "checkpoint").exists():
            cause = "its training has not ended. Wait for it, or run it again with --resume."
            raise file_error(path, cause)
        cause = "this is not a model folder" if folder.exists() else "there is no model here"
        raise file_error(path, f"{cause}. Run hexlearn train first, or name one with --model.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except ValueError:
        raise file_error(
            path, f"the model is damaged ({_MANIFEST} is not JSON). {_RETRAIN}"
        ) from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise file_error(path, "this is not a hexlearn model. Make one with hexlearn train.")
    check_version(path, manifest.get("version"), VERSION)
    return manifest


def _has_model_files(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("constraints.json", "inputs.json"))


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
