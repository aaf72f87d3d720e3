"""Turn a model folder of format 1 or 2 into the plain data of today's format.

Nothing else knows that there were other formats. A field that is left out here takes its default.
Format 1 is format 2 without calibration, training rows, homology and unseen labels.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

FORMER_FILES = (
    *("constraints.json", "inputs.json", "rows.json", "calibration.json"),
    *("inputs.safetensors", "weights.safetensors", "evidence.safetensors"),
)
"""Beside ``model.json`` and ``hex.json``. Every such folder has the first two."""

_ENCODER_FILES = (
    *("config.json", "model*.safetensors", "model.safetensors.index.json"),
    *("tokenizer*.json", "vocab.*", "merges.txt", "bpe.codes", "*.model"),
    *("special_tokens_map.json", "added_tokens.json", "sentence_bert_config.json", "modules.json"),
    "1_Pooling/config.json",
)
_POOLINGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}

Plain = dict[str, Any]
Arrays = Mapping[str, np.ndarray]


def migrated(folder: Path, manifest: Mapping[str, Any], labels: int) -> Plain:
    """Return what ``storage`` would have read of the same model over so many labels."""
    inputs, input_arrays = _read(folder, "inputs"), load_file(folder / "inputs.safetensors")
    weights = load_file(folder / "weights.safetensors")
    evidence = load_file(folder / "evidence.safetensors")
    settings, threshold = manifest["settings"], manifest["threshold"]
    geometry = _within("labels", weights) | {
        "temperature": weights["labels.temperature"].item(),
        "score": settings["score"],
        "metric": settings.get("label_metric") or "hyperbolic",
    }
    plain = {
        "settings": settings,
        "constraints": _read(folder, "constraints"),
        "network": {"encoder": _within("encoder", weights), "geometry": geometry},
        "threshold": weights["thresholds"] if threshold is None else threshold,
        "points": evidence["points"],
        **{name: manifest[name] for name in ("history", "validation", "notes")},
    }
    if inputs["kind"] == "terms":
        # --nested was accepted for an ontology, and nested nothing.
        own = {
            "inputs": _term_inputs(inputs, input_arrays),
            "settings": settings | {"nested": False},
        }
        return plain | own | {"kind": "terms"}

    plain |= {"kind": "classifier", "inputs": _instance_inputs(inputs, input_arrays)}
    for name in ("targets", "observed"):
        plain[name] = _label_sets(_within(name, evidence), labels)
    plain["metrics"] = {who: _with_nan(row) for who, row in manifest["metrics"].items()}
    for flag in ("one_class_each", "numbered_labels"):
        plain[flag] = any(note["code"] == flag for note in plain["notes"])
        plain["notes"] = [note for note in plain["notes"] if note["code"] != flag]
    # Asked of the manifest, since the folder may keep a file of the model that this one replaced.
    if manifest.get("calibration"):
        plain["calibration"] = _calibration(_read(folder, "calibration"))
    if rows := _within("rows", evidence):
        plain["training_rows"] = rows | {"ids": _read(folder, "rows")}
    plain["domain"] = _domain(inputs, input_arrays, _within("domain", evidence))
    if gnn := _within("label_gnn", weights):  # it did not read a label's own text
        plain["label_gnn"] = gnn | {"gates": np.pad(gnn["gates"], (0, 1))}
    plain["evidence"] = []
    if "zero_shot" in weights:
        plain["evidence"].append({"kind": "unseen labels", "placed": weights["zero_shot"]})
    if "homology" in inputs:
        plain["evidence"].append(_homology(inputs["homology"], _within("homology", input_arrays)))
    return plain


def _term_inputs(document: Plain, arrays: Arrays) -> Plain:
    tokeniser = "terms 2" if document.get("keeps_signs") else "terms 1"
    vocabulary = {
        "ngrams": document["ngrams"],
        "weights": arrays["weights"],
        "tokeniser": tokeniser,
    }
    plain = {"vocabulary": vocabulary}
    if pretrained := document["pretrained"]:
        plain["embedder"] = {
            "pretrained": _embedder(pretrained, arrays),
            "centre": arrays["centre"],
        }
    return plain


def _instance_inputs(document: Plain, arrays: Arrays) -> Plain:
    columns = document["columns"] | {"categories": dict(document["columns"]["categories"])}
    plain = {"columns": columns, "scaler": _scaler(arrays, document["keeps_zeros"])}
    if columns["texts"]:
        own = document["reader"], document["reading"], _within("reading", arrays)
        plain |= {"vectoriser": _vectoriser(*own), "table_weight": document["table_weight"]}
    return plain


def _vectoriser(kind: str, document: Plain, arrays: Arrays) -> Plain:
    if kind == "bag":
        return {
            "kind": kind,
            "vocabulary": document["parts"],
            "selected": np.arange(len(document["parts"])),
            "weights": arrays["weights"],
            "tokeniser": "ngrams 2",
        }
    if kind == "kmers":
        relatives = {
            "alphabet": {"letters": document["letters"]},
            "sequences": {"values": arrays["residues"], "ends": arrays["ends"]},
            "profiles": arrays["profiles"],
        }
        own = {"kind": kind, "describes": document.get("describes", False), "relatives": relatives}
        return own | {"centres": arrays["centres"], "scales": arrays["scales"]}
    if kind == "tokens":
        return document | {"kind": kind, "tokeniser": "textcnn 2"}
    return {
        "kind": kind,
        "embedder": _embedder(document, arrays),
        "embedding_width": len(arrays["knots"]),
        "scaler": _scaler(arrays, keeps_zeros=False),
    }


def _embedder(document: Plain, arrays: Arrays) -> Plain:
    """These models followed no prompt, and no step but the pooling and the scaling."""
    from hexlearn.encoders.pretrained_files import PretrainedFiles
    from hexlearn.nn.pretrained import RESIDUE_MEAN, UNIT

    copies = {n.removeprefix("file/"): a for n, a in arrays.items() if n.startswith("file/")}
    name, digest, commit = (document[key] for key in ("name", "digest", "commit"))
    files = PretrainedFiles(name, digest, commit, copies=copies, patterns=_ENCODER_FILES)
    config, sequences = files.settings("1_Pooling/config.json"), document.get("sequences")
    flagged = [mode for mode, flag in _POOLINGS.items() if config.get(f"pooling_mode_{flag}")]
    if document.get("own_pooling"):
        own = config.get("pooling_mode") or flagged or (RESIDUE_MEAN if sequences else "mean")
    else:
        own = "cls" if "cls" in flagged else "mean"
    poolings = [own] if isinstance(own, str) else own
    poolings += [UNIT] * ("Normalize" in str(files.settings("modules.json")))
    holds = "sequences" if sequences else "text"
    return {"files": files, "recipe": {"holds": holds, "poolings": poolings}}


def _scaler(arrays: Arrays, keeps_zeros: bool) -> Plain:
    return {"knots": arrays["knots"], "values": arrays["values"], "keeps_zeros": keeps_zeros}


def _homology(document: Plain, arrays: Arrays) -> Plain:
    sequences = arrays["residues"].tobytes().decode().split("\n")
    return {
        "kind": "homology",
        "database": {
            "aligner": document["aligner"],
            "ids": document["ids"],
            "sequences": sequences,
        },
        "targets": _label_sets(arrays, len(arrays["namespace_of"])),
        "annotated": {
            "names": document["namespaces"],
            "namespace_of": arrays["namespace_of"],
            "known": arrays["annotated"],
        },
        "training_rows": document["training_rows"],
        "rule": document["rule"],
    }


def _domain(document: Plain, arrays: Arrays, former: Arrays) -> Plain:
    """The former tests of oddness flagged too many real rows to deny them labels. Some remain."""
    plain: Plain = {"shortest": document.get("profile", {}).get("shortest", 0) // 2}
    # Whether rows often lacked their text is not on record, so their other columns may do.
    plain["often_blank"] = bool(former.get("empty_is_usual") or document["columns"].get("texts"))
    if (residues := arrays.get("reading.residues")) is not None:
        counts = np.bincount(residues, minlength=128)[ord("A") : ord("Z") + 1] + 1
        plain["letters"] = {"shares": (counts / counts.sum()).astype(np.float32), "limit": 1.5}
    if len(knots := arrays["knots"]) and not document["keeps_zeros"]:
        plain["ranges"] = {"low": knots[:, 0], "high": knots[:, -1], "limit": 10.0}
    return plain


def _calibration(document: Plain) -> Plain:
    arrays = {name: np.array(document[name], np.int64) for name in ("calls", "right")}
    return document | arrays | {"reliability": [*map(_with_nan, document["reliability"])]}


def _label_sets(arrays: Arrays, labels: int) -> Plain:
    return {"width": labels, "pointers": arrays["pointers"], "columns": arrays["labels"]}


def _with_nan(figures: Plain) -> Plain:
    return {name: np.nan if figure is None else figure for name, figure in figures.items()}


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def _within(prefix: str, arrays: Arrays) -> Plain:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
