"""Rank once: keep a model's scored candidates beside it, in ``model.ranking/``.

Scoring takes minutes on a large ontology, and merely importing torch takes seconds. So this
module imports the model and the scoring only when it has nothing stored.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.ranking.history import HistoryPrior
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.review.safety import facts_of
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file, beside, current_folder
from hexlearn.progress import SILENT, Progress

if TYPE_CHECKING:
    from hexlearn.model.trained import Model

State = tuple[dict[str, Any], Mapping[str, NDArray]]
"""A JSON document and arrays of numbers."""

_CANDIDATES_PER_TERM = 30


@dataclass(frozen=True)
class ScoredCandidates:
    """All that a list needs from the model.

    Attributes:
        ranking: Its columns hold the model's evidence, and ``inferable`` for what a reasoner finds.
        duplicates: Terms that may mean the same, which are no candidates for each other's parent.
    """

    ranking: Ranking
    trained_on_ontology: bool
    closure: str | None
    duplicates: Sequence[Duplicate] = ()

    def state(self) -> State:
        """Return what to store."""
        ranking, arrays = self.ranking.state()
        return vars(self) | {"ranking": ranking}, arrays

    @classmethod
    def restore(cls, document: dict[str, Any], arrays: Mapping[str, NDArray]) -> "ScoredCandidates":
        """Undo :meth:`state`."""
        ranking = Ranking.restore(document["ranking"], arrays)
        duplicates = [Duplicate(*each) for each in document["duplicates"]]
        return cls(ranking, document["trained_on_ontology"], document["closure"], duplicates)

    def is_calibrated(self, kind: str) -> bool:
        """Return whether this kind's confidence is more than an order."""
        report = self.ranking.reports.get(kind)
        return report is not None and report.method != "uncalibrated"

    def only(self, kinds: Sequence[str]) -> "ScoredCandidates":
        """Return the candidates of these kinds."""
        scored = {kind: each for kind, each in self.ranking.scored.items() if kind in kinds}
        reports = {kind: each for kind, each in self.ranking.reports.items() if kind in kinds}
        return replace(self, ranking=replace(self.ranking, scored=scored, reports=reports))


