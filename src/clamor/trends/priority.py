"""How urgent each post is: what it says and what its topic says, how negative, how large, how fast and how far."""

import numpy as np
import polars as pl

from clamor.arrays import Flags, Floats, Ints, averager, numbered, softmax
from clamor.brand import Brand, Stage
from clamor.classify.learn import decide, learn
from clamor.posts import LEVELS

OWN_SHARE = 0.35  # of a post's content; the rest is its topic's

# What each sign adds to the logits of "mildly important" and "alert", against "unimportant". The first six are
# rounded from a logistic regression on RepLab's fit brands. It has few complaints, shares or bursts, so those are set
# by what a community manager would want to see.
WEIGHTS = {
    "base": (-0.3, -0.6),
    "newsworthy": (1.4, 0.5),
    "grave": (-0.1, 1.05),
    "bad_news": (0.9, 1.4),
    "negative": (0.0, 0.8),
    "size": (0.08, 0.35),
    "complaint": (1.2, 1.7),
    "reach": (0.1, 0.15),
    "burst": (2.5, 1.0),
    "negative_burst": (0.0, 4.5),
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
    content = OWN_SHARE * own + (1 - OWN_SHARE) * _topic_means(own, group)
    shares = brand.posts.select(pl.sum_horizontal("reposts", pl.col("likes") / 4).clip(0)).to_series().to_numpy()
    return pl.DataFrame(content, ["newsworthy", "grave", "bad_news", "complaint", "negative"]).with_columns(
        group=group,
        base=1.0,
        size=np.log((1 + np.bincount(group, counted)) / np.sqrt(counted.sum() + 1000))[group],
        reach=np.log1p(np.bincount(voices.of_post, shares))[voices.of_post],
        burst=bursting.astype(float),
        negative_burst=pl.max_horizontal("negative", "bad_news") * pl.Series(bursting),
    )


def _topic_means(rows: Floats, group: Ints) -> Floats:
    means: Floats = (averager(group, group.max() + 1) @ rows)[group]
    return means


def prior_from(signs: pl.DataFrame) -> Floats:
    """Each post's logits before any label is seen."""
    weights = np.array([(0, *weights) for weights in WEIGHTS.values()])
    logits: Floats = np.einsum("ij,jk->ik", signs.select(list(WEIGHTS)).to_numpy(), weights)
    return logits


def prioritise(brand: Brand, signs: pl.DataFrame, stage: Stage | None) -> pl.DataFrame:
    """`priority` and `priority_score`, with what a reason may cite. Another method's `stage` may choose the level."""
    probabilities, labels = learn(brand, "priority", prior_from(signs)), brand.labels["priority"]
    if labels.count():  # what labels teach about a post, they teach about its topic too
        probabilities = (probabilities + _topic_means(probabilities, signs["group"].to_numpy())) / 2
    return signs.select(
        "bad_news",
        priority=labels.fill_null(stage(brand)) if stage else decide(brand, "priority", probabilities),
        alarm=probabilities[:, 2],
        labelled=labels.is_not_null(),
    ).with_columns(priority_score=score(pl.col("priority"), pl.col("alarm")))


def score(priority: pl.Expr, within: pl.Expr) -> pl.Expr:
    """A number from 0 to 1 that sorts by level, and `within` a level by another such number."""
    level = priority.replace_strict(LEVELS["priority"], range(3), return_dtype=pl.Float64)
    return ((level + within.clip(1e-5, 1 - 1e-5)) / 3).round(6)
