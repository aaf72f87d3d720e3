"""What every command shares: --json, --quiet, progress, and errors without a traceback."""

import functools
import gc
import inspect
import io
import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import click

from hexlearn.errors import HexlearnError, Note, memory_explained
from hexlearn.progress import SILENT, Advance, Progress

_SECONDS_BETWEEN_LINES = 10.0


@dataclass(frozen=True)
class Result:
    """A command's outcome, for people and for ``--json``.

    ``notes`` go to standard error as warnings, and into the JSON object. ``status`` is the exit
    status, for a result that a script should take as a failure.
    """

    text: str
    data: Mapping[str, Any]
    notes: Iterable[Note] = field(default=())
    status: int = 0


class _Lines(Progress):
    """Plain lines, for logs and pipes."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def say(self, message: str) -> None:
        if message not in self.said:
            self.said.add(message)
            self._write(message)

    def _write(self, message: str) -> None:
        click.echo(message, err=True)

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Advance]:
        self._write(f"{description} ...")
        start, finished, latest, ended = time.monotonic(), 0, "", threading.Event()

        def advance(done: int, status: str) -> None:
            nonlocal finished, latest
            finished += done
            latest = f"{finished:,}{f'/{total:,}' if total else ''} {status}".rstrip()

        # A thread of its own, so that a long step which reports nothing still shows life.
        def beat() -> None:
            while not ended.wait(_SECONDS_BETWEEN_LINES):
                self._write(
                    f"{description}: {latest or 'working'} ({time.monotonic() - start:.0f} s)"
                )

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield advance
        finally:
            ended.set()
            thread.join()


class _Bars(_Lines):
    """Progress bars, for a terminal."""

    def __init__(self) -> None:
        from rich import console, progress

        super().__init__()
        self.bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def _write(self, message: str) -> None:
        self.bars.console.print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Advance]:
        task = self.bars.add_task(description, total=total, status="")
        self.bars.start()
        try:
            yield lambda done, status: self.bars.update(task, advance=done, status=status)
        finally:
            self.bars.remove_task(task)
            if not self.bars.tasks:
                self.bars.stop()


def reporting(command: Callable[..., Result]) -> Callable[..., None]:
    """Give a command ``--json`` and ``--quiet``, pass it ``progress``, and print its result."""

    @click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
    @click.option("--quiet", "-q", is_flag=True, help="Show no progress and no warnings.")
    @functools.wraps(command)
    def run(as_json: bool, quiet: bool, **options: Any) -> None:
        progress = SILENT if quiet else _Bars() if sys.stderr.isatty() else _Lines()
        streams = options.get("output") == "-"
        if streams and as_json:
            raise click.ClickException("--json and -o - both write to standard output. Give one.")
        try:
            with _sigterm_as_interrupt(), _rare_collection(), memory_explained():
                result = command(progress=progress, **options)
        except KeyboardInterrupt as error:
            click.echo(_with_notes("Stopped.", error), err=True)
            number = signal.SIGTERM if isinstance(error, _Terminated) else signal.SIGINT
            raise click.exceptions.Exit(128 + number) from None
        except HexlearnError as error:
            raise click.ClickException(_with_notes(str(error), error)) from None
        except BrokenPipeError:
            raise  # as after "| head": click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None
        except MemoryError as error:
            raise click.ClickException(
                _with_notes("The machine ran out of memory.", error)
            ) from None
        notes = list(result.notes)
        for note in notes:
            progress.say(str(note))
        data = {**result.data, "notes": [asdict(note) for note in notes]}
        if isinstance(sys.stdout, io.TextIOWrapper):
            # On Windows, output that goes to a file has a code page that lacks most letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        if not (streams and quiet):
            click.echo(json.dumps(_without_nan(data)) if as_json else result.text, err=streams)
        if result.status:
            raise click.exceptions.Exit(result.status)

    return run


def invoke(command: click.Command, arguments: list[str], progress: Progress) -> Result:
    """Run another ``@reporting`` command, and return its result instead of printing it."""
    assert command.callback is not None
    with command.make_context(command.name, arguments) as context:
        options = {k: v for k, v in context.params.items() if k not in ("as_json", "quiet")}
        reported = inspect.unwrap(command.callback, stop=lambda each: each is not command.callback)
        return reported(progress=progress, **options)


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which a cluster sends before it kills a job."""


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that drafts and locks are removed."""

    def interrupt(number: int, frame: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _rare_collection() -> Iterator[None]:
    """A large ontology is millions of small objects. Scanning them took a quarter of the time."""
    before = gc.get_threshold()
    gc.set_threshold(200_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _with_notes(message: str, error: BaseException) -> str:
    return " ".join([message, *getattr(error, "__notes__", ())])


def _without_nan(value: Any) -> Any:
    """JSON has no NaN: a figure that is not defined becomes null."""
    if isinstance(value, Mapping):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and value != value else value
