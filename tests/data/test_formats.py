"""One small data set in every format, and each format's own faults."""

import gzip
import json
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.io import arff

from hexlearn import HexlearnError, build_hex
from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled, load_targets, read_instances, read_label_sets
from hexlearn.io import limits

IDS = ["a", "b", "c"]
X = np.array([[0.5, 0.0], [0.0, -2.0], [3.0, 4.0]])
LABELS = [["dog"], ["cat", "dog"], ["cat"]]
RECORDS = [
    {"id": id_, "u": u, "v": v, "labels": labels}
    for id_, (u, v), labels in zip(IDS, X.tolist(), LABELS, strict=True)
]
VECTORS = [{"id": id_, "embedding": row} for id_, row in zip(IDS, X.tolist(), strict=True)]
MULAN = (
    "@relation r\n@attribute name string\n@attribute u real\n@attribute v real\n"
    "@attribute dog {0,1}\n@attribute cat {1,0}\n@data\n"
)


def json_lines(path, records=RECORDS):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def parquet(path, records=RECORDS):
    pyarrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(records), path)


def npy(path):
    with path.open("wb") as stream:
        np.save(stream, X.astype(np.float16))
    np.save(path.with_name("set_ids.npy"), IDS)


def npz(path, **arrays):
    with path.open("wb") as stream:
        np.savez(stream, **arrays)


def sparse_npz(path):
    with path.open("wb") as stream:
        sparse.save_npz(stream, sparse.coo_array(X))
    path.with_name("set_ids.txt").write_text("a\nb\nc\n")


def hdf5(path, **arrays):
    with pytest.importorskip("h5py").File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array


WITH_LABELS = {
    "jsonl": json_lines,
    "json": lambda path: path.write_text(json.dumps(RECORDS, indent=1)),
    "parquet": parquet,
    "dense arff": lambda path: path.write_text(MULAN + "a,.5,0,1,0\nb,0,-2,1,1\nc,3,4,0,1\n"),
    "sparse arff": lambda path: path.write_text(
        MULAN + "{0 a,1 .5,3 1,4 0}\n{0 b,2 -2,3 1}\n{0 c,1 3,2 4}\n"
    ),
    "npz": lambda path: npz(path, X=X, ids=IDS, y=[[1, 0], [1, 1], [0, 1]], classes=["dog", "cat"]),
}
WITHOUT_LABELS = {
    "jsonl vectors": lambda path: json_lines(path, VECTORS),
    "parquet vectors": lambda path: parquet(path, VECTORS),
    "npy": npy,
    "sparse npz": sparse_npz,
    "npz by id": lambda path: npz(path, **dict(zip(IDS, X, strict=True))),
    "hdf5 by id": lambda path: hdf5(path, **dict(zip(IDS, X, strict=True))),
    "hdf5 matrix": lambda path: hdf5(path, embeddings=X, ids=IDS),
}
FORMATS = WITH_LABELS | WITHOUT_LABELS


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_data(tmp_path, write, zoo, label_sets, form, packed):
    path = tmp_path / "set_embeds"
    FORMATS[form](path)
    if packed:
        path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    terms = write("terms.tsv", "c\tcat\nb\tdog\nz\tdog\nb\tcat\na\tdog\n")
    data = load_labelled([path], zoo, labels=terms if form in WITHOUT_LABELS else None)
    assert label_sets(data.ids, data.labels.true, zoo) == dict(
        zip(IDS, map(set, LABELS), strict=True)
    )
    like = Columns.fit(data.features)
    new = read_instances(path, like=like)
    assert new.ids == ("a", "b", "c")
    for features in (data.features, new.features):
        encoded = like.encode(features)
        assert sparse.issparse(encoded) == ("sparse" in form)
        assert sparse.csr_array(encoded).toarray().tolist() == X.tolist()


@pytest.mark.parametrize("form", FORMATS)
def test_damage_gives_a_clear_error_or_readable_data(tmp_path, form):
    path = tmp_path / "set_embeds"
    FORMATS[form](path)
    content, random = path.read_bytes(), np.random.default_rng(0)
    refused = 0
    for cut in random.integers(1, len(content), 20):
        flipped = content[:cut] + bytes([content[cut] ^ 0x21]) + content[cut + 1 :]
        # The HDF5 library itself does not promise to survive damage inside a file.
        for damaged in (content[:cut], *([] if "hdf5" in form else [flipped])):
            path.write_bytes(damaged)
            try:
                read_instances(path)
            except HexlearnError as error:
                assert "set_" in str(error)
                refused += 1
    assert refused >= 10


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return self.marker.touch, ()


@pytest.mark.parametrize("form", ["npy", "ids", "npz", "pickle"])
def test_nothing_is_unpickled(tmp_path, form):
    objects, path = np.array([Trap(tmp_path / "ran")] * 3), tmp_path / "set.npy"
    np.save(path, objects if form == "npy" else X)
    if form == "ids":
        np.save(tmp_path / "set_ids.npy", objects)
    elif form == "npz":
        npz(path, X=X, ids=objects)
    elif form == "pickle":
        objects.dump(path)
    with pytest.raises(HexlearnError, match="pickle"):
        read_instances(path)
    assert not (tmp_path / "ran").exists()


def test_arrays_are_never_joined_by_row(tmp_path, write, zoo):
    np.save(tmp_path / "set.npy", X)
    terms = write("terms.csv", "id,labels\n1,dog\n2,cat\n3,cat\n")
    assert read_instances(tmp_path / "set.npy").ids == ("1", "2", "3")
    with pytest.raises(HexlearnError, match="never by row"):
        load_labelled([tmp_path / "set.npy"], zoo, labels=terms)
    np.save(tmp_path / "set_ids.npy", [1, 2])
    with pytest.raises(HexlearnError, match=r"3 rows, and 'set_ids\.npy' has 2"):
        load_labelled([tmp_path / "set.npy"], zoo, labels=terms)


def test_declared_sizes_are_checked_before_reading(tmp_path, monkeypatch):
    with (tmp_path / "huge.npy").open("wb") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**4)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(HexlearnError, match="cut short of its shape"):
        read_instances(tmp_path / "huge.npy")
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    np.savez_compressed(tmp_path / "zeros.npz", X=np.zeros((1000, 1000)))
    with pytest.raises(HexlearnError, match="limit"):
        read_instances(tmp_path / "zeros.npz")


def test_hdf5_faults(tmp_path):
    h5py = pytest.importorskip("h5py")
    path = tmp_path / "set.h5"
    hdf5(tmp_path / "other.h5", X=X)
    hdf5(path, X=h5py.ExternalLink(str(tmp_path / "other.h5"), "X"))
    with pytest.raises(HexlearnError, match="only links"):
        read_instances(path)
    hdf5(path, P1=np.ones((5, 2)), P2=np.ones((7, 2)))
    with pytest.raises(HexlearnError, match="per-residue"):
        read_instances(path)
    with h5py.File(path, "w") as file:
        file.create_dataset("X", shape=(10**9, 10**3), dtype="f4", chunks=(10, 10))
    with pytest.raises(HexlearnError, match="limit"):
        read_instances(path)


def test_a_missing_library_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(HexlearnError, match="'parquet' extra"):
        read_instances(write("t.parquet", "PAR1\x15"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": 1}\n{"x": \n', "line 2: the JSON is cut short"),
        ('{"x": 1}\n{"x": ' + "[" * 5000 + "]" * 5000 + "}\n", "line 2: .*limit of 200"),
        ('{"x": [1, 2]}\n{"x": [3]}\n', "not numbers of one length"),
        (MULAN + "a,1,2,1\n", "line 8: the row has 4 values for 5"),
        (MULAN + "a,1,two,1,0\n", "line 8: 'two' .* not a number"),
        (MULAN + "a,1,2,1,7\n", "line 8: '7' .* declared values"),
        (MULAN + "{1 1,9 1}\n", "line 8: position 9"),
        (MULAN + "{1 1,2", "line 8: .*cut short"),
        (MULAN[:-6], "no @data"),
        ("@relation r\n@attribute c hierarchical a,a/b\n@data\na/c\n", "line 4: the label 'a/c'"),
        (">P1\nMK=V\n", "line 2: '=' cannot be part of a sequence"),
        ("[Term]\nid: A:1\n", "looks like an OBO ontology.*build-hex"),
        ("<html><body>Not found</body></html>", "looks like a web page"),
    ],
)
def test_faults_name_the_place(write, text, message):
    with pytest.raises(HexlearnError, match=message):
        read_instances(write("data", text))


