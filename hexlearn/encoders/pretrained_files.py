"""Where the files of a pretrained encoder are, and how a model finds the same ones again."""

import hashlib
import importlib.util
import json
import re
import tempfile
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError, missing_extra
from hexlearn.progress import Progress
from hexlearn.settings import PRETRAINED

# No code and no pickle is among them.
_FILES = (
    *("config.json", "model*.safetensors", "model.safetensors.index.json"),
    *("tokenizer*.json", "vocab.*", "merges.txt", "bpe.codes", "*.model"),
    *("special_tokens_map.json", "added_tokens.json"),
    *("sentence_*_config.json", "config_sentence_transformers.json", "modules.json"),
    *("[0-9]_*/config.json", "[0-9]_*/model.safetensors"),
)
_PLAIN_PATH = re.compile(r"(?:\w+/)?\w[\w.-]*")
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")


@dataclass(frozen=True)
class PretrainedFiles:
    """A commit on the Hugging Face Hub, or else a copy of a folder, so that a model can move.

    Attributes:
        digest: Of the files' names and contents.
        patterns: Which files are meant.
    """

    name: str
    digest: str
    commit: str | None
    copies: Mapping[str, NDArray[np.uint8]] = field(default_factory=dict, repr=False)
    patterns: tuple[str, ...] = _FILES

    def __post_init__(self) -> None:
        # A stored model says which files to write and to fetch.
        if not all(_is_wanted(name, _FILES) for name in self.copies):
            raise ValueError("it holds a file that is no part of an encoder")
        if not re.fullmatch("[0-9a-f]{64}", self.digest):
            raise ValueError("the encoder's digest is not one")

    @classmethod
    def find(cls, encoder: str, progress: Progress) -> Self:
        """Read the folder, or fetch the Hub's model, that ``hf:NAME`` names."""
        name = encoder.removeprefix(PRETRAINED)
        _require_extra(name)
        if (folder := Path(name).expanduser()).is_dir():
            files = _usable_files(folder, name)
            copies = {file: np.fromfile(folder / file, np.uint8) for file in files}
            return cls(folder.resolve().name, _digest(folder, _FILES), None, copies)
        if folder.exists() or not _HUB_NAME.fullmatch(name):
            raise HexlearnError(
                f"{encoder} names no folder, and no model of the Hugging Face Hub. Give the folder "
                "that holds config.json, or a name such as hf:facebook/esm2_t6_8M_UR50D."
            )
        with progress.task(f"Fetching {name}"):
            folder = _download(name, None, _FILES)
            _usable_files(folder, name)
            return cls(name, _digest(folder, _FILES), folder.name)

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

    def settings(self, file: str) -> Any:
        """Return one of the files in which sentence-transformers says how a model is used."""
        try:
            if self.commit is None:
                return json.loads(self.copies[file].tobytes())
            return json.loads((self._from_hub() / file).read_bytes())
        except (KeyError, FileNotFoundError):
            return {}
        except (json.JSONDecodeError, UnicodeError):
            raise HexlearnError(f"{self.name}'s {file} is not JSON. Save it again.") from None

    def _from_hub(self) -> Path:
        _require_extra(self.name)
        wanted = self.name, self.commit, self.patterns
        with suppress(HexlearnError):
            if _digest(folder := _download(*wanted, offline=True), self.patterns) == self.digest:
                return folder
        if _digest(folder := _download(*wanted), self.patterns) != self.digest:
            raise HexlearnError(
                f"The files of {self.name} are not those that this model was trained with. "
                f"Delete {folder.parent.parent} to fetch them afresh, or train again."
            )
        return folder


def _require_extra(name: str) -> None:
    if not all(map(importlib.util.find_spec, ("transformers", "sentence_transformers"))):
        raise missing_extra("hf", f"The encoder {PRETRAINED}{name}")


def _download(
    name: str, commit: str | None, patterns: Sequence[str], offline: bool = False
) -> Path:
    from huggingface_hub import snapshot_download, utils

    silent = utils.are_progress_bars_disabled()
    utils.disable_progress_bars()
    try:
        return Path(
            snapshot_download(
                name, revision=commit, allow_patterns=[*patterns], local_files_only=offline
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


def _is_wanted(name: str, patterns: Sequence[str]) -> bool:
    alike = (each for each in patterns if ("/" in each) == ("/" in name))
    return bool(_PLAIN_PATH.fullmatch(name)) and any(fnmatchcase(name, each) for each in alike)


def _files(folder: Path, patterns: Sequence[str]) -> list[str]:
    paths = (path for each in patterns for path in folder.glob(each) if path.is_file())
    names = {path.relative_to(folder).as_posix() for path in paths}
    return sorted(name for name in names if _is_wanted(name, patterns))


def _usable_files(folder: Path, name: str) -> list[str]:
    files = _files(folder, _FILES)
    if "config.json" not in files:
        raise HexlearnError(
            f"{name} has no config.json. Give a model that save_pretrained() has written."
        )
    with_weights = {(folder / file).parent for file in files if file.endswith(".safetensors")}
    if not {folder, *(path.parent for path in folder.glob("[0-9]_*/*.bin"))} <= with_weights:
        raise HexlearnError(
            f"{name} has no model.safetensors. Pickled weights, such as pytorch_model.bin, could "
            "run code and are never loaded. If you trust the model, load it with transformers, "
            "write it and its tokenizer to a folder with save_pretrained(), and give hf:FOLDER."
        )
    return files


def _digest(folder: Path, patterns: Sequence[str]) -> str:
    total = hashlib.sha256()
    for name in _files(folder, patterns):
        with (folder / name).open("rb") as stream:
            total.update(name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()
