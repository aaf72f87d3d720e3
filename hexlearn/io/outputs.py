"""Write results all at once or not at all, so that a failure leaves earlier output whole."""

import errno
import glob
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hexlearn.errors import file_error
from hexlearn.io.files import StrPath

_OTHER_FORMATS = (".gz", ".csv", ".xlsx", ".json", ".jsonl", ".owl", ".parquet", ".npy")


def choose_output(
    output: str | None, format_: str | None, stem: str, endings: Mapping[str, str]
) -> tuple[str, str]:
    """Return the path and the format, each following the other. The first format is the default."""
    name = (output or "").lower()
    fitting = [each for each, ending in endings.items() if name.endswith(ending)]
    format_ = format_ or (fitting[-1] if fitting else next(iter(endings)))
    suffix = Path(endings[format_]).suffix or endings[format_]
    if not name.endswith(suffix) and (fitting or name.endswith(_OTHER_FORMATS)):
        cause = f"the name does not fit the format, {format_}."
        raise file_error(output or "", f"{cause} End it in {suffix}, or change --format.")
    return output or f"{stem}{endings[format_]}", format_


def check_writable(path: StrPath, *, folder: bool = False, inputs: Iterable[StrPath] = ()) -> None:
    """Fail now, not after a long job, if ``path`` cannot be written or is one of the ``inputs``."""
    target = Path(path)
    if target.is_file() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise file_error(path, "the output would replace an input. Give it another name with -o.")
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise file_error(path, f"this is a {found}, and the output is a {wanted}. Change -o.")
    if folder and Path.cwd().is_relative_to(target.resolve()):
        raise file_error(path, "the output would replace the current folder. Name one inside it.")
    home = next(parent for parent in target.resolve().parents if parent.exists())
    if not _is_stream(target) and not (home.is_dir() and os.access(home, os.W_OK)):
        raise file_error(path, f"cannot write in {home}. Choose another place with -o.")


def beside(path: StrPath, ending: str) -> Path:
    """Return the name of a file that goes with an output, such as ``model.checkpoint``."""
    target = Path(path).resolve() if Path(path).name == ".." else Path(path)
    return target.with_name(f"{target.name}.{ending}")


@contextmanager
def atomic_file(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` if the block ends without an error."""
    if _is_stream(Path(path)):
        yield Path(path)
        return
    check_writable(path)
    target = Path(path).resolve()
    draft = _hidden(target, f"{uuid.uuid4().hex[:8]}.partial")
    with _explained(path):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            _flush(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def remove_drafts(path: StrPath) -> None:
    """Delete what killed writers of a file left. Nothing may be writing it now."""
    target = Path(path).resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name)}.????????.partial"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


@contextmanager
def atomic_text(path: StrPath) -> Iterator[TextIO]:
    """As :func:`atomic_file`, opened for UTF-8 text."""
    with atomic_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """Yield an empty folder, which replaces ``path`` if the block ends without an error.

    Files in the old folder that the new one does not hold are the user's own, and move over.
    """
    target = Path(path).resolve()
    draft, old = _hidden(target, "partial"), _hidden(target, "old")
    with locked(path), _explained(path):
        try:
            draft.mkdir()
            yield draft
            for file in draft.iterdir():
                _flush(file)
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            _settle(target)


def current_folder(path: StrPath) -> Path:
    """Return where to read a folder, which is elsewhere between the two renames that replace it."""
    old = _hidden(Path(path).resolve(), "old")
    return old if not Path(path).exists() and old.is_dir() else Path(path)


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Keep other writers from a folder, and tidy what a killed one left. Blocks may be nested.

    The system holds the lock, so it ends with the process however that ends.
    """
    from filelock import FileLock, Timeout

    check_writable(path, folder=True)
    target = Path(path).resolve()
    lock = FileLock(_hidden(target, "lock"), timeout=0, is_singleton=True)
    with _explained(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            cause = "another run is writing here. Wait for it to end, or name another with -o."
            raise file_error(path, cause) from None
    try:
        with _explained(path):
            _settle(target)
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows keeps an open file
                Path(lock.lock_file).unlink()
        lock.release()


def _settle(target: Path) -> None:
    """Complete the replacement of a folder, or undo it, wherever it stopped."""
    old = _hidden(target, "old")
    if old.exists() and not target.exists():
        old.rename(target)
    elif old.exists():
        for entry in list(old.iterdir()):
            if not os.path.lexists(target / entry.name):
                entry.rename(target / entry.name)
        shutil.rmtree(old)
    shutil.rmtree(_hidden(target, "partial"), ignore_errors=True)


def _hidden(target: Path, ending: str) -> Path:
    return target.parent / f".{target.name}.{ending}"


@contextmanager
def _explained(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        way_out = " Free some space, or choose another disk with -o." if full else ""
        cause = f"could not be written ({error.strerror or error}). It is as it was.{way_out}"
        raise file_error(path, cause) from None


def _is_stream(path: Path) -> bool:
    """A device or a pipe must be written in place: renaming over it would destroy it."""
    return path.is_char_device() or path.is_fifo()


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def spreadsheet_text(text: str) -> str:
    """Return one line that a spreadsheet shows as text, where it would have run a formula."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
