"""Embeddings on disk, so that no text is embedded twice and a killed run loses one batch."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from hexlearn.errors import Note
from hexlearn.nn.pretrained import Embedding

_WAIT_SECONDS = 60
_TABLE = (
    "CREATE TABLE IF NOT EXISTS embeddings "
    "(text BLOB PRIMARY KEY, vector BLOB, windows INTEGER, known INTEGER)"
)


class EmbeddingCache:
    """One SQLite file for each encoder, which several processes may share.

    It holds digests of the texts, not the texts. If it fails, the work goes on without it.

    Args:
        encoder: Describes all that decides a text's vector.

    Attributes:
        notes: Why it failed, if it did.
    """

    def __init__(self, encoder: str) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        root = os.environ.get("HEXLEARN_CACHE") or Path(home, "hexlearn")
        self._path = Path(root, "embeddings", f"{_key(encoder).hex()[:32]}.sqlite")
        self.notes: list[Note] = []

    def read(self, texts: Sequence[str]) -> dict[str, Embedding]:
        """Return the embeddings of those texts that have one."""
        found = {}
        query = "SELECT vector, windows, known FROM embeddings WHERE text = ?"
        with self._guarded(), closing(self._connect()) as database:
            for text in texts:
                for vector, windows, known in database.execute(query, [_key(text)]).fetchall():
                    found[text] = Embedding(np.frombuffer(vector, "<f4"), windows, bool(known))
        return found

    def write(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> None:
        """Store all of these, or none."""
        if self.notes:
            return
        rows = [
            (_key(text), vector.astype("<f4").tobytes(), windows, known)
            for text, (vector, windows, known) in zip(texts, embeddings, strict=True)
        ]
        with self._guarded(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        path = self._path.expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        try:
            database.execute(_TABLE)
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, RuntimeError) as error:
            message = (
                f"Embeddings are not cached in {self._path} ({error}). Delete the file if it is "
                "damaged, or set HEXLEARN_CACHE to another folder."
            )
            self.notes = [Note("cache_unusable", 1, message)]


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
