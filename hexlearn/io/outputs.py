"""Write results so that nothing is lost: all at once or not at all, and never over other work."""

import errno
import filecmp
import glob
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io.files import StrPath

STANDARD_OUTPUT = "-"
RECORD = ".hexlearn-outputs.json"
"""In each folder, the command and the SHA-256 of each file that hexlearn wrote there."""

_FORMULA_SIGNS = ("=", "+", "-", "@")
_FORMAT_ENDINGS = (
    *(".gz", ".bz2", ".xz", ".zip", ".zst"),
    *(".tsv", ".csv", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".gaf", ".gpad", ".fasta"),
    *(".json", ".jsonl", ".jsonld", ".toml", ".yaml", ".yml", ".xml", ".graphml"),
    *(".obo", ".owl", ".owx", ".ofn", ".omn", ".rdf", ".ttl", ".nt", ".kgcl"),
    *(".npy", ".npz", ".h5", ".hdf5", ".pkl", ".pt", ".safetensors"),
    *(".html", ".htm", ".md", ".pdf", ".png", ".svg", ".docx"),
)


class Output:
    """A file that a command writes, under the rule that all commands share.

    Making one refuses an input, a file inside a model, and an ending that names another format
    than ``endings``. Do that before the work, and write within :meth:`replacing`.

    Attributes:
        notes: What became of the file that was there.
    """

    def __init__(
        self,
        path: StrPath,
        command: str,
        *,
        inputs: Iterable[StrPath | None] = (),
        endings: Sequence[str] = (),
        copy_word: str = "kept",
    ) -> None:
        self.path, self._command, self._copy_word = path, command, copy_word
        self.notes: list[Note] = []
        if path == STANDARD_OUTPUT:
            return
        check_writable(path, inputs=filter(None, inputs))
        refuse_inside_model(path)
        if endings and _names_another_format(path, endings):
            ending = Path(path).suffix
            cause = f"{command} does not write {ending} files."
            choices = endings[0] if len(endings) == 1 else f"one of {', '.join(endings)}"
            raise file_error(path, f"{cause} End the name in {choices}.")

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Keep a numbered copy of the file that is there, unless this command wrote just that."""
        if self.path == STANDARD_OUTPUT or _is_stream(Path(self.path)):
            yield
            return
        file, copy = Path(self.path), None
        if file.is_file() and file.stat().st_size and not self._is_own(file):
            numbers = [number for number, _ in _copies(file, self._copy_word)]
            copy = _copy_name(file, self._copy_word, max(numbers, default=0) + 1)
            with atomic_file(copy) as draft:
                shutil.copyfile(file, draft)
            with suppress(OSError):  # some file systems hold no modes
                shutil.copystat(file, copy)
        try:
            yield
        finally:
            if copy and file.is_file() and filecmp.cmp(file, copy, shallow=False):
                copy.unlink()  # the writer failed, or wrote the same again
            elif copy:
                message = (
                    f"{self.path} had been worked on, or was not written by {self._command}. "
                    f"It is kept as {copy}."
                )
                self.notes.append(Note(f"{self._copy_word}_copy", 1, message))
        self._record(file)

    def _is_own(self, file: Path) -> bool:
        entry = _read_record(file.parent).get(file.name)
        return entry is not None and entry == self._entry(file)

    def _entry(self, file: Path) -> list[str]:
        with file.open("rb") as stream:
            return [self._command, hashlib.file_digest(stream, "sha256").hexdigest()]

    def _record(self, file: Path) -> None:
        """An entry that is lost, to a full disk or to another run, only costs a needless copy."""
        folder = file.parent
        with suppress(OSError, HexlearnError):
            entries = {k: v for k, v in _read_record(folder).items() if (folder / k).exists()}
            entries[file.name] = self._entry(file)
            with atomic_text(folder / RECORD) as stream:
                json.dump(entries, stream, indent=1, sort_keys=True)


def _read_record(folder: Path) -> dict[str, object]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _copy_name(file: Path, word: str, number: int) -> Path:
    return file.with_name(f"{file.stem}.{word}-{number}{file.suffix}")


def _copies(file: Path, word: str) -> list[tuple[int, Path]]:
    start = f"{file.stem}.{word}-"
    found = file.parent.glob(f"{glob.escape(start)}*{glob.escape(file.suffix)}")
    numbers = ((copy.name.removeprefix(start).removesuffix(file.suffix), copy) for copy in found)
    return sorted((int(number), copy) for number, copy in numbers if number.isdecimal())


def refuse_inside_model(path: StrPath) -> None:
    """Refuse a place in a model's folder, whose files are checked and replaced as a whole."""
    _refuse_loop(path)
    for folder in Path(path).resolve().parents:
        with suppress(OSError), (folder / "model.json").open("rb") as manifest:
            if b'"hexlearn-model"' in manifest.read(200):
                cause = f"this lies inside the model {folder}, which only train may change."
                raise file_error(path, f"{cause} Name a file outside it with -o.")


