"""Write results all at once or not at all, so that a failure leaves earlier output whole."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hexlearn_ontologies.errors import file_error
from hexlearn_ontologies.files import StrPath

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


@contextmanager
def atomic_file(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` if the block ends without an error."""
    if _is_stream(Path(path)):
        yield Path(path)
        return
    with _draft(path, folder=False) as (draft, target):
        yield draft
        _flush(draft)
        draft.replace(target)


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
    with _draft(path, folder=True) as (draft, target):
        draft.mkdir()
        yield draft
        for file in draft.iterdir():
            _flush(file)
        if not target.exists():
            draft.rename(target)
            return
        old = target.rename(draft.with_suffix(".old"))
        try:
            draft.rename(target)
        except BaseException:
            old.rename(target)
            raise
        for entry in old.iterdir():
            if not (target / entry.name).exists():
                entry.rename(target / entry.name)
        shutil.rmtree(old)


@contextmanager
def _draft(path: StrPath, *, folder: bool) -> Iterator[tuple[Path, Path]]:
    check_writable(path, folder=folder)
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except OSError as error:
        cause = error.strerror or str(error)
        raise file_error(path, f"could not be written ({cause}). It is as it was.") from None
    finally:
        if folder:
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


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
