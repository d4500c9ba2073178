import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

import clamor
from benchmarks import kills
from benchmarks.synthetic import USUAL, posts
from clamor.workspace import edits


def command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "clamor", *arguments], stdout=subprocess.DEVNULL, **options)


def test_kills_at_random_moments_lose_and_double_nothing(tmp_path):
    crises, messages = kills.survive(tmp_path, 3)
    assert messages >= crises >= 1


@pytest.mark.parametrize("room", [1.05, 1.9], ids=["while storing", "while answering"])
def test_a_full_disk_is_one_message_and_loses_nothing(zumbika, tmp_path, room):
    resource = pytest.importorskip("resource")
    edits.label_post(zumbika, 1, {"sentiment": "positive"})
    posts(USUAL, 1500, datetime(2025, 7, 1, tzinfo=UTC), timedelta(days=9)).write_csv(path := tmp_path / "more.csv")
    limit = int((zumbika.folder / "clamor.db").stat().st_size * room)
    fill = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    with command("add", zumbika, path, stderr=subprocess.PIPE, text=True, **fill) as process:
        error = process.stderr.read()
    assert (process.returncode, error.count("\n")) == (2, 1), error
    assert "clamor.db" in error
    assert clamor.add(zumbika, path).new == (1500 if room < 1.5 else 0)
    found = clamor.report(zumbika).posts
    assert (len(found), found["id"].n_unique(), found["sentiment"][0]) == (1750, 1750, "positive")


def test_several_processes_can_add_watch_and_label_at_once(zumbika, tmp_path):
    batches = [posts(USUAL, 200, datetime(2025, 7, day, tzinfo=UTC), timedelta(days=1)) for day in (1, 2, 3)]
    paths = [tmp_path / "a.csv", tmp_path / "b.csv", zumbika.folder / "inbox/c.csv"]
    for batch, path in zip(batches, paths, strict=True):
        batch.write_csv(path)
    running = [
        command("add", zumbika, *paths[:2]),
        command("add", zumbika, *paths[1:]),
        command("watch", zumbika, "--once"),
    ]
    labelled = 0
    while any(process.poll() is None for process in running) and labelled < 100:
        edits.label_post(zumbika, labelled := labelled + 1, {"priority": "alert"})
        time.sleep(0.03)
    assert [process.wait() for process in running] == [0, 0, 0]
    found = clamor.report(zumbika).posts
    assert (len(found), found["id"].n_unique()) == (850, 850)
    assert (found["priority"].head(labelled) == "alert").all()
