"""Match the names in a table of hits to rows. BLAST and MMseqs2 rewrite FASTA ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from hexlearn.data.joining import accessions

_CHAIN = re.compile(r"pdb\|([^|]+)\|(\S+)")
# NCBI's ids whose telling part comes last: gi|1|ref|NP_1.1|, gnl|db|tag, pat|US|1|2, pir||A1.
_LAST_PART = re.compile(
    r"gi\|\d+\|\w+\|+([^|]+).*|gnl\|[^|]*\|([^|]+)|pat\|\w+\|([^|]+).*|\w+\|\|(.+)"
)


def rewritten(id_: str) -> list[str]:
    """Return an id, then what an aligner or a user may have made of it.

    >>> rewritten("gi|1|ref|NP_1.1|")[-2:], rewritten("consensus_12"), rewritten("pdb|1ABC|A")
    (['NP_1.1', 'NP_1'], ['consensus_12', '12'], ['pdb|1ABC|A', '1ABC_A'])
    """
    word = (id_.split() or [id_])[0]  # an aligner cuts a FASTA header at its first space
    if chain := _CHAIN.fullmatch(word):
        forms = [word, "_".join(chain.groups())]
    elif found := _LAST_PART.fullmatch(word):
        forms = [word, *accessions(next(filter(None, found.groups())))]
    else:
        forms = [word, *accessions(word.removeprefix("consensus_"))]
    return list(dict.fromkeys([id_, *forms]))


def finder(ids: Sequence[str]) -> Callable[[str], list[int]]:
    """Return a function from a name in the table to its rows.

    A name that could be either of two ids is neither. The exception is a structure's name, which
    is all that MMseqs2 keeps of a chain: it stands for all the chains.
    """
    exact, forms, structures = defaultdict(list), defaultdict(list), defaultdict(list)
    for row, id_ in enumerate(ids):
        exact[id_].append(row)
        for form in rewritten(id_):
            forms[form].append(row)
        if chain := _CHAIN.fullmatch(id_):
            structures[chain[1]].append(row)

    @cache
    def rows_of(name: str) -> list[int]:
        if name in exact or name in structures:
            return exact.get(name) or structures[name]
        rows = next((forms[form] for form in rewritten(name) if form in forms), [])
        return rows if len({ids[row] for row in rows}) == 1 else []

    return rows_of
