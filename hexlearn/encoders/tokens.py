"""Split text into lower-case tokens. A model stores the name of its tokeniser."""

import re
from collections.abc import Callable, Mapping
from functools import partial

Tokeniser = Callable[[str], list[str]]

_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_PLAIN_SIGNS = str.maketrans(
    {"\u2212": "-", "\u207b": "-", "\u207a": "+", "\u2032": "'", "\u2019": "'", "\u2033": "''"}
)
# Scripts that are written without spaces are read one character at a time.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_SIGNED = r"""
    (?: {word} | (?<![^\s(]) [+-] \d+ )         # a word, or a number with its sign
    (?: (?<=\d) [.,] \d+ )*                     # 1.5, 1,4
    (?: \++                                     # CD4+
      | - (?= [\s,;/)] | $ )                    # CD8-, but no hyphen
      | (?: (?<=\d) | (?<=\b\w) ) '+ (?!\w)     # 3', N', but no apostrophe
    )?
    | \( [-+/±]+ \)                             # (+)
"""
_TOKEN = _SIGNED.format(word=rf"[^\W_{UNSPACED}]+ (?: (?<=n) 't \b )?") + f"| [{UNSPACED}]"
_WORDS, _WORDS_AND_MARKS = (re.compile(_TOKEN + more, re.VERBOSE) for more in ("", r"| [^\s_]"))


def tokens(text: str, marks: bool = False) -> list[str]:
    """Split text into words that keep their signs, primes and numbers.

    Args:
        marks: Whether punctuation and emoji are tokens too.

    >>> tokens("(-)-pinoresinol, CD4+ CD8- T-cell, 3'-end, pH 7.5, CheesyPizza")
    ['(-)', 'pinoresinol', 'cd4+', 'cd8-', 't', 'cell', "3'", 'end', 'ph', '7.5', 'cheesy', 'pizza']
    >>> tokens("Don't worry!", marks=True)
    ["don't", 'worry', '!']
    """
    return _find(_WORDS_AND_MARKS if marks else _WORDS, text)


def _find(pattern: re.Pattern[str], text: str) -> list[str]:
    if not text.isascii():
        text = text.translate(_PLAIN_SIGNS)
    if not text[1:].islower():
        text = _CAMEL_JOINT.sub(" ", text)
    return pattern.findall(text.lower())


def _plain(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text.lower().replace("\u2019", "'"))


WORDS, WORDS_AND_MARKS = "words", "words and marks"

TOKENISERS: Mapping[str, Tokeniser] = {
    WORDS: tokens,
    WORDS_AND_MARKS: partial(tokens, marks=True),
    # The vocabularies of stored models were cut by these, which therefore never change.
    "terms 1": lambda text: _plain(r"[^\W_]+", _CAMEL_JOINT.sub(" ", text)),
    "terms 2": partial(_find, re.compile(_SIGNED.format(word=r"[^\W_]+"), re.VERBOSE)),
    "ngrams 2": partial(_plain, rf"[^\W{UNSPACED}]+(?:'\w+)?|\S"),
    "textcnn 2": partial(_plain, rf"[^\W{UNSPACED}]+|\S"),
}
