"""Read XML within limits. Entities may abbreviate, but cannot load files or swell the text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.parsers import expat

from hexlearn.errors import MEND_OR_FETCH, file_error
from hexlearn.io import limits
from hexlearn.io.files import StrPath, open_binary, open_text

MAX_ENTITY_CHARACTERS = 1_000
_BLOCK_CHARACTERS = 2**20
_REFERENCE = re.compile(r"&([^&;\s]+);")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*\?>")


def checked_xml(path: StrPath) -> str:
    """Return a document's text once it is known to be well-formed and harmless."""
    # The declaration goes: its encoding no longer applies, and blank lines may precede it.
    text = _DECLARATION.sub(r"\1", _decode(path), 1)
    _Guard(path, len(text)).check(text)
    return text


def elements(path: StrPath) -> Iterator[tuple[str, ElementTree.Element]]:
    """Yield each element as it ends, with its tag less the namespace."""
    text = checked_xml(path)
    parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser(["end"])
    for start in range(0, len(text) + _BLOCK_CHARACTERS, _BLOCK_CHARACTERS):
        if start < len(text):
            parser.feed(text[start : start + _BLOCK_CHARACTERS])
        else:
            parser.close()
        for *_, element in parser.read_events():
            if isinstance(element, ElementTree.Element):
                yield element.tag.rpartition("}")[2], element


def _decode(path: StrPath) -> str:
    with open_binary(path) as stream:
        start = stream.read(256)
        declared = _DECLARED_ENCODING.match(start)
        if declared and b"utf" not in declared[1].lower():
            with suppress(LookupError, UnicodeError):
                return (start + stream.read()).decode(declared[1].decode())
    with open_text(path) as text:
        return text.read()


class _Guard:
    """One quick pass, so that the real parser meets nothing that it would choke on."""

    def __init__(self, path: StrPath, size: int) -> None:
        self.path = path
        self.room = 10 * size + 2**20
        self.depth = self.run = 0
        self.entities: dict[str, int] = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.EntityDeclHandler = self._entity
        self.parser.SkippedEntityHandler = self._unknown_entity
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.buffer_text = True

    def check(self, text: str) -> None:
        try:
            self.parser.Parse(text, True)
        except expat.ExpatError as error:
            cause = f"the XML is broken: {expat.ErrorString(error.code)}."
            raise file_error(self.path, f"{cause} {MEND_OR_FETCH}", error.lineno) from None

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            self._refuse(f"the entity {name!r} refers to other content, which is never loaded")
            return
        # An entity that is declared later could be of any length.
        inner = (
            1 if other[0] == "#" else self.entities.get(other, MAX_ENTITY_CHARACTERS)
            for other in _REFERENCE.findall(value)
        )
        self.entities[name] = len(value) + sum(inner)
        if self.entities[name] > MAX_ENTITY_CHARACTERS or "<" in value:
            limit = f"{MAX_ENTITY_CHARACTERS:,} characters of plain text"
            self._refuse(f"the entity {name!r} expands past the limit of {limit}")

    def _unknown_entity(self, name: str, _: bool) -> None:
        self._refuse(f"the entity {name!r} is declared in another file, which is never loaded")

    def _start(self, _: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            cause = f"elements nest deeper than the limit of {limits.MAX_NESTING}."
            line = self.parser.CurrentLineNumber
            raise file_error(self.path, f"{cause} Save the file in a flatter form.", line)
        self.run = 0
        self._text("".join(attributes.values()))

    def _end(self, _: str) -> None:
        self.depth -= 1
        self.run = 0

    def _text(self, text: str) -> None:
        self.room -= len(text)
        self.run += len(text)
        if self.room < 0:
            self._refuse("entities expand past the limit of ten times the file's size")
        if self.run > limits.MAX_LINE_CHARACTERS:
            cause = f"a text is longer than the limit of {limits.MAX_LINE_CHARACTERS:,} characters."
            raise file_error(self.path, f"{cause} Shorten it.", self.parser.CurrentLineNumber)

    def _refuse(self, cause: str) -> None:
        line = self.parser.CurrentLineNumber
        raise file_error(self.path, f"{cause}. Save the file without entities.", line)
