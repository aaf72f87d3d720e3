"""The ``model/`` format: JSON and safetensors, with no pickle."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.constraints.planning import Constraints
from hexlearn.encoders.inputs import KINDS
from hexlearn.encoders.vectoriser import Arrays
from hexlearn.errors import HexlearnError, Note, file_error, memory_explained
from hexlearn.graph.edges import Edges, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.storage import check_version, pack_edges, unpack_edges
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_folder, beside, check_writable, current_folder
from hexlearn.model.calibration import Calibration
from hexlearn.model.domain import Domain
from hexlearn.model.neighbours import TrainingRows
from hexlearn.model.trained import Epoch, Model, Probe
from hexlearn.nn.devices import seeded
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.settings import Settings

FORMAT = "hexlearn-model"
VERSION = 2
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
        with memory_explained():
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


def pack(model: Model, folder: Path) -> dict[str, Any]:
    """Write every file but the manifest, and return the part of the model that goes in that."""
    inputs, input_arrays = model.inputs.state()
    encoder = {name: _array(tensor) for name, tensor in model.network.encoder.state_dict().items()}
    weights = _under("encoder", encoder) | _geometry_arrays("labels", model.network.geometry)
    shared = np.ndim(model.threshold) == 0
    weights |= {} if shared else {"thresholds": np.asarray(model.threshold, np.float32)}
    evidence = {"points": _array(model.points)}
    for name, rows in (("targets", model.targets), ("observed", model.observed)):
        if rows is not None:
            evidence |= _under(name, {"pointers": rows.indptr, "labels": rows.indices})
    for number, probe in enumerate(model.probes):
        arrays = {"points": _array(probe.points), **asdict(probe.hidden)}
        evidence |= _under(f"probe{number}", arrays) | _geometry_arrays(
            f"probe{number}", probe.geometry
        )
    if model.zero_shot is not None:
        weights["zero_shot"] = model.zero_shot
    weights |= _under("label_gnn", model.label_gnn or {})
    if model.training_rows is not None:
        evidence |= _under("rows", model.training_rows.arrays())
        write_json(folder / "rows.json", model.training_rows.ids)
    if model.domain is not None:
        evidence |= _under("domain", model.domain.arrays())
    if model.calibration is not None:
        write_json(folder / "calibration.json", model.calibration.to_json())

    model.graph.save(folder / "hex.json")
    write_json(folder / "constraints.json", _pack_constraints(model.constraints))
    write_json(folder / "inputs.json", {"kind": model.inputs.kind, **inputs})
    for name, arrays in (
        ("weights", weights),
        ("inputs", dict(input_arrays)),
        ("evidence", evidence),
    ):
        packed = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        (folder / f"{name}.safetensors").write_bytes(save(packed))
    return {
        "settings": model.settings.record(model.trained_on_ontology),
        "threshold": float(model.threshold) if shared else None,
        "metrics": _each_figure(model.metrics, lambda x: float(x) if math.isfinite(x) else None),
        "validation": model.validation,
        "calibration": model.calibration is not None,
        "probes": len(model.probes),
        "notes": [asdict(note) for note in model.notes],
        "history": [asdict(epoch) for epoch in model.history],
    }


def unpack(folder: Path, manifest: Mapping[str, Any]) -> Model:
    """Undo :func:`pack`."""
    settings, graph = Settings.restore(manifest["settings"]), HexGraph.load(folder / "hex.json")
    document = json.loads((folder / "inputs.json").read_bytes())
    inputs = KINDS[document["kind"]].restore(document, load_file(folder / "inputs.safetensors"))
    weights = load_file(folder / "weights.safetensors")
    evidence = load_file(folder / "evidence.safetensors")
    with seeded(0):  # loading must not use up the caller's random numbers
        encoder = inputs.encoder(settings).eval()
    encoder.load_state_dict(
        {k: torch.from_numpy(v) for k, v in _within("encoder", weights).items()}
    )

    calibration, training_rows = None, None
    # Asked of the manifest, since the folder may keep a file of the model that this one replaced.
    if manifest.get("calibration"):
        calibration = Calibration.from_json(json.loads((folder / "calibration.json").read_bytes()))
    if arrays := _within("rows", evidence):
        training_rows = TrainingRows.restore(
            json.loads((folder / "rows.json").read_bytes()), arrays
        )

    shared = manifest["threshold"]
    probes = [_within(f"probe{number}", evidence) for number in range(manifest["probes"])]
    return Model(
        settings=settings,
        graph=graph,
        constraints=_unpack_constraints(
            json.loads((folder / "constraints.json").read_bytes()), graph
        ),
        inputs=inputs,
        network=Network(encoder, _geometry(_within("labels", weights), settings)),
        threshold=weights["thresholds"] if shared is None else float(shared),
        metrics=_each_figure(manifest["metrics"], lambda x: math.nan if x is None else x),
        targets=_label_sets(_within("targets", evidence), graph),
        observed=_label_sets(_within("observed", evidence), graph),
        points=torch.from_numpy(evidence["points"]),
        probes=tuple(
            Probe(
                HeldOutEdges(arrays["implications"], arrays["exclusions"]),
                _geometry(arrays, settings),
                torch.from_numpy(arrays["points"]),
            )
            for arrays in probes
        ),
        history=tuple(Epoch(**epoch) for epoch in manifest["history"]),
        validation=manifest["validation"],
        notes=tuple(Note(**{**n, "examples": tuple(n["examples"])}) for n in manifest["notes"]),
        calibration=calibration,
        training_rows=training_rows,
        domain=Domain.restore(found) if (found := _within("domain", evidence)) else None,
        zero_shot=weights.get("zero_shot"),
        label_gnn=_within("label_gnn", weights) or None,
    )


def _each_figure(metrics: Mapping[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    """JSON has no NaN, so a figure that is not defined is stored as null."""
    return {who: {name: convert(x) for name, x in row.items()} for who, row in metrics.items()}


def _label_sets(arrays: Arrays, graph: HexGraph) -> sparse.csr_array | None:
    if not arrays:
        return None
    labels, pointers = arrays["labels"], arrays["pointers"]
    shape = (len(pointers) - 1, len(graph.labels))
    return sparse.csr_array((np.ones(len(labels), bool), labels, pointers), shape)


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


def _geometry_arrays(prefix: str, geometry: LabelGeometry) -> dict[str, np.ndarray]:
    arrays = {"directions": _array(geometry.directions), "offsets": _array(geometry.offsets)}
    return _under(prefix, {**arrays, "temperature": np.array([geometry.temperature])})


def _geometry(arrays: Arrays, settings: Settings) -> LabelGeometry:
    directions, offsets = (torch.from_numpy(arrays[name]) for name in ("directions", "offsets"))
    temperature = arrays["temperature"].item()
    return LabelGeometry(directions, offsets, temperature, settings.score, settings.label_metric)


def _under(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _within(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


def write_json(file: Path, document: object, indent: int | None = None) -> None:
    """Write a JSON file with the same bytes on every system."""
    file.write_text(json.dumps(document, indent=indent) + "\n", encoding="utf-8", newline="")
