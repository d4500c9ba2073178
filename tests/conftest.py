from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings

import clamor

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def example_path():
    return ROOT / "examples/zumbika.csv"


@pytest.fixture(scope="session")
def example(example_path):
    """The synthetic posts that ship with the project."""
    return pl.read_csv(example_path, schema_overrides={"id": pl.String, "reply_to": pl.String}, try_parse_dates=True)


@pytest.fixture(scope="session")
def truth():
    """What each of the example's posts was written to be."""
    return pl.read_csv(ROOT / "examples/zumbika_labels.csv", schema_overrides={"id": pl.String})


@pytest.fixture(scope="session")
def analysis(example_path):
    return clamor.analyze(example_path)


@pytest.fixture(scope="session")
def answers():
    """Texts to their rows of the table of posts."""
    return lambda *texts, **options: clamor.analyze(pl.DataFrame({"text": texts}), **options).posts


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder
