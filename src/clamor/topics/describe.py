"""Groups of posts made into topics that a reader can use: an id, a name, a theme and typical posts."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from clamor.arrays import Flags, Floats, Ints, averager, numbered, unit
from clamor.brand import Brand
from clamor.topics.names import name_groups
from clamor.topics.space import centred
from clamor.topics.themes import group_topics, match_themes

VOICES_TO_NAME_TOPIC, VOICES_TO_NAME_THEME = 60, 300
WIDELY_SHARED = 30  # reposts
VOICES_PER_TOPIC_IN_THEME = 15
UNREAD_THEME = "In other scripts"


def describe_topics(
    brand: Brand, groups: pl.Series, counted: Flags, stories: Iterable[Ints], themes: pl.DataFrame | None
) -> pl.DataFrame:
    """Each post's `topic`, `topic_name`, `theme`, and how `typical` of its topic it is.

    `groups` is a topic stage's answer. Each of the `stories`, the posts of a burst, is sure to have a topic.
    `themes` holds examples of the user's own themes.
    """
    rows, brand = len(brand.posts), brand.for_topics
    counted = counted[: len(brand.posts)]
    of_post = _number(brand, groups.head(len(counted)), counted, stories)
    size = of_post.max(initial=-1) + 1
    voice, meaning = brand.voices.of_post, centred(brand.voices.encoded, brand.voices)
    speakers = _speakers(voice, of_post, counted)
    centres = unit(averager(of_post[speakers], size) @ meaning[voice[speakers]])

    given = brand.labels.select("topic", number=of_post).drop_nulls().unique("number", keep="first")
    names = _names(brand, speakers, of_post, VOICES_TO_NAME_TOPIC, given["topic"])
    table = pl.DataFrame({"number": np.arange(size), "name": pl.Series(names, dtype=pl.String)})
    table = table.join(given, on="number", how="left", maintain_order="left").select(
        topic=pl.coalesce("topic", _id_prefix(given["topic"]) + (pl.col("number") + 1).cast(pl.String)),
        topic_name=pl.coalesce("topic", "name"),
    )
    typical = np.zeros(len(voice), np.float32)
    for some in np.array_split(np.flatnonzero(of_post >= 0), 1 + len(voice) // 20_000):
        typical[some] = np.einsum("ij,ij->i", meaning[voice[some]], centres[of_post[some]])
    posts = table[pl.Series(of_post).replace(-1, None)] if size else table.clear(len(voice))
    theme = _themes(brand, of_post, centres, meaning, counted, themes)
    posts = posts.with_columns(theme=theme, typical=typical)
    return posts.vstack(posts.clear(rows - len(posts)))


def _number(brand: Brand, groups: pl.Series, counted: Flags, stories: Iterable[Ints]) -> Ints:
    """Topic numbers, the largest topic first, and -1 for a one-off.

    A single post is a topic if the user named it or called it an alert, or if it is widely shared.
    """
    labels = brand.labels
    keys = np.array(numbered(labels["topic"].fill_null(groups)))
    notable = (
        labels["topic"].is_not_null() | (labels["priority"] == "alert") | (brand.posts["reposts"] >= WIDELY_SHARED)
    )
    keys = np.where(keys < 0, len(keys) + np.arange(len(keys)), keys)
    keys[(np.bincount(keys)[keys] < 2) & ~notable.fill_null(False).to_numpy()] = -1
    for story in stories:
        taken = keys[story][keys[story] >= 0]
        keys[story[keys[story] < 0]] = np.bincount(taken).argmax() if len(taken) else keys.max() + 1
    distinct, first, places = np.unique(keys, return_index=True, return_inverse=True)
    order = np.lexsort((first, -np.bincount(places), -np.bincount(places, counted), distinct < 0))
    return np.where(keys < 0, -1, np.argsort(order)[places])


def _id_prefix(taken: pl.Series) -> str:
    """Our ids are T1, T2 and so on, unless the user's topics are called that."""
    prefix = "T"
    while taken.str.contains(rf"^{prefix}\d+$").any():
        prefix += "T"
    return prefix


def _speakers(voice: Ints, groups: Ints, counted: Flags) -> Ints:
    """One post for each voice in each group, shuffled. Posts that are set aside speak only where no others do."""
    speaks = (groups >= 0) & (counted | (np.bincount(groups + 1, counted)[groups + 1] == 0))
    rows = np.flatnonzero(speaks)
    firsts = np.unique(groups[rows] * (voice.max() + 1) + voice[rows], return_index=True)[1]
    turn = np.random.default_rng(0).permutation(voice.max() + 1)  # by voice, so that copies cannot change the order
    return rows[firsts][np.argsort(turn[voice[rows[firsts]]], kind="stable")]


def _few_of_each(posts: Ints, groups: Ints, most: int) -> Ints:
    table = pl.DataFrame({"post": posts, "group": groups[posts]})
    return table.filter(pl.int_range(pl.len()).over("group") < most)["post"].to_numpy()


def _names(brand: Brand, speakers: Ints, groups: Ints, most: int, taken: Iterable[str]) -> list[str]:
    if not len(speakers):
        return []
    posts = _few_of_each(speakers, groups, most)
    return name_groups(brand.voices, brand.voices.of_post[posts], groups[posts], np.bincount(groups[speakers]), taken)


def _themes(
    brand: Brand, of_post: Ints, centres: Floats, meaning: Floats, counted: Flags, examples: pl.DataFrame | None
) -> pl.Series:
    """Each post's theme by name. A one-off takes the nearest, and what the model cannot read has its own."""
    one_offs = np.flatnonzero(of_post < 0)
    item_of_post = of_post.copy()
    item_of_post[one_offs] = len(centres) + np.arange(len(one_offs))
    items = np.vstack([centres, meaning[brand.voices.of_post[one_offs]]])

    given, chosen = ([], np.full(len(items), -1)) if examples is None else match_themes(items, examples, brand.voices)
    found = np.full(len(items), -1)
    rest = np.flatnonzero((chosen < 0) & items.any(1))
    found[rest] = group_topics(items[rest], np.bincount(item_of_post)[rest], len(given))
    themes = found[item_of_post]
    # A few voices from each topic, so that one bot's template cannot name a whole theme.
    speakers = _few_of_each(_speakers(brand.voices.of_post, themes, counted), item_of_post, VOICES_PER_TOPIC_IN_THEME)
    names = _names(brand, speakers, themes, VOICES_TO_NAME_THEME, given)
    return pl.Series([*names, *given, UNREAD_THEME]).gather(
        np.where(chosen < 0, found, len(names) + chosen)[item_of_post]
    )
