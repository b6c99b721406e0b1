import pytest

from costscout.bundles.bundle import open_bundle


@pytest.fixture
def write(tmp_path):
    """Writes files, given as text or bytes by path, into one folder and returns it."""
    root = tmp_path / "harbour"
    root.mkdir()

    def write(files):
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write


@pytest.fixture
def make(write):
    return lambda files: open_bundle(write(files))
