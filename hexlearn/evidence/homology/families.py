"""Group proteins into families: those that a chain of significant hits joins."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.columns import Columns
from hexlearn.data.copies import Fingerprints, connected
from hexlearn.data.instances import Features
from hexlearn.errors import Note
from hexlearn.evidence.homology.database import PROTEINS, ProteinDatabase
from hexlearn.evidence.homology.hits import MOST_HITS, SIGNIFICANT_EVALUE
from hexlearn.io.files import StrPath
from hexlearn.progress import SILENT, Progress

# A protein with this many homologs in its list may have more that found no room there.
_FULL_LIST = MOST_HITS * 4 // 5


def families(
    database: ProteinDatabase, path: StrPath | None = None, progress: Progress = SILENT
) -> tuple[NDArray[np.intp], list[Note]]:
    """Number each protein's family, by a search or by every line of the user's table."""
    count = len(database.ids)
    if path is not None:
        table, notes = database.read(path, database.ids, progress)
        return connected(_links(table), count), notes
    # A search keeps only each protein's best hits, so it misses a link if both lists are full.
    # Those of many variants would be full of one another, so one variant asks for them all.
    leaders = _leaders(database.sequences)
    asked = np.unique(leaders)
    queries = [database.sequences[row] for row in asked]
    first, second = _links(database.search(queries, database.sequences, progress))
    links = np.concatenate([[asked[first], second], [np.arange(count), leaders]], axis=1)
    found = connected(links, count)
    full = np.bincount(links[0], minlength=count) > _FULL_LIST
    crowded = np.flatnonzero(full | (np.bincount(leaders)[leaders] > 1))
    while (more := _links_between(database, crowded, found[crowded])).size:
        links = np.concatenate([links, more], axis=1)
        found = connected(links, count)
    return found, []


def _leaders(sequences: Sequence[str]) -> NDArray[np.intp]:
    """Return for each protein itself or, if it has many near copies, the first of those."""
    features = Features(np.zeros((len(sequences), 0)), texts={"": np.array(sequences, object)})
    groups = Fingerprints.of(Columns(0, (), texts=("",), text_kind=PROTEINS), features).groups()
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    many = (sizes[groups] > _FULL_LIST) & np.array([*map(bool, sequences)])
    return np.where(many, firsts[groups], np.arange(len(groups)))


def _links_between(database: ProteinDatabase, rows: NDArray, found: NDArray) -> NDArray:
    """Search half of the families against the other half, until each two have stood apart."""
    numbers = np.unique(found, return_inverse=True)[1]
    links, residues = [np.empty((2, 0), np.intp)], sum(map(len, database.sequences))
    for bit in range(int(numbers.max(initial=0)).bit_length()):
        sides = [rows[numbers >> bit & 1 == side] for side in (0, 1)]
        queries, subjects = ([database.sequences[row] for row in side] for side in sides)
        table = database.search(queries, subjects)
        table["evalue"] *= residues / sum(map(len, subjects))  # as in a search of all proteins
        first, second = _links(table)
        links.append(np.stack([sides[0][first], sides[1][second]]))
    return np.concatenate(links, axis=1)


def _links(table: NDArray) -> NDArray:
    significant = table[table["evalue"] <= SIGNIFICANT_EVALUE]
    return np.stack([significant["query"], significant["subject"]])
