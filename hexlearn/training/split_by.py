"""Choose the validation rows: at random, the newest, or whole groups or protein families."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.copies import Fingerprints, merged
from hexlearn.data.instances import LabelledInstances
from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.families import families
from hexlearn.evidence.source import Query
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.cells import commonest_spellings
from hexlearn.io.files import StrPath
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings

VALIDATION_SHARE = 0.15
RANDOM, DATE, HOMOLOGY = "random", "date", "homology"
# A date or a group is never cut, so the share is rarely met. Beyond this, too little would train.
_LARGEST_SHARE = 0.5
_FEWEST_ROWS = 20
# More copies than this share of all rows are a common input. They would swamp the validation rows.
_COMMON_SHARE = 0.05

Mask = NDArray[np.bool_]
Choice = tuple[Mask, str]
"""Which rows are set aside, and words that say which those are."""


@dataclass(frozen=True)
class Division:
    """How the rows of the training file, and then those of a validation file, are divided.

    Attributes:
        aside: Which of them validate.
        copies: A number for each, which its copies share.
        groups: A number for each, shared by all that any further split must keep on one side:
            its copies, and its family or group if ``--split-by`` asks for those.
        overlap: How many validation rows are copies of a training row.
    """

    aside: Mask
    copies: NDArray[np.intp]
    groups: NDArray[np.intp]
    fingerprints: Fingerprints
    overlap: int
    notes: tuple[Note, ...]


def group_column(split_by: str) -> str | None:
    """Return the column that ``--split-by`` names, if it names one."""
    return None if split_by in (RANDOM, DATE, HOMOLOGY) else split_by


def divide(
    graph: HexGraph,
    data: LabelledInstances,
    valid: LabelledInstances | None,
    settings: Settings,
    hits: StrPath | None = None,
    progress: Progress = SILENT,
) -> Division:
    """Choose the validation rows, unless they are given. This may search for homologs.

    Args:
        hits: A BLAST table of the rows against themselves, in place of a search.
    """
    if not data.labels.true.nnz:
        raise HexlearnError("No training row has a label. hexlearn check shows what was read.")
    if valid is not None and not (valid.labels.true @ counted_labels(graph)).any():
        raise HexlearnError("No validation row has a label below the roots. Check --valid.")
    columns, way, count = Columns.fit(data.features), settings.split_by, len(data.ids)
    parts = [data] if valid is None else [data, valid]
    ids = [id_ for part in parts for id_ in part.ids]
    documents = [each for part in parts for each in columns.documents(part.features)]
    # A mistake in the options or the hits shows here, before any slow work.
    database = ProteinDatabase.of(Query(ids, columns.holds, documents, hits), settings)
    related, notes = None, list[Note]()
    if database and (hits or (valid is None and way == HOMOLOGY)):
        related, notes = families(database, hits, progress)

    prints, copies = _copies(Fingerprints.of(columns, data.features), data, settings)
    crosses = valid is None and _cross_validates(settings)
    if valid is not None:
        prints = prints.joined(Fingerprints.of(columns, valid.features, prints.projection))
        aside = np.arange(len(ids)) >= count
        groups = copies = prints.groups()
        message = f"--split-by {way} has no effect, since the validation rows are given."
        notes += [Note("split_by_unused", 1, message)] * (way != RANDOM)
    else:
        parts_well = _can_be_parted(copies, data.labels.true, settings)
        groups = copies if parts_well else np.arange(count)
        if way == RANDOM:
            aside, which = at_random(groups, settings.seed)
        elif way == DATE:
            aside, which = newest(data.dates)
        elif way == HOMOLOGY:
            groups = merged(copies, _families(related))
            aside, which = by_family(groups, settings.seed)
        else:
            groups = _column_groups(way, data.groups, groups)
            aside, which = by_column(way, groups, settings.seed)
        if crosses:
            aside = np.zeros(count, bool)
        else:
            aside, note = _if_usable(graph, data.labels.true, aside, which)
            notes.append(note)
    seen = _parted(copies, groups) if crosses else prints.take(~aside).copied_by(prints.take(aside))
    if overlap := int(seen.sum()):
        message = plural(
            overlap,
            f"{{}} of the {len(seen):,} validation rows [is|are] equal or nearly equal to a "
            "training row. On rows that are really new, the figures and a stated precision may "
            "be lower.",
        )
        notes.append(Note("validation_overlap", overlap, message))
    return Division(aside, copies, groups, prints, overlap, tuple(notes))


def at_random(groups: NDArray[np.intp], seed: int) -> Choice:
    """Draw rows, each with its copies."""
    has_copies = groups.max() + 1 < len(groups)
    return _drawn(groups, seed, _COMMON_SHARE), ", each with any copies of it" * bool(has_copies)


def newest(dates: NDArray[np.datetime64] | None) -> Choice:
    """Take the rows from the day on that comes nearest to the share. Undated rows train."""
    if dates is None or np.isnat(dates).all():
        raise HexlearnError(
            "--split-by date needs dates, and these rows have none. Give the labels as GAF or "
            "GPAD, or add a column 'date' with values such as 2024-03-31."
        )
    days, counts = np.unique(dates[~np.isnat(dates)], return_counts=True)
    shares = counts[::-1].cumsum()[::-1] / len(dates)
    if shares[-1] > _LARGEST_SHARE:
        raise HexlearnError(
            f"--split-by date cannot part the rows: {shares[-1]:.0%} of them have the last date, "
            f"{days[-1]}. Split in another way, or give --valid FILE."
        )
    misses = np.where(shares > _LARGEST_SHARE, np.inf, abs(shares - VALIDATION_SHARE))
    first, undated = days[np.argmin(misses)], int(np.isnat(dates).sum())
    words = f": those dated {first} or later"
    return dates >= first, words + plural(undated, ". {} undated row[|s] train[s|]") * bool(undated)


def by_column(name: str, groups: NDArray[np.intp], seed: int) -> Choice:
    """Take whole groups."""
    aside, count = _whole_groups(groups, seed, name, "have one value")
    return aside, plural(count, ": {} whole group[|s] of ") + repr(name)


def by_family(groups: NDArray[np.intp], seed: int) -> Choice:
    """Take whole families."""
    aside, count = _whole_groups(groups, seed, HOMOLOGY, "are one family")
    return aside, plural(count, ": {} whole famil[y|ies], with no homolog among the other rows")


def _column_groups(name: str, cells: NDArray | None, copies: NDArray[np.intp]) -> NDArray[np.intp]:
    """Values match as categories do, and an empty cell is a group of its own.

    Groups that share a copy are joined, unless that leaves too little to train on.
    """
    if cells is None:
        raise HexlearnError(
            f"--split-by {name}: the data have no such column. Give {DATE}, {HOMOLOGY}, or the "
            "name of a column of a table."
        )
    spellings = commonest_spellings(Counter(map(str, cells)))
    values = np.array([spellings[str(cell)] for cell in cells])
    numbers = np.unique(values, return_inverse=True)[1]
    numbers = np.where(values == "", len(values) + np.arange(len(values)), numbers)
    joined = merged(numbers, copies)
    return joined if np.bincount(joined).max() <= _LARGEST_SHARE * len(cells) else merged(numbers)


def _families(related: NDArray[np.intp] | None) -> NDArray[np.intp]:
    if related is None:
        raise HexlearnError(
            "--split-by homology needs protein sequences, or a search of the training rows "
            "against themselves. Give --hits FILE, or split by a column of cluster ids."
        )
    return related


def _copies(
    prints: Fingerprints, data: LabelledInstances, settings: Settings
) -> tuple[Fingerprints, NDArray[np.intp]]:
    """Where most rows are nearly equal, as variants of one protein are, only equal ones count."""
    groups = prints.groups()
    if _can_be_parted(groups, data.labels.true, settings):
        return prints, groups
    exact = replace(prints, exact=True)
    return exact, exact.groups()


def _cross_validates(settings: Settings) -> bool:
    """The linear solver holds each group out in turn, and in the end trains on them all."""
    return settings.solver == "linear" and settings.split_by != DATE


def _parted(copies: NDArray[np.intp], groups: NDArray[np.intp]) -> Mask:
    """Return the rows that have a copy in another group."""
    return np.bincount(np.unique([copies, groups], axis=1)[0])[copies] > 1


def _can_be_parted(groups: NDArray[np.intp], true: sparse.csr_array, settings: Settings) -> bool:
    """Return whether there are enough groups of copies, and they are not simply the classes."""
    sizes = np.bincount(groups)
    if len(sizes) == len(groups):
        return True
    is_small = sizes <= max(1, _COMMON_SHARE * len(groups))
    if len(sizes) < _FEWEST_ROWS or sizes[is_small].sum() < 2 * VALIDATION_SHARE * len(groups):
        return False
    if _cross_validates(settings):  # no class is lost to training
        return True

    def learnable(aside: Mask) -> float:
        return float(np.mean(true[aside] @ (label_counts(true[~aside]) > 0)))

    whole = _drawn(groups, settings.seed, _COMMON_SHARE)
    singly = _drawn(np.arange(len(groups)), settings.seed)
    return learnable(whole) >= learnable(singly) / 4


def _if_usable(
    graph: HexGraph, true: sparse.csr_array, aside: Mask, which: str
) -> tuple[Mask, Note]:
    rows = len(aside)
    usable = (true @ counted_labels(graph))[aside].any() and true[~aside].nnz
    if rows < _FEWEST_ROWS or not usable:
        message = plural(rows, "With {} row[|s], too few are labelled to set some aside.")
        return np.zeros(rows, bool), Note("no_validation", rows, message)
    message = f"Set {aside.sum():,} of {rows:,} rows aside for validation{which}."
    return aside, Note("validation_rows", int(aside.sum()), message)


def _whole_groups(groups: NDArray[np.integer], seed: int, name: str, one: str) -> tuple[Mask, int]:
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        raise HexlearnError(
            f"--split-by {name} cannot part the rows: all {len(groups):,} {one}. Split in another "
            "way, or give --valid FILE."
        )
    aside = _drawn(groups, seed)
    aside = aside if aside.any() else groups == sizes.argmin()
    return aside, len(np.unique(groups[aside]))


def _drawn(groups: NDArray[np.intp], seed: int, largest_share: float = 1.0) -> Mask:
    """Add groups in random order, each if it brings the share nearer."""
    sizes = np.bincount(groups).tolist()
    taken, wanted = np.zeros(len(sizes), bool), VALIDATION_SHARE * len(groups)
    for group in np.random.default_rng([seed, 3]).permutation(len(sizes)).tolist():
        if sizes[group] < 2 * wanted and sizes[group] <= max(1, largest_share * len(groups)):
            taken[group], wanted = True, wanted - sizes[group]
    return taken[groups]
