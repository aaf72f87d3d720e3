"""Parquet, through pyarrow."""

from functools import partial
from typing import Any

import numpy as np

from hexlearn.data.readers.json_lines import cells_as_values
from hexlearn.data.sheets import Column, Sheet, Values
from hexlearn.errors import missing_extra
from hexlearn.io.files import StrPath, check_declared_size, unpacked

_BATCH_ROWS = 4_096


def read_parquet(path: StrPath) -> Sheet:
    """Read every column. A column of lists of one length is a block of features."""
    try:
        from pyarrow import Table, parquet, types
    except ImportError:
        raise missing_extra("parquet", f"{path}: reading Parquet") from None

    with unpacked(path, "Parquet") as plain, plain.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        # Runs of one value take almost no bytes on disk, so count what they unpack to.
        check_declared_size(path, file.metadata.num_rows * file.metadata.num_columns)
        batches, size = [], 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            size += batch.nbytes
            check_declared_size(path, size)
            batches.append(batch)
        table = Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        while any(types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
    columns = [
        Column(
            name.strip(),
            partial(_values, values),
            "numeric" if types.is_floating(values.type) else "",
        )
        for name, values in zip(table.column_names, table.columns, strict=True)
    ]
    return Sheet(path, table.num_rows, columns)


def _values(column: Any) -> Values:
    from pyarrow import compute, types

    def is_number(kind: Any) -> bool:
        return bool(types.is_floating(kind) or types.is_integer(kind))

    if is_number(column.type):
        return np.asarray(column.to_numpy())
    lists = (types.is_list, types.is_large_list, types.is_fixed_size_list)
    if any(test(column.type) for test in lists) and is_number(column.type.value_type):
        lengths = compute.unique(compute.list_value_length(column)).to_pylist()
        if len(lengths) == 1 and lengths[0]:
            return np.asarray(compute.list_flatten(column).to_numpy()).reshape(len(column), -1)
    return cells_as_values(column.to_pylist())
