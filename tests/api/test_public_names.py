"""What is public is typed, explained, and cheap to import."""

import inspect
import subprocess
import sys

import pytest

import hexlearn

PUBLIC = [
    getattr(module, name)
    for module in (hexlearn, hexlearn.nn, hexlearn.metrics)
    for name in module.__all__
]


@pytest.mark.parametrize("value", PUBLIC, ids=lambda value: value.__name__)
def test_a_public_name_is_typed_and_has_an_example(value):
    assert ">>>" in value.__doc__ or value is hexlearn.HexlearnError
    members = [getattr(value, name) for name in vars(value) if not name.startswith("_")]
    for function in filter(inspect.isroutine, [value, *members]):
        if function.__module__.startswith("hexlearn"):
            names = {*inspect.signature(function).parameters, "return"} - {"self"}
            assert names <= set(function.__annotations__)
            assert function.__doc__


def test_graphs_and_metrics_need_no_torch():
    code = (
        "import sys, hexlearn; hexlearn.build_hex, hexlearn.metrics, hexlearn.binarize, hexlearn.nn"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(hexlearn, "Model")
    assert not hasattr(hexlearn.nn, "Network")
    assert {"HexClassifier", "HexHead"} <= {*dir(hexlearn), *dir(hexlearn.nn)}
