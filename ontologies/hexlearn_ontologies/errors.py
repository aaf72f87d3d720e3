"""The one error that stands for a user's mistake."""

import shlex
import sys
from os import PathLike

MEND_OR_FETCH = "Mend it, or fetch the file again if it was cut short."
"""The way out of a syntax error."""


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
        f"Install it with: {shlex.quote(sys.executable)} -m pip install {words}"
    )
