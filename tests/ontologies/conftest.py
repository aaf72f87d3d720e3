import pytest

from hexlearn import build_hex


@pytest.fixture
def build(tmp_path):
    """Build a graph from a file with this content, under a name that gives nothing away."""

    def run(content, **options):
        path = tmp_path / "source"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return build_hex(path, **options)

    return run
