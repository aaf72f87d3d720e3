import json
import math
from abc import ABC
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import pytest
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.model.codec import NOT_STORED, from_plain, read_plain, to_plain, write_plain


class Shape(ABC):
    kind: ClassVar[str]


@dataclass(frozen=True)
class Ball(Shape):
    kind: ClassVar[str] = "ball"
    radius: float


@dataclass(frozen=True)
class Box(Shape):
    kind: ClassVar[str] = "box"
    sides: tuple[int, ...]

    def for_storage(self):
        return replace(self, sides=self.sides[:2])


@dataclass(frozen=True)
class Everything:
    kind: Literal["a", "b"]
    shapes: tuple[Shape, ...]
    maybe: Shape | None
    array: NDArray[np.float16]
    absent: NDArray[np.bool_] | None
    tensor: torch.Tensor
    sets: sparse.csr_array
    weights: sparse.csr_array | None
    rows: Sequence[NDArray[np.uint8]]
    named: Mapping[str, NDArray]
    figures: Mapping[str, Mapping[str, float]]
    threshold: float | NDArray[np.float32]
    scratch: list = field(default_factory=list, metadata=NOT_STORED)


def everything():
    return Everything(
        "b",
        (Ball(math.inf), Box((1, 2, 3))),
        Ball(2.0),
        np.arange(6, dtype=np.float16).reshape(2, 3).T,
        None,
        torch.ones(2, requires_grad=True),
        sparse.csr_array(np.eye(2, 3, dtype=bool)),
        sparse.csr_array(np.array([[0, 0.5]], np.float32)),
        [np.array([1, 2], np.uint8), np.zeros(0, np.uint8)],
        {"a.b": np.array(3), "$array": np.ones(1)},
        {"model": {"map": math.nan}},
        np.array([0.5], np.float32),
        [object()],
    )


def test_a_dataclass_comes_back_from_strict_json_and_safetensors(tmp_path):
    given = everything()
    write_plain(to_plain(given), tmp_path / "all")
    json.loads((tmp_path / "all.json").read_text(), parse_constant=pytest.fail)
    back = from_plain(read_plain(tmp_path / "all"), Everything)
    assert (back.kind, back.shapes, back.maybe) == ("b", (Ball(math.inf), Box((1, 2))), Ball(2.0))
    assert (back.absent, back.scratch) == (None, [])
    np.testing.assert_array_equal(back.array, given.array, strict=True)
    assert torch.equal(back.tensor, given.tensor)
    for name in ("sets", "weights"):
        ours, theirs = getattr(back, name).toarray(), getattr(given, name).toarray()
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert [row.tolist() for row in back.rows] == [[1, 2], []]
    assert {name: x.tolist() for name, x in back.named.items()} == {"a.b": 3, "$array": [1]}
    assert math.isnan(back.figures["model"]["map"])
    assert back.threshold.tolist() == [0.5]
    assert from_plain(to_plain(replace(given, threshold=0.25)), Everything).threshold == 0.25


@pytest.mark.parametrize(
    "change",
    [
        {"array": "text"},
        {"maybe": {"kind": "cone"}},
        {"maybe": {"kind": "ball"}},
        {"sets": {"width": 1, "pointers": np.array([0, 1]), "columns": np.array([7])}},
    ],
)
def test_data_that_do_not_fit_are_refused(change):
    with pytest.raises((ValueError, LookupError, TypeError)):
        from_plain(to_plain(everything()) | change, Everything)