def test_json_keys_in_another_letter_case_are_one_column(write):
    read = read_instances(write("t.jsonl", '{"id": "a", "size": 1}\n{"ID": "b", "Size": 2}\n'))
    assert (read.ids, read.features.numeric.tolist()) == (("a", "b"), [[1], [2]])


def test_clus_rows(cases, label_sets):
    path = cases / "same_name_two_parents.arff"
    graph = build_hex(path)
    data = load_labelled([path], graph)
    assert label_sets(data.ids, data.labels.true, graph) == {
        "1": {"home/tools/saw"},
        "2": {"yard/tools/rake"},
        "3": {"home", "yard/tools"},
    }
    encoded = Columns.fit(data.features).encode(data.features)
    np.testing.assert_equal(encoded, np.float32([[1.5, 0, 1], [np.nan, 1, 0], [0.2, 0, 0]]))


def test_a_mulan_file_may_be_given_as_labels(write):
    path = write("set.arff", MULAN + "a,.5,0,1,0\nb,0,-2,1,1\n")
    names = write("names.txt", '<labels><label name="cat"/></labels>')
    assert read_label_sets([path], labels=names).labels == ((), ("cat",))


def test_benchmark_features_agree_with_scipy(real_data, write):
    path = real_data / "hmc" / "spo_FUN" / "train.arff.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    flat = [line.rpartition(",")[0] if line[:1] not in "@" else line for line in lines]
    rows, _ = arff.loadarff(
        write("flat.arff", "\n".join(x for x in flat if "hierarchical" not in x))
    )
    features = read_instances(path).features
    np.testing.assert_equal(features.numeric.T, [rows[name] for name in features.numeric_names])
    assert len(features.categorical) == 3
    for name, column in features.categorical.items():
        assert column.tolist() == [value.decode().strip("?") for value in rows[name]]


def test_medical_stays_sparse_and_trusts_its_xml_over_its_relation(real_data):
    path = real_data / "mulan" / "medical-train.arff"
    graph = build_hex(path, exclusions="none")
    data = load_labelled([path], graph)
    assert sparse.issparse(data.features.numeric)
    assert (data.features.numeric.shape, data.labels.true.shape) == ((333, 1449), (333, 45))
    assert not any(name.startswith("Class-") for name in data.features.numeric_names)


def test_funcat_paths_match_the_real_scheme(real_data):
    graph = build_hex(real_data / "funcat" / "funcat-2.1_scheme", exclusions="none")
    data = load_targets([real_data / "hmc" / "cellcycle_FUN" / "train.arff.gz"], graph)
    assert (len(data.ids), data.labels.true.nnz) == (1628, 5264)


def test_text_sets_give_their_labels(real_data):
    path = real_data / "text" / "hallmarks" / "test.jsonl.gz"
    records = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    sets = read_label_sets([path])
    assert list(sets.ids) == [record["id"] for record in records]
    assert list(map(list, sets.labels)) == [record["labels"] for record in records]


def test_a_wide_sparse_file_is_never_made_dense(write, zoo):
    width, height = 20_000, 5_000
    header = "".join(f"@attribute w{place} numeric\n" for place in range(width))
    rows = "".join(f"{{{row} 2,{width} 1}}\n" for row in range(height))
    path = write("wide.arff", f"@relation r\n{header}@attribute dog {{0,1}}\n@data\n{rows}")
    numeric = load_labelled([path], zoo).features.numeric
    assert (numeric.shape, numeric.nnz) == ((height, width), height)
