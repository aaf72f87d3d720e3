"""Rank once: keep a model's scored candidates beside it, in ``model.ranking/``.

Scoring takes minutes on a large ontology, and merely importing torch takes seconds. So this
module imports the model and the scoring only when it has nothing stored.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file, beside, current_folder
from hexlearn.model import codec
from hexlearn.progress import SILENT, Progress

if TYPE_CHECKING:
    from hexlearn.model.trained import Model

_CANDIDATES_PER_TERM = 30


class RankingStore:
    """A model and what has been computed from it: in memory and, given its folder, on disk.

    A stored file counts only for the very bytes of the model, and of the code, that made it.

    Attributes:
        notes: Whether something could not be stored.
    """

    def __init__(self, model: "Model | None" = None, path: StrPath | None = None) -> None:
        self._model, self._path = model, path
        self._held: dict[str, Ranking] = {}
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

    @property
    def facts(self) -> HexGraph:
        """The graph without its assumed exclusions."""
        return self.graph.facts

    def missing(
        self,
        kinds: Sequence[str] = KIND_NAMES,
        per_term: int | None = None,
        progress: Progress = SILENT,
    ) -> Ranking:
        """Return the scored candidates for missing relations, at least ``per_term`` a term."""
        wide = per_term if per_term and per_term > _CANDIDATES_PER_TERM else None

        def rank() -> Ranking:
            from hexlearn.curation.ranking.scoring import rank_missing

            return rank_missing(self.model, kinds, wide, progress)

        return self._ranking(f"missing-{wide}" if wide else "missing", kinds, rank)

    def suspects(self, kinds: Sequence[str], progress: Progress = SILENT) -> Ranking:
        """Return the graph's own edges, each with a doubt."""

        def rank() -> Ranking:
            from hexlearn.curation.ranking.scoring import rank_suspects

            return rank_suspects(self.model, kinds, progress)

        return self._ranking("suspects", kinds, rank)

    def with_recovery(self, ranking: Ranking, progress: Progress = SILENT) -> Ranking:
        """Return a ranking with its figures on hidden edges. They take a while, so they wait."""
        if not ranking.of_ontology or "implication" not in ranking.scored:
            return ranking

        def measure() -> Ranking:
            from hexlearn.curation.ranking.scoring import measure_recovery

            return measure_recovery(self.model, progress)

        measured = self._ranking("recovery", KIND_NAMES, measure)
        return replace(ranking, reports=measured.reports, withheld=measured.withheld)

    def _ranking(self, name: str, kinds: Sequence[str], rank: Callable[[], Ranking]) -> Ranking:
        """Return what is stored for both kinds, or for these; or else rank, and store that."""
        own = name if len(kinds) == len(KIND_NAMES) else f"{name}-{kinds[0]}"
        if (ranking := self._recall(name) or self._recall(own)) is None:
            ranking = self._held[own] = rank()
            self._write(own, ranking)
        return ranking.only(kinds)

    @cached_property
    def _fingerprint(self) -> str | None:
        return None if self._path is None else _fingerprint_of(self._path)

    def _file(self, name: str) -> Path:
        assert self._path is not None
        return beside(Path(self._path).resolve(), "ranking") / f"{name}.safetensors"

    def _stamp(self) -> str:
        return _digest(text.encode() for text in (str(self._fingerprint), _code_digest()))

    def _recall(self, name: str) -> Ranking | None:
        if (held := self._held.get(name)) or self._fingerprint is None:
            return held
        try:
            with safe_open(self._file(name), "numpy") as file:
                about = file.metadata()
                if about["stamp"] != self._stamp():
                    return None
                arrays = {each: file.get_tensor(each) for each in file.keys()}  # noqa: SIM118
            if about["sha256"] != _content_digest(about["document"], arrays):
                return None
        except (OSError, SafetensorError, KeyError, TypeError):  # absent or damaged
            return None
        self._held[name] = _unpack(about["document"], arrays)
        return self._held[name]

    def _write(self, name: str, ranking: Ranking) -> None:
        if self._fingerprint is None:
            return
        document, arrays = _pack(ranking)
        about = {"stamp": self._stamp(), "sha256": _content_digest(document, arrays)}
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
        return type(self), (self._model, self._path)


def _pack(ranking: Ranking) -> tuple[str, dict[str, NDArray]]:
    """Return JSON and arrays. safetensors holds no text, so each word goes by a number."""
    plain, arrays = codec.to_plain(ranking), dict[str, NDArray]()
    for each in plain["scored"].values():
        for table, key in _arrays_of(each):
            if table[key].dtype.kind == "U":
                names, codes = np.unique(table[key], return_inverse=True)
                table[key] = [names.tolist(), codes.astype(np.uint8)]
    return json.dumps(codec.as_json(plain, arrays)), arrays


def _unpack(document: str, arrays: Mapping[str, NDArray]) -> Ranking:
    plain = codec.from_json(document, arrays)
    for each in plain["scored"].values():
        for table, key in _arrays_of(each):
            if isinstance(table[key], list):
                names, codes = table[key]
                table[key] = np.array(names, str)[codes]
    return codec.from_plain(plain, Ranking)


def _arrays_of(scored: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Return where the arrays lie that may hold words."""
    return [(scored, "relations"), *((scored["columns"], name) for name in scored["columns"])]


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
    package = Path(__file__).parents[2]
    files = (file for file in sorted(package.rglob("*")) if "__pycache__" not in file.parts)
    return _digest(file.read_bytes() for file in files if file.is_file())


def _content_digest(document: str, arrays: Mapping[str, NDArray]) -> str:
    return _digest([document.encode(), *(arrays[name].tobytes() for name in sorted(arrays))])


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
