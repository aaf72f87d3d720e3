"""The graph network that gives the labels their first half-spaces."""

import warnings

import torch
from torch import Tensor, nn

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
    from torch_geometric.nn import SAGEConv

_LAYERS = 2
# Before any training a label leans towards its parents and children and ignores its rivals.
_FIRST_PULL = (1.0, 0.4, 0.0)


class GraphEmbedder(nn.Module):
    """Computes every label from its own features and its neighbours'.

    With one mean aggregation for each relation (parents, children, exclusive labels):

        h' = h + Σ_relations W_r mean(h_j for j in N_r(i))

    The last ``h`` is the direction. The offset is a given start plus a learned correction.

    Args:
        features: [labels, dim], such as each label's mean instance or the vector of its name.
        lean: How far a label starts towards its parents. Too far blurs what must be told apart.
    """

    def __init__(
        self,
        features: Tensor,
        offsets: Tensor,
        implications: Tensor,
        exclusions: Tensor,
        lean: float,
    ) -> None:
        super().__init__()
        size, dim = features.shape
        self.features, self.offsets = features, offsets
        relations = (
            implications,
            implications.flip(1),
            torch.cat([exclusions, exclusions.flip(1)]),
        )
        present = [(pairs, pull) for pairs, pull in zip(relations, _FIRST_PULL, strict=True)]
        present = [(pairs, pull) for pairs, pull in present if len(pairs)]
        self.neighbours = [_messages(pairs, size) for pairs, _ in present]
        self.entry = nn.Linear(dim, dim)
        self.layers = nn.ModuleList(
            _convolution(dim, lean * pull) for _ in range(_LAYERS) for _, pull in present
        )
        self.correction = nn.Linear(dim, 1)
        for weight in (*self.entry.parameters(), *self.correction.parameters()):
            nn.init.zeros_(weight)

    def forward(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.features + self.entry(self.features)
        layers = iter(self.layers)
        for _ in range(_LAYERS):
            hidden = sum((next(layers)(hidden, edges) for edges in self.neighbours), hidden)
        hidden = hidden.index_select(0, labels)
        correction = self.correction(nn.functional.normalize(hidden).tanh()).squeeze(1)
        return hidden, self.offsets.index_select(0, labels) + correction


def _messages(pairs: Tensor, size: int) -> Tensor:
    """Return the edges along which each pair's first label hears from its second."""
    if pairs.device.type != "cpu":
        return pairs.flip(1).T.contiguous()
    # A sparse matrix spares the CPU an [edges, dim] tensor of messages.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*[Ss]parse.*")
        ones = torch.ones(len(pairs))
        return torch.sparse_coo_tensor(pairs.T, ones, (size, size)).to_sparse_csr()


def _convolution(dim: int, pull: float) -> SAGEConv:
    convolution = SAGEConv(dim, dim, root_weight=False, bias=False)
    with torch.no_grad():
        convolution.lin_l.weight.copy_(pull * torch.eye(dim))
    return convolution
