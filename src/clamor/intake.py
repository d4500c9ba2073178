"""From the user's files to brands that are ready for the pipeline, for every command that starts there."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from clamor.brand import Brand, split_brands
from clamor.posts import NO_BRAND, InputError
from clamor.read import Reading, ReadOptions, Sources, name_entities, one_spelling, read_labels, read_posts

Progress = Callable[[str, float], None]  # is told the current step, and the share of the work that is done
ENCODING_SHARE = 0.6  # of a brand's time, roughly


def take_in(
    sources: Sources, labels: Sources | None, options: ReadOptions, progress: Progress
) -> tuple[Reading, list[Brand]]:
    progress("Reading", 0)
    reading = read_posts(sources, options)
    if (reading.posts["brand"] == NO_BRAND).all():
        reading.notes.append("No brand is named. With --brand NAME, Clamor can tell its own accounts and its name.")
    given = None if labels is None else name_entities(read_labels(labels, options), reading.posts)
    if given is not None and "topic" in given.columns:
        given = given.with_columns(one_spelling(given["topic"]))
    return reading, list(split_brands(reading.posts, given, reading.notes.append))


def read_themes(sources: Sources) -> pl.DataFrame:
    """The user's own themes: a row for each example post, with its `theme` and `text`."""
    reading = read_posts(sources)
    examples = reading.posts
    # The reader keeps a column that is named like an answer under this prefix.
    named = [name for name in examples.columns if name.lower() == "input_theme"]
    themes = examples.select("text", theme=pl.col(named[0]).cast(pl.String).str.strip_chars()) if named else None
    if themes is None or len(reading.rejects) or themes["theme"].fill_null("").eq("").any():
        raise InputError("--themes needs two columns, filled in on every row: theme, and the text of an example post.")
    return themes


def each_brand(brands: list[Brand], progress: Progress) -> Iterator[Brand]:
    """The brands in turn, telling `progress` of them. Each is a copy, so its vectors are let go when its turn ends."""
    total, done = sum(len(brand.posts) for brand in brands), 0.0

    def advance(share: float) -> None:
        nonlocal done
        done += share * len(brand.posts) / total
        progress(f"Analysing {brand.name}", min(done, 1))

    for brand in brands:
        advance(0)
        yield replace(brand, advance=lambda share: advance(share * ENCODING_SHARE))
        advance(1 - ENCODING_SHARE)
