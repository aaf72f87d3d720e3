"""AnnData, as a file and as an object."""

import numpy as np
import pandas
import pytest
from scipy import sparse

from hexlearn import HexClassifier, HexlearnError, ReadOptions
from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled, read_instances

anndata = pytest.importorskip("anndata")
COUNTS = np.tile(np.array([[3, 0], [0, 2], [1, 1]], np.float32), (8, 1))


def cells(form=sparse.csr_matrix):
    obs = {"kind": pandas.Categorical(["dog", "cat", None] * 8), "cluster": [1, 2, 3] * 8}
    return anndata.AnnData(
        form(COUNTS),
        pandas.DataFrame(obs, index=[f"c{row}" for row in range(24)]),
        pandas.DataFrame(index=["CD4", "CD8"]),
    )


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_only_x_is_features_and_genes_go_by_name(tmp_path, zoo, label_sets, form):
    cells(form).write_h5ad(path := tmp_path / "cells.h5ad")
    data = load_labelled([path], zoo)
    assert label_sets(data.ids[:3], data.labels.true[:3], zoo) == {
        "c0": {"dog"},
        "c1": {"cat"},
        "c3": {"dog"},
    }
    assert data.features.numeric_names == ("CD4", "CD8")
    cells(form)[:, ::-1].copy().write_h5ad(tmp_path / "other.h5ad")
    new = read_instances(tmp_path / "other.h5ad", like=Columns.fit(data.features))
    assert (sparse.csr_array(new.features.numeric).toarray() == COUNTS).all()
    asked = load_labelled([path], zoo, reading=ReadOptions(feature_columns="cluster"))
    assert asked.features.numeric_names == ("CD4", "CD8", "cluster")


def test_a_file_that_is_cut_is_refused(tmp_path, zoo):
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(HexlearnError, match="AnnData file is cut short"):
        load_labelled([path], zoo)


def test_the_estimator_takes_the_object(zoo):
    data = cells()[np.arange(24) % 3 < 2].copy()
    y = pandas.get_dummies(data.obs["kind"])
    model = HexClassifier(zoo, dim=4, epochs=30, random_state=0).fit(data, y)
    assert model.score(data[:, ::-1], y) == 1
