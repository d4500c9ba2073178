"""Both teachers' answers for the corpus. RoBERTa judges English opinion better, and MiniLM does the rest."""

from pathlib import Path

import numpy as np
import polars as pl

from clamor.arrays import Floats
from clamor.encode.heads import columns_of
from clamor.language import stop_words_by_language
from clamor.words import fold
from training.corpus import SEED
from training.teacher import ENGLISH, Teacher, fine_tune, label_corpus

REPLAB_POSTS = 24_000  # besides every alert, advert and Spanish post; the rest are alike and would crowd out sentiment
OPINION_HEADS = ("sentiment", "complaint")
ENGLISH_WEIGHT = 0.65
# Mostly reports with no opinion in them, on which the slow teacher's time would be wasted.
NEWS = ["crisislex26", "stocknet", "corporate_posts", "fortune100_posts", "fit", "emoji"]


def teach_all_heads(teacher: Teacher, corpus: pl.DataFrame, work: Path) -> tuple[Floats, Floats]:
    """The multilingual teacher's vectors and scores for every text."""
    origin = pl.col("origin")
    telling = (pl.col("priority") == "alert") | (pl.col("promo") == "true") | pl.col("text").str.contains("[ñ¿¡áéíóú]")
    shuffled = corpus.filter(~pl.col("validation")).sample(fraction=1, shuffle=True, seed=SEED)
    replab = shuffled.filter(pl.col("priority").is_not_null())
    others = shuffled.filter(pl.col("priority").is_null())
    posts = [
        replab.filter(telling | (pl.int_range(pl.len()) < REPLAB_POSTS)),
        others.filter(pl.col("sentiment").is_not_null() | (pl.col("promo").is_not_null() & (origin != "emoevent"))),
        others.filter(origin == "complaint_severity"),  # twice: customers' complaints are few, and matter most
    ]
    fine_tune(teacher, pl.concat(posts), work)
    return label_corpus(teacher, corpus["text"], work)


def english_lessons(corpus: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The posts that the English teacher learns from, and which of the corpus it then judges."""
    words = fold(pl.col("text")).str.extract_all(r"[a-z']+")
    hits = {name: words.list.set_intersection(stops).list.len() for name, stops in stop_words_by_language().items()}
    english = corpus.select((hits["en"] > hits["es"]) & ~pl.col("origin").is_in(NEWS)).to_series()
    labelled = corpus.filter(english, ~pl.col("validation"), pl.col("sentiment").is_not_null())
    posts = pl.concat([labelled, labelled.filter(origin="complaint_severity")])
    return posts.with_columns(pl.when(False).then(pl.col("reputation", "priority", "promo"))), english


def second_opinion(scores: Floats, corpus: pl.DataFrame, work: Path) -> Floats:
    """`scores`, with the English teacher's blended in where it has a say."""
    teacher = Teacher(ENGLISH)
    posts, english = english_lessons(corpus)
    fine_tune(teacher, posts, work)
    _, of_english = label_corpus(teacher, corpus["text"].filter(english), work)
    blended, rows = scores.copy(), np.flatnonzero(english)
    for head in map(columns_of, OPINION_HEADS):
        blended[rows, head] = ENGLISH_WEIGHT * of_english[:, head] + (1 - ENGLISH_WEIGHT) * scores[rows, head]
    return blended
