"""Write the commands that hexlearn suggests, so that they run in bash, cmd and PowerShell."""

import re
import shlex
import sys
from collections.abc import Iterable


def quote(word: str) -> str:
    """Return a word as one argument. cmd knows no single quotes, so they are the last resort.

    >>> print(quote("train.csv"), quote("my data.csv"), quote("|"))
    train.csv "my data.csv" "|"
    """
    on_windows = sys.platform == "win32"
    if re.fullmatch(r"[\w./:,+=-]+", word.replace("\\", "/") if on_windows else word):
        return word
    if on_windows:
        # Backslashes before a quote would escape it.
        return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
    return shlex.quote(word) if re.search(r'[$`"\\!]', word) else f'"{word}"'


def join(words: Iterable[str]) -> str:
    """Return the words as a command line."""
    return " ".join(map(quote, words))
