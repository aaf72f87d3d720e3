"""OASIS XML catalogues, which map an ontology's imports to local files. Nothing is fetched."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

from hexlearn.errors import file_error
from hexlearn.io.files import StrPath
from hexlearn.io.xml import checked_xml

USUAL_NAME = "catalog-v001.xml"
"""What Protégé and ROBOT look for beside an ontology."""

_BASE = "{http://www.w3.org/XML/1998/namespace}base"
# An entry's attributes for an IRI, or for the start of one, and for what replaces it.
_WHOLE = {"uri": ("name", "uri"), "system": ("systemId", "uri")}
_START = {
    "rewriteURI": ("uriStartString", "rewritePrefix"),
    "rewriteSystem": ("systemIdStartString", "rewritePrefix"),
}


class Catalog:
    """A catalogue's entries. A relative one starts from the catalogue's folder."""

    def __init__(self, path: StrPath) -> None:
        root = ElementTree.fromstring(checked_xml(path))
        if _tag(root) != "catalog":
            cause = f"this is no XML catalogue: it starts with <{_tag(root)}>."
            raise file_error(path, f"{cause} Give --catalog a file such as {USUAL_NAME}.")
        self._whole: dict[str, str] = {}
        self._starts: dict[str, str] = {}
        for entry, base in _entries(root, Path(path).resolve().as_uri()):
            for kinds, table in ((_WHOLE, self._whole), (_START, self._starts)):
                name, target = (entry.get(key, "") for key in kinds.get(_tag(entry), ("", "")))
                if name and target:
                    table.setdefault(name.strip(), urljoin(base, target.strip()))

    def find(self, iri: str) -> Path | None:
        """Return the local file that an import is mapped to, which need not exist."""
        start = max((each for each in self._starts if iri.startswith(each)), key=len, default="")
        target = self._whole.get(iri) or (start and self._starts[start] + iri.removeprefix(start))
        parts = urlsplit(target)
        is_local = parts.scheme == "file" and parts.netloc in ("", "localhost")
        return Path(url2pathname(parts.path)) if is_local else None


def _entries(element: ElementTree.Element, base: str) -> Iterator[tuple[ElementTree.Element, str]]:
    base = urljoin(base, element.get(_BASE, ""))
    yield element, base
    for child in element:
        yield from _entries(child, base)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
