"""Rows a second for CSV and nested JSON, at one size and at ten times that: `python benchmarks/reading.py`."""

import argparse
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from clamor.read import read_posts

WORDS = 'the my order envío tarde, never again great service 😡 refund "new" app @acme #fail atención hoy'.split()  # noqa: SIM905


def invent(rows: int) -> pl.DataFrame:
    """Posts of about 120 characters, with distinct ids and times."""
    chance = random.Random(0)
    number = pl.int_range(rows)
    return pl.DataFrame({"text": [" ".join(chance.choices(WORDS, k=20)) for _ in range(rows)]}).with_columns(
        id=(number * 7919 + 1524845621131235344).cast(pl.String),
        created_at=datetime(2024, 1, 1, tzinfo=UTC) + pl.duration(seconds=number * 7),
        author=pl.format("user{}", number % 5000),
        followers=number % 9000,
        likes=number % 40,
    )


def as_x_payloads(posts: pl.DataFrame, path: Path) -> None:
    posts.select(
        id_str="id",
        created_at=pl.col("created_at").dt.to_string("%a %b %d %H:%M:%S %z %Y"),
        full_text="text",
        favorite_count="likes",
        user=pl.struct(screen_name="author", followers_count="followers", description="text"),
        entities=pl.struct(hashtags=pl.concat_list(pl.struct(text=pl.lit("fail"), indices=pl.lit([3, 8])))),
    ).write_ndjson(path)


def as_unknown_records(posts: pl.DataFrame, path: Path) -> None:
    posts.select(
        "id",
        post=pl.struct(message="text", published="created_at", stats=pl.struct("likes")),
        user=pl.struct("followers", handle="author"),
    ).write_ndjson(path)


FORMATS: dict[str, tuple[str, Callable[[pl.DataFrame, Path], None]]] = {
    "CSV": ("posts.csv", pl.DataFrame.write_csv),
    "CSV without ids": ("posts.csv", lambda posts, path: posts.drop("id").write_csv(path)),
    "nested JSON from X": ("posts.jsonl", as_x_payloads),
    "nested JSON of unknown shape": ("posts.jsonl", as_unknown_records),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="the smaller size")
    rows = parser.parse_args().rows
    tables = [invent(rows), invent(10 * rows)]
    print(f"| Input | Rows a second, {rows:,} rows | Rows a second, {10 * rows:,} rows |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        for title, (name, write) in FORMATS.items():
            path, rates = Path(folder, name), []
            for posts in tables:
                write(posts, path)
                start = time.perf_counter()
                read = read_posts(path).posts.height
                rates.append(f"{read / (time.perf_counter() - start):,.0f}")
            print(f"| {title} | {' | '.join(rates)} |")


if __name__ == "__main__":
    main()
