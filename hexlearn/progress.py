"""How long jobs report on themselves. The library prints nothing: the caller decides."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, str], None]
"""Called with the number of units just finished and a short status."""


class Progress:
    """Ignores every report. The command line overrides both methods."""

    def say(self, message: str) -> None:
        """Report a fact that the user should see while the job runs."""

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Advance]:
        """Wrap one stage of ``total`` units, or of unknown length."""
        yield lambda done, status: None


SILENT = Progress()
