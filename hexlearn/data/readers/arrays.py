"""NumPy and HDF5: a matrix beside its ids, or a vector under each id. Nothing is unpickled."""

import math
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data import headers, views
from hexlearn.data.readers.json_lines import cells_as_values
from hexlearn.data.sheets import Column, Sheet, Values, block_column, fixed_column
from hexlearn.data.views import Matrix
from hexlearn.errors import file_error, missing_extra, tally
from hexlearn.io.cells import listing, name_key
from hexlearn.io.files import StrPath, check_declared_size, unpacked
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.tables import SPACES, read_table

_FEATURES = ("x", "features", "embeddings", "embeds", "embedding", "vectors", "data", "arr0")
_IDS = (*headers.ID_NAMES, "names", "keys", "proteins")
_LABELS = ("labels", "y", "targets")
_LABEL_NAMES = ("labelnames", "classes", "terms")
_FEATURE_NAMES = ("featurenames", "columns")
_SPARSE_PARTS = (
    "data",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "shape",
    "format",
    "_is_array",
)
_ID_SUFFIXES = (".npy", ".txt", ".tsv", ".csv")


def read_npy(path: StrPath) -> Sheet:
    """Read a matrix, and the ids in the file beside it."""
    return _sheet(path, {"features": _load_npy(path)})


def read_npz(path: StrPath) -> Sheet:
    """Read named arrays, which may be those of ``scipy.sparse.save_npz``."""
    with unpacked(path, "NumPy") as plain, zipfile.ZipFile(plain) as archive:
        members = archive.infolist()
        check_declared_size(path, sum(member.file_size for member in members))
        arrays: dict[str, Any] = {}
        for member in members:
            with archive.open(member) as stream:
                _check_npy_header(path, stream, member.file_size)
                stream.seek(0)
                array = npy_format.read_array(stream, allow_pickle=False)
            arrays[member.filename.removesuffix(".npy")] = array
        return _sheet(path, _with_sparse_matrix(path, arrays))


def read_hdf5(path: StrPath) -> Sheet:
    """Read the data sets in any group. Links, and data held in other files, are not followed."""
    try:
        import h5py
    except ImportError:
        raise missing_extra("hdf5", f"{path}: reading HDF5") from None

    arrays: dict[str, Any] = {}
    with unpacked(path, "HDF5") as plain, h5py.File(plain, "r") as file:
        if file.attrs.get("encoding-type") == "anndata":
            raise file_error(path, "this looks like AnnData. Give its name the ending .h5ad.")
        for name, item in hdf5_items(path, file).items():
            # Embedding tools number their data sets, or mangle "/", and keep the true id beside.
            key = item.attrs.get("original_id", name.rpartition("/")[2])
            key = key.decode() if isinstance(key, bytes) else str(key)
            if key in arrays:
                cause = f"several data sets are named {key!r}. Keep one for each id."
                raise file_error(path, cause)
            arrays[key] = np.asarray(item[()])
        return _sheet(path, _with_sparse_matrix(path, arrays))


def hdf5_items(path: StrPath, file: Any) -> dict[str, Any]:
    """Return an open file's data sets by name. Refuse links, and sizes past the limit."""
    import h5py

    links: list[tuple[str, Any]] = []
    file.visititems_links(lambda name, link: links.append((name, link)))
    items = {name: file[name] if isinstance(to, h5py.HardLink) else None for name, to in links}
    found = {}
    for name, item in items.items():
        if isinstance(item, h5py.Group):
            continue
        if item is None or item.is_virtual or item.external:
            raise file_error(path, f"{name!r} only links to its data. Copy the data in.")
        found[name] = item
    check_declared_size(path, sum((one.size or 0) * one.dtype.itemsize for one in found.values()))
    return found


def _load_npy(path: StrPath) -> NDArray:
    with unpacked(path, "NumPy") as plain, plain.open("rb") as stream:
        _check_npy_header(path, stream, plain.stat().st_size)
        if plain == Path(path) and plain.stat().st_size > views.MOST_COPIED_ENTRIES:
            return np.load(plain, mmap_mode="r", allow_pickle=False)
        stream.seek(0)
        return npy_format.read_array(stream, allow_pickle=False)


