"""Open the user's files, gzipped or not, and turn every failure into a clear error."""

import gzip
import io
import math
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import IO, Any, TextIO

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io import limits

StrPath = str | PathLike[str]

_BLOCK_BYTES = 2**20
_SAMPLE_BLOCKS = 32
_UNICODE = ("utf_8", "utf_16", "utf_32")
_MOST_CHAOS = 0.6
_NAME_IT = "Name its encoding with --encoding, or save it as UTF-8."


@contextmanager
def open_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """Yield the file's bytes, decompressed if it is gzipped."""
    size = _checked_size(path)
    try:
        with Path(path).open("rb") as raw:
            if not is_gzipped(path):
                yield raw
                return
            if _stated_size(raw) > limits.unpacked_allowance(size):
                # Refuse at the speed of zlib, not of the parser. The stated size alone proves
                # nothing: in a file that is cut short it is noise.
                trial = _Unpacked(path, raw, size)
                while trial.read(_BLOCK_BYTES):
                    pass
                raw.seek(0)
            stream = io.BufferedReader(_Unpacked(path, raw, size), _BLOCK_BYTES)
            if not stream.peek(1):
                raise file_error(path, "the file is empty.")
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise file_error(path, "the gzip data is cut short or damaged. Fetch it again.") from None
    except PermissionError:
        raise file_error(path, "you may not read this file. Check its permissions.") from None


@contextmanager
def open_text(
    path: StrPath, encoding: str | None = None, newline: str | None = None
) -> Iterator[TextIO]:
    """Yield the file's text, by default with every kind of line ending read as a newline."""
    if (encoding := text_encoding(path, encoding)) is None:
        raise file_error(path, f"the text is damaged, or not Unicode or Windows-1252. {_NAME_IT}")
    with open_binary(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding, newline=newline)
        except UnicodeError:
            raise file_error(path, f"the text is damaged, or not {encoding}. {_NAME_IT}") from None


