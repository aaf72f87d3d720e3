"""Write a sequence in the way that a pretrained model's tokenizer expects."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from hexlearn.errors import HexlearnError

Spelling = Callable[[str], str]

# Long, since WordPiece takes any word of over 100 letters for unknown.
_WORDS, _RESIDUES, _BASES = "the and of with", "MKVLAEFIPQACGT" * 10, "ACGTTGCAAGCTACG" * 10
_LARGEST_SEQUENCE_VOCABULARY, _LARGEST_RESIDUE_VOCABULARY = 10_000, 200
_KMER_LENGTHS = (6, 5, 4, 3, 1)
_EXAMPLES = {
    "text": ", such as hf:sentence-transformers/all-MiniLM-L6-v2",
    "protein sequences": ", such as hf:facebook/esm2_t6_8M_UR50D",
}


def spelling_for(tokenizer: Any, holds: str, name: str) -> Spelling:
    """Return how to write ``text`` or a kind of ``sequences``, or refuse an unsuited model."""

    def ids(text: str) -> list[int]:
        return tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def reads(spelling: Spelling, text: str) -> bool:
        return tokenizer.unk_token_id not in ids(spelling(text))

    def refusal(made: str) -> HexlearnError:
        return HexlearnError(
            f"{name} {made}, and the data hold {holds}. Choose a model of {holds}"
            f"{_EXAMPLES.get(holds, '')}, or leave --encoder out."
        )

    if holds == "text":
        if not reads(str, _WORDS) and len(tokenizer) < _LARGEST_SEQUENCE_VOCABULARY:
            raise refusal("knows no common words")
        return str
    if reads(str, _WORDS) and len(ids(_WORDS)) <= len(_WORDS.split()):
        raise refusal("was made for text")
    # Some protein models take a sequence for one unknown word, unless it has spaces.
    of_proteins: Spelling = str if reads(str, _RESIDUES) else " ".join
    if holds != "nucleotide sequences":
        if holds == "protein sequences" and not reads(of_proteins, _RESIDUES):
            raise refusal("does not know the amino acids")
        return of_proteins
    if reads(of_proteins, _RESIDUES) and len(tokenizer) < _LARGEST_RESIDUE_VOCABULARY:
        raise refusal("was made for proteins")
    # Whole, if the tokenizer cuts a sequence itself. Else as DNABERT has it, or base by base.
    for fourth, k in product("TU", (None, *_KMER_LENGTHS)):
        spelling = partial(_bases, fourth=fourth, k=k)
        if reads(spelling, _BASES) and (
            k is None or len(ids(spelling(_BASES))) + k == len(_BASES) + 1
        ):
            return spelling
    raise refusal("does not know the four bases")


def _bases(sequence: str, fourth: str, k: int | None) -> str:
    """Write DNA or RNA with one letter for T and U, and perhaps as overlapping k-mers.

    >>> _bases("ACGTA", "U", 3)
    'ACG CGU GUA'
    """
    letters = sequence.replace("U", "T").replace("T", fourth)
    if k is None:
        return letters
    return " ".join(letters[start : start + k] for start in range(len(letters) - k + 1))
