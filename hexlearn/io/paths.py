"""Labels that are paths in a taxonomy, such as ``Clothing > Men > Shoes``."""

import re
from collections.abc import Iterable
from itertools import accumulate

from hexlearn.errors import HexlearnError
from hexlearn.io import limits
from hexlearn.io.cells import NO_VALUE, number_text

STEP = " > "
_MARK = re.compile(r"(?:-?>+|&gt;|[\u203a\xbb\u2192])(?!=)")


def steps(path: str) -> list[str]:
    """Return the steps of a path, whatever its arrow and its spaces."""
    return [step for step in map(str.strip, _MARK.split(path, limits.MAX_NESTING)) if step]


def prefixes(path: str) -> list[str]:
    """Return the labels on a path, from the top down.

    >>> prefixes("Clothing>Men")
    ['Clothing', 'Clothing > Men']
    """
    return list(accumulate(steps(path), lambda above, step: f"{above}{STEP}{step}"))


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
