"""The training proteins, and the three ways to find a protein's hits among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError, Note, file_error, plural, tally
from hexlearn.evidence.homology import diamond, search
from hexlearn.evidence.homology.hits import HIT, SIGNIFICANT_EVALUE, Hits, read_blast_table
from hexlearn.evidence.homology.names import finder
from hexlearn.evidence.source import Query
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings

BUILTIN, DIAMOND, FILE = "builtin", "diamond", "file"
PROTEINS: Final = "protein sequences"


@dataclass(frozen=True)
class ProteinDatabase:
    """The labelled proteins that a model can take labels from.

    Attributes:
        aligner: Where training's hits came from: ``builtin``, ``diamond`` or ``file``.
        sequences: Empty strings if the rows have none, as when they are embeddings.
    """

    aligner: str
    ids: tuple[str, ...] = field(repr=False)
    sequences: tuple[str, ...] = field(repr=False)

    @classmethod
    def of(cls, rows: Query, settings: Settings) -> Self | None:
        """Return the rows as a database, if they are proteins or their hits are given."""
        aligner, hits = settings.aligner, rows.hits is not None
        if hits and aligner != BUILTIN:
            raise HexlearnError(f"Give either --hits or --aligner {aligner}, not both.")
        if rows.holds != PROTEINS and not hits:
            if aligner == DIAMOND:
                raise HexlearnError(
                    f"--aligner diamond searches protein sequences, and the data hold "
                    f"{rows.holds}. Give the proteins as --data and other inputs as --features, "
                    "or a search that you ran as --hits FILE."
                )
            return None
        if aligner == DIAMOND:
            diamond.find_program()
        aligner = FILE if hits else DIAMOND if aligner == DIAMOND else BUILTIN
        return cls(aligner, tuple(rows.ids), tuple(protein_sequences(rows)))

    def find(
        self,
        ids: Sequence[str],
        sequences: Sequence[str],
        path: StrPath | None = None,
        progress: Progress = SILENT,
    ) -> tuple[Hits, list[Note]]:
        """Search for these proteins, or read their hits from a file. None hits itself."""
        if path is None:
            table = self.search(sequences, self.sequences, progress)
            message = "This model was trained with --hits. Without them, the built-in search ran."
            notes = [Note("hits_not_given", 1, message)] * (self.aligner == FILE)
        else:
            table, notes = self.read(path, ids, progress)
        # Rows that no file names are numbered, so an id alone does not tell a protein.
        rows_of = finder(self.ids)
        own = [self.ids[rows[0]] if (rows := rows_of(id_)) else id_ for id_ in ids]
        itself = _same(own, self.ids, table) & _same(sequences, self.sequences, table)
        hits = Hits.of(len(ids), table[~itself])
        message = (
            "{} protein[|s] [is|are] among the training proteins. A hit of a protein to itself "
            "does not count, but the network has seen its labels."
        )
        known = [ids[row] for row in np.unique(table["query"][itself])]
        return hits, notes + tally("self_hits", message, known)

    def search(
        self, queries: Sequence[str], subjects: Sequence[str], progress: Progress = SILENT
    ) -> NDArray:
        """Run its aligner, and return records of ``HIT``."""
        if self.aligner == DIAMOND:
            with progress.task("Searching for homologs with DIAMOND"):
                return diamond.search(queries, subjects)
        if not any(self.sequences):
            raise HexlearnError(
                "This model was trained with --hits, and holds no sequences to search. Search "
                "these proteins against the training proteins, and give the table with --hits FILE."
            )
        return search.search(queries, subjects, progress)

    def read(
        self, path: StrPath, ids: Sequence[str], progress: Progress = SILENT
    ) -> tuple[NDArray, list[Note]]:
        """Return every line of a table of these queries' hits, as records of ``HIT``."""
        queries, subjects = finder(ids), finder(self.ids)
        names: tuple[dict[str, bool], dict[str, bool]] = ({}, {})
        shared: dict[str, None] = {}

        def records() -> Iterator[tuple]:
            for query, subject, *scores in read_blast_table(path):
                rows, found = queries(query), subjects(subject)
                names[0][query], names[1][subject] = bool(rows), bool(found)
                several = len(found) > 1 and self.ids[found[0]] != self.ids[found[-1]]
                if several:
                    shared[subject] = None
                # Among chains of one name, a hit of one to itself would pass for one to another.
                if not (several and query == subject):
                    yield from ((row, other, *scores) for row in rows for other in found)

        with progress.task(f"Reading {path}"):
            table = np.fromiter(records(), HIT)
        if not names[0]:
            return np.empty(0, HIT), [Note("no_hits", 0, f"{path} holds no hits.")]
        message = (
            "{} name[|s] in the hits stand[s|] for several chains, each of which gets those hits. "
            "To tell them apart, give the chains ids such as 1ABC_A, and search again."
        )
        notes = tally("shared_hit_ids", message, [*shared])
        for seen, role, column, known, whose in (
            (names[0], "query", 1, ids, "the rows"),
            (names[1], "subject", 2, self.ids, "the labelled training proteins"),
        ):
            strangers = [name for name, matched in seen.items() if not matched]
            if len(strangers) == len(seen):
                raise file_error(
                    path,
                    f"no {role} in column {column} is among {whose}: it has "
                    f"{listing(strangers, 3)}, and they have {listing(list(known), 3)}. Search "
                    "with these proteins as the queries and the training proteins as the database.",
                )
            message = f"Left out the hits of {{}} {role} id[|s] that [is|are] not among {whose}."
            notes += tally(f"unknown_{role}_ids", message, strangers)
        return table, notes


def protein_sequences(rows: Query) -> Sequence[str]:
    """Return each row's protein sequence, or an empty string for each if the rows hold none."""
    return rows.documents if rows.holds == PROTEINS else [""] * len(rows.ids)


def homolog_note(hits: Hits, what: str = "protein") -> Note:
    """Say how many queries have a homolog."""
    count = int(hits.has_homolog().sum())
    message = (
        f"Found a homolog among the training proteins for {count:,} of "
        f"{plural(len(hits), f'{{}} {what}[|s]')} (E-value at most {SIGNIFICANT_EVALUE:g})."
    )
    return Note("homologs", count, message)


def _same(queries: Sequence[str], subjects: Sequence[str], table: NDArray) -> NDArray[np.bool_]:
    return np.array(queries, object)[table["query"]] == np.array(subjects, object)[table["subject"]]
