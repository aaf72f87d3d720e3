"""A column whose value alone gives the labels away is no feature, whatever its name or type."""

import numpy as np
import pandas
import pytest

from hexlearn import ReadOptions
from hexlearn.data.loading import load_labelled

ANIMALS = np.array(["dog", "cat", "sea bird"])
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.integers(3, size=150)
NOISE = RANDOM.normal(size=150).round(4)


@pytest.fixture
def load(tmp_path, zoo):
    def loaded(columns, repeats=1, **options):
        frame = pandas.DataFrame({"id": range(150), **columns, "labels": ANIMALS[CLASSES]})
        pandas.concat([frame] * repeats).assign(id=range(150 * repeats)).to_csv(
            tmp_path / "t.csv", index=False
        )
        data = load_labelled([tmp_path / "t.csv"], zoo, reading=ReadOptions(**options))
        features = data.features
        notes = {note.code: note.examples for note in data.notes}
        return {*features.numeric_names, *features.categorical}, notes

    return loaded


@pytest.mark.parametrize(
    "cells",
    [
        CLASSES,
        CLASSES * 0.25 + 7,
        np.where(np.arange(150) < 4, (CLASSES + 1) % 3, CLASSES),
        np.where(CLASSES == 1, np.nan, CLASSES),
        CLASSES + 3 * (np.arange(150) % 4),
        np.char.add("shelf ", CLASSES.astype(str)),
    ],
    ids=["number", "fraction", "a few wrong", "missing", "finer clusters", "category"],
)
def test_a_code_of_the_labels_is_left_out_unless_asked_for(load, cells):
    columns, notes = load({"size": NOISE, "bin": cells})
    assert (columns, notes["label_columns_unused"]) == ({"size"}, ("bin",))
    columns, notes = load({"size": NOISE, "bin": cells}, feature_columns=("bin",))
    assert (columns, notes["possible_leak"]) == ({"size", "bin"}, ("bin",))


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    "cells",
    [CLASSES + 0.1 * NOISE[::-1], 10 * CLASSES + np.arange(150) % 7, CLASSES == 0, NOISE[::-1]],
    ids=["a sharp measurement", "ranges of whole numbers", "one label of three", "noise"],
)
def test_an_honest_feature_stays_also_among_repeated_rows(load, cells, repeats):
    columns, notes = load({"size": NOISE, "other": cells * 1}, repeats)
    assert columns == {"size", "other"} and "possible_leak" not in notes


def test_the_only_column_stays_with_a_warning(load):
    columns, notes = load({"sound": np.array(["woof", "miaow", "squawk"])[CLASSES]})
    assert (columns, notes["possible_leak"]) == ({"sound"}, ("sound",))
