"""One brand's posts with the user's labels on them: what every stage is given."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from clamor.labels import GIVEN, match_labels, with_labels
from clamor.posts import LABEL, POST
from clamor.voices import Voices, hear, wording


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

    @cached_property
    def for_topics(self) -> "Brand":
        """Without the last rows, which are only there to teach and have no topic: they must not shape any."""
        size = int((self.posts["in_input"] | self.labels["topic"].is_not_null()).sum())
        brand = replace(self, posts=self.posts.head(size), labels=self.labels.head(size))
        vars(brand)["voices"] = self.voices if size == len(self.posts) else self.voices.of_first(size)
        return brand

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


def split_brands(
    posts: pl.DataFrame, labels: pl.DataFrame | None = None, tell: Callable[[str], None] = lambda note: None
) -> Iterator[Brand]:
    """Each brand on its own, by name. `tell` is given a sentence on what became of the labels."""
    posts = posts.select(*POST).with_columns(wording=wording(pl.col("text")), in_input=True, trust=1.0)
    if labels is None:
        table = posts.with_columns(pl.lit(None, kind).alias(name) for name, kind in GIVEN.items())
    else:
        matches = match_labels(posts, labels)
        tell(matches.note())
        table = with_labels(posts, matches)
    teaches = ~pl.col("in_input")
    table = table.sort(
        "brand",
        teaches,
        teaches & pl.col("topic").is_null(),
        "created_at",
        "id",
        "text",
        nulls_last=True,
        maintain_order=True,
    )
    for (name,), rows in table.partition_by("brand", as_dict=True).items():
        yield Brand(name, rows.drop(*LABEL), rows.select(*LABEL))
