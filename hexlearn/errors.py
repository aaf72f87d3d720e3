"""What the user is told: an error for a mistake, and a note for whatever is dropped or assumed."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike

from hexlearn import shell

MEND_OR_FETCH = "Mend it, or fetch the file again if it was cut short."
"""The way out of a syntax error."""

_OUT_OF_MEMORY = ("out of memory", "DefaultCPUAllocator", "ALLOC_FAILED")
_FORMS = re.compile(r"\[([\w' -]*)\|([\w' -]*)\]")


class HexlearnError(ValueError):
    """Bad input or a bad request. The message names the cause and the way out."""


def file_error(path: str | PathLike[str], cause: str, line: int | None = None) -> HexlearnError:
    """Return an error that starts with the file and, if it is known, the line."""
    place = f"{path}" if line is None else f"{path}, line {line}"
    return HexlearnError(f"{place}: {cause}")


def missing_extra(extra: str, purpose: str) -> HexlearnError:
    """Return an error that gives the command which installs an optional part.

    It names the extra's own requirements, and so works in any folder, wherever hexlearn came from.
    """
    from importlib import metadata

    try:
        lines = [line.partition(";") for line in metadata.requires("hexlearn") or ()]
    except metadata.PackageNotFoundError:  # run from a checkout that was never installed
        lines = []
    wanted = [name.strip() for name, _, marker in lines if f'"{extra}"' in marker]
    words = " ".join(f'"{name}"' for name in wanted or [f".[{extra}]"])
    return HexlearnError(
        f"{purpose} needs the '{extra}' extra. "
        f"Install it with: {shell.quote(sys.executable)} -m pip install {words}"
    )


@contextmanager
def memory_explained() -> Iterator[None]:
    """Turn torch's failures to allocate, which are plain runtime errors, into a user's error."""
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
        raise HexlearnError(
            "The device ran out of memory. Choose another with --device or, when training, set a "
            "smaller batch_size, hidden_width or dim in a --config file."
        ) from None


@dataclass(frozen=True)
class Note:
    """Something that was dropped, merged or assumed, and how often.

    ``code`` is a stable key for programs. ``message`` is a full sentence with the count in it.
    """

    code: str
    count: int
    message: str
    examples: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.examples:
            return self.message
        lead = "For example" if self.count > len(self.examples) else "Namely"
        return f"{self.message} {lead}: {'; '.join(self.examples)}."


def plural(count: int, text: str) -> str:
    """Return ``text`` with the count in place of ``{}``, and each ``[one|many]`` in agreement.

    >>> plural(1, "{} row[|s] [has|have] no label"), plural(1200, "{} class[|es]")
    ('1 row has no label', '1,200 classes')
    """
    agreed = _FORMS.sub(lambda forms: forms[1 if count == 1 else 2], text)
    return agreed.replace("{}", f"{count:,}", 1)


def tally(code: str, message: str, cases: Sequence[str]) -> list[Note]:
    """Return a note on ``cases``, unless there is none. :func:`plural` fills in the message."""
    if not cases:
        return []
    return [Note(code, len(cases), plural(len(cases), message), tuple(cases[:3]))]
