"""OWL, RDF Schema and SKOS as RDF/XML, Turtle or N-Triples, parsed by rdflib."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self
from xml.sax import SAXException

import rdflib
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax

from hexlearn.errors import MEND_OR_FETCH, HexlearnError, file_error
from hexlearn.io import limits
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.xml import checked_xml
from hexlearn_ontologies.identifiers import LOCAL_BASE
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.triples import Triples


def read_xml(path: StrPath) -> Ontology:
    """Read RDF/XML. Imports are reported and never followed."""
    return _parse(path, checked_xml(path), "xml")


def read_turtle(path: StrPath) -> Ontology:
    """Read Turtle or N-Triples. Imports are reported and never followed."""
    return _parse(path, "".join(f"{line}\n" for _, line in read_lines(path)), "turtle")


def read_graph(graph: Iterable[tuple[Any, ...]]) -> Ontology:
    """Read an ``rdflib.Graph``, or all the graphs of a data set."""
    triples = Triples("The rdflib graph")
    for subject, predicate, value, *_ in graph:
        triples.add(subject, predicate, value)
    return triples.finish()


class _Sink(rdflib.Graph):
    """Passes triples on as they are parsed. A real graph would index each one three times."""

    def __init__(self, triples: Triples) -> None:
        super().__init__()
        self._receiver = triples

    def add(self, triple: Any) -> Self:
        self._receiver.add(*triple)
        return self


def _parse(path: StrPath, text: str, syntax: str) -> Ontology:
    triples = Triples(path)
    try:
        with _silence():
            # A fixed base keeps the file's own location out of relative ids.
            _Sink(triples).parse(data=text, format=syntax, publicID=LOCAL_BASE)
    except BadSyntax as error:
        why = re.search(r"Bad syntax \((.*)\) at \^", str(error))
        cause = f"this is not valid Turtle ({why[1][:80] if why else 'bad syntax'})."
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", error.lines + 1) from None
    except (ParserError, SAXException) as error:
        place = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        cause = f"this is not valid RDF ({(place[2] if place else str(error))[:120]})."
        raise file_error(
            path, f"{cause} {MEND_OR_FETCH}", int(place[1]) if place else None
        ) from None
    except RecursionError:
        cause = f"brackets nest too deeply: the limit is about {limits.MAX_NESTING // 2}."
        raise file_error(path, f"{cause} Save the file as N-Triples.") from None
    except (HexlearnError, MemoryError):
        raise
    except Exception:
        # At the end of a cut file, rdflib fails with an IndexError, an assertion, and others.
        cause = "a statement is unfinished or malformed."
        last = None if text.rstrip().endswith((".", ">")) else text.rstrip().count("\n") + 1
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", last) from None
    return triples.finish()


@contextmanager
def _silence() -> Iterator[None]:
    """rdflib logs a traceback for each odd date or IRI, which the graph has no use for."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
