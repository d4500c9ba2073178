import gzip

import polars as pl
import pytest

from clamor.posts import NO_BRAND
from clamor.read.identity import id_for_text
from clamor.sources import SourceError, folder, sources_from

ROWS = "text,shop\nthe parcel came late,north\nthe box was broken,south\n"


@pytest.fixture
def source(tmp_path):
    return sources_from([{"kind": "folder", "path": "."}], tmp_path)[0]


def test_a_file_dropped_just_now_is_read_once_and_left_in_place(source, tmp_path, poll, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0.05)
    (tmp_path / "a.csv").write_text(ROWS)
    first = poll(source)
    assert first.posts.select("brand", "shop").rows() == [(NO_BRAND, "north"), (NO_BRAND, "south")]
    assert not first.notes
    assert not poll(source, first).batches
    assert [path.read_text() for path in tmp_path.iterdir()] == [ROWS]


def test_half_a_row_is_replaced_when_the_rest_arrives(source, tmp_path, poll):
    (tmp_path / "a.txt").write_text("the parcel came late\nthe box was")
    first = poll(source)
    (tmp_path / "a.txt").write_text("the parcel came late\nthe box was broken\n")
    second = poll(source, first)
    posts = pl.DataFrame(list((first.by_id | second.by_id).values()))
    stored = posts.filter(~id_for_text(posts["id"], posts["text"]).is_in(list(second.deleted)))
    assert sorted(stored["text"]) == ["the box was broken", "the parcel came late"]


def test_a_new_file_under_an_old_name_deletes_nothing(source, tmp_path, poll):
    (tmp_path / "a.txt").write_text("the parcel came late")
    first = poll(source)
    (tmp_path / "a.txt").write_text("this is what people said on the next day")
    second = poll(source, first)
    assert (len(second.ids), second.deleted) == (1, set())


def test_a_bad_file_is_reported_once_blocks_no_other_and_is_read_when_mended(source, tmp_path, poll):
    packed = gzip.compress(ROWS.encode())
    (tmp_path / "a.csv.gz").write_bytes(packed[:30])
    (tmp_path / "b.txt").write_text("all is well\n")
    (tmp_path / "c.pdf").write_text("%PDF")
    (tmp_path / "d.csv.part").write_text(ROWS)
    first = poll(source)
    assert len(first.ids) == 1
    assert [("a.csv.gz" in note, "c.pdf" in note) for note in first.notes] == [(True, False), (False, True)]
    assert not poll(source, first).batches
    (tmp_path / "a.csv.gz").write_bytes(packed)
    assert len(poll(source, first).ids) == 2


def test_a_file_that_failed_is_read_again_under_new_settings(source, tmp_path, poll):
    (tmp_path / "a.csv").write_text("date,text\n01/02/2024,the parcel came late\n")
    first = poll(source)
    assert not first.ids
    (mended,) = sources_from([{"kind": "folder", "path": ".", "dates": "day-first"}], tmp_path)
    assert poll(mended, first).posts["created_at"][0].month == 2


def test_a_missing_folder_is_a_failure(tmp_path, poll):
    with pytest.raises(SourceError, match="inbox cannot be read"):
        poll(sources_from([{"kind": "folder"}], tmp_path)[0])
