"""Binary formats are read out of order, which a gzip stream does not allow."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hexlearn_ontologies import limits
from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath, is_gzipped, open_binary, too_large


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
