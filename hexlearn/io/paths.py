"""Labels that are paths in a taxonomy, such as ``Clothing > Men > Shoes``."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate

from hexlearn.errors import HexlearnError
from hexlearn.io import limits
from hexlearn.io.cells import NO_VALUE, commonest_spellings, number_text

STEP = " > "
_LONGEST_PATH = 2_000
_MARK = re.compile(r"(?:-?>+|&gt;|[\u203a\xbb\u2192])(?!=)")


def steps(path: str) -> list[str]:
    """Return the steps of a path, whatever its arrow and its spaces."""
    return [step for step in map(str.strip, _MARK.split(path, limits.MAX_NESTING)) if step]


def prefixes(path: str) -> list[str]:
    """Return the labels on a path, from the top down.

    >>> prefixes("Clothing>Men")
    ['Clothing', 'Clothing > Men']
    """
    return _starts(steps(path))


def join_levels(cells: Iterable[object]) -> str:
    """Return the path in one row's levels, without the padding of a path that ends early.

    >>> join_levels(["Clothing", "Men", None])
    'Clothing > Men'
    """
    texts = [number_text(c) if isinstance(c, float) else "" if c is None else str(c) for c in cells]
    while texts and texts[-1].strip().lower() in NO_VALUE:
        texts.pop()
    if not all(map(str.strip, texts)):
        raise HexlearnError(
            f"the level above {texts[-1]!r}, or a higher one, is empty. Fill it in."
        )
    return STEP.join(map(str.strip, texts))


def are_paths(cells: Collection[str]) -> bool:
    """Return whether many of the distinct cells are paths. ``age > 50`` is none."""
    found = [steps(cell) for cell in set(cells) if len(cell) < _LONGEST_PATH]
    return 3 * sum(len(path) > 1 and not path[-1][0].isdigit() for path in found) > len(found)


def commonest_paths(counts: Counter[str]) -> dict[str, str]:
    """As `commonest_spellings`, step by step, so that a branch is spelled one way throughout."""
    every: Counter[str] = Counter()
    for path, count in counts.items():
        every.update(dict.fromkeys(_starts(path.split(STEP)), count))
    usual = {path: to.split(STEP)[-1] for path, to in commonest_spellings(every).items()}
    return {path: STEP.join(map(usual.__getitem__, _starts(path.split(STEP)))) for path in counts}


def _starts(names: list[str]) -> list[str]:
    return list(accumulate(names, lambda above, step: f"{above}{STEP}{step}"))
