"""Topics rolled up into themes, by meaning alone, so that both languages share them."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage

from clamor.arrays import Floats, Ints, averager, numbered, unit
from clamor.encode.model import load_model
from clamor.topics.known import Known
from clamor.topics.space import centred
from clamor.voices import Voices, wording
from clamor.words import split_words

FEWEST, MOST = 10, 24
TOPICS_PER_THEME = 8
UNREAD_THEME = "In other scripts"
ROUNDS = 6
SHAPING_TOPICS = 1000  # the largest topics shape the themes; Ward's method is quadratic in their number
BELONGS = 0.4  # the cosine from which a topic belongs to one of the user's themes


def group_topics(centres: Floats, sizes: Ints, given: int) -> Ints:
    """A theme for each topic or one-off, beside the `given` number of the user's own.

    Ward's method gives a start, and K-means then weighs in the topics' sizes.
    """
    topics = int((sizes > 1).sum())
    count = max(np.clip(topics // TOPICS_PER_THEME, FEWEST, MOST) - given, 3)
    shaping = np.argsort(-sizes, kind="stable")[: min(topics, SHAPING_TOPICS) or count]
    directions, weights = centres[shaping], np.sqrt(sizes[shaping], dtype=np.float32)
    if len(shaping) <= 1:
        return np.zeros(len(sizes), int)
    themes = fcluster(linkage(directions, "ward"), count, "maxclust")
    for _ in range(ROUNDS):
        middles = unit(((themes == np.unique(themes)[:, None]) * weights) @ directions)
        themes = (directions @ middles.T).argmax(1)
    return np.unique((centres @ middles.T).argmax(1), return_inverse=True)[1]


def nearest_themes(centres: Floats, known: Known) -> pl.Series:
    """For each topic or one-off, the theme of `known` topics that is most like it."""
    themes, weights = known.centred["theme"], np.sqrt(known.centred["voices"].to_numpy(), dtype=np.float32)
    names = themes.drop_nulls().unique().sort()
    middles = unit(averager(numbered(themes), len(names)) @ (unit(known.meanings) * weights[:, None]))
    nearest = np.einsum("ij,kj->ik", centres, middles).argmax(1)
    return names.append(pl.Series([UNREAD_THEME])).gather(np.where(centres.any(1), nearest, -1))


def match_themes(centres: Floats, examples: pl.DataFrame, voices: Voices) -> tuple[list[str], Ints]:
    """The names of the user's themes, and for each topic the one that it belongs to, or -1."""
    names = examples["theme"].unique().sort()
    examples = pl.concat([examples, pl.DataFrame({"text": names, "theme": names})]).sort("theme", "text")
    encoded = load_model().encode(split_words(examples.select(wording(pl.col("text"))).to_series()))
    middles = unit(averager(numbered(examples["theme"]), len(names)) @ centred(encoded, voices))
    nearness = centres @ middles.T
    return names.to_list(), np.where(nearness.max(1) >= BELONGS, nearness.argmax(1), -1)
