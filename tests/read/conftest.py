from pathlib import Path

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in a temporary folder, exactly, and give its path."""

    def write(content, name="posts.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def real_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the folder of real data")
    return folder