def choose_output(
    output: str | None, format_: str | None, stem: str, endings: Mapping[str, str]
) -> tuple[str, str]:
    """Return the path and the format, each following the other. The first format is the default."""
    name = (output or "").lower()
    fitting = [each for each, ending in endings.items() if name.endswith(ending)]
    format_ = format_ or (fitting[-1] if fitting else next(iter(endings)))
    suffix = Path(endings[format_]).suffix or endings[format_]
    if not name.endswith(suffix) and (fitting or _names_another_format(name, [suffix])):
        cause = f"the name does not fit the format, {format_}."
        raise file_error(output or "", f"{cause} End it in {suffix}, or change --format.")
    return output or f"{stem}{endings[format_]}", format_


def _names_another_format(path: StrPath, endings: Collection[str]) -> bool:
    name = os.fspath(path).lower()
    return name.endswith(_FORMAT_ENDINGS) and not name.endswith(tuple(endings))


def check_writable(path: StrPath, *, folder: bool = False, inputs: Iterable[StrPath] = ()) -> None:
    """Fail now, not after a long job, if ``path`` cannot be written or is one of the ``inputs``."""
    if path == STANDARD_OUTPUT and folder:
        raise HexlearnError("The output is a folder, and cannot go to standard output. Change -o.")
    if path == STANDARD_OUTPUT:
        return
    _refuse_loop(path)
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


def _refuse_loop(path: StrPath) -> None:
    try:
        Path(path).stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            cause = "symbolic links lead here in a loop. Remove one, or name another place with -o."
            raise file_error(path, cause) from None


def beside(path: StrPath, ending: str) -> Path:
    """Return the name of a file that goes with an output, such as ``model.checkpoint``."""
    target = Path(path).resolve() if Path(path).name == ".." else Path(path)
    return target.with_name(f"{target.name}.{ending}")


@contextmanager
def atomic_file(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` if the block ends without an error.

    The file keeps its mode. The path ``-`` is standard output.
    """
    if path == STANDARD_OUTPUT:
        with tempfile.TemporaryDirectory() as scratch:
            yield (draft := Path(scratch) / "output")
            with draft.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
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
            with suppress(OSError):  # the file is new, or its file system holds no modes
                shutil.copymode(target, draft)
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
                for entry in (*draft.iterdir(), draft):
                    with suppress(OSError):
                        shutil.copymode(target / entry.relative_to(draft), entry)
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
    return f"'{line}" if line.startswith(_FORMULA_SIGNS) else line


def spreadsheet_id(id_: str) -> str:
    """As :func:`spreadsheet_text`, but change nothing else, so that the id can still be joined.

    >>> spreadsheet_id("=6+6"), spreadsheet_id("-1"), spreadsheet_id("a  b")
    ("'=6+6", '-1', 'a  b')
    """
    is_formula = _is_formula(id_) and not re.fullmatch(r"-[\d.]+", id_)
    return f"'{id_}" if is_formula else id_


def id_from_spreadsheet(cell: str) -> str:
    """Undo :func:`spreadsheet_id`."""
    return cell.removeprefix("'") if _is_formula(cell) else cell


def _is_formula(cell: str) -> bool:
    """Quotes in front do not count, so that the one that was added can be told from them."""
    return re.sub(r"^['\s]+", "", cell).startswith(_FORMULA_SIGNS)
