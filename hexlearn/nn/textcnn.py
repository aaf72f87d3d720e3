"""The convolutions of TextCNN, on texts of any lengths, with no padding to the longest."""

import torch
from torch import Tensor, nn

from hexlearn.nn.layers import dropout

SPANS = (3, 4, 5)
_GAP = max(SPANS)
_BLOCK_TOKENS = 8_192


class Convolutions(nn.Module):
    """``max over i of relu(W [x_i, ..., x_i+k-1] + b)``, for word vectors ``x`` and spans ``k``.

    Maps a sparse [batch, positions + others] matrix to [batch, 3 * filters + others]. Its first
    columns hold the number of the token at each position. The others pass through.

    Args:
        vectors: The first vector of each token number. That of 0, the padding, must be zero.
        word_dropout: The share of the tokens that training blanks.
    """

    def __init__(self, vectors: Tensor, filters: int, positions: int, word_dropout: float) -> None:
        super().__init__()
        self.positions, self.word_dropout = positions, word_dropout
        self.vectors = nn.Parameter(vectors)
        self.filters = nn.ModuleList(nn.Linear(span * vectors.shape[1], filters) for span in SPANS)

    def forward(self, inputs: Tensor) -> Tensor:
        (rows, columns), values = inputs.indices(), inputs.values()
        is_token = columns < self.positions
        shown = dropout(torch.ones_like(values), self.word_dropout, self.training) > 0
        tokens, owners = _in_one_line(rows, (values * (is_token & shown)).long(), len(inputs))
        pooled = self._pool(tokens[: _BLOCK_TOKENS + _GAP], owners[:_BLOCK_TOKENS], len(inputs))
        for start in range(_BLOCK_TOKENS, len(owners), _BLOCK_TOKENS):
            stop = start + _BLOCK_TOKENS
            more = self._pool(tokens[start : stop + _GAP], owners[start:stop], len(inputs))
            pooled = torch.maximum(pooled, more)
        # Tokens go to a spare first column, since picking the other entries would wait for a GPU.
        width = 1 + inputs.shape[1] - self.positions
        places = rows * width + (columns - self.positions + 1).clamp_min(0)
        others = values.new_zeros(len(inputs) * width).index_add_(0, places, values * ~is_token)
        return torch.cat([pooled, others.view(len(inputs), width)[:, 1:]], dim=1)

    def _pool(self, tokens: Tensor, owners: Tensor, rows: int) -> Tensor:
        """Return each row's greatest responses, or zero, among the windows that start in it."""
        words = nn.functional.embedding(tokens, self.vectors, padding_idx=0)
        windows = words.unfold(0, _GAP, 1)[: len(owners)].transpose(1, 2).flatten(1)
        responses = torch.cat([each(windows[:, : each.in_features]) for each in self.filters], 1)
        zeros = responses.new_zeros(rows, responses.shape[1])
        return zeros.scatter_reduce(0, owners.unsqueeze(1).expand_as(responses), responses, "amax")


def _in_one_line(rows: Tensor, numbers: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Lay the texts end to end, each after a gap that no window crosses, and say whose each is."""
    places = torch.arange(len(rows), device=rows.device) + _GAP * (rows + 1)
    size = len(rows) + _GAP * count
    tokens = numbers.new_zeros(size + _GAP).scatter_(0, places, numbers)
    lengths = rows.new_full((count,), _GAP).index_add_(0, rows, torch.ones_like(rows))
    return tokens, torch.repeat_interleave(lengths, output_size=size)
