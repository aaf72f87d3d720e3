"""The ``model/`` format: JSON and safetensors, with no pickle."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from hexlearn.constraints.planning import Constraints
from hexlearn.errors import HexlearnError, file_error, memory_explained
from hexlearn.graph.edges import Edges, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.storage import check_version, pack_edges, unpack_edges
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_folder, beside, check_writable, current_folder, locked
from hexlearn.model.classifier import Classifier
from hexlearn.model.codec import as_json, from_plain, read_plain, to_plain, write_json, write_plain
from hexlearn.model.migrations import FORMER_FILES, migrated
from hexlearn.model.terms import TermModel
from hexlearn.model.trained import Model
from hexlearn.nn.devices import seeded
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.settings import Settings

FORMAT = "hexlearn-model"
VERSION = 3
_MANIFEST, _GRAPH, _PARTS = "model.json", "hex.json", "parts"
_KINDS: Mapping[str, Any] = {cls.kind: cls for cls in (Classifier, TermModel)}
# What a person may want to read is in the manifest. So is the threshold, if there is just one.
_IN_MANIFEST = ("kind", "data_name", "settings", "metrics", "validation", "notes", "history")
_SIGNS_OF_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    FileNotFoundError,
    SafetensorError,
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


def describe_stored(path: StrPath) -> str | None:
    """Say in a few words what model a folder holds, if it holds one."""
    if not (Path(path, _MANIFEST).is_file() or _has_model_files(Path(path))):
        return None
    try:
        manifest = _read_manifest(path)
    except HexlearnError:
        return "an unreadable model"
    if (kind := manifest.get("kind")) == TermModel.kind:
        return "a model of an ontology's text"
    if name := manifest.get("data_name"):
        return f"a classifier that was trained on {name}"
    return "a classifier" if kind == Classifier.kind else "a model from an earlier hexlearn"


def save_model(model: Model, path: StrPath) -> None:
    """Write a model. An earlier one stays usable until this one is complete."""
    check_destination(path)
    plain = _pack(model)
    readable = [*_IN_MANIFEST, *["threshold"] * isinstance(plain["threshold"], float)]
    contents = as_json({name: plain.pop(name) for name in readable if name in plain}, {})
    with locked(path):
        former = _former_files(Path(path))
        with atomic_folder(path) as folder:
            model.graph.save(folder / _GRAPH)
            write_plain(plain, folder / _PARTS)
            digests = {file.name: _digest(file) for file in sorted(folder.iterdir())}
            manifest = {"format": FORMAT, "version": VERSION, "sha256": digests, **contents}
            write_json(folder / _MANIFEST, manifest, indent=1)
        # The lists of relations that were ranked for the earlier model go with it.
        rankings = beside(Path(path).resolve(), "ranking")
        for file in (*former, *rankings.glob("*.safetensors"), rankings / ".gitignore"):
            with suppress(OSError):
                file.unlink()
        with suppress(OSError):
            rankings.rmdir()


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
        with memory_explained():
            graph = HexGraph.load(folder / _GRAPH)
            if manifest["version"] < VERSION:
                return _unpack(migrated(folder, manifest, len(graph.labels)), graph)
            return _unpack(read_plain(folder / _PARTS) | manifest, graph)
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
    parts = [folder / f"{_PARTS}.{ending}" for ending in ("json", "safetensors")]
    return all(map(Path.exists, parts)) or bool(_former_files(folder))


def _former_files(folder: Path) -> list[Path]:
    """Return the files of a model in an earlier format, which a new one would not overwrite."""
    files = [folder / name for name in FORMER_FILES]
    return files if all(map(Path.exists, files[:2])) else []


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _pack(model: Model) -> dict[str, Any]:
    """The codec takes all but the graphs, which share their terms, and the encoder's module."""
    weights = model.network.encoder.state_dict()
    encoder = {name: tensor.detach().cpu().numpy() for name, tensor in weights.items()}
    return to_plain(model, without=("settings", "graph", "constraints", "network")) | {
        "settings": model.used_settings,
        "constraints": _pack_constraints(model.constraints),
        "network": {"encoder": encoder, "geometry": to_plain(model.network.geometry)},
    }


def _unpack(plain: Mapping[str, Any], graph: HexGraph) -> Model:
    cls, network = _KINDS[plain["kind"]], plain["network"]
    used = {name: value for name, value in plain["settings"].items() if value is not None}
    settings = from_plain(used, Settings)
    inputs = from_plain(plain["inputs"], cls.__annotations__["inputs"])
    with seeded(0):  # loading must not use up the caller's random numbers
        encoder = inputs.encoder(settings).eval()
    encoder.load_state_dict({name: torch.from_numpy(x) for name, x in network["encoder"].items()})
    read = {
        "settings": settings,
        "graph": graph,
        "constraints": _unpack_constraints(plain["constraints"], graph),
        "inputs": inputs,
        "network": Network(encoder, from_plain(network["geometry"], LabelGeometry)),
    }
    return from_plain({**plain, **read}, cls)


def _pack_constraints(constraints: Constraints) -> dict[str, Any]:
    graphs = {"kept": constraints.kept, "withheld": constraints.withheld}
    return {
        name: {
            "implications": pack_edges(graph.asserted_implications),
            "exclusions": pack_edges(graph.asserted_exclusions),
        }
        for name, graph in graphs.items()
    } | {
        "mined": pack_edges(Edges.of({"cooccurrence": constraints.mined})),
        "enforced": pack_edges(Edges.of({"enforced": constraints.enforced})),
    }


def _unpack_constraints(document: Mapping[str, Any], graph: HexGraph) -> Constraints:
    def edges(packed: Mapping[str, Any]) -> Edges:
        return unpack_edges(packed, len(graph.labels))

    kept, withheld = (
        graph.with_edges(edges(part["implications"]), edges(part["exclusions"]))
        for part in (document["kept"], document["withheld"])
    )
    mined: Pairs = edges(document["mined"]).pairs
    return Constraints(kept, withheld, mined, edges(document["enforced"]).pairs)
