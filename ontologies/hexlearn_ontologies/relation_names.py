"""One name for each relation's IRI."""

from hexlearn_ontologies.identifiers import short_id


class RelationNamer:
    """Names relations so that they are told apart by their whole IRI. The first keeps its word.

    ``part_of`` is the exception: it is an implication, whichever ontology's own it is.

    >>> namer = RelationNamer()
    >>> [namer.name("r", iri) for iri in ("http://a.org/r", "http://b.org/r", "http://a.org/r")]
    ['r', 'r@http://b.org/r', 'r']
    """

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._owners: dict[str, str] = {}

    def name(self, word: str, iri: str) -> str:
        """Return a relation's name. One whose IRI is not known goes by its word."""
        if not iri:
            return word
        if iri not in self._names:
            is_free = word in ("is_a", "part_of") or self._owners.setdefault(word, iri) == iri
            self._names[iri] = word if is_free else f"{word}@{short_id(iri)}"
        return self._names[iri]
