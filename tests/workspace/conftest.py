import shutil
from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
import pytest

import clamor
from benchmarks import synthetic
from clamor.workspace.folder import Workspace


@pytest.fixture(scope="session")
def _zumbika(tmp_path_factory, example_path):
    folder = tmp_path_factory.mktemp("zumbika")
    clamor.init(folder, "Zumbika")
    clamor.add(folder, example_path)
    return folder


@pytest.fixture
def zumbika(_zumbika, tmp_path):
    """A workspace with the example's posts."""
    return Workspace(shutil.copytree(_zumbika, tmp_path / "zumbika"))


@pytest.fixture
def empty(tmp_path):
    clamor.init(tmp_path / "acme", "Acme")
    return Workspace(tmp_path / "acme")


@pytest.fixture
def hook():
    with synthetic.webhook() as server:
        yield server


class Monitored:
    """Acme's workspace, with three quiet days behind it that end at `start`."""

    def __init__(self, workspace, target):
        self.workspace, self.folder, self._files = workspace, workspace.folder, count()
        self.start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=20)
        self.set("to = []", f'to = ["{target}"]')
        clamor.add(workspace, synthetic.posts(synthetic.USUAL, 300, self.start - timedelta(days=3), timedelta(days=3)))

    def set(self, old, new):
        path = self.folder / "clamor.toml"
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    def crisis(self, count=20, hour=0, texts=synthetic.CRISIS):
        return synthetic.posts(texts, count, self.start + timedelta(hours=hour), timedelta(minutes=15))

    def drop(self, *posts):
        """What went wrong in a round of `watch` after these posts arrive."""
        pl.concat(posts, how="diagonal").write_csv(self.folder / f"inbox/{next(self._files)}.csv")
        return clamor.watch(self.folder, once=True)


@pytest.fixture
def acme(empty, hook, monkeypatch):
    monkeypatch.setattr("clamor.sources.folder.SETTLE_SECONDS", 0)
    return Monitored(empty, hook.url)
