"""The hierarchy that labels spell when they are paths."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from hexlearn.errors import HexlearnError, Note
from hexlearn.io.files import StrPath, encoding_notes, read_lines
from hexlearn.io.paths import STEP, are_paths, steps
from hexlearn_ontologies.records import Edge, Ontology, Term


def path_ontology(labels: Iterable[str]) -> Ontology:
    """Return a term for each label and each start of its path. A label that is no path stays flat.

    >>> [term[:2] for term in path_ontology(["Clothing > Men"]).terms]
    [('Clothing', 'Clothing'), ('Clothing > Men', 'Men')]
    """
    names, edges = dict[str, str](), set[Edge]()
    for label in set(labels):
        steps = label.split(STEP)
        ids = [STEP.join(steps[:end]) for end in range(1, len(steps) + 1)]
        names.update(zip(ids, steps, strict=True))
        edges.update(Edge(child, parent, "is_a") for parent, child in pairwise(ids))
    return Ontology(
        [Term(key, names[key] if edges else "") for key in sorted(names)], sorted(edges)
    )


def read_path_list(path: StrPath, encoding: str | None) -> Ontology | None:
    """Read a text with one path a line and no header, or return None if it is anything else.

    In a table, the header is no path, and the cells before a path make every top level differ.
    """
    try:
        lines = [line.strip() for _, line in read_lines(path, encoding)]
    except HexlearnError:
        return None
    lines = [line for line in lines if steps(line) and not line.startswith("#")]
    paths = [steps(line) for line in lines]
    tops = {each[0] for each in paths if len(each) > 1}
    if not are_paths(lines) or any("\t" in line or line.startswith('"') for line in lines):
        return None
    if paths[0][0] not in tops or 3 * len(tops) > 2 * len(paths):
        return None
    note = Note("path_list", len(paths), f"{path}: read {len(paths):,} lines as paths, top first.")
    return replace(
        path_ontology(map(STEP.join, paths)), notes=[*encoding_notes(path, encoding), note]
    )
