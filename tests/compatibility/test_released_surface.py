"""A program that was written against the first release keeps working."""

import shutil
from contextlib import chdir

import pytest

import surface

RELEASED = surface.released()
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_takes_all_that_it_took_and_needs_no_more(command):
    released, present = RELEASED["commands"][command], surface.commands()[command]
    assert released.keys() <= present.keys()
    for spelling, was in released.items():
        now = present[spelling]
        assert (now["default"], now["flag"]) == (was["default"], was["flag"]), spelling
        assert now["repeatable"] >= was["repeatable"], spelling
        assert not now["choices"] or set(was["choices"]) <= set(now["choices"]), spelling
        assert was["choices"] or not now["choices"], spelling
    required = [{key for key in each if each[key]["required"]} for each in (present, released)]
    assert required[0] <= required[1]


@pytest.mark.parametrize("module", RELEASED["all"])
def test_a_module_exports_all_that_it_did(module):
    assert set(RELEASED["all"][module]) <= set(surface.find(module).__all__)


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_public_name_takes_the_same_calls(name):
    value, released = surface.find(name), RELEASED["names"][name]
    if released is None:
        return
    present = surface.signature(value)
    by_position = [each for each in released if each[1] != "KEYWORD_ONLY"]
    assert [each[:2] for each in present[: len(by_position)]] == [each[:2] for each in by_position]
    was, now = ({key: default for key, _, default in each} for each in (released, present))
    for key, default in was.items():
        # None leaves the choice to hexlearn, which then makes the documented one.
        assert now[key] in (default, "None") or default == "required", key
    needed = {
        key for key, kind, default in present if default == "required" and kind not in VARIADIC
    }
    assert needed <= {key for key in was if was[key] == "required"}


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    for name in ("pets.obo", "pets.csv", "reviewed.tsv"):
        shutil.copy(surface.STORED / "files" / name, folder)
    with chdir(folder):
        return folder, {line: surface.run(line) for line in surface.RUNS}


@pytest.mark.parametrize("line", surface.RUNS)
def test_json_output_keeps_its_keys(chain, line):
    assert list(surface.lost_keys(RELEASED["json"][line], chain[1][line])) == []


@pytest.mark.parametrize("table", surface.TABLES)
def test_new_columns_follow_the_released_ones(chain, table):
    released = RELEASED["headers"][table]
    assert surface.header(chain[0] / table)[: len(released)] == released


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_code_of_the_released_python_guide_runs(example, tmp_path):
    shutil.copytree(example, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    code, names = surface.STORED / "files" / "python.py.txt", {}
    with chdir(tmp_path):
        exec(compile(code.read_text("utf-8"), code.name, "exec"), names)
    clf, labels = names["clf"], len(names["graph"].labels)
    assert names["scores"].shape == (len(names["X_test"]), labels)
    assert names["predicted"].shape == (len(names["X"]), labels)
    assert clf.score(names["X_test"], names["y_test"]) > 0.6
    for name in [
        "classes_",
        "graph_",
        "settings_",
        "notes_",
        "n_features_in_",
        "feature_names_in_",
    ]:
        assert hasattr(clf, name), name
