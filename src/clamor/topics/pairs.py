"""How likely two voices are to share a topic: a small network over what they have in common.

It is trained on RepLab's fit brands by `training/pairs.py`. Every pair is looked at, so this is for blocks of a
bounded size.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from clamor.arrays import Floats, Ints, numbered, softmax, unit
from clamor.brand import Brand
from clamor.encode.model import WEIGHTS
from clamor.threads import in_parallel
from clamor.topics.space import Space

NEIGHBOURS = 20
ROWS_AT_ONCE = 16


@dataclass(frozen=True)
class Block:
    """Some voices, with what is known of each and of each pair. A voice's neighbourhood is it and its nearest."""

    meaning: Floats
    words: Floats
    neighbourhoods: Floats
    neighbourhood_meaning: Floats
    tone: Floats
    density: Floats
    length: Floats
    linked: Floats
    author: Ints
    turn: Floats | None  # place in the order of time, from 0 to 1; None unless every voice has a date
    hours: Floats
    timeliness: Floats  # how close in time the neighbours are, which tells an event from a standing subject

    def features(self, rows: slice) -> Floats:
        """A row for each feature, and a column for each pair of one of `rows` with a voice from `rows.start` on."""
        later = slice(rows.start, None)

        def paired(combine: Callable[[Floats, Floats], Floats], values: Floats | Ints) -> Floats:
            return combine(values[rows, None], values[None, later])  # type: ignore[arg-type]

        meaning = self.meaning[rows, later]
        timing: list[Floats | int] = [0, 0, 0]
        if self.turn is not None:
            days = np.exp(-np.abs(paired(np.subtract, self.hours)) / 36)
            timing = [_closeness(paired(np.subtract, self.turn)), days, paired(np.minimum, self.timeliness)]
        features = [
            meaning,
            self.words[rows, later],
            self.neighbourhoods[rows, later],
            self.neighbourhood_meaning[rows] @ self.neighbourhood_meaning[later].T,
            self.tone[rows] @ self.tone[later].T,
            paired(np.minimum, self.density),
            paired(np.maximum, self.density),
            paired(np.minimum, self.length),
            paired(np.add, self.linked),
            np.log(len(self.meaning)) / 4 - 1.5,
            paired(np.equal, self.author),
            *timing,
            1,
        ]
        table = np.empty((len(features), *meaning.shape), np.float32)
        for row, feature in zip(table, features, strict=True):
            row[:] = feature
        return table.reshape(len(features), -1)


def block_of(brand: Brand, space: Space, voices: Ints) -> Block:
    part, posts = space.take(voices), brand.posts[brand.voices.first_post[voices]]
    meaning, words = part.meaning @ part.meaning.T, (part.words @ part.words.T).toarray()
    likeness = meaning + words
    near, density = _neighbours(likeness)
    shared = near @ np.ascontiguousarray((near @ likeness).T)
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1e-6))
    shared /= lengths
    shared /= lengths[:, None]

    encoded = brand.voices.encoded.take(voices)
    heads = ("sentiment", "reputation", "priority", "promo")
    tone = near @ np.hstack([softmax(encoded.logits(head)) for head in heads])
    seconds = posts["created_at"].dt.epoch("s")
    turn = None if seconds.has_nulls() else (seconds.rank() / len(voices)).cast(pl.Float32).to_numpy()
    timeliness = np.zeros(len(voices), np.float32)
    if turn is not None:
        pairs = near.tocoo()
        closeness = _closeness(turn[pairs.row] - turn[pairs.col]) * (pairs.row != pairs.col)
        timeliness[:] = np.bincount(pairs.row, pairs.data * closeness)
    authors = numbered(posts["author"])
    return Block(
        meaning=meaning,
        words=words,
        neighbourhoods=shared,
        neighbourhood_meaning=unit(near @ part.meaning),
        tone=2 * (tone - tone.mean(0)),
        density=density,
        length=np.log1p(np.diff(part.words.indptr), dtype=np.float32) / 3,
        linked=near @ posts["wording"].str.contains("https://").cast(pl.Float32).to_numpy() / 2,
        author=np.where(authors < 0, -1 - np.arange(len(voices)), authors),
        turn=turn,
        hours=((seconds - seconds.min()) / 3600).cast(pl.Float32).to_numpy(),
        timeliness=timeliness,
    )


def same_topic(block: Block) -> Floats:
    """The probability for each pair, in the order of SciPy's condensed distances."""
    first, second = _network()
    size = len(block.meaning)

    def judge(start: int) -> Floats:
        hidden = first @ block.features(slice(start, start + ROWS_AT_ONCE))
        logits = (second[1:] @ np.maximum(hidden, 0, out=hidden) + second[0]).reshape(-1, size - start)
        probabilities: Floats = (1 + np.tanh(logits[np.triu(np.ones(logits.shape, bool), 1)] / 2)) / 2
        return probabilities

    return np.concatenate(in_parallel(judge, range(0, size, ROWS_AT_ONCE)))


def _neighbours(likeness: Floats) -> tuple[csr_array, Floats]:
    """Weights that average each voice with its nearest, and how like it those are. Few voices have few neighbours."""
    size = len(likeness)
    count = min(NEIGHBOURS, 1 + int(np.sqrt(size) / 2), size - 1) + 1
    nearest = np.argpartition(likeness, -count, axis=1)[:, -count:]
    weights = np.maximum(np.take_along_axis(likeness, nearest, 1), 1e-3)
    density = (weights.sum(1) - weights.max(1)) / max(count - 1, 1)
    weights /= weights.sum(1, keepdims=True)
    return csr_array((weights.ravel(), nearest.ravel(), np.arange(size + 1) * count), shape=(size, size)), density


def _closeness(turns_apart: Floats) -> Floats:
    closeness: Floats = -np.log(np.abs(turns_apart) + 0.003) / 3 - 0.5
    return closeness


@cache
def _network() -> tuple[Floats, Floats]:
    with np.load(WEIGHTS / "pairs.npz") as stored:
        return stored["first"], stored["second"]
