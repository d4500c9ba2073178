"""The three questions that a post answers on its own, whatever is posted around it."""

import numpy as np
import polars as pl

from clamor.arrays import Floats, softmax
from clamor.brand import Brand
from clamor.classify.learn import decide, learn
from clamor.encode.heads import columns_of
from clamor.encode.model import WEIGHTS, Encoded
from clamor.words import REPOST_PREFIX

CLASSIFIED = ("relevant", "promo", "sentiment")

# With no labels every post is relevant: guessing at namesakes from other brands was no better than keeping all.
RELEVANT_LOGIT = 1.5
# Added to the model's logits, so that rare classes are found as well as common ones. Chosen on validation posts.
SENTIMENT_BALANCE = np.array([0.6, 0.0, 0.0], np.float32)
COMPLAINT_BALANCE = np.array([1.5, 0.0, 0.0], np.float32)  # times the probability of a complaint
PROMO_BALANCE = 0.6
PLAINLY_PROMO = 1.0  # the logit above which the model needs no second view: RepLab has few giveaways or job adverts


def sentiment_logits(scores: Floats) -> Floats:
    """Someone who reports a fault is dissatisfied, even with no emotional word."""
    complaining = softmax(scores[:, columns_of("complaint")])[:, 1:]
    return scores[:, columns_of("sentiment")] + SENTIMENT_BALANCE + COMPLAINT_BALANCE * complaining


def _promo_logits(encoded: Encoded) -> Floats:
    """The mean of the model's score and of a regression on its vector, unless the first is sure."""
    weights = np.load(WEIGHTS / "adverts.npy")
    by_subject = np.einsum("ij,j->i", encoded.vectors, weights[1:]) + weights[0]
    by_phrase = np.diff(encoded.logits("promo"))[:, 0]
    return np.outer(np.maximum((by_phrase + by_subject) / 2 + PROMO_BALANCE, by_phrase - PLAINLY_PROMO), [0, 1])


def prior_of(brand: Brand, question: str) -> Floats:
    """Each post's logits before any label is seen."""
    encoded = brand.voices.encoded
    if question == "relevant":
        logits = np.tile([0, RELEVANT_LOGIT], (len(brand.voices), 1))
    elif question == "promo":
        logits = np.where(encoded.readable[:, None], _promo_logits(encoded), [3, 0])
    else:
        logits = sentiment_logits(encoded.scores) * encoded.readable[:, None]
    return logits[brand.voices.of_post]


def _answer(brand: Brand, question: str) -> pl.Series:
    return decide(brand, question, learn(brand, question, prior_of(brand, question)))


def relevant(brand: Brand) -> pl.Series:
    return _answer(brand, "relevant")


def promo(brand: Brand) -> pl.Series:
    return _answer(brand, "promo")


def sentiment(brand: Brand) -> pl.Series:
    """Null for a post that the model cannot read, unless the user labelled it."""
    readable = pl.Series(brand.voices.encoded.readable[brand.voices.of_post])
    return _answer(brand, "sentiment").zip_with(readable, brand.labels["sentiment"])


def complaint() -> pl.Expr:
    """True for a negative post that reports a fault or bad service, as against one that disapproves or reposts."""
    return pl.col("sentiment").eq_missing("negative") & pl.col("reports_fault")


def reports_fault() -> pl.Expr:
    return (pl.col("complaining") >= 0.5) & ~pl.col("text").str.contains(REPOST_PREFIX)