class RankingStore:
    """A model and what has been computed from it: in memory and, given its folder, on disk.

    A stored file counts only for the very bytes of the model, and of the code, that made it.

    Attributes:
        notes: Whether something could not be stored.
    """

    def __init__(
        self,
        model: "Model | None" = None,
        path: StrPath | None = None,
        prior: HistoryPrior | None = None,
    ) -> None:
        """With a ``prior`` in place of the shipped one, nothing is read from disk or stored."""
        self._model, self._path, self._prior = model, path, prior
        self._held: dict[str, State] = {}
        self.notes: list[Note] = []

    @classmethod
    def open(cls, path: StrPath) -> "RankingStore":
        """Check a model's folder, without reading the model."""
        store = cls(path=path)
        if store._fingerprint is None:
            store._model = store.model  # the model's own reader says what is wrong
        return store

    @property
    def model(self) -> "Model":
        """The model itself, read when it is first needed."""
        if self._model is None:
            from hexlearn.model.storage import load_model

            assert self._path is not None
            self._model = load_model(self._path)
            if self._fingerprint not in (None, _fingerprint_of(self._path)):
                raise HexlearnError(f"{self._path} was trained again meanwhile. Run this again.")
        return self._model

    @cached_property
    def graph(self) -> HexGraph:
        """The model's graph."""
        if self._model is not None or self._path is None:
            return self.model.graph
        return HexGraph.load(current_folder(self._path) / "hex.json")

    @cached_property
    def facts(self) -> HexGraph:
        """The graph without its assumed exclusions."""
        return facts_of(self.graph)

    def missing(
        self,
        kinds: Sequence[str] = KIND_NAMES,
        per_term: int | None = None,
        progress: Progress = SILENT,
    ) -> ScoredCandidates:
        """Return the scored candidates for missing relations, at least ``per_term`` a term."""
        wide = per_term if per_term and per_term > _CANDIDATES_PER_TERM else None

        def score() -> ScoredCandidates:
            from hexlearn.curation.ranking.model_evidence import find_missing

            return find_missing(self.model, kinds, wide, progress, self._prior)

        return self._candidates(f"missing-{wide}" if wide else "missing", kinds, score)

    def suspects(self, kinds: Sequence[str], progress: Progress = SILENT) -> ScoredCandidates:
        """Return the graph's own edges, each with a doubt."""

        def score() -> ScoredCandidates:
            from hexlearn.curation.ranking.model_evidence import find_suspects

            return find_suspects(self.model, kinds, progress)

        return self._candidates("suspects", kinds, score)

    def remembered(self, name: str, compute: Callable[[], State], key: str = "") -> State:
        """Return what is stored under this name and key, or else compute and store it."""
        if (state := self._recall(name, key)) is None:
            state = self._held[f"{name}\n{key}"] = compute()
            self._write(name, key, state)
        return state

    def _candidates(
        self, name: str, kinds: Sequence[str], score: Callable[[], ScoredCandidates]
    ) -> ScoredCandidates:
        state = self._recall(name, "")
        if state is None:
            name = name if len(kinds) == len(KIND_NAMES) else f"{name}-{kinds[0]}"
            state = self.remembered(name, lambda: score().state())
        return ScoredCandidates.restore(*state).only(kinds)

    @cached_property
    def _fingerprint(self) -> str | None:
        return None if self._path is None or self._prior else _fingerprint_of(self._path)

    def _file(self, name: str) -> Path:
        assert self._path is not None
        return beside(Path(self._path).resolve(), "ranking") / f"{name}.safetensors"

    def _stamp(self, key: str) -> str:
        return _digest(text.encode() for text in (str(self._fingerprint), _code_digest(), key))

    def _recall(self, name: str, key: str) -> State | None:
        if (held := self._held.get(f"{name}\n{key}")) or self._fingerprint is None:
            return held
        try:
            with safe_open(self._file(name), "numpy") as file:
                about = file.metadata()
                if about["stamp"] != self._stamp(key):
                    return None
                arrays = {each: file.get_tensor(each) for each in file.keys()}  # noqa: SIM118
            if about["sha256"] != _content_digest(about["document"], arrays):
                return None
        except (OSError, SafetensorError, KeyError, TypeError):  # absent or damaged
            return None
        state = self._held[f"{name}\n{key}"] = json.loads(about["document"]), arrays
        return state

    def _write(self, name: str, key: str, state: State) -> None:
        if self._fingerprint is None:
            return
        document = json.dumps(state[0])
        arrays = {each: np.ascontiguousarray(values) for each, values in state[1].items()}
        about = {"stamp": self._stamp(key), "sha256": _content_digest(document, arrays)}
        try:
            with atomic_file(self._file(name)) as draft:
                save_file(arrays, draft, about | {"document": document})
            ignore = self._file(name).with_name(".gitignore")
            if not ignore.exists():
                ignore.write_text("*\n")
        except (HexlearnError, OSError, SafetensorError):
            message = (
                f"Could not write {self._file(name).parent}, so the next list will be ranked "
                "again. To rank once, copy the model to a place that can be written."
            )
            self.notes[:] = [Note("ranking_not_stored", 1, message)]

    def __reduce__(self) -> tuple[type["RankingStore"], tuple[Any, ...]]:
        return type(self), (self._model, self._path, self._prior)


def _fingerprint_of(path: StrPath) -> str | None:
    """Return a digest of a model's manifest, or None unless every file is as that says."""
    folder = current_folder(path)
    try:
        manifest = (folder / "model.json").read_bytes()
        digests = json.loads(manifest)["sha256"]
        for name in {"hex.json", *digests}:
            with (folder / name).open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() != digests[name]:
                    return None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return _digest([manifest])


@cache
def _code_digest() -> str:
    """Any change to hexlearn may change a score, so no version number has to be remembered."""
    package = Path(__file__).parents[1]
    files = (file for file in sorted(package.rglob("*")) if "__pycache__" not in file.parts)
    return _digest(file.read_bytes() for file in files if file.is_file())


def _content_digest(document: str, arrays: Mapping[str, NDArray]) -> str:
    return _digest([document.encode(), *(arrays[name].tobytes() for name in sorted(arrays))])


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
