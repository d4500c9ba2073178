"""One brand's posts with the user's labels on them: what every stage is given."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from clamor.posts import LABEL, POST, InputError
from clamor.voices import Voices, hear, wording

_GIVEN = {**LABEL, "whole_topic": pl.Boolean()}


@dataclass(frozen=True)
class Brand:
    """`posts` come in an order of their own (time, then id), so that the input's order cannot sway a result.

    `labels` has the columns of `LABEL`, row for row. Besides the columns of `POST`, posts have:

    - `wording`, which copies share;
    - `in_input`, false for a row that is only there to teach;
    - `whole_topic`, true where the labels are meant for every post of the topic;
    - `trust`, the weight of the labels in learning.
    """

    name: str
    posts: pl.DataFrame
    labels: pl.DataFrame
    advance: Callable[[float], None] = lambda share: None

    @cached_property
    def voices(self) -> Voices:
        """The distinct texts, read by the model. Worked out when a stage first asks."""
        return hear(self.posts["wording"], self.name, self.advance)

    def relabelled(self, labels: pl.DataFrame, trust: pl.Series) -> "Brand":
        """The same posts under other labels, without reading them again."""
        brand = replace(self, posts=self.posts.with_columns(trust=trust), labels=labels)
        vars(brand)["voices"] = self.voices
        return brand


# A stage answers one of the five questions for each of a brand's posts, in the type that `LABEL` gives. For topics,
# any string will do for a group, and null marks a one-off.
Stage = Callable[[Brand], pl.Series]
# A method is the stages that it has, by question.
Method = Mapping[str, Stage]


def split_brands(posts: pl.DataFrame, labels: pl.DataFrame | None = None) -> Iterator[Brand]:
    """Each brand on its own, by name. `labels` has `brand`, `id` and `text`, any of them null, and label columns."""
    posts = posts.select(POST.names()).with_columns(wording=wording(pl.col("text")), in_input=True, trust=1.0)
    if labels is None:
        table = posts.with_columns(pl.lit(None, kind).alias(name) for name, kind in _GIVEN.items())
    else:
        table = _with_labels(posts, labels)
    table = table.sort("brand", ~pl.col("in_input"), "created_at", "id", "text", nulls_last=True)
    for (name,), rows in table.partition_by("brand", as_dict=True).items():
        yield Brand(name, rows.drop(LABEL.names()), rows.select(LABEL.names()))


def _with_labels(posts: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Posts with their labels, then the labelled texts that are not among them."""
    labels = pl.concat([pl.DataFrame(schema={**POST, **_GIVEN}), labels], how="diagonal").select(*POST, *_GIVEN)
    labels = labels.filter(pl.any_horizontal(pl.col(LABEL.names()).is_not_null())).with_row_index("row")
    if labels.is_empty():
        raise InputError(f"The labels are all blank. Fill in at least one of: {', '.join(LABEL)}.")
    labels = _for_each_brand(labels.with_columns(wording=wording(pl.col("text"))), posts)

    # Ids such as 1, 2, 3 recur in every export, so an id counts only where the text, if given, agrees.
    by_id = labels.join(posts.select("brand", "id", posted="wording"), on=["brand", "id"]).filter(
        pl.col("wording").is_null() | (pl.col("wording") == pl.col("posted"))
    )
    by_text = labels.join(by_id, on="row", how="anti").drop_nulls("wording")
    in_input = by_text.join(posts, on=["brand", "wording"], how="semi")
    outside = by_text.join(in_input, on="row", how="anti")
    if by_id.is_empty() and by_text.is_empty():
        raise InputError(
            "No label belongs to these posts. A label needs a post's id, or a text; and if it names a brand, "
            f"one of: {', '.join(posts['brand'].unique().sort().head(20))}."
        )

    # A label holds for every copy of its text, unless the copy has one of its own.
    commonest = pl.col(*_GIVEN).drop_nulls().mode().sort().first()
    of_post = by_id.group_by("brand", "id").agg(commonest)
    of_copies = pl.concat([by_id.with_columns(wording="posted").drop("posted"), in_input])
    labelled = (
        posts.join(of_post, on=["brand", "id"], how="left")
        .join(of_copies.group_by("brand", "wording").agg(commonest), on=["brand", "wording"], how="left")
        .select(*posts.columns, *(pl.coalesce(name, f"{name}_right") for name in _GIVEN))
    )
    teaching = outside.with_columns(pl.col("id").fill_null(""), in_input=False, trust=1.0).select(labelled.columns)
    return pl.concat([labelled, teaching.sort(LABEL.names())])


def _for_each_brand(labels: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Labels under the input's spelling of their brand. One that names no brand is offered to all."""
    brands = posts.select(pl.col("brand").unique())
    folded = pl.col("brand").str.to_lowercase().alias("folded")
    named = labels.with_columns(folded).drop("brand").join(brands.with_columns(folded), on="folded")
    unnamed = labels.filter(pl.col("brand").is_null()).drop("brand").join(brands, how="cross")
    return pl.concat([named.select(labels.columns), unnamed.select(labels.columns)])
