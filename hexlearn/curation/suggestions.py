"""A suggested relation: one row of a list, of a reviewed sheet, and of ``decisions.tsv``."""

from typing import NamedTuple

KIND_NAMES = ("implication", "exclusion")
PRECEDENT_SEPARATOR = " | "

Key = tuple[str, str, str, bool]
"""What a decision is about: a kind, two label ids, and whether the edge exists or is suggested."""


class Suggestion(NamedTuple):
    """One row of ``relations.tsv``.

    Attributes:
        confidence: NaN where a sheet gave none.
        relation: ``is_a``, ``part_of``, ``disjoint_from``, or "" for a pattern in the data.
        margin: The degrees by which the balls are nested, or apart; negative if they fall short.
            None if the labels are points.
        supporting: Training rows that agree, or None if there are no rows.
        decision: ``accept`` (the relation is true), ``reject``, ``unsure`` or "".
        date: The day of the decision, as ``2024-05-31``.
        against: The evidence on the other side.
        precedents: Existing edges between names that differ in the same way, joined by ``|``.
        group: The naming pattern that the row shares with others.
        existing: Whether the row is an edge of the graph, put in doubt. Its ``evidence`` then
            speaks against the edge, and to reject it is to remove it.
        replacement: The relation that takes the place of such an edge when it is rejected, or "".
        based_on: The row's revision in ``decisions.tsv`` when it was listed.
        revisions: Its later ones, which a reviewed sheet holds and that file does not yet.
        source_parents: The names of the source's present parents. This and the two definitions
            are filled in for a reader, by ``with_context``.
    """

    kind: str
    source: str
    source_name: str
    target: str
    target_name: str
    confidence: float
    relation: str
    calibrated: bool = False
    margin: float | None = None
    supporting: int | None = None
    contradicting: int | None = None
    evidence: str = ""
    decision: str = ""
    note: str = ""
    date: str = ""
    by: str = ""
    against: str = ""
    precedents: str = ""
    group: str = ""
    existing: bool = False
    replacement: str = ""
    based_on: str = ""
    revisions: str = ""
    source_definition: str = ""
    target_definition: str = ""
    source_parents: str = ""

    @property
    def key(self) -> Key:
        """The row's identity. An exclusion is the same either way round."""
        if self.kind == "exclusion" and self.target < self.source:
            return self.kind, self.target, self.source, self.existing
        return self.kind, self.source, self.target, self.existing

    @property
    def verb(self) -> str:
        """The relation, or for a pattern in the data ``implies`` or ``excludes``."""
        return self.relation or ("implies" if self.kind == "implication" else "excludes")

    @property
    def statement(self) -> str:
        """The row in words, such as ``viola is_a string instrument``."""
        return f"{self.source_name or self.source} {self.verb} {self.target_name or self.target}"
