"""Texts and sequences as rows of token numbers, for an encoder to which their order matters."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn_ontologies.errors import file_error
from hexlearn_ontologies.files import StrPath, read_lines

MOST_TOKENS = 65_536
"""The length of a row."""

UNKNOWN, FIRST_KNOWN = 1, 2
"""Token numbers. 0 is padding."""

_MOST_WORDS = 100_000
# Scripts that are written without spaces are read one character at a time.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
_GLOVE_ADVICE = (
    "Give a text file with a word and its numbers on each line, such as glove.6B.50d.txt."
)


@dataclass(frozen=True)
class Tokens:
    """The words and marks, or the residues, that have a number of their own.

    >>> tokens = Tokens.fit(["a cat", "a dog, a cat"], sequences=False)
    >>> tokens.known, tokens.encode(["A big cat"])[0].data.tolist()
    (('a', 'cat'), [2.0, 1.0, 3.0])
    """

    known: tuple[str, ...]
    sequences: bool

    @classmethod
    def fit(cls, texts: Sequence[str], sequences: bool, keep_rare: bool = False) -> Self:
        """Keep what comes twice, commonest first. The rest then teaches what is unknown."""
        counts = Counter(token for text in texts for token in _split(text, sequences))
        ranked = sorted(counts, key=lambda token: (-counts[token], token))[:_MOST_WORDS]
        common = [token for token in ranked if keep_rare or counts[token] > 1]
        return cls(tuple(common or ranked), sequences)

    def encode(self, texts: Sequence[str]) -> tuple[sparse.csr_array, int]:
        """Return [texts, positions] token numbers, and how many texts were too long for that."""
        numbers = dict(zip(self.known, count(FIRST_KNOWN)))
        whole = [
            np.array([numbers.get(t, UNKNOWN) for t in _split(text, self.sequences)], np.float32)
            for text in texts
        ]
        rows = [row[:MOST_TOKENS] for row in whole]
        positions = np.concatenate([np.arange(len(row), dtype=np.int32) for row in rows])
        entries = np.concatenate(rows), positions, np.cumsum([0, *map(len, rows)])
        cut = sum(len(row) > MOST_TOKENS for row in whole)
        return sparse.csr_array(entries, (len(rows), MOST_TOKENS)), cut


def read_word_vectors(path: StrPath, words: Sequence[str]) -> Mapping[str, NDArray[np.float32]]:
    """Return the vectors that a GloVe, fastText or word2vec text file has for lower-case words."""
    wanted, found, width = set(words), {}, 0
    for number, line in read_lines(path):
        word, _, rest = line.strip().replace("\t", " ").partition(" ")
        if not word or (not width and word.isdigit() and rest.isdigit()):
            continue  # word2vec starts with its counts
        key = word.lower()
        if width and (key not in wanted or (key in found and key != word)):
            continue
        cells = rest.split()
        width = width or len(cells)
        if len(cells) > width:
            continue  # a phrase that starts with the word
        try:
            vector = np.array(cells, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not 0 < len(vector) == width or not np.isfinite(vector).all():
            cause = f"this is not a word and {width or 'its'} numbers."
            raise file_error(path, f"{cause} {_GLOVE_ADVICE}", number)
        if key in wanted:
            found[key] = vector
    if not found:
        raise file_error(path, f"it has no word of the training texts. {_GLOVE_ADVICE}")
    return found


def _split(text: str, sequence: bool) -> Sequence[str]:
    return text if sequence else _WORD.findall(text.lower().replace("\u2019", "'"))
