"""What a run has done so far, so that another process can go on from there.

Training is a fixed sequence of stages, and all between them follows from their results. So a
resumed run takes the same path from the top: a finished stage hands back its result at once, and
the stage that was under way goes on from its last saved epoch.
"""

import time
from collections.abc import Callable

from hexlearn.training.learners.state import State, within

_LEAST_SECONDS, _MOST_SECONDS = 1.0, 60.0
_SHARE_AT_RISK = 0.1
_SHARE_SPENT_SAVING = 0.02


class Journal:
    """Hands out the saved state of each stage in turn, and decides when to save again.

    Args:
        write: Stores a state. Without it, nothing is kept.
        saved: The last state that an earlier run stored.
    """

    def __init__(
        self, write: Callable[[State], None] | None = None, saved: State | None = None
    ) -> None:
        self._write, self._saved, self._stage = write, saved or {}, 0
        self._finished: State = {}
        self._last, self._cost = time.monotonic(), 0.0
        self._start = self._last - self._saved.get("seconds", 0.0)

    def begin(self) -> State:
        """Start the next stage, and return what was saved of it."""
        self._stage += 1
        path = f"stage{self._stage}"
        return {key[len(path) + 1 :]: self._saved.pop(key) for key in within(path, self._saved)}

    def is_due(self) -> bool:
        """Return whether enough work is at risk to be worth the time that saving takes."""
        now = time.monotonic()
        at_risk = min(max(_SHARE_AT_RISK * (now - self._start), _LEAST_SECONDS), _MOST_SECONDS)
        return now - self._last >= max(at_risk, self._cost / _SHARE_SPENT_SAVING)

    def offer(self, state: Callable[[], State], place: str) -> None:
        """Save the stage that is under way, if it is time. ``place`` says how far it is."""
        if self._write and self.is_due():
            now = time.monotonic()
            about = {"seconds": now - self._start, "place": place}
            self._write(about | self._finished | self._of_stage(state()))
            self._last = time.monotonic()
            self._cost = self._last - now

    def finish(self, result: Callable[[], State]) -> None:
        """End the stage. Its result joins every later checkpoint."""
        if self._write:
            self._finished |= self._of_stage(result())

    def _of_stage(self, state: State) -> State:
        return {f"stage{self._stage}/{key}": value for key, value in state.items()}
