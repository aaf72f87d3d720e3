"""The code that the first release's Python guide showed keeps working."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[1] / "stored" / "version-1" / "files" / "python.py.txt"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_code_of_the_released_python_guide_runs(example, tmp_path):
    shutil.copytree(example, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    code, names = GUIDE, {}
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
