"""Choose the validation rows: at random, the newest, or whole groups or protein families."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hexlearn.errors import HexlearnError
from hexlearn.evidence.homology.hits import SIGNIFICANT_EVALUE, Hits

VALIDATION_SHARE = 0.15
RANDOM, DATE, HOMOLOGY = "random", "date", "homology"
# A date or a group is never cut, so the share is rarely met. Beyond this, too little would train.
_LARGEST_SHARE = 0.5

Choice = tuple[NDArray[np.bool_], str]
"""Which rows are set aside, and words that say which those are."""


def group_column(split_by: str) -> str | None:
    """Return the column that ``--split-by`` names, if it names one."""
    return None if split_by in (RANDOM, DATE, HOMOLOGY) else split_by


def at_random(rows: int, seed: int) -> Choice:
    """Draw the rows."""
    aside = np.zeros(rows, bool)
    aside[_shuffled(rows, seed)[: round(VALIDATION_SHARE * rows)]] = True
    return aside, ""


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
    first = days[
        np.argmin(np.where(shares > _LARGEST_SHARE, np.inf, abs(shares - VALIDATION_SHARE)))
    ]
    undated = int(np.isnat(dates).sum())
    words = f": those dated {first} or later" + f". {undated:,} undated row(s) train" * bool(
        undated
    )
    return dates >= first, words


def by_column(name: str, groups: NDArray | None, seed: int) -> Choice:
    """Take whole groups. A row with an empty cell is a group of its own."""
    if groups is None:
        raise HexlearnError(
            f"--split-by {name}: the data have no such column. Give {DATE}, {HOMOLOGY}, or the "
            "name of a column of a table."
        )
    groups = np.asarray(groups, str)
    numbers = np.unique(groups, return_inverse=True)[1]
    numbers = np.where(groups == "", len(groups) + np.arange(len(groups)), numbers)
    aside, count = _whole_groups(numbers, seed, name, "one value")
    return aside, f": {count:,} whole group(s) of '{name}'"


def by_family(hits: Hits | None, seed: int) -> Choice:
    """Take whole families: proteins that a chain of significant hits joins."""
    if hits is None:
        raise HexlearnError(
            "--split-by homology needs protein sequences, or a search of the training rows "
            "against themselves. Give --hits FILE, or split by a column of cluster ids."
        )
    links = hits.table[hits.table["evalue"] <= SIGNIFICANT_EVALUE]
    entries = np.ones(len(links), bool), (links["query"], links["subject"])
    families = connected_components(sparse.csr_array(entries, (len(hits),) * 2), directed=False)[1]
    aside, count = _whole_groups(families, seed, HOMOLOGY, "one family")
    return aside, f": {count:,} whole families, with no homolog among the other rows"


def _whole_groups(
    groups: NDArray[np.integer], seed: int, name: str, one: str
) -> tuple[NDArray[np.bool_], int]:
    """Add groups in random order, each if it brings the share nearer."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    taken, wanted = np.zeros(len(sizes), bool), VALIDATION_SHARE * len(groups)
    for group in _shuffled(len(sizes), seed).tolist():
        if sizes[group] < 2 * wanted:
            taken[group], wanted = True, wanted - sizes[group]
    if not taken.any():
        if len(sizes) == 1:
            raise HexlearnError(
                f"--split-by {name} cannot part the rows: all {len(groups):,} have {one}. Split "
                "in another way, or give --valid FILE."
            )
        taken[sizes.argmin()] = True
    return taken[groups], int(taken.sum())


def _shuffled(count: int, seed: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 3]).permutation(count)
