"""Every command follows one rule for the file that it writes."""

import os
import shutil
import stat
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hexlearn import HexClassifier, HexlearnError
from hexlearn.io.outputs import RECORD, Output, atomic_text
from hexlearn_cli.main import main

FILES = Path(__file__).parents[1] / "stored" / "version-1" / "files"
QUICK = "--epochs 1 --dim 4"
# A command, the ending of its output, and one of its inputs.
COMMANDS = {
    "build-hex": ("build-hex pets.obo", ".json", "pets.obo"),
    "check": ("check --data pets.csv", ".tsv", "pets.csv"),
    "export": ("export", ".obo", "hex.json"),
    "predict": ("predict pets.csv", ".tsv", "pets.csv"),
    "infer-relations": ("infer-relations --decisions reviewed.tsv --top 3", ".tsv", "reviewed.tsv"),
    "report": ("report --top 0 --test pets.csv", ".html", "pets.csv"),
    "tune": (f"tune --data pets.csv --trials 1 {QUICK}", ".toml", "pets.csv"),
}
every_command = pytest.mark.parametrize(
    ("line", "ending", "source"), COMMANDS.values(), ids=COMMANDS
)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    shutil.copytree(FILES, folder, dirs_exist_ok=True)
    with chdir(folder):
        assert CliRunner().invoke(main, f"train --data pets.csv {QUICK}").exit_code == 0
    return folder


@pytest.fixture
def run(prepared, hexlearn, tmp_path):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    return lambda line, **options: hexlearn(*line.split(), **options)


def copies():
    return {path.name: path.read_bytes() for path in Path().glob("out.*-*")}


@every_command
def test_anothers_file_is_kept_its_own_is_replaced_and_the_mode_stays(run, line, ending, source):
    (file := Path(f"out{ending}")).write_text("my own work\n")
    file.chmod(0o640)
    message = run(f"{line} -o {file}").output
    ((name, content),) = copies().items()
    assert content == b"my own work\n" != file.read_bytes() and f"kept as {name}" in message
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o640
    assert "kept as" not in run(f"{line} -o {file}").output
    assert len(copies()) == 1


@every_command
def test_an_input_a_file_in_a_model_and_another_format_are_refused(run, line, ending, source):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    Path("link").symlink_to("model")
    for output, words in (
        (f"./{source}", "input|does not fit|web page"),
        ("model/hex.json", "inside the model|does not fit|web page"),
        (f"link/new{ending}", "inside the model"),
        ("out.xlsx", "does not write|does not fit|web page"),
    ):
        message = run(f"{line} -o {output}", fails=True).stderr
        assert any(each in message for each in words.split("|")), message
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


@every_command
def test_a_dash_is_standard_output(run, line, ending, source):
    result = run(f"{line} -o -")
    start = {".json": '{"format"', ".html": "<!", ".toml": ""}.get(ending, "")
    assert result.stdout.startswith(start) and "Next:" not in result.stdout
    assert "\t" in result.stdout.partition("\n")[0] or ending not in (".tsv", ".obo")
    assert not Path("-").exists()
    assert "standard output" in run(f"{line} -o - --json", fails=True).stderr


def test_one_commands_output_is_not_anothers_and_each_edit_gets_the_next_number(run):
    run("infer-relations --top 3 -o out.tsv")
    listed = Path("out.tsv").read_bytes()
    run("predict pets.csv -o out.tsv")
    with Path("out.tsv").open("a") as stream:
        stream.write("a remark\n")
    run("predict pets.csv -o out.tsv")
    assert copies()["out.kept-1.tsv"] == listed
    assert copies()["out.kept-2.tsv"].endswith(b"a remark\n")


def test_a_model_is_no_place_for_another_and_keeps_its_modes(run):
    train = f"train --data pets.csv {QUICK} -o"
    assert "inside the model" in run(f"{train} model/inner", fails=True).stderr
    assert "standard output" in run(f"{train} -", fails=True).stderr
    Path("model").chmod(0o700)
    run(f"{train} model")
    assert os.name == "nt" or stat.S_IMODE(Path("model").stat().st_mode) == 0o700


def test_export_writes_a_models_labels_and_its_graph(run):
    run("export --model model -o labels.npz")
    clf, arrays = HexClassifier.load("model"), np.load("labels.npz")
    assert arrays["ids"].tolist() == list(clf.classes_) and arrays["names"][0] == "pet"
    assert arrays["directions"].shape == (len(clf.classes_), 4)
    assert arrays["offsets"].shape == arrays["support"].shape == clf.classes_.shape
    np.testing.assert_allclose(np.linalg.norm(arrays["directions"], axis=1), 1, atol=1e-5)
    assert run("export --model model -o -").stdout == run("export -o -").stdout
    assert "only --model" in run("export --hex hex.json -o labels.npz", fails=True).stderr


def write(path, text, fails=False):
    output = Output(path, "test")
    with output.replacing(), atomic_text(path) as stream:
        stream.write(text)
        if fails:
            raise HexlearnError("stopped")
    return output.notes


def test_a_failure_or_the_same_bytes_leave_no_copy_and_a_damaged_record_is_harmless(tmp_path):
    (file := tmp_path / "a[1].tsv").write_text("mine")
    with pytest.raises(HexlearnError, match="stopped"):
        write(file, "new", fails=True)
    assert list(tmp_path.iterdir()) == [file] and write(file, "mine") == []
    (tmp_path / RECORD).write_text("[1")
    (tmp_path / "a[1].kept-7.tsv").write_text("older")
    assert len(write(file, "new")) == 1
    texts = [(tmp_path / f"a[1]{end}.tsv").read_text() for end in ("", ".kept-7", ".kept-8")]
    assert texts == ["new", "older", "mine"]