def read_lines(
    path: StrPath, encoding: str | None = None, *, ends: bool = False
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text, with its ending only if ``ends``."""
    limit = limits.MAX_LINE_CHARACTERS
    with open_text(path, encoding, "" if ends else None) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
            text = line.removesuffix("\n")
            if len(text) > limit:
                raise file_error(
                    path,
                    f"the line is longer than the limit of {limit:,} characters. "
                    "Check that this is the right file and that it has line breaks.",
                    number,
                )
            yield number, line if ends else text


def is_gzipped(path: StrPath) -> bool:
    """Return whether the file starts as gzip data does, whatever its name."""
    with Path(path).open("rb") as raw:
        return raw.read(2) == b"\x1f\x8b"


def text_encoding(path: StrPath, given: str | None = None) -> str | None:
    """Return the file's Unicode encoding, or else the ``given`` one, or else Windows-1252."""
    large = _checked_size(path) > _BLOCK_BYTES
    found = (_detect if large else _detect.__wrapped__)(str(path), Path(path).stat().st_mtime_ns)
    if found is not None and found in _UNICODE:
        return found.replace("utf_8", "utf-8-sig")
    return given or found


def encoding_notes(path: StrPath, given: str | None = None) -> list[Note]:
    """Name the encoding of a text that is not UTF-8, and show some words that rest on it."""
    if (encoding := text_encoding(path, given)) == "utf-8-sig":
        return []
    with open_text(path, given) as stream:
        words = (word[:30] for word in re.split(r"[\s,;]", stream.read(_BLOCK_BYTES)))
        shown = [*dict.fromkeys(word for word in words if not word.isascii())][:3]
    message = f"{path}: read as {encoding}" + (
        f", which gives {', '.join(shown)}." if shown else "."
    )
    if encoding == "cp1252" and not given:
        message += " If that is wrong, give --encoding."
    return [Note("encoding", 1, message)]


@lru_cache(maxsize=16)
def _detect(path: StrPath, changed: int) -> str | None:
    from charset_normalizer import from_bytes

    # Among all code pages it takes a short Western table for Chinese, so it gets few to choose.
    with open_binary(path) as stream:
        sample = b"".join(stream.read(_BLOCK_BYTES) for _ in range(_SAMPLE_BLOCKS))
        wide = b"\0" in sample[:8]
        sample += b"" if wide else stream.readline(_BLOCK_BYTES)
    choices = [*_UNICODE[1:], "utf_16_le", "utf_16_be"] if wide else [*_UNICODE, "cp1252"]
    matches = from_bytes(sample, threshold=math.inf, cp_isolation=choices)
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    best = matches.best()
    return best.encoding if best and (wide or best.bom or best.chaos < _MOST_CHAOS) else None


def too_large(path: StrPath, allowance: int) -> HexlearnError:
    """Return the error for content that is past ``limits.unpacked_allowance``."""
    if allowance >= limits.MAX_BYTES:
        cause = f"the content is larger than the limit of {limits.MAX_BYTES / 2**30:g} GiB."
        return file_error(path, f"{cause} Split it, or keep only the part that you need.")
    return file_error(
        path,
        f"it unpacks to more than the limit of {limits.MAX_EXPANSION} times its size. "
        "If you trust the file, give it uncompressed.",
    )


def _checked_size(path: StrPath) -> int:
    try:
        status = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        if "://" in str(path):
            raise file_error(path, "hexlearn downloads nothing. Fetch the file first.") from None
        raise file_error(path, "no such file. Check the path.") from None
    except OSError as error:
        raise file_error(path, f"it cannot be opened ({error.strerror}). Check the path.") from None
    if stat.S_ISDIR(status.st_mode):
        raise file_error(path, "this is a folder, and a file is needed.")
    if not stat.S_ISREG(status.st_mode):
        raise file_error(path, "this is a pipe or a device. Save its content to a file first.")
    if status.st_size == 0:
        raise file_error(path, "the file is empty.")
    if status.st_size > limits.MAX_BYTES:
        raise too_large(path, limits.MAX_BYTES)
    return status.st_size


def _stated_size(raw: io.BufferedReader) -> int:
    """Return the unpacked size that a gzip file's last four bytes give."""
    raw.seek(max(raw.seek(0, io.SEEK_END) - 4, 0))
    size = int.from_bytes(raw.read(4), "little")
    raw.seek(0)
    return size


class _Unpacked(io.RawIOBase):
    """Gzip data that stops with an error when it outgrows its allowance."""

    def __init__(self, path: StrPath, raw: IO[bytes], packed_bytes: int) -> None:
        self._path = path
        self._stream = gzip.GzipFile(fileobj=raw)
        self._allowance = limits.unpacked_allowance(packed_bytes)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        if self._stream.tell() > self._allowance:
            raise too_large(self._path, self._allowance)
        return count


@contextmanager
def unpacked(path: StrPath, format_name: str) -> Iterator[Path]:
    """Yield a plain file with the content of ``path``, and word any library's failure on it."""
    with tempfile.TemporaryDirectory(prefix="hexlearn-") as folder:
        plain = Path(path)
        if is_gzipped(path):
            plain = Path(folder, "content")
            with open_binary(path) as source, plain.open("wb") as target:
                shutil.copyfileobj(source, target)
        try:
            yield plain
        except (HexlearnError, MemoryError):
            raise
        except Exception as error:
            # Damaged bytes surface from NumPy, zipfile, Arrow and HDF5 as a dozen kinds of error.
            detail = str(error).partition("\n")[0][:120] or type(error).__name__
            cause = f"the {format_name} file is cut short or damaged ({detail})."
            raise file_error(path, f"{cause} Write or fetch it again.") from None


def check_declared_size(path: StrPath, declared_bytes: int) -> None:
    """Refuse, before anything is allocated, a file that declares more than it may unpack to."""
    allowance = limits.unpacked_allowance(Path(path).stat().st_size)
    if declared_bytes > allowance:
        raise too_large(path, allowance)
