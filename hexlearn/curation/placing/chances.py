"""From clues to the chance that a label is a direct parent, as one ontology's own leaves teach."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from hexlearn.curation.placing.clues import Clues
from hexlearn.nn.devices import seeded

# The logit before any learning, which is all that a very small ontology has.
_FIRST_GUESS = {
    "is_a": {"genus": 4.0, "words in name": 1.5, "ends the name": 2.0, "same head": 0.5},
    "part_of": {"whole": 6.0, "words in name": 1.0, "same head": -2.0},
}
_OF_BOTH = {"votes by all": 3.5, "analogy": 2.0, "shifted name": 1.0}
_BASE = -4.5
_WIDTH = 96
_QUERIES_A_STEP, _EPOCHS, _MOST_STEPS = 64, 12, 500
_LEARNING_RATE, _WEIGHT_DECAY = 0.005, 0.1


class ParentChances:
    """A small network that corrects a first guess, fitted to pick each stand-in's true parents."""

    def __init__(self, relation: str, clues: Clues, truth: NDArray[np.bool_]) -> None:
        self._guess = _FIRST_GUESS[relation] | _OF_BOTH
        table = np.stack(list(clues.columns.values()), axis=1)
        self._mean = table.sum(axis=0) / max(len(table), 1)
        self._spread = table.std(axis=0).clip(0.05) if len(table) else 1
        with seeded(0), torch.enable_grad():
            last = nn.Linear(_WIDTH, 1)
            for part in last.parameters():
                nn.init.zeros_(part)
            first = nn.Linear(table.shape[1], _WIDTH)
            self._network = nn.Sequential(first, nn.ReLU(), last)
            if truth.any():
                self._fit(*self._inputs(clues), clues.pairs[:, 0], torch.from_numpy(truth))

    @torch.no_grad()
    def of(self, clues: Clues) -> NDArray[np.float32]:
        """Return the chance of each pair."""
        table, guess = self._inputs(clues)
        return (self._network(table)[:, 0] + guess).sigmoid().numpy()

    def _inputs(self, clues: Clues) -> tuple[Tensor, Tensor]:
        table = (np.stack(list(clues.columns.values()), axis=1) - self._mean) / self._spread
        guess = sum(weight * clues.columns[name] for name, weight in self._guess.items()) + _BASE
        return torch.from_numpy(table.clip(-8, 8)), torch.from_numpy(np.asarray(guess))

    def _fit(self, table: Tensor, guess: Tensor, queries: NDArray, truth: Tensor) -> None:
        _, starts, counts = np.unique(queries, return_index=True, return_counts=True)
        slots = torch.arange(counts.max())
        present = slots < torch.from_numpy(counts)[:, None]
        places = (torch.from_numpy(starts)[:, None] + slots) * present
        steps = min(_EPOCHS * -(-len(starts) // _QUERIES_A_STEP), _MOST_STEPS)
        optimiser = torch.optim.AdamW(
            self._network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY
        )
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
            batch = torch.randperm(len(starts))[:_QUERIES_A_STEP]
            some, real = places[batch], present[batch]
            logits = (self._network(table[some])[..., 0] + guess[some]).masked_fill(~real, -30)
            true = truth[some] & real
            # The first term makes chances, and the second puts a true parent first.
            each = binary_cross_entropy_with_logits(logits, true.float(), reduction="sum")
            first = logits.logsumexp(1) - logits.masked_fill(~true, -1e4).logsumexp(1)
            optimiser.zero_grad()
            ((each + first[true.any(1)].sum()) / len(batch)).backward()
            optimiser.step()
