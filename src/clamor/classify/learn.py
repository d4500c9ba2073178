"""Learning one brand from its labels: a logistic regression that starts from the model's prior and corrects it.

Every weight is drawn towards zero, where the answer is the prior. So one label moves only the posts that resemble it,
and hundreds can overrule the prior altogether.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from clamor.arrays import Floats, Ints, columns, one_hot, softmax
from clamor.brand import Brand
from clamor.posts import LEVELS
from clamor.threads import one_blas_thread

ANCHORS = 300
FOLDS = 5
FEWEST_TO_VALIDATE = 10
ACCURACY = pl.Schema({"brand": str, "question": str, "labels": int, "accuracy": float, "without_labels": float})


@dataclass(frozen=True)
class Freedom:
    """How far the labels may move each kind of weight: its standard deviation before any label is seen."""

    meaning: float
    words: float
    author: float
    scores: float
    base_rate: float


FREEDOM = {
    "relevant": Freedom(meaning=2.0, words=3.0, author=1.5, scores=0.1, base_rate=1.0),
    "promo": Freedom(meaning=1.5, words=2.0, author=1.5, scores=0.1, base_rate=0.5),
    "sentiment": Freedom(meaning=0.8, words=1.5, author=0.5, scores=0.1, base_rate=0.5),
    "priority": Freedom(meaning=1.0, words=2.0, author=0.5, scores=0.1, base_rate=0.5),
}


def learn(brand: Brand, question: str, prior: Floats) -> Floats:
    """Each post's probabilities for a question's levels. `prior` holds its logits before any label is seen."""
    levels = level_numbers(brand.labels[question])
    return _predict(brand, question, prior, levels, np.arange(len(levels)))


def cross_validate(brand: Brand, question: str, prior: Floats) -> tuple[str, str, int, float, float] | None:
    """How often labelled posts are answered rightly without their own labels: from the others', and from none."""
    levels, voice = level_numbers(brand.labels[question]), brand.voices.of_post
    rows = np.flatnonzero((levels >= 0) & (brand.posts["trust"] == 1).to_numpy())
    rows = rows[np.unique(voice[rows], return_index=True)[1]]
    if len(rows) < FEWEST_TO_VALIDATE:
        return None
    right = 0
    for fold in np.array_split(np.random.default_rng(0).permutation(rows), FOLDS):
        others = np.where(np.isin(voice, voice[fold]), -1, levels)
        right += (_predict(brand, question, prior, others, fold).argmax(1) == levels[fold]).sum()
    unaided = (prior[rows].argmax(1) == levels[rows]).mean()
    return brand.name, question, len(rows), right / len(rows), unaided


def _predict(brand: Brand, question: str, prior: Floats, levels: Ints, asked: Ints) -> Floats:
    rows = np.flatnonzero(levels >= 0)
    if not len(rows):
        return softmax(prior[asked])
    voice = brand.voices.of_post
    taught = np.unique(voice[rows])
    targets = np.eye(prior.shape[1])[levels[rows]]
    weights = brand.posts["trust"].to_numpy()[rows] / np.bincount(voice[rows])[voice[rows]]  # copies teach once
    if len(set(levels[rows])) == 1 and len(unlabelled := np.flatnonzero(levels < 0)):
        # Someone who marks only the exceptions means that the rest is as it was, so a sample of it holds the prior.
        anchors = unlabelled[:: -(-len(unlabelled) // ANCHORS)]
        weights = np.append(weights, np.full(len(anchors), min(1, 4 * weights.sum() / len(anchors))))
        rows, targets = np.append(rows, anchors), np.vstack([targets, softmax(prior[anchors])])
    dense, sparse = _features(brand, voice[np.append(rows, asked)], taught, FREEDOM[question])
    with one_blas_thread():
        of_dense, of_sparse = _fit(dense[: len(rows)], sparse[: len(rows)], prior[rows], targets, weights)
        return softmax(prior[asked] + (dense @ of_dense + sparse @ of_sparse)[len(rows) :])


def level_numbers(labels: pl.Series) -> Ints:
    """Labels as places in their `LEVELS`, or -1."""
    levels = LEVELS[labels.name]
    return labels.replace_strict(levels, range(len(levels)), default=-1, return_dtype=pl.Int64).to_numpy()


def decide(brand: Brand, question: str, probabilities: Floats) -> pl.Series:
    """Each post's likeliest level. A labelled post keeps its label."""
    return brand.labels[question].fill_null(pl.Series(LEVELS[question]).gather(probabilities.argmax(1)))


def _features(brand: Brand, wanted: Ints, taught: Ints, freedom: Freedom) -> tuple[Floats, csr_array]:
    """A row for each `wanted` voice. Scales come from the `taught` alone, so other posts cannot sway each other."""
    voices = brand.voices
    encoded, frequency = voices.encoded.take(wanted), voices.terms.frequency(taught)
    scores = encoded.scores * encoded.readable[:, None]
    base_rate = np.full((len(wanted), 1), freedom.base_rate, np.float32)
    dense = np.hstack([freedom.meaning * encoded.vectors, freedom.scores * scores, base_rate])
    words = columns(
        voices.terms.weighted(np.log((len(taught) + 10) / (frequency + 1)), wanted), np.flatnonzero(frequency)
    )
    authors = one_hot(brand.posts["author"].gather(voices.first_post))
    authors = authors[wanted][:, np.unique(authors[taught].indices)]
    return dense, csr_array(hstack([freedom.words * words, freedom.author * authors], "csr"))


def _fit(dense: Floats, sparse: csr_array, prior: Floats, targets: Floats, weights: Floats) -> list[Floats]:
    """The weights of the dense and of the sparse features. scikit-learn's regression takes no prior to start from."""
    from scipy.optimize import minimize  # slow to import, and needed only with labels

    dense, sparse, levels = dense.astype(float), sparse.astype(float), targets.shape[1]

    def parts(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(-1, levels), [dense.shape[1]])

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        of_dense, of_sparse = parts(flat)
        probabilities = softmax(prior + dense @ of_dense + sparse @ of_sparse)
        errors = (probabilities - targets) * weights[:, None]
        loss = flat @ flat / 2 - weights @ (targets * np.log(probabilities + 1e-300)).sum(1)
        return float(loss), flat + np.vstack([dense.T @ errors, sparse.T @ errors]).ravel()

    start = np.zeros((dense.shape[1] + sparse.shape[1]) * levels)
    best = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-7})
    return parts(best.x.astype(np.float32))
