"""The revisions of a decision, by which two copies of a row tell which is the later.

Each change of a decision is a revision with an id, like a commit. ``decisions.tsv`` lists a row's
revisions, a list names the one that it was made from, and the page adds its own. A cell holds them
oldest first, and ``assets/decisions.js`` writes the same form::

    accept is_a #3fa2c1d0 (2024-05-31 Kim) looks right | reject #77b0e912 (2024-06-07 Lee)
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Self

from hexlearn.curation.suggestions import Suggestion

UNDECIDED = "undecided"
"""What a listed row is based on if ``decisions.tsv`` did not hold it."""

_SEPARATOR = " | "
_ENTRY = re.compile(r"(\w+(?: [^\s#]+)?) #(\w+)(?:\.(\w+))? \(([^()]*)\) ?(.*)")


class Revision(NamedTuple):
    """One state of a decision.

    Attributes:
        verdict: The decision with what it chose, as ``accept part_of``; or ``clear``.
        origin: A digest of the path of the sheet that made it, if a sheet did.
        signature: The day and the curator.
    """

    verdict: str
    id: str
    origin: str = ""
    signature: str = ""
    note: str = ""

    @classmethod
    def of(cls, row: Suggestion, *context: str, origin: str = "") -> Self:
        """Describe a row. The same words in the same ``context`` get the same id."""
        verdict, signature = verdict_of(row), f"{row.date} {row.by}".strip()
        return cls(
            verdict, digest(verdict, _words(row.note), *context), origin, signature, row.note
        )

    def describes(self, row: Suggestion) -> bool:
        """Return whether the row still says what it said in this revision."""
        return (self.verdict, _words(self.note)) == (verdict_of(row), _words(row.note))

    def __str__(self) -> str:
        if not self.id:
            return self.note
        signature = self.signature.replace("(", "[").replace(")", "]")
        text = f"{self.verdict} #{self.id}{self.origin and '.'}{self.origin} ({signature})"
        return " ".join(f"{text} {self.note}".replace("|", "/").split())


def verdict_of(row: Suggestion) -> str:
    """Return what two curators must share to agree on a row."""
    if row.decision in ("", "clear"):
        return "clear"
    if row.existing:
        chosen = row.replacement if row.decision == "reject" else ""
    elif row.kind == "implication" and row.decision != "reject":
        chosen = row.relation or "is_a"
    else:
        chosen = ""
    return f"{row.decision} {chosen}".strip()


def parse_revisions(cell: str) -> list[Revision]:
    """Read a cell. Whatever else someone typed there is kept, as a revision with no id."""
    found = []
    for entry in filter(None, cell.split(_SEPARATOR)):
        if match := _ENTRY.fullmatch(entry):
            found.append(Revision(*match.groups("")))
        elif entry != UNDECIDED:
            found.append(Revision("", "", note=entry))
    return found


def spell_revisions(revisions: Iterable[Revision]) -> str:
    """Undo :func:`parse_revisions`."""
    return _SEPARATOR.join(map(str, revisions))


def digest(*texts: str) -> str:
    """Return a short id for some texts."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:8]


def _words(note: str) -> str:
    """A spreadsheet changes spaces and quotes, and that is no new note."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", note))