def _check_npy_header(path: StrPath, stream: IO[bytes], available: int) -> None:
    old = npy_format.read_magic(stream) == (1, 0)
    read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise file_error(
            path,
            "it holds pickled Python objects, which could run code and are never loaded. Save "
            "numbers with dtype=float and ids with dtype=str.",
        )
    if math.prod(shape) * max(dtype.itemsize, 1) > available:
        raise file_error(path, f"it is cut short of its shape {shape}. Write or fetch it again.")


def _with_sparse_matrix(path: StrPath, arrays: dict[str, Any]) -> dict[str, Any]:
    """Put the parts of a SciPy sparse matrix together as the array ``features``."""
    if not {"data", "shape"} <= arrays.keys():
        return arrays
    layout = _texts(arrays["format"].reshape(-1))[0] if "format" in arrays else "csr"
    shape = tuple(arrays["shape"].tolist())
    check_declared_size(path, 4 * max(shape))
    if layout == "coo":
        places = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        matrix = sparse.coo_array((arrays["data"], tuple(places)), shape=shape)
    elif layout in ("csr", "csc"):
        build = sparse.csr_array if layout == "csr" else sparse.csc_array
        matrix = build((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
        matrix.check_format(full_check=True)
    else:
        raise file_error(path, f"the sparse matrix is in {layout!r} form. Save it with .tocsr().")
    features = sparse.csr_array(matrix)
    features.sum_duplicates()
    others = {name: array for name, array in arrays.items() if name not in _SPARSE_PARTS}
    return {"features": features, **others}


def _sheet(path: StrPath, arrays: Mapping[str, Any]) -> Sheet:
    spare = dict(arrays)

    def take(names: tuple[str, ...]) -> Any:
        keys = {name_key(name): name for name in spare}
        return next((spare.pop(keys[name]) for name in names if name in keys), None)

    named = any(name_key(name) in (*_FEATURES, "id", "ids") for name in arrays)
    shapes = {(array.shape, array.dtype.kind) for array in arrays.values()}
    alike = len(arrays) > 2 and len(shapes) == 1  # A gene may well be called X or DATA.
    if alike or (not named and [array.ndim for array in arrays.values()] != [2]):
        return _keyed_by_id(path, arrays)
    ids, labels, matrix = take(_IDS), take(_LABELS), take(_FEATURES)
    label_names, feature_names = take(_LABEL_NAMES), take(_FEATURE_NAMES)
    if matrix is None:
        matrices = [name for name, array in spare.items() if array.ndim == 2]
        if len(matrices) != 1:
            cause = f"which of {listing(list(arrays))} holds the features? Name it 'features'."
            raise file_error(path, cause)
        matrix = spare.pop(matrices[0])
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or not matrix.shape[1]:
        found = f"the array has the shape {matrix.shape} and the type {matrix.dtype}"
        raise file_error(path, f"{found}. Features are a matrix of numbers, a row per instance.")
    size = matrix.shape[0]
    columns = _feature_columns(path, matrix, feature_names)
    name, id_values = ("ids", _texts(ids.reshape(-1))) if ids is not None else _ids_beside(path)
    if id_values is not None:
        _check_count(path, name, len(id_values), size, "rows")
        columns[:0] = _id_columns(name, id_values)
    if labels is not None:
        _check_count(path, "labels", len(labels), size, "rows")
        columns.append(fixed_column("labels", _labels(path, labels, label_names), "labels"))
    notes = tally("unused_arrays", f"{path}: did not use {{}} array[|s].", list(spare))
    return Sheet(path, size, columns, block=matrix, notes=notes)


def _feature_columns(path: StrPath, matrix: Matrix, names: NDArray | None) -> list[Column]:
    if names is None:
        return [fixed_column("features", matrix)]
    _check_count(path, "feature_names", len(names), matrix.shape[1], "columns")
    block = matrix.tocsc() if isinstance(matrix, sparse.csr_array) else matrix
    return [block_column(name, block, place) for place, name in enumerate(_texts(names))]


def _labels(path: StrPath, labels: NDArray, names: NDArray | None) -> Values:
    if labels.ndim == 1:
        return _texts(labels)
    if labels.dtype.kind in "SUO":
        return [_texts(row) for row in labels]
    if names is None:
        return labels
    _check_count(path, "label_names", len(names), labels.shape[1], "label columns")
    if not np.isin(labels, (0, 1)).all():
        raise file_error(path, "the matrix of labels holds other values than 0 and 1. Mend it.")
    texts = _texts(names)
    return [[texts[place] for place in np.flatnonzero(row)] for row in labels]


def _keyed_by_id(path: StrPath, arrays: Mapping[str, NDArray]) -> Sheet:
    if not arrays:
        raise file_error(path, "it holds no arrays. Check the program that wrote it.")
    first = next(iter(arrays.values()))
    for name, array in arrays.items():
        flat = array.ndim > 0 and array.size == array.shape[-1] == first.size
        if not flat or array.dtype.kind not in "fiub":
            raise file_error(
                path,
                f"{name!r} has the shape {array.shape} and the type {array.dtype}. Give a vector "
                "of one length under each id (average per-residue embeddings first), or a matrix "
                "named 'features' beside 'ids'.",
            )
    matrix = np.stack([array.reshape(-1) for array in arrays.values()])
    columns = [*_id_columns("keys", list(arrays)), fixed_column("features", matrix)]
    return Sheet(path, len(arrays), columns)


def _ids_beside(path: StrPath) -> tuple[str, list[str] | None]:
    """Find ``X_ids.npy`` for ``X_embeds.npy`` or ``X.npy``, also as text or gzipped."""
    stem = re.sub(r"(?i)(\.(?:np[yz]|h5|hdf5))?(\.gz)?$", "", Path(path).name, count=1)
    swapped = re.sub(r"(?i)embed(?:ding)?s?|(?<![a-z])(?:features|vectors|emb|x)$", "ids", stem)
    present = {entry.name.lower(): entry for entry in Path(path).parent.iterdir()}
    for base in (f"{stem}_ids", f"{stem}.ids", f"{stem}-ids", *([swapped] * (swapped != stem))):
        names = (f"{base}{suffix}{packed}" for suffix in _ID_SUFFIXES for packed in ("", ".gz"))
        if file := next((present[name.lower()] for name in names if name.lower() in present), None):
            return file.name, _read_id_file(file)
    return "", None


def _read_id_file(path: Path) -> list[str]:
    if sniff(path) is FileFormat.NPY:
        return _texts(_load_npy(path).reshape(-1))
    table = read_table(path, _IDS)
    named = table.find(*_IDS, *filter(None, headers.POSSIBLE_ID_NAMES))
    if table.separator == SPACES and re.search(r"\d", "".join(table.header)):
        named = None  # a FASTA header may well hold the word "protein"
    rows = table.rows(with_header=named is None, ragged=True)
    return [row.cells[named or 0].removeprefix(">") for row in rows]


def _id_columns(name: str, ids: list[str]) -> list[Column]:
    """Where the ids are whole FASTA headers, their first words come first."""
    words = [id_.removeprefix(">").partition(" ")[0] for id_ in ids]
    if (
        words == ids
        or len(set(words)) < len(words)
        or not all(re.search(r"[\d|]", w) for w in words)
    ):
        return [fixed_column(name, ids, "id")]
    return [fixed_column(name, words, "id"), fixed_column("headers", ids, "id")]


def _texts(array: NDArray) -> list[str]:
    return fixed_column("", cells_as_values(array.tolist())).texts() or []


def _check_count(path: StrPath, name: str, count: int, wanted: int, what: str) -> None:
    if count != wanted:
        cause = f"it has {wanted:,} {what}, and {name!r} has {count:,} entries."
        raise file_error(path, f"{cause} They must have been written together.")
