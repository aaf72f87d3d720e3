"""Where the files of a pretrained encoder are, and how a model finds the same ones again."""

import hashlib
import importlib.util
import re
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError, missing_extra
from hexlearn.nn.pretrained import unfollowed_steps
from hexlearn.progress import Progress
from hexlearn.settings import PRETRAINED

# No code and no pickle is among them.
_FILES = (
    *("config.json", "model*.safetensors", "model.safetensors.index.json"),
    *("tokenizer*.json", "vocab.*", "merges.txt", "bpe.codes", "*.model"),
    *("special_tokens_map.json", "added_tokens.json", "sentence_bert_config.json", "modules.json"),
)
_POOLING = "1_Pooling/config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")


@dataclass(frozen=True)
class PretrainedFiles:
    """A commit on the Hugging Face Hub, or else a copy of a folder, so that a model can move.

    Attributes:
        digest: Of the files' names and contents.
        own_pooling: Whether the model's own pooling is followed. Not so in version 1.
        unfollowed: The steps of a sentence-transformers model that are left out.
    """

    name: str
    digest: str
    commit: str | None
    copies: Mapping[str, NDArray[np.uint8]] = field(default_factory=dict, repr=False)
    own_pooling: bool = True
    unfollowed: tuple[str, ...] = ()

    @classmethod
    def find(cls, encoder: str, progress: Progress) -> Self:
        """Read the folder, or fetch the Hub's model, that ``hf:NAME`` names."""
        name = encoder.removeprefix(PRETRAINED)
        _require_extra(name)
        if (folder := Path(name).expanduser()).is_dir():
            files = _usable_files(folder, name)
            copies = {file: np.fromfile(folder / file, np.uint8) for file in files}
            return cls(
                folder.resolve().name,
                _digest(folder),
                None,
                copies,
                unfollowed=unfollowed_steps(folder),
            )
        if folder.exists() or not _HUB_NAME.fullmatch(name):
            raise HexlearnError(
                f"{encoder} names no folder, and no model of the Hugging Face Hub. Give the folder "
                "that holds config.json, or a name such as hf:facebook/esm2_t6_8M_UR50D."
            )
        with progress.task(f"Fetching {name}"):
            folder = _download(name, None)
            _usable_files(folder, name)
            return cls(name, _digest(folder), folder.name, unfollowed=unfollowed_steps(folder))

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield a folder with these files. The network is used only if they are not at hand."""
        _require_extra(self.name)
        if self.commit is not None:
            yield self._from_hub()
            return
        with tempfile.TemporaryDirectory(prefix="hexlearn-", ignore_cleanup_errors=True) as folder:
            for name, content in self.copies.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(content.data)
            yield Path(folder)

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """Return what to store, as JSON and as arrays."""
        document: dict[str, Any] = {"name": self.name, "digest": self.digest, "commit": self.commit}
        document["own_pooling"] = self.own_pooling
        return document, {f"file/{name}": content for name, content in self.copies.items()}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        """Undo :meth:`state`."""
        stored = {key.removeprefix("file/"): array for key, array in arrays.items()}
        copies = {name: content for name, content in stored.items() if _is_wanted(name)}
        if not re.fullmatch("[0-9a-f]{64}", document["digest"]):
            raise ValueError("the encoder's digest is not one")
        own_pooling = document.get("own_pooling", False)
        return cls(document["name"], document["digest"], document["commit"], copies, own_pooling)

    def _from_hub(self) -> Path:
        with suppress(HexlearnError):
            if _digest(folder := _download(self.name, self.commit, offline=True)) == self.digest:
                return folder
        if _digest(folder := _download(self.name, self.commit)) != self.digest:
            raise HexlearnError(
                f"The files of {self.name} are not those that this model was trained with. "
                f"Delete {folder.parent.parent} to fetch them afresh, or train again."
            )
        return folder


def _require_extra(name: str) -> None:
    if not all(map(importlib.util.find_spec, ("transformers", "huggingface_hub"))):
        raise missing_extra("hf", f"The encoder {PRETRAINED}{name}")


def _download(name: str, commit: str | None, offline: bool = False) -> Path:
    from huggingface_hub import snapshot_download, utils

    silent = utils.are_progress_bars_disabled()
    utils.disable_progress_bars()
    try:
        wanted = [*_FILES, _POOLING]
        return Path(
            snapshot_download(
                name, revision=commit, allow_patterns=wanted, local_files_only=offline
            )
        )
    except Exception as error:
        # The Hub's client raises errors of its own, of its HTTP library and of the system.
        detail = (
            textwrap.shorten(str(error).strip().partition("\n")[0], 160) or type(error).__name__
        )
        raise HexlearnError(
            f"Could not fetch {name} from the Hugging Face Hub ({detail}). Check the name and the "
            "connection, and log in if the model is gated. With no network, train with hf:FOLDER."
        ) from None
    finally:
        if not silent:
            utils.enable_progress_bars()


def _is_wanted(name: str) -> bool:
    plain = re.fullmatch(r"\w[\w.-]*", name) is not None
    return name == _POOLING or (plain and any(fnmatchcase(name, each) for each in _FILES))


def _files(folder: Path) -> list[str]:
    names = [*(file.name for file in folder.iterdir()), _POOLING]
    return sorted(name for name in names if _is_wanted(name) and (folder / name).is_file())


def _usable_files(folder: Path, name: str) -> list[str]:
    files = _files(folder)
    if "config.json" not in files:
        raise HexlearnError(
            f"{name} has no config.json. Give a model that save_pretrained() has written."
        )
    if not any(file.endswith(".safetensors") for file in files):
        raise HexlearnError(
            f"{name} has no model.safetensors. Pickled weights, such as pytorch_model.bin, could "
            "run code and are never loaded. If you trust the model, load it with transformers, "
            "write it and its tokenizer to a folder with save_pretrained(), and give hf:FOLDER."
        )
    return files


def _digest(folder: Path) -> str:
    total = hashlib.sha256()
    for name in _files(folder):
        with (folder / name).open("rb") as stream:
            total.update(name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()
