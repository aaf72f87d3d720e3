"""The MIPS Functional Catalogue, as text or XML. A category's number spells its parent."""

import re

from hexlearn.errors import file_error, tally
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.xml import elements
from hexlearn_ontologies.records import Edge, Ontology, Term

_NUMBER = r"\d+(?:\.\d+){0,19}"
_LINE = re.compile(rf"({_NUMBER})(?:\s+(.*))?")


def read_text(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read lines such as ``01.01 amino acid metabolism``."""
    names = {}
    for number, line in read_lines(path, encoding):
        text = line.strip()
        if not text or text.startswith("#"):
            continue
        if match := _LINE.fullmatch(text):
            names[match[1]] = " ".join((match[2] or "").split())
        elif names:
            cause = f"expected a category's number and name, and found {text[:40]!r}."
            raise file_error(path, f"{cause} Mend the line, or start it with #.", number)
    return _scheme(names)


def read_xml(path: StrPath) -> Ontology:
    """Read ``CAT`` elements, each with an ``id`` and a ``CAT_DESCR``."""
    names = {}
    for tag, element in elements(path):
        if tag.upper() == "CAT":
            number = element.get("id", element.get("ID", "")).strip()
            if not re.fullmatch(_NUMBER, number):
                cause = f"a CAT element has the id {number[:40]!r}."
                raise file_error(path, f"{cause} Give it a number such as 01.03.")
            texts = (part.text for part in element if part.tag.upper().endswith("CAT_DESCR"))
            names[number] = " ".join((next(texts, "") or "").split())
    return _scheme(names)


def _scheme(names: dict[str, str]) -> Ontology:
    edges, gaps = [], []
    for number in sorted(names):
        direct = parent = number.rpartition(".")[0]
        while parent and parent not in names:
            parent = parent.rpartition(".")[0]
        if parent:
            edges.append(Edge(number, parent, "is_a"))
        if parent != direct:
            gaps.append(f"{number} lacks {direct}")
    message = "Put {} categor[y|ies] whose parent is not listed under the nearest one that is."
    terms = [Term(*entry) for entry in sorted(names.items())]
    return Ontology(terms, edges, notes=tally("missing_categories", message, gaps))
