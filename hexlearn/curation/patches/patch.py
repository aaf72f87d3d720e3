"""The edges that a patch adds and removes, and the rows that it leaves out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import Definition, HexGraph
from hexlearn_ontologies.identifiers import SKOS
from hexlearn_ontologies.records import DISJOINT, ENTAILED, Edge, Metadata, Ontology, Term


@dataclass(frozen=True)
class Patch:
    """Rows to apply to one source. A row about an existing edge removes it."""

    rows: Sequence[Suggestion]
    metadata: Metadata
    notes: Sequence[Note] = ()

    @classmethod
    def of(cls, rows: Sequence[Suggestion], graph: HexGraph | None) -> "Patch":
        """Keep the rows that ask for a change which the source can state."""
        if rows and not any(row.relation for row in rows):
            raise HexlearnError(
                "These rows are patterns in the data, and co-annotation is not is_a or "
                "disjoint_from. Write them as TSV, mark the true ones in the decision column, "
                "then export those with --accept relations.tsv."
            )
        patch = cls(rows, graph.metadata if graph else Metadata())
        patch = patch.without(
            lambda row: not row.relation,
            "unaccepted_patterns",
            "Left out {} pattern[|s] in the data that nobody has accepted.",
        )
        patch = patch.without(
            lambda row: row.existing and row.decision != "reject",
            "kept_edges",
            "Left out {} existing edge[|s] that stay[s|]. To remove one, reject it.",
        )
        patch = patch.without(
            lambda row: not row.existing and row.decision not in ("", "accept"),
            "unaccepted_rows",
            "Left out {} row[|s] that you rejected or are unsure of.",
        )
        if patch.is_thesaurus:
            patch = patch.without(
                lambda row: row.kind == "exclusion",
                "skos_exclusions",
                "Left out {} exclusion[|s], which SKOS cannot state.",
            )
        return patch.noting(
            "derived_removals",
            "{} removed edge[|s] also follow[s|] from a logical definition. Edit that by hand.",
            [row.statement for row in (derived(patch.removals, graph) if graph else ())],
        )

    def without(self, unwanted: Callable[[Suggestion], bool], code: str, message: str) -> "Patch":
        """Leave out some rows, and note them."""
        noted = self.noting(code, message, [row.statement for row in self.rows if unwanted(row)])
        return replace(noted, rows=[row for row in self.rows if not unwanted(row)])

    def noting(self, code: str, message: str, cases: Sequence[str]) -> "Patch":
        """Add a note, if there are any cases."""
        return replace(self, notes=[*self.notes, *tally(code, message, cases)])

    @property
    def additions(self) -> list[Suggestion]:
        """The rows that add an edge."""
        return [row for row in self.rows if not row.existing]

    @property
    def removals(self) -> list[Suggestion]:
        """The rows that remove one."""
        return [row for row in self.rows if row.existing]

    @property
    def is_thesaurus(self) -> bool:
        """Whether a parent is ``skos:broader``."""
        return self.metadata.relation("is_a").iri.startswith(SKOS)

    def as_ontology(self) -> tuple[Ontology, dict[Edge, str]]:
        """Return the additions between bare terms, whose text the source has, with comments."""
        comments = {edge_of(row): self.provenance(row) for row in self.additions}
        labels = sorted({label for edge in comments for label in edge[:2]})
        ontology = Ontology(
            [Term(label) for label in labels],
            [edge for edge in comments if edge.origin != DISJOINT],
            [edge for edge in comments if edge.origin == DISJOINT],
            metadata=self.metadata,
        )
        return ontology, comments

    def provenance(self, row: Suggestion) -> str:
        """Return one line on where a row came from, and who decided it."""
        metadata = self.metadata
        release = f" for {metadata.name} {metadata.version}" if metadata.version else ""
        stated = not (row.existing or math.isnan(row.confidence))
        confidence = f", confidence {row.confidence:.2f}" if stated else ""
        parts = [
            f"{'Doubted' if row.existing else 'Suggested'} by hexlearn{release}{confidence}.",
            row.evidence,
        ]
        if row.decision:
            who, when = row.by and f" by {row.by}", row.date and f" on {row.date}"
            parts += [f"{row.decision.capitalize()}ed{who}{when}.", row.note]
        return " ".join(" ".join(parts).split())


def edge_of(row: Suggestion) -> Edge:
    """Return the axiom that a row is about."""
    return Edge(row.source, row.target, row.relation)


def derived(rows: Sequence[Suggestion], graph: HexGraph) -> Iterable[Suggestion]:
    """Yield the rows whose edges a logical definition states, or a reasoner added."""
    entailed = set(graph.spell(graph.asserted_implications.by_origin().get(ENTAILED, as_pairs([]))))
    for row in rows:
        genus, differentia = graph.definitions.get(graph.index[row.source], Definition((), ()))
        if (
            row.target in genus
            or (row.relation, row.target) in differentia
            or (row.source, row.target) in entailed
        ):
            yield row
