"""What an installed hexlearn is made of."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from hexlearn.errors import missing_extra

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "hexlearn", ROOT / "cli/hexlearn_cli", ROOT / "ontologies/hexlearn_ontologies"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_a_wheel_built_from_the_sdist_holds_the_packages_whole_and_nothing_else(tmp_path):
    # A copy, so that no stale list of files in the checkout can hide one that is not declared.
    source, ignored = tmp_path / "source", shutil.ignore_patterns("__pycache__", ".*")
    expected = set()
    for package in PACKAGES:
        copy = shutil.copytree(package, source / package.relative_to(ROOT), ignore=ignored)
        files = filter(Path.is_file, copy.rglob("*"))
        expected |= {file.relative_to(copy.parent).as_posix() for file in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)

    command = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        metadata = f"hexlearn-{PROJECT['version']}.dist-info/"
        assert {name for name in wheel.namelist() if not name.startswith(metadata)} == expected
        assert b"MIT License" in wheel.read(f"{metadata}licenses/LICENSE")
        assert b"hexlearn = hexlearn_cli.main:main" in wheel.read(f"{metadata}entry_points.txt")


def test_whatever_the_packages_import_is_a_declared_requirement():
    imported = set()
    for file in (file for package in PACKAGES for file in package.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, *(package.name for package in PACKAGES)}
    homes = packages_distributions()
    used = {_normal(homes[name][0]) for name in imported}

    extras = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"]
    lines = [line for lines in (PROJECT["dependencies"], *extras) for line in lines]
    assert used <= {_normal(re.match(r"[\w.-]+", line)[0]) for line in lines}


@pytest.mark.parametrize("extra", sorted(set(PROJECT["optional-dependencies"]) - {"dev"}))
def test_a_missing_extra_gives_a_command_that_works_in_any_folder(extra):
    words = shlex.split(str(missing_extra(extra, "This")).partition("Install it with: ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert sorted(words[4:]) == sorted(PROJECT["optional-dependencies"][extra])


def test_the_changelog_opens_with_this_version():
    versions = re.findall(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))
    assert versions[0] == PROJECT["version"]


def _normal(name):
    return name.lower().replace("_", "-")
