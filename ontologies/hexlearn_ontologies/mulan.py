"""The XML file in which Mulan names the attributes of an ARFF file that are labels."""

from collections.abc import Collection
from pathlib import Path
from xml.parsers import expat

from hexlearn.errors import HexlearnError, file_error
from hexlearn.io import limits
from hexlearn.io.files import StrPath, open_text
from hexlearn.io.formats import FileFormat, sniff
from hexlearn_ontologies.records import Edge, Ontology, Term


def read_mulan(path: StrPath) -> Ontology:
    """Return the labels of a Mulan XML file. A label inside another implies it."""
    parser = expat.ParserCreate()
    names: list[str] = []
    edges: list[Edge] = []
    enclosing: list[str | None] = []

    def refuse(cause: str) -> HexlearnError:
        return file_error(path, cause, parser.CurrentLineNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(enclosing) >= limits.MAX_NESTING:
            raise refuse(f"the labels nest deeper than the limit of {limits.MAX_NESTING}.")
        name = None
        if tag.rpartition(":")[2] == "label":
            name = attributes.get("name", "").strip()
            if not name:
                raise refuse('a label has no name. Write <label name="...">.')
            names.append(name)
            if enclosing and enclosing[-1]:
                edges.append(Edge(name, enclosing[-1], "is_a"))
        enclosing.append(name)

    def declare_entity(*_: object) -> None:
        raise refuse("a list of labels may not declare entities. Remove the DOCTYPE.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: enclosing.pop()
    parser.EntityDeclHandler = declare_entity
    try:
        with open_text(path) as stream:
            parser.Parse(stream.read().lstrip(), True)
    except expat.ExpatError as error:
        cause = f"the XML is cut short or damaged ({expat.ErrorString(error.code)}). Mend it."
        raise file_error(path, cause, error.lineno) from None
    if not names:
        raise file_error(path, 'it names no labels. List each as <label name="...">.')
    return Ontology([Term(name) for name in dict.fromkeys(names)], edges)


def find_beside(arff: StrPath, attributes: Collection[str]) -> Ontology | None:
    """Return the labels of the Mulan file in the ARFF file's folder that fits its attributes."""
    fitting = {}
    for candidate in sorted(Path(arff).parent.glob("*.[xX][mM][lL]*")):
        namesake = Path(arff).name.startswith(candidate.name.partition(".")[0])
        try:
            labels = read_mulan(candidate) if sniff(candidate) is FileFormat.MULAN_XML else None
        except HexlearnError:
            if namesake:
                raise
            continue
        if labels and all(term.id in attributes for term in labels.terms):
            fitting[namesake, len(candidate.name) * namesake, candidate.name] = labels
    if not fitting:
        return None
    best = max(fitting)
    if not best[0] and any(labels != fitting[best] for labels in fitting.values()):
        names = ", ".join(name for *_, name in fitting)
        raise file_error(arff, f"several label files fit it ({names}). Name one with --labels.")
    return fitting[best]
