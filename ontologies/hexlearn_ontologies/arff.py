"""ARFF: its header, the syntax of its rows, and the hierarchy that a Clus header declares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from hexlearn.errors import file_error
from hexlearn.io import limits
from hexlearn.io.files import StrPath, read_lines
from hexlearn_ontologies import mulan
from hexlearn_ontologies.records import Edge, Ontology, Term

AttributeType = Literal["numeric", "nominal", "string", "key", "date", "hierarchical"]

_TYPES: dict[str, AttributeType] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "string",
    "key": "key",
    "date": "date",
    "hierarchical": "hierarchical",
}
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,%]*+)\s*(,|%.*|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Attribute(NamedTuple):
    """A column. ``values`` are those of a nominal column, or the entries of a hierarchy."""

    name: str
    type: AttributeType
    values: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class Header:
    """All that stands above ``@data``."""

    path: StrPath
    relation: str
    attributes: tuple[Attribute, ...]
    data_line: int
    encoding: str | None = None

    @property
    def hierarchical(self) -> int | None:
        """The position of the attribute that holds a Clus file's labels."""
        places = (i for i, entry in enumerate(self.attributes) if entry.type == "hierarchical")
        return next(places, None)

    def rows(self) -> Iterator[tuple[int, list[str] | dict[int, str]]]:
        """Yield each row's line and values: a list, or by position if the row is sparse."""
        for number, line in read_lines(self.path, self.encoding):
            text = line.strip()
            if number <= self.data_line or not text or text[0] == "%":
                continue
            yield number, (self._sparse if text[0] == "{" else self._dense)(number, text)

    def _dense(self, number: int, text: str) -> list[str]:
        values = _split(self.path, number, text if "," in text else text.replace("\t", ","))
        if len(values) == len(self.attributes) + 1 and not values[-1]:
            values.pop()
        if len(values) != len(self.attributes):
            cause = f"the row has {len(values)} values for {len(self.attributes)} attributes."
            if values[-1].startswith("{"):
                raise file_error(self.path, f"{cause} Remove the instance weights.", number)
            raise file_error(self.path, f"{cause} Is the file cut short? Mend the row.", number)
        return list(map(_unquote, values)) if "'" in text or '"' in text else values

    def _sparse(self, number: int, text: str) -> dict[int, str]:
        try:
            body = re.fullmatch(r"\{(.*)\}\s*(?:%.*)?", text)
            if body is None:
                raise ValueError
            entries = [
                entry.split(None, 1) for entry in _split(self.path, number, body[1]) if entry
            ]
            values = {int(place): _unquote(value) for place, value in entries}
            if len(values) < len(entries) or (values and min(values) < 0):
                raise ValueError
        except ValueError:
            cause = "a sparse row must read {position value, ...}, with each position once."
            raise file_error(self.path, f"{cause} Is the file cut short?", number) from None
        if values and max(values) >= len(self.attributes):
            cause = f"position {max(values)} is past the last attribute. Positions count from 0."
            raise file_error(self.path, cause, number)
        return values


def read_header(path: StrPath, encoding: str | None = None) -> Header:
    """Read up to ``@data``."""
    relation, attributes = "", list[Attribute]()
    for number, line in read_lines(path, encoding):
        keyword, rest = [*line.split(None, 1), "", ""][:2]
        match keyword.lower():
            case "@relation":
                relation = _unquote(rest.strip())
            case "@attribute":
                attributes.append(_attribute(path, number, rest.strip()))
            case "@data" if attributes:
                trees = [entry for entry in attributes if entry.type == "hierarchical"]
                if len(trees) > 1:
                    cause = "a second attribute is hierarchical. Keep one."
                    raise file_error(path, cause, trees[1].line)
                return Header(path, relation, tuple(attributes), number, encoding)
            case other if other and other[0] not in "%#":
                cause = f"expected @attribute lines and then @data, but found {line[:40]!r}."
                raise file_error(path, f"{cause} Start a comment with %.", number)
    raise file_error(path, "there is no @data line, so the file seems cut short. Fetch it again.")


def read_hierarchy(path: StrPath, encoding: str | None = None) -> Ontology:
    """Return the labels that an ARFF file declares, and a Clus file's tree or DAG over them."""
    header = read_header(path, encoding)
    if header.hierarchical is not None:
        return clus_hierarchy(header, header.hierarchical)
    beside = mulan.find_beside(path, {attribute.name for attribute in header.attributes})
    if beside:
        return beside
    if names := meka_labels(header):
        return Ontology([Term(name) for name in names])
    raise file_error(
        path,
        "it does not say which attributes are labels. Declare one as 'hierarchical', as Clus "
        "does, or put the Mulan XML file that names the labels beside it.",
    )


