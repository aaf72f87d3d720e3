"""Open the user's files, gzipped or not, and turn every failure into a clear error."""

import codecs
import gzip
import io
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TextIO, cast

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io import limits

StrPath = str | PathLike[str]

_BLOCK_BYTES = 2**20
_WINDOWS_FALLBACK = "hexlearn-windows-1252"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Yield the file's text, with every kind of line ending read as a newline.

    The text may be UTF-8, UTF-16, UTF-32 or Windows-1252.
    """
    with open_binary(path) as stream:
        encoding = guess_encoding(cast(io.BufferedReader, stream).peek(256)[:256])
        errors = _WINDOWS_FALLBACK if encoding == "utf-8-sig" else "strict"
        try:
            yield io.TextIOWrapper(stream, encoding=encoding, errors=errors)
        except UnicodeDecodeError:
            raise file_error(
                path,
                "the text is damaged, or is not in UTF-8, UTF-16 or Windows-1252. "
                "Save it as UTF-8.",
            ) from None


def read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without the line ending."""
    limit = limits.MAX_LINE_CHARACTERS
    with open_text(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
            text = line.removesuffix("\n")
            if len(text) > limit:
                raise file_error(
                    path,
                    f"the line is longer than the limit of {limit:,} characters. "
                    "Check that this is the right file and that it has line breaks.",
                    number,
                )
            yield number, text


def inner_line_breaks(path: StrPath) -> frozenset[int]:
    """Return the lines that end in a bare LF, if the file's first and last line end in CR LF.

    Spreadsheets and Python's csv module end a row with both, and a line within a cell with one.
    """
    with open_text(path) as stream:
        cast(io.TextIOWrapper, stream).reconfigure(newline="")
        lines = iter(lambda: stream.readline(limits.MAX_LINE_CHARACTERS + 2), "")
        bare = [line.endswith("\n") and not line.endswith("\r\n") for line in lines]
    if not bare or bare[0] or bare[-1]:
        return frozenset()
    return frozenset(number for number, is_bare in enumerate(bare, 1) if is_bare)


def is_gzipped(path: StrPath) -> bool:
    """Return whether the file starts as gzip data does, whatever its name."""
    with Path(path).open("rb") as raw:
        return raw.read(2) == b"\x1f\x8b"


def guess_encoding(start: bytes) -> str:
    """Return the Unicode encoding of a text that starts with these bytes."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte that each Latin letter has.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) == 0:
        return "utf-16-le" if odd else "utf-16-be"
    return "utf-8-sig"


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


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Read a byte that is not UTF-8 as Windows-1252, unless it starts a word in another script."""
    assert isinstance(error, UnicodeDecodeError)
    run = error.object[error.start : error.start + 4]
    if len(run) == 4 and min(run) >= 0x80:
        raise error
    return run[:1].decode("cp1252"), error.start + 1


codecs.register_error(_WINDOWS_FALLBACK, _as_windows_1252)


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


def encoding_notes(path: StrPath) -> list[Note]:
    """Name the encoding of a text that is not UTF-8."""
    return []
