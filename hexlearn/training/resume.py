"""Keep a run's checkpoint beside its output, and let only the same run go on from it."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse

from hexlearn.data.views import RowView, blocks
from hexlearn.errors import file_error
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import beside, remove_drafts
from hexlearn.progress import Progress
from hexlearn.settings import Overrides
from hexlearn.training.checkpoint import Checkpointer, read_checkpoint, write_checkpoint
from hexlearn.training.dataset import Dataset


@dataclass(frozen=True)
class Fingerprint:
    """All that decides what a run learns. Data count as read, so their files may move.

    Attributes:
        contents: A digest of each input, under its name in words.
        choices: The settings that the user gave, the kind of device and hexlearn's version.
    """

    contents: Mapping[str, str]
    choices: Mapping[str, Any]

    @classmethod
    def of(cls, dataset: Dataset, overrides: Overrides, device: torch.device) -> Self:
        """Digest a run's inputs."""
        data = dataset.data
        choices = {**overrides, "device": device.type, "hexlearn's version": version("hexlearn")}
        contents = {
            "the graph": [dataset.graph, dataset.has_hex],
            "the training rows": data and [data.ids, data.features, data.dates, data.groups],
            "the training labels": data
            and [data.labels.true, data.labels.false, data.labels.unknown],
            "the hits": Path(dataset.hits) if dataset.hits else None,
            "the validation rows": dataset.valid,
            "the word vectors": Path(glove) if (glove := choices.pop("glove", "")) else None,
        }
        return cls({name: _digest(value) for name, value in contents.items()}, choices)

    def changes_from(self, earlier: Self) -> list[str]:
        """Say what differs."""
        changes = [
            f"{name} changed"
            for name, digest in self.contents.items()
            if digest != earlier.contents.get(name)
        ]
        for name in {**earlier.choices, **self.choices}:
            was, now = (each.choices.get(name, "not set") for each in (earlier, self))
            changes += [f"{name} was {was} and is now {now}"] * (was != now)
        return changes


class CheckpointFiles:
    """The checkpoint files of one output folder, whose lock the caller holds."""

    def __init__(self, output: StrPath) -> None:
        self.path = beside(output, "checkpoint")
        self._earlier = beside(output, "checkpoint.earlier")
        self.place: str | None = None

    def checkpointer(
        self, fingerprint: Fingerprint, resume: bool, progress: Progress
    ) -> Checkpointer:
        """Return a checkpointer that saves here, and with ``resume`` goes on from what is here."""
        remove_drafts(self.path)
        saved = None
        if resume and self.path.exists():
            saved = read_checkpoint(self.path)
            if changes := fingerprint.changes_from(Fingerprint(**saved["run"])):
                raise file_error(
                    self.path,
                    f"cannot resume, because {'; '.join(changes)}. Give the same data and "
                    "settings as before, or leave out --resume to start again.",
                )
            self.place = saved["place"]
            progress.say(f"Resuming after {self.place}.")
        elif resume:
            progress.say(f"There is no {self.path} to resume from, so this run starts afresh.")
        elif self.path.exists():
            # A forgotten --resume must not cost hours of work.
            self.path.replace(self._earlier)
            progress.say(
                f"Starting afresh. An unfinished run left {self.path}, which is kept as "
                f"{self._earlier} until this run ends. To go on from it instead: stop, move it "
                "back, and add --resume."
            )

        def write(state: dict[str, Any]) -> None:
            write_checkpoint(self.path, state | {"run": asdict(fingerprint)})
            self.place = state["place"]

        return Checkpointer(write, saved)

    def remove(self) -> None:
        """Delete them, once the model is written."""
        self.place = None
        for path in (self.path, self._earlier):
            path.unlink(missing_ok=True)


def _digest(value: object) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    """Yield a value as bytes that are the same in every process."""
    if isinstance(value, Path):
        if value.is_file():  # its reader reports a missing one
            with value.open("rb") as stream:
                yield hashlib.file_digest(stream, "sha256").digest()
    elif sparse.issparse(value):
        yield from _pieces([value.shape, value.indptr, value.indices, value.data])
    elif isinstance(value, np.ndarray | RowView):
        yield repr(value.shape).encode()
        for block in blocks(value) if len(value.shape) == 2 else [value[:]]:
            yield repr(block.tolist()).encode() if block.dtype.hasobject else block.tobytes()
    elif is_dataclass(value):
        # Notes name files, and change nothing that is learned.
        names = [field.name for field in fields(value) if field.name != "notes"]
        yield from _pieces([getattr(value, name) for name in names])
    elif isinstance(value, Mapping):
        yield from _pieces([part for item in value.items() for part in item])
    elif isinstance(value, list):
        for item in value:
            yield from _pieces(item)
    else:
        yield repr(sorted(value) if isinstance(value, frozenset) else value).encode()
