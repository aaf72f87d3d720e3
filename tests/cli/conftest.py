import shutil

import pytest
from click.testing import CliRunner

from hexlearn_cli.main import main


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "hexlearn-demo"
    result = CliRunner().invoke(main, ["demo", "-o", str(folder), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder, result


@pytest.fixture
def trained(demo_run, hexlearn, tmp_path):
    """The ``hexlearn`` fixture, in a copy of the demo's folder with both its models."""
    shutil.copytree(demo_run[0], tmp_path, dirs_exist_ok=True)
    return hexlearn
