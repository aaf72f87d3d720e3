import shutil

import numpy as np
import pandas
import pytest
from click.testing import CliRunner

from cafa_oracle import write_ontology
from hexlearn import build_hex
from hexlearn_cli.main import main


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """A model of three aspects of GO, whose labels follow from noisy columns."""
    folder, random = tmp_path_factory.mktemp("predicting"), np.random.default_rng(0)
    write_ontology(folder / "go.obo", random, size=5)
    graph = build_hex(folder / "go.obo", exclusions="none")
    graph.save(folder / "hex.json")
    terms = np.array([label for label in graph.labels if label.startswith("GO:99")]).reshape(3, 5)
    for name, count in (("train", 400), ("test", 60)):
        picks = random.integers(0, 5, (count, 3))
        values = np.eye(5)[picks].reshape(count, 15) + random.normal(0, 0.3, (count, 15))
        table = pandas.DataFrame(values.round(3), columns=[f"f{n}" for n in range(15)])
        table.insert(0, "id", [f"{name}{row}" for row in range(count)])
        table["labels"] = [";".join(terms[range(3), row]) for row in picks]
        table.to_csv(folder / f"{name}.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "quick.toml").write_text("members = 1\nhidden_width = 32\nlearning_rate = 0.02\n")
        command = "train --data train.csv --epochs 15 --dim 16 --config quick.toml"
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def run(folder, hexlearn, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return hexlearn
