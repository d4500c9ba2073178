"""Tables from tools whose columns need more than a new name."""

from dataclasses import replace

import polars as pl

from clamor.read.table import Table

_STATUS = r"^https?://(?:\w+\.)?(?:twitter|x)\.com/\w+/status/([0-9]+)"


def _cell(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.String)


# The columns that give a tool away, and our columns from its.
_EXPORTERS: list[tuple[set[str], dict[str, pl.Expr]]] = [
    (  # twarc-csv spells line breaks out, and its `source` is the writer's app
        {"id", "text", "author.username", "referenced_tweets.replied_to.id"},
        {
            "text": _cell("text").str.replace_all("\\n", "\n", literal=True),
            "source": pl.lit("x"),
            "reply_to": _cell("referenced_tweets.replied_to.id"),
            "url": pl.format("https://x.com/{}/status/{}", _cell("author.username"), _cell("id")),
        },
    ),
    (  # Talkwalker has no ids, and its `parent_url` is also the original of a repost
        {"url", "parent_url", "title", "content", "source_type", "extra_author_attributes.short_name"},
        {
            "id": pl.coalesce(_cell("url").str.extract(_STATUS), _cell("url")),
            "text": pl.coalesce(_cell("content"), _cell("title")),
            "source": _cell("source_type").str.extract(r"([A-Za-z]+)$").str.to_lowercase().replace("twitter", "x"),
            "author": pl.coalesce(
                pl.col(r"^extra_author_attributes\.short_name$"), pl.col(r"^extra_author_attributes\.name$")
            ),
            "followers": pl.max_horizontal(
                pl.col(r"^source_extended_attributes\..*_followers$").cast(pl.Int64, strict=False)
            ),
            "reposts": pl.max_horizontal(
                pl.col(r"^article_extended_attributes\..*_(?:retweets|shares)$").cast(pl.Int64, strict=False)
            ),
            "likes": pl.max_horizontal(pl.col(r"^article_extended_attributes\..*_likes$").cast(pl.Int64, strict=False)),
            "reply_to": pl.when(_cell("parent_url") != _cell("url"), ~_cell("content").str.starts_with("RT @")).then(
                pl.coalesce(_cell("parent_url").str.extract(_STATUS), _cell("parent_url"))
            ),
        },
    ),
    (  # Meltwater
        {"Headline", "Opening Text", "Hit Sentence"},
        {"text": pl.coalesce(_cell("Hit Sentence"), _cell("Opening Text"), _cell("Headline"))},
    ),
    (  # Reddit's submissions, as scrapers flatten them
        {"title", "selftext"},
        {"text": pl.concat_str(_cell("title"), _cell("selftext"), separator="\n\n", ignore_nulls=True)},
    ),
]


def with_our_columns(table: Table) -> Table:
    """The table with our columns worked out, if it is from one of these tools and has not been through here before."""
    for marks, columns in _EXPORTERS:
        if marks <= set(table.columns) and not {"brand", "text", "reply_to"} <= set(table.columns):
            rows = table.rows
            for name, column in columns.items():
                if name in ("text", "source") or name not in table.columns:
                    try:
                        rows = rows.with_columns(table.rows.with_columns(column.alias(name))[name])
                    except pl.exceptions.PolarsError:
                        continue  # the user left the columns for this one out of the export
            return replace(table, rows=rows)
    return table
