"""AnnData: the features are the matrix ``X``, and the ids and labels are in ``obs``."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import sparse

from hexlearn.data.readers.arrays import hdf5_items
from hexlearn.data.readers.json_lines import cells_as_values
from hexlearn.data.sheets import Sheet, block_column, fixed_column
from hexlearn.errors import file_error, missing_extra
from hexlearn.io.files import StrPath, unpacked


def read_h5ad(path: StrPath) -> Sheet:
    """Read ``X``, ``obs`` and the names in ``var``. Layers and embeddings stay on the disk."""
    try:
        import anndata
        import h5py
    except ImportError:
        raise missing_extra("anndata", f"{path}: reading AnnData") from None

    with unpacked(path, "AnnData") as plain, h5py.File(plain, "r") as file:
        hdf5_items(path, file)
        if missing := [name for name in ("X", "obs", "var") if name not in file]:
            raise file_error(
                path, f"it has no {missing[0]}. Put the features in X, and save it again."
            )
        with warnings.catch_warnings(action="ignore"):  # about older versions of the format
            matrix, obs, var = (anndata.io.read_elem(file[name]) for name in ("X", "obs", "var"))
        matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
        if matrix.shape != (len(obs), len(var)):
            raise file_error(path, "the shape of X is not that of obs and var. Write it again.")
        columns = [fixed_column("obs_names", [*map(str, obs.index)], "id")]
        # Most of obs describes the labels in other words, so a feature there must be asked for.
        for name in obs.columns:
            cells = obs[name].astype(object).where(obs[name].notna(), None).tolist()
            values = cells_as_values(cells)
            if isinstance(values, list) and None in cells:  # an empty cell would mean "no label"
                values = cells_as_values(["?" if cell is None else cell for cell in cells])
            columns.append(replace(fixed_column(str(name), values), is_feature=False))
    by_column = matrix if isinstance(matrix, np.ndarray) else matrix.tocsc()
    columns += [block_column(str(name), by_column, at) for at, name in enumerate(var.index)]
    return Sheet(path, len(obs), columns, block=matrix)