def meka_labels(header: Header) -> tuple[str, ...]:
    """Return the first or last attributes that MEKA's ``-C`` in the relation calls labels."""
    option = re.search(r"(?:^|[\s:])-C\s+(-?\d{1,9})\b", header.relation)
    # Weka's filters keep the relation's name while they move attributes, so it can then lie.
    moved = re.search(r"attribute\.(?:Remove|Reorder)", header.relation)
    if option is None or moved:
        return ()
    count = int(option[1])
    chosen = header.attributes[:count] if count >= 0 else header.attributes[count:]
    return tuple(attribute.name for attribute in chosen)


def clus_hierarchy(header: Header, place: int) -> Ontology:
    """Return the hierarchy of the attribute at ``place``. A tree's labels are whole paths."""
    attribute = header.attributes[place]
    entries = dict.fromkeys(attribute.values)
    dotted = not any("/" in entry for entry in entries) and any(
        entry.rpartition(".")[0] in entries for entry in entries
    )
    separator = "." if dotted else "/"
    paths = [[step.strip() for step in entry.split(separator)] for entry in entries]
    for steps in paths:
        if not all(steps):
            cause = f"{separator.join(steps)[:60]!r} has an empty step. Write parent/child."
            raise file_error(header.path, cause, attribute.line)
        if len(steps) > limits.MAX_NESTING:
            cause = f"a path is deeper than the limit of {limits.MAX_NESTING}."
            raise file_error(header.path, f"{cause} List parent/child edges.", attribute.line)
    if dotted or not _is_dag(header, place, paths):
        paths = [[separator.join(steps[: i + 1]) for i in range(len(steps))] for steps in paths]
    labels = dict.fromkeys(label for steps in paths for label in steps)
    edges = dict.fromkeys(
        Edge(child, parent, "is_a") for steps in paths for parent, child in pairwise(steps)
    )
    return Ontology([Term(label) for label in labels], list(edges))


def _is_dag(header: Header, place: int, paths: list[list[str]]) -> bool:
    """Tell edges from the paths of a two-level tree, which look the same."""
    if max(map(len, paths)) != 2:
        return False
    pairs = {(steps[0], steps[1]) for steps in paths if len(steps) == 2}
    tops = {steps[0] for steps in paths}
    children = {child for _, child in pairs}
    leaves = children - tops
    if "root" in tops and tops & children:
        return True
    for _, values in header.rows():
        cell = values[place] if isinstance(values, list) else values.get(place, "")
        if "/" in cell:
            return False
        if any(label.strip() in leaves for label in cell.split("@")):
            return True
    circular = any((child, parent) in pairs for parent, child in pairs)
    return len(pairs) == len(paths) and not circular and bool("root" in tops or tops & children)


def _attribute(path: StrPath, number: int, text: str) -> Attribute:
    parts = _ATTRIBUTE.fullmatch(text)
    name, declaration = (_unquote(parts[1]), parts[2]) if parts else (text, "")
    word, rest = [*declaration.split(None, 1), "", ""][:2]
    kind = _TYPES.get(word.lower().partition("[")[0].partition("%")[0])
    if listed := re.fullmatch(r"\{(.*)\}\s*(?:%.*)?", declaration):
        kind, rest = "nominal", listed[1]
    if kind is None:
        raise file_error(
            path,
            f"the attribute {name[:40]!r} has the type {declaration[:40]!r}. Use numeric, string, "
            "{a,b,...} or hierarchical, and quote a name that has spaces.",
            number,
        )
    if kind not in ("nominal", "hierarchical"):
        return Attribute(name, kind, (), number)
    values = tuple(_unquote(value) for value in _split(path, number, rest) if value)
    if not values:
        raise file_error(path, f"the attribute {name!r} lists no values. List them.", number)
    return Attribute(name, kind, values, number)


def _split(path: StrPath, number: int, text: str) -> list[str]:
    """Split at the commas outside quotes, and stop at a comment. The quotes stay."""
    if not any(mark in text for mark in "'\"%"):
        return list(map(str.strip, text.split(",")))
    values, position = [], 0
    while found := _VALUE.match(text, position):
        value = found[1].strip()
        if value[:1] in ("'", '"') and not re.fullmatch(_QUOTED, value):
            break
        values.append(value)
        if found[2] != ",":
            return values
        position = found.end()
    raise file_error(path, "a quote is not closed. Write a quote inside a value as \\'.", number)


def _unquote(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
