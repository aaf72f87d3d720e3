"""Open the user's files, gzipped or not, and turn every failure into a clear error."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, TextIO, cast

from hexlearn_ontologies.errors import file_error

StrPath = str | PathLike[str]


@contextmanager
def open_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """Yield the file's bytes, decompressed if it is gzipped."""
    try:
        with Path(path).open("rb") as raw:
            start = raw.peek(2)[:2]
            if not start:
                raise file_error(path, "the file is empty.")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if start == b"\x1f\x8b" else raw
    except FileNotFoundError:
        raise file_error(path, "no such file. Check the path.") from None
    except IsADirectoryError:
        raise file_error(path, "this is a folder, and a file is needed.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise file_error(path, "the gzip data is cut short or damaged. Fetch it again.") from None


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Yield the file's text, with every kind of line ending read as a newline."""
    with open_binary(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig")
