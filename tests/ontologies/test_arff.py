import pytest

from hexlearn.errors import HexlearnError
from hexlearn_ontologies.arff import read_header, read_hierarchy


@pytest.fixture
def clus(tmp_path):
    def read(entries, *labels):
        rows = "".join(f"1,{label}\n" for label in labels)
        text = f"@relation r\n@attribute x real\n@attribute c hierarchical {entries}\n@data\n{rows}"
        (tmp_path / "c.arff").write_text(text)
        return edges(read_hierarchy(tmp_path / "c.arff"))

    return read


def edges(ontology):
    return {f"{edge.source}>{edge.target}" for edge in ontology.implications}


def test_same_name_under_two_parents(cases):
    ontology = read_hierarchy(cases / "same_name_two_parents.arff")
    assert len(ontology.terms) == 6
    assert edges(ontology) == {
        "home/tools>home",
        "home/tools/saw>home/tools",
        "yard/tools>yard",
        "yard/tools/rake>yard/tools",
    }


def test_edges_and_two_level_paths_are_told_apart(clus):
    assert clus("root/a,root/b,a/c,b/c", "c") == {"a>root", "b>root", "c>a", "c>b"}
    assert clus("top/a,top/b", "a@b") == {"a>top", "b>top"}
    assert clus("a/x,b/x", "a/x") == {"a/x>a", "b/x>b"}
    assert clus("1/1,1/2,2/1", "1") == {"1/1>1", "1/2>1", "2/1>2"}
    assert clus("a,a/x") == {"a/x>a"}
    assert clus("01,01.02,01.02.03") == {"01.02>01", "01.02.03>01.02"}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [("a//b", "empty step"), ("/".join("a" * 201), "limit"), ("", "no values")],
)
def test_bad_hierarchies(clus, entries, cause):
    with pytest.raises(HexlearnError, match=f"line 3: .*{cause}"):
        clus(entries)


def test_quotes_comments_and_sparse_rows(tmp_path):
    (tmp_path / "q.arff").write_text(
        "% remark\n@RELATION 'a b'\n@attribute 'long name' NUMERIC % remark\n"
        "@attribute kind{'a, b', c}\n@attribute\tnote string\n@DATA\n"
        "1, 'a, b', 'it\\'s 5%' % remark\n\n{1 c, 2 \"x, y\"}\n{}\n"
    )
    header = read_header(tmp_path / "q.arff")
    assert [entry.name for entry in header.attributes] == ["long name", "kind", "note"]
    assert header.attributes[1].values == ("a, b", "c")
    rows = [(7, ["1", "a, b", "it's 5%"]), (9, {1: "c", 2: "x, y"}), (10, {})]
    assert list(header.rows()) == rows


def test_mulan_and_meka_name_flat_labels(tmp_path):
    path = tmp_path / "set-train.arff"
    body = "@attribute a {0,1}\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n"
    path.write_text(f"@relation plain\n{body}")
    with pytest.raises(HexlearnError, match="which attributes are labels"):
        read_hierarchy(path)
    path.write_text(f"@relation 'set: -C -1'\n{body}")
    assert [term.id for term in read_hierarchy(path).terms] == ["c"]
    (tmp_path / "set.xml").write_text('<labels><label name="a"><label name="b"/></label></labels>')
    assert edges(read_hierarchy(path)) == {"b>a"}


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE labels [<!ENTITY e "a">]><labels><label name="&e;"/></labels>', "entities"),
        ("<labels>" + '<label name="a">' * 300, "limit"),
        ('<labels><label name="a">', "cut short"),
    ],
)
def test_bad_mulan_files(tmp_path, xml, cause):
    (tmp_path / "set.arff").write_text("@relation r\n@attribute a {0,1}\n@data\n")
    (tmp_path / "set.xml").write_text(xml)
    with pytest.raises(HexlearnError, match=rf"set\.xml, line 1: .*{cause}"):
        read_hierarchy(tmp_path / "set.arff")


@pytest.mark.parametrize(
    ("name", "labels", "implications"),
    [("cellcycle_FUN", 499, 481), ("cellcycle_GO", 4126, 5827), ("diatoms", 398, 313)],
)
def test_benchmark_hierarchies(real_data, name, labels, implications):
    ontology = read_hierarchy(real_data / "hmc" / name / "train.arff.gz")
    assert (len(ontology.terms), len(ontology.implications)) == (labels, implications)
