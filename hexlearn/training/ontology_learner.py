"""Train on an ontology alone: each term's text is an instance of the term and its ancestors."""

import copy
import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import softplus

from hexlearn.constraints.planning import Constraints
from hexlearn.encoders.terms import TermVectors
from hexlearn.encoders.tfidf import unit_rows
from hexlearn.geometry.halfspaces import signed_distances, unit
from hexlearn.graph.edges import adjacency
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.devices import CPU, send
from hexlearn.nn.labels import MAX_OFFSET
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.nn.text import NgramEncoder, RowTable, bag_sums
from hexlearn.settings import Settings
from hexlearn.training.checkpoint import State
from hexlearn.training.optimiser import Optimiser

NEGATIVES = 1_024
# As multiples of the learning rate. A label's own vector moves slowly, or it would memorise edges.
_NGRAM_RATE, _OWN_RATE = 30.0, 2.0
_FIRST_OFFSET = 1.5
_ANCESTOR_WEIGHT = 0.3
_BOUNDARY_WEIGHT = 0.2
_HIDE_TEXT = 0.2  # a new term may come without synonyms or a definition
_MASKED = -1e4


class OntologyLearner:
    """Teaches each term's point to lie deeper in its parents than in a sample of other labels.

    A label's direction is the sum of the vectors of its n-grams, which the encoder shares, and one
    of its own. So labels with like names lie close even where no edge says so.
    """

    def __init__(
        self, text: TermVectors, constraints: Constraints, settings: Settings, device: torch.device
    ) -> None:
        self.settings, self._device, self._text = settings, device, text
        size, vocabulary = text.names.shape
        self._random = np.random.default_rng(int(torch.randint(2**62, ())))
        self._label_text = text.joined(definitions=np.zeros(size))
        self._identity = sparse.eye_array(size, dtype=np.float32, format="csr")
        self._encoder = NgramEncoder(vocabulary, settings.dim).to(device)
        self._ngrams = RowTable(self._encoder.table, _NGRAM_RATE * settings.learning_rate)
        # Not zero, so that a label with no text still has a direction.
        own = 1e-3 * torch.randn(size, settings.dim, device=device)
        self._own = RowTable(own, _OWN_RATE * settings.learning_rate)
        self._offsets = nn.Parameter(torch.full((size,), _FIRST_OFFSET, device=device))
        log_temperature = torch.tensor(math.log(settings.temperature), device=device)
        self._log_temperature = nn.Parameter(log_temperature)
        self._follow(constraints)
        self._optimiser = Optimiser(self._encoder, [self._offsets, self._log_temperature], settings)

    def _follow(self, constraints: Constraints) -> None:
        kept, size = constraints.kept, len(constraints.kept.labels)
        # The host gathers each label's n-grams, and must not have to ask the device which labels.
        self._constraints = ConstraintLoss(constraints, self.settings, self._device, draw_on=CPU)
        self._ancestors = kept.ancestors
        self._parents = adjacency(kept.asserted_implications.pairs, size)
        # The chance that a label is among a step's candidates. Dividing by it turns the sum over
        # the sample into an estimate of the sum over all labels.
        uses = self._parents.sum(axis=0) + (1 / np.diff(kept.ancestors.indptr)) @ kept.ancestors + 1
        expected = (uses * self.settings.batch_size + NEGATIVES) / size
        chances = np.ones(size) if size <= NEGATIVES else -np.expm1(-expected)
        self._log_chances = self._tensor(np.log(chances).astype(np.float32))

    def run_epoch(self) -> float:
        """Pass over the terms once, and return the mean loss of a step."""
        size, losses = len(self._offsets), []
        for terms in np.array_split(
            self._random.permutation(size), -(-size // self.settings.batch_size)
        ):
            losses.append(self._backward(terms))
            for part in (self._ngrams, self._own, self._optimiser):
                part.step()
        return torch.stack(losses).mean().item()

    @torch.no_grad()
    def snapshot(self) -> Network:
        """Return a copy of the model."""
        directions = bag_sums(self._label_text, self._ngrams.table) + self._own.table
        offsets = self._offsets.clamp(-MAX_OFFSET, MAX_OFFSET)
        temperature = self._log_temperature.exp().item()
        geometry = LabelGeometry(unit(directions), offsets, temperature, "distance")
        return Network(copy.deepcopy(self._encoder).eval(), geometry)

    def state_dict(self) -> State:
        """Return all that training changes."""
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        return state | self._tensors() | {"random": self._random.bit_generator.state}

    def load_state_dict(self, state: State) -> None:
        """Undo :meth:`state_dict`."""
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        for name, tensor in self._tensors().items():
            tensor.copy_(state[name])
        self._random.bit_generator.state = state["random"]

    def _stateful(self) -> dict[str, Any]:
        return {
            "encoder": self._encoder,
            "ngram_optimiser": self._ngrams,
            "label_optimiser": self._own,
            "optimiser": self._optimiser,
            "constraints": self._constraints,
        }

    def _tensors(self) -> dict[str, Tensor]:
        return {
            "label_vectors": self._own.table,
            "offsets": self._offsets.data,
            "log_temperature": self._log_temperature.data,
        }

    def _labels(self, rows: NDArray) -> tuple[Tensor, Tensor]:
        directions = self._ngrams.sums(self._label_text[rows]) + self._own.sums(
            self._identity[rows]
        )
        return directions, self._offsets.index_select(0, self._tensor(rows)).clamp(
            -MAX_OFFSET, MAX_OFFSET
        )

    def _backward(self, terms: NDArray) -> Tensor:
        """Compute the gradients for a batch of terms, and return its loss."""
        random, size, tensor = self._random, len(self._offsets), self._tensor
        ancestors, parents = self._ancestors[terms], self._parents[terms].tocoo()
        depths, rows = np.diff(ancestors.indptr), np.arange(len(terms))
        one_ancestor = ancestors.indices[ancestors.indptr[:-1] + random.integers(depths)]
        strangers = np.arange(size) if size <= NEGATIVES else random.integers(size, size=NEGATIVES)
        candidates = np.unique(np.concatenate([terms, parents.col, one_ancestor, strangers]))
        column = np.full(size, -1)
        column[candidates] = np.arange(len(candidates))

        drawn = self._constraints.draw()
        embedded = self._labels(np.concatenate([candidates, drawn.numpy()]))
        directions, offsets = (part.split([len(candidates), len(drawn)]) for part in embedded)
        distances = signed_distances(self._points(terms), directions[0], offsets[0])
        logits = distances * self._log_temperature.exp()

        bias = (-self._log_chances[tensor(candidates)]).repeat(len(terms), 1)
        known = column[ancestors.indices]
        places = (np.repeat(rows, depths) * len(candidates) + known)[known >= 0]
        bias.view(-1).index_fill_(0, tensor(places), _MASKED)
        rivals = torch.logsumexp(logits + bias, dim=1)

        higher = np.flatnonzero(one_ancestor != terms)
        owners = tensor(np.concatenate([parents.row, higher, rows]))
        true = logits[
            owners, tensor(column[np.concatenate([parents.col, one_ancestor[higher], terms])])
        ]
        weights = np.repeat(
            np.array([1, _ANCESTOR_WEIGHT, 0], np.float32), [parents.nnz, len(higher), len(rows)]
        )
        ranking = softplus(rivals[owners] - true) @ tensor(weights)
        # Ranking alone leaves the boundary anywhere. A term with no kept parent has no rivals:
        # its true parent is among them.
        boundary = softplus(-true).sum() + softplus(rivals) @ tensor(
            (depths > 1).astype(np.float32)
        )
        loss = (ranking + _BOUNDARY_WEIGHT * boundary) / len(terms)
        loss = loss + self._constraints.of(directions[1], offsets[1]) / size
        loss.backward()
        return loss.detach()

    def _points(self, terms: NDArray) -> Tensor:
        shown = self._random.random((2, len(terms))) >= _HIDE_TEXT
        bags = TermVectors(*(part[terms] for part in self._text)).joined(*shown)
        bags.data *= self._random.random(bags.nnz) >= self.settings.input_dropout
        return self._encoder.place(self._ngrams.sums(unit_rows(bags)))

    def _tensor(self, array: NDArray) -> Tensor:
        return send(torch.from_numpy(array), self._device)
