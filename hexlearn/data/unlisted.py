"""Split cells of labels when no graph lists them. What recurs in the column is the evidence."""

import re
from collections import Counter
from collections.abc import Collection

from hexlearn.errors import HexlearnError
from hexlearn.graph.lookup import ONTOLOGY_ID
from hexlearn.io.paths import STEP, steps

_CODE = re.compile(rf"{ONTOLOGY_ID.pattern}|\d+(?:[./]\d+)*|\w+://[^\s,;|]+")


class CommaError(HexlearnError):
    """A comma in ``cell`` may part two paths, or belong to a name."""

    def __init__(self, cell: str) -> None:
        super().__init__(
            f"a comma in {cell[:80]!r} may part two paths, or belong to a name. If commas part "
            'paths, give --label-separator "," and write a comma in a name as \\,. If they belong '
            'to the names, give --label-separator "|".'
        )
        self.cell = cell


def split_words(cells: Collection[str]) -> dict[str, list[str]]:
    """Split all cells at one separator, since a label's name may hold the others."""
    everything = "\0".join(cells)
    separator = next((mark for mark in "|;\n@" if mark in everything), None)
    if separator is None and "#" in everything and not re.search(r"://|\s#|#\s", everything):
        separator = "#" if _recurs([c for c in cells if not c.endswith("#")], "#") else None
    if separator is None and (re.search(r",\S", everything) or _recurs(cells, ",")):
        separator = ","
    # Sets of words outnumber their words; names of several words do not.
    if separator is None and len(cells) > len({*" ".join(cells).split()}):
        separator = " "

    def further(part: str) -> list[str]:
        codes = re.findall(r"[^|;@,\s]+", part)
        return codes if all(map(_CODE.fullmatch, codes)) else [part]

    def parts(cell: str) -> list[str]:
        whole = not separator or (separator == "#" and cell.endswith("#"))  # as C# is
        return [cell] if whole else [part.strip() for part in cell.split(separator)]

    return {cell: [name for part in parts(cell) for name in further(part)] for cell in cells}


def split_paths(cells: Collection[str]) -> dict[str, list[str]]:
    """Split cells of paths. A comma parts two only where a known path ends or begins."""
    lists = {cell: [p.strip() for p in re.split(r"[|;\n]", cell) if steps(p)] for cell in cells}
    has_others = any(len(paths) > 1 for paths in lists.values())
    proven = False
    while True:
        paths = {path: steps(path) for each in lists.values() for path in each}
        tops = {names[0] for names in paths.values() if "," not in names[0]}
        whole = {STEP.join(names) for path, names in paths.items() if "," not in path}
        cuts: dict[str, list[str]] = {}
        for path in paths:
            for comma in re.finditer(",", path):
                left, right = path[: comma.start()].strip(), path[comma.end() :].strip()
                starts = steps(right.partition(",")[0])[:1]
                if tops.intersection(starts) or (proven and STEP.join(steps(left)) in whole):
                    cuts[path] = [left, right]
                    break
        if not cuts:
            break
        proven = True
        lists = {
            cell: [part for path in each for part in cuts.get(path, [path]) if steps(part)]
            for cell, each in lists.items()
        }
    for cell, each in sorted(lists.items()):
        for path in (path for path in each if "," in path):
            left = steps(path.partition(",")[0])
            if proven or (not has_others and len(left) > 1 and STEP.join(left) in whole):
                raise CommaError(cell)
    return lists


def _recurs(cells: Collection[str], mark: str) -> bool:
    """Return whether some part of a cell with that mark is also in another cell."""
    parts = {cell: {*map(str.strip, cell.split(mark))} - {""} for cell in cells}
    counts = Counter(part for each in parts.values() for part in each)
    return any(counts[part] > 1 for each in parts.values() if len(each) > 1 for part in each)
