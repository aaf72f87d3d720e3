"""Split the text of terms into lower-case tokens."""

import re

_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_PLAIN_SIGNS = str.maketrans(
    {"\u2212": "-", "\u207b": "-", "\u207a": "+", "\u2032": "'", "\u2019": "'", "\u2033": "''"}
)
_TOKEN = re.compile(
    r"""
    (?: [^\W_]+ | (?<![^\s(]) [+-] \d+ )        # a word, or a number with its sign
    (?: (?<=\d) [.,] \d+ )*                     # 1.5, 1,4
    (?: \++                                     # CD4+
      | - (?= [\s,;/)] | $ )                    # CD8-, but no hyphen
      | (?: (?<=\d) | (?<=\b\w) ) '+ (?!\w)     # 3', N', but no apostrophe
    )?
    | \( [-+/±]+ \)                             # (+)
    """,
    re.VERBOSE,
)


def tokens(text: str) -> list[str]:
    """Split text into words that keep their signs, primes and numbers.

    >>> tokens("(-)-pinoresinol, CD4+ CD8- T-cell, 3'-end, pH 7.5, CheesyPizza")
    ['(-)', 'pinoresinol', 'cd4+', 'cd8-', 't', 'cell', "3'", 'end', 'ph', '7.5', 'cheesy', 'pizza']
    """
    if not text.isascii():
        text = text.translate(_PLAIN_SIGNS)
    if not text[1:].islower():
        text = _CAMEL_JOINT.sub(" ", text)
    return _TOKEN.findall(text.lower())


def words(text: str) -> list[str]:
    """Split text at everything but letters and digits, as models of format version 1 do.

    >>> words("(-)-pinoresinol, sequence_feature and mRNA")
    ['pinoresinol', 'sequence', 'feature', 'and', 'mrna']
    """
    return _WORD.findall(_CAMEL_JOINT.sub(" ", text).lower())
