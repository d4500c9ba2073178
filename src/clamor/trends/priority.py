"""How urgent each post is: what it says and what its topic says, how negative, how large, how fast and how far."""

import numpy as np
import polars as pl

from clamor.arrays import Flags, Floats, averager, numbered, softmax
from clamor.brand import Brand, Stage
from clamor.classify.learn import decide, learn
from clamor.posts import LEVELS

OWN_SHARE = 0.3  # of a post's content; the rest is its topic's

# What each sign adds to the logits of "mildly important" and "alert", against "unimportant".
WEIGHTS = {
    "base": (-0.5, -1.5),
    "newsworthy": (1.0, 0.3),
    "grave": (0.0, 0.5),
    "bad_news": (0.0, 1.0),
    "negative": (0.5, 1.0),
    "complaint": (1.0, 1.5),
    "size": (0.3, 0.4),
    "reach": (0.1, 0.1),
    "burst": (2.0, 3.0),
}


def signs_of(brand: Brand, posts: pl.DataFrame, alerts: pl.DataFrame, counted: Flags) -> pl.DataFrame:
    """A row for each post. Content is a blend of the post's own and its topic's mean."""
    voices, topic, sentiment = brand.voices, numbered(posts["topic"]), posts["sentiment"]
    bursting = posts["topic"].is_in(alerts["topic"].implode()).fill_null(False).to_numpy()
    priority = voices.encoded.logits("priority")
    of_voice = np.column_stack(
        [
            priority[:, 1] - priority[:, 0],
            priority[:, 2] - priority[:, 0],
            softmax(voices.encoded.logits("reputation"))[:, 0],
            softmax(voices.encoded.logits("complaint"))[:, 1],
        ]
    )
    of_voice[~voices.encoded.readable] = (0, -3, 0, 0)
    own = np.column_stack([of_voice[voices.of_post], sentiment.eq_missing("negative").to_numpy()])
    # A one-off is a topic to itself and its copies.
    group = np.unique(np.where(topic >= 0, topic, -1 - voices.of_post), return_inverse=True)[1]
    content = OWN_SHARE * own + (1 - OWN_SHARE) * (averager(group, group.max() + 1) @ own)[group]
    shares = brand.posts.select(pl.sum_horizontal("reposts", pl.col("likes") / 4).clip(0)).to_series().to_numpy()
    return pl.DataFrame(content, ["newsworthy", "grave", "bad_news", "complaint", "negative"]).with_columns(
        base=1.0,
        size=np.log1p(np.bincount(group, counted))[group],
        reach=np.log1p(np.bincount(voices.of_post, shares))[voices.of_post],
        burst=bursting.astype(float),
    )


def prior_from(signs: pl.DataFrame) -> Floats:
    """Each post's logits before any label is seen."""
    weights = np.array([(0, *weights) for weights in WEIGHTS.values()])
    logits: Floats = np.einsum("ij,jk->ik", signs.select(list(WEIGHTS)).to_numpy(), weights)
    return logits


def prioritise(brand: Brand, signs: pl.DataFrame, stage: Stage | None) -> pl.DataFrame:
    """`priority` and `priority_score`, with what a reason may cite. Another method's `stage` may choose the level."""
    probabilities, labels = learn(brand, "priority", prior_from(signs)), brand.labels["priority"]
    return signs.select(
        "bad_news",
        priority=labels.fill_null(stage(brand)) if stage else decide(brand, "priority", probabilities),
        alarm=probabilities[:, 2],
        labelled=labels.is_not_null(),
    ).with_columns(priority_score=score(pl.col("priority"), pl.col("alarm")))


def score(priority: pl.Expr, alarm: pl.Expr) -> pl.Expr:
    """A number from 0 to 1 that sorts by level, and within a level by the probability of being an alert."""
    level = priority.replace_strict(LEVELS["priority"], range(3), return_dtype=pl.Float64)
    return ((level + alarm.clip(1e-5, 1 - 1e-5)) / 3).round(6)
