"""Labels that are paths in a taxonomy, such as ``Clothing > Men > Shoes``."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate

from hexlearn.errors import HexlearnError
from hexlearn.io import limits
from hexlearn.io.cells import MISSING, NO_VALUE, commonest_spellings, number_text

STEP = " > "
_LONGEST_PATH = 2_000
_MARK = re.compile(r"(?:-?>+|&gt;|[\u203a\xbb\u2192])(?!=)")
_RANK = r"(?:[A-Za-z]{1,2}|D_\d+)__"
_NEXT_RANK = re.compile(rf"\s*[;|,]\s*(?=({_RANK}|__))")
_EMPTY_RANK = re.compile(rf"{_RANK}|__")


def steps(path: str, separator: str | None = None) -> list[str]:
    """Return the steps of a path. With no separator given, any arrow is one.

    >>> steps("Clothing>Men"), steps("k__Bacteria; p__Aota; c__")
    (['Clothing', 'Men'], ['k__Bacteria', 'p__Aota'])
    """
    parts = path.split(separator) if separator else _MARK.split(lineages_as_paths(path))
    return _checked([step for step in map(str.strip, parts) if step])


def lineages_as_paths(cell: str) -> str:
    """Put arrows between the ranks of a lineage, and a bar before each further lineage."""
    if "__" not in cell or not (top := re.match(rf"(?:Root;\s*)?({_RANK})", cell)):
        return cell
    again = top[1] if top.start(1) == 0 else None
    return _NEXT_RANK.sub(lambda rank: "|" if rank[1] == again else STEP, cell).rstrip("; ")


def level_steps(cells: Iterable[object]) -> list[str]:
    """Return the steps in one row's levels, without the padding of a path that ends early.

    >>> level_steps(["Clothing", "Men", None])
    ['Clothing', 'Men']
    """
    texts = [number_text(c) if isinstance(c, float) else "" if c is None else str(c) for c in cells]
    texts = _checked([*map(str.strip, texts)])
    while texts and texts[-1].lower() in NO_VALUE | {"unassigned"}:
        texts.pop()
    if not all(texts):
        raise HexlearnError(
            f"the level above {texts[-1]!r}, or a higher one, is empty. Fill it in."
        )
    return [*texts[:1], *(text for text in texts[1:] if text.lower() not in MISSING)]


def are_paths(cells: Collection[str]) -> bool:
    """Return whether many of the distinct cells are paths. ``age > 50`` is none, nor ``<b>``."""
    starts = {lineages_as_paths(cell[:_LONGEST_PATH].rstrip(" >")) for cell in set(cells) if cell}
    found = [[] if re.search(r"<\S", text) else _MARK.split(text) for text in starts]
    ends = (path[-1].strip() for path in found if len(path) > 1)
    return 3 * sum(bool(end) and not end[0].isdigit() for end in ends) > len(found)


def commonest_paths(counts: Counter[str]) -> dict[str, str]:
    """As `commonest_spellings`, step by step, so that a branch is spelled one way throughout."""
    every: Counter[str] = Counter()
    for path, count in counts.items():
        every.update(dict.fromkeys(_starts(path.split(STEP)), count))
    usual = {path: to.split(STEP)[-1] for path, to in commonest_spellings(every).items()}
    return {path: STEP.join(map(usual.__getitem__, _starts(path.split(STEP)))) for path in counts}


def _checked(names: list[str]) -> list[str]:
    """Drop the ranks that have no name, which mean "unassigned", and refuse too many steps."""
    if len(names) > limits.MAX_NESTING:
        raise HexlearnError(
            f"a path has {len(names):,} steps, and the limit is {limits.MAX_NESTING}. Check that "
            "the column holds paths, or give the hierarchy as a table of parents."
        )
    return [name for name in names if not _EMPTY_RANK.fullmatch(name)]


def _starts(names: list[str]) -> list[str]:
    return list(accumulate(names, lambda above, step: f"{above}{STEP}{step}"))
