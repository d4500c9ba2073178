import polars as pl
import pytest

import clamor


def test_the_first_sheet_covers_the_subjects(example, truth):
    sheet = clamor.suggest(example, count=20)
    assert sheet["text"].n_unique() == 20
    assert sheet.drop("topic").join(truth, on="id")["topic"].n_unique() >= 10
    assert sheet["sentiment"].is_null().all()
    assert not sheet["guess_priority"].has_nulls()
    assert "ZumbikaHelp" not in sheet["author"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_filled_sheet_is_labels_and_the_next_sheet_has_other_posts(example, tmp_path, suffix):
    from clamor.write import write_table

    first = clamor.suggest(example, count=12, out=tmp_path / f"first.{suffix}")
    filled = tmp_path / f"filled.{suffix}"
    write_table(first.with_columns(sentiment=pl.Series(["Neutral", "Positive"] * 6)), filled)
    posts = clamor.analyze(example, labels=filled).posts
    assert (
        first.select("id").join(posts, on="id", maintain_order="left")["sentiment"].to_list()
        == ["neutral", "positive"] * 6
    )
    assert set(clamor.suggest(example, count=12, labels=filled)["id"]).isdisjoint(first["id"])


def test_a_sheet_that_may_hold_work_is_not_overwritten(example, tmp_path):
    (tmp_path / "sheet.csv").write_text("hours of work")
    with pytest.raises(clamor.InputError, match="exists"):
        clamor.suggest(example, out=tmp_path / "sheet.csv")
    assert (tmp_path / "sheet.csv").read_text() == "hours of work"


def test_brands_take_turns_and_a_small_one_runs_out(example):
    posts = pl.concat([example, example.head(2).with_columns(brand=pl.lit("Rival"))])
    assert clamor.suggest(posts, count=6)["brand"].to_list() == ["Rival", "Zumbika"] * 2 + ["Zumbika"] * 2
