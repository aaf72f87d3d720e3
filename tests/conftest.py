import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hexlearn_cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

TESTS = Path(__file__).parent


@pytest.fixture(scope="session", autouse=True)
def _float32_on_every_processor():
    """Only some processors take bfloat16 by default. The tests of that ask for it."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("training.defaults", "nn.pretrained"):
            patch.setattr(f"hexlearn.{module}.prefers_bfloat16", lambda device: False)
        yield


@pytest.fixture(scope="session")
def cases():
    return TESTS / "cases"


@pytest.fixture(scope="session")
def example():
    return TESTS.parent / "ontologies" / "hexlearn_ontologies" / "example"


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("HEXLEARN_DATA", TESTS.parent.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set HEXLEARN_DATA to their folder")
    return folder.resolve()


@pytest.fixture
def hexlearn(tmp_path, monkeypatch):
    """Run a command in an empty directory. It must succeed, or with ``fails`` fail cleanly."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture(scope="session")
def pretrained():
    """Turn a Hub model's name into ``hf:NAME``. It skips only if the Hub's own client fails."""
    import huggingface_hub

    def encoder(name="sentence-transformers/all-MiniLM-L6-v2"):
        try:
            huggingface_hub.hf_hub_download(name, "model.safetensors")
        except huggingface_hub.errors.LocalEntryNotFoundError as error:
            pytest.skip(f"the Hugging Face Hub cannot be reached for {name}: {error}")
        return f"hf:{name}"

    return encoder
