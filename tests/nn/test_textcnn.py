import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hexlearn.nn import textcnn


@given(st.lists(st.lists(st.integers(1, 5), max_size=12), min_size=1, max_size=5))
def test_a_batch_gives_what_conv1d_gives_on_each_text_alone(texts):
    torch.manual_seed(0)
    vectors = torch.cat([torch.zeros(1, 4), torch.randn(5, 4)])
    module = textcnn.Convolutions(vectors, 3, 12, 0.5).eval()
    others = torch.randn(len(texts), 2)
    rows = np.hstack([[text + [0] * (12 - len(text)) for text in texts], others.numpy()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(textcnn, "_BLOCK_TOKENS", 7)
        found = module(torch.tensor(rows, dtype=torch.float32).to_sparse())
    for text, row, rest in zip(texts, found, others, strict=True):
        words = vectors[[0] * 5 + text + [0] * 5].T
        kernels = ((each.weight.view(3, -1, 4).mT, each.bias) for each in module.filters)
        pooled = [torch.conv1d(words, *kernel).relu().amax(1) for kernel in kernels]
        torch.testing.assert_close(row, torch.cat([*pooled, rest]))
