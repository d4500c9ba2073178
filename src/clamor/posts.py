"""The table of posts, and the words for the five answers about each."""

import polars as pl

TIME = pl.Datetime("us", "UTC")

# What comes from the input. `brand`, `id` and `text` are never null, and (`brand`, `id`) is unique.
POST = pl.Schema(
    {
        "brand": pl.String(),
        "id": pl.String(),
        "created_at": TIME,
        "source": pl.String(),
        "author": pl.String(),
        "followers": pl.Int64(),
        "lang": pl.String(),
        "text": pl.String(),
        "reposts": pl.Int64(),
        "likes": pl.Int64(),
        "reply_to": pl.String(),
        "url": pl.String(),
    }
)

# The five questions. A null in a table of labels means "not labelled".
LABEL = pl.Schema(
    {
        "relevant": pl.Boolean(),
        "promo": pl.Boolean(),
        "sentiment": pl.String(),
        "topic": pl.String(),
        "priority": pl.String(),
    }
)

IS_LABELLED = pl.any_horizontal(pl.col(*LABEL).is_not_null())

# What an analysis adds to a post.
ANSWER = pl.Schema(
    {
        "own": pl.Boolean(),
        "relevant": pl.Boolean(),
        "promo": pl.Boolean(),
        "sentiment": pl.String(),
        "topic": pl.String(),
        "topic_name": pl.String(),
        "theme": pl.String(),
        "priority": pl.String(),
        "priority_score": pl.Float64(),
    }
)

# Each ordered label's levels, lowest first.
LEVELS: dict[str, tuple[bool, ...] | tuple[str, ...]] = {
    "relevant": (False, True),
    "promo": (False, True),
    "sentiment": ("negative", "neutral", "positive"),
    "priority": ("unimportant", "mildly_important", "alert"),
}

# The brand of posts that name none, when the user names none either.
NO_BRAND = "brand"


class InputError(ValueError):
    """Input that the user must fix. The message names the file, the place and the cause."""
