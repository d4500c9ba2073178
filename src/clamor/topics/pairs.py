"""How likely two voices are to share a topic: a small network over what they have in common.

It is trained on RepLab's fit brands by `training/pairs.py`. Every pair is looked at, so this is for blocks of a
bounded size.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from clamor.arrays import Floats, Ints, numbered_apart, softmax, unit
from clamor.brand import Brand
from clamor.encode.model import WEIGHTS
from clamor.threads import in_parallel
from clamor.topics.space import MEANING_SHARE, Space

FEW_NEIGHBOURS, MANY_NEIGHBOURS = 6, 30
ROWS_AT_ONCE = 8
FIRST_PERSON = r"(?i)\b(i|my|me|mi|yo)\b"


@dataclass(frozen=True)
class Block:
    """Some voices, with what is known of each and of each pair. A voice's neighbourhood is it and its nearest."""

    # A value for each pair.
    meaning: Floats
    words: Floats
    close_neighbourhoods: Floats
    neighbourhoods: Floats
    # A row for each voice, to be multiplied with another's.
    profiles: list[Floats]
    # A value for each voice.
    traits: list[Floats]
    author: Ints
    turn: Floats  # place in the order of time, from 0 to 1; NaN without a date
    hours: Floats
    timeliness: Floats  # how close in time the neighbours are, which tells an event from a standing subject

    def features(self, rows: slice) -> Floats:
        """A row for each feature, and a column for each pair of one of `rows` with a voice from `rows.start` on."""
        later = slice(rows.start, None)

        def paired(combine: np.ufunc, values: Floats | Ints) -> Floats:
            combined: Floats = combine(values[rows, None], values[None, later])
            return combined

        likenesses = [
            each[rows, later] for each in (self.meaning, self.words, self.close_neighbourhoods, self.neighbourhoods)
        ]
        timing = [
            _closeness(paired(np.subtract, self.turn)),
            np.exp(-np.abs(paired(np.subtract, self.hours)) / 36),
            paired(np.minimum, self.timeliness),
        ]
        undated = np.isnan(timing[0])
        features = [
            *likenesses,
            *(profile[rows] @ profile[later].T for profile in self.profiles),
            *(paired(extreme, trait) for trait in self.traits for extreme in (np.minimum, np.maximum)),
            paired(np.equal, self.author),
            *(np.where(undated, 0, each) for each in timing),
            np.log(len(self.author)) / 4 - 1.5,
            1,
        ]
        table = np.empty((len(features), *likenesses[0].shape), np.float32)
        for row, feature in zip(table, features, strict=True):
            row[:] = feature
        return table.reshape(len(features), -1)


def block_of(brand: Brand, space: Space, voices: Ints) -> Block:
    part, posts = space.take(voices), brand.posts[brand.voices.first_post[voices]]
    meaning, words = part.meaning @ part.meaning.T, (part.words @ part.words.T).toarray()
    words = _across_languages(words, meaning, brand.voices.language[voices])
    likeness = meaning + words
    close, near, density = _neighbours(likeness)
    close_neighbourhoods, neighbourhoods = in_parallel(lambda mean: _cosines_of_means(mean, likeness), (close, near))

    encoded = brand.voices.encoded.take(voices)
    tone = {head: softmax(encoded.logits(head)) for head in ("sentiment", "reputation", "priority", "promo")}
    tones = np.hstack(list(tone.values()))
    tones -= tones.mean(0)
    linked, personal = (
        posts["wording"].str.contains(sign).cast(pl.Float32).to_numpy() for sign in ("https://", FIRST_PERSON)
    )
    length = np.log1p(np.diff(part.words.indptr), dtype=np.float32) / 3

    seconds, authors = posts["created_at"].dt.epoch("s"), numbered_apart(posts["author"])
    turn = (seconds.rank() / max(seconds.count(), 1)).cast(pl.Float32).to_numpy()
    pairs = near.tocoo()
    closeness = np.nan_to_num(_closeness(turn[pairs.row] - turn[pairs.col])) * (pairs.row != pairs.col)
    return Block(
        meaning=meaning,
        words=words,
        close_neighbourhoods=close_neighbourhoods,
        neighbourhoods=neighbourhoods,
        profiles=[unit(near @ part.meaning), 2 * (near @ tones), tones],
        traits=[
            density,
            length,
            *(near @ trait for trait in (linked, personal, tone["priority"][:, 0], tone["promo"][:, 1])),
        ],
        author=authors,
        turn=turn,
        hours=((seconds - seconds.min()) / 3600).cast(pl.Float32).to_numpy(),
        timeliness=np.bincount(pairs.row, pairs.data * closeness).astype(np.float32),
    )


def same_topic(block: Block) -> Floats:
    """The probability for each pair, in the order of SciPy's condensed distances."""
    first, second = _network()
    size = len(block.meaning)

    def judge(start: int) -> Floats:
        features = block.features(slice(start, start + ROWS_AT_ONCE))
        hidden = first @ features
        logits = second[1:] @ np.maximum(hidden, 0, out=hidden) + second[0]
        logits[
            (features[0] == 0) & (features[1] < 0.1)
        ] = -20  # no meaning that the model can read, and no words shared
        logits = logits.reshape(-1, size - start)
        probabilities: Floats = (1 + np.tanh(logits[np.triu(np.ones(logits.shape, bool), 1)] / 2)) / 2
        return probabilities

    return np.concatenate(in_parallel(judge, range(0, size, ROWS_AT_ONCE)))


def _across_languages(words: Floats, meaning: Floats, language: Ints) -> Floats:
    """Two languages share no words, so such a pair is credited with what its meaning would bring within one."""
    for one in np.unique(language[language >= 0])[:-1]:
        pairs = np.ix_(language == one, language > one)
        cosine = meaning[pairs] / np.float32(MEANING_SHARE)
        words[pairs] = np.maximum(words[pairs], (1 - MEANING_SHARE) * cosine * cosine * cosine)
        words[pairs[1].T, pairs[0].T] = words[pairs].T
    return words


def _neighbours(likeness: Floats) -> tuple[csr_array, csr_array, Floats]:
    """Weights that average each voice with its closest and with its nearest, and how like it those are."""
    size = len(likeness)
    many = min(MANY_NEIGHBOURS, 1 + int(0.75 * np.sqrt(size)), size - 1) + 1  # few voices have few neighbours
    nearest = np.argpartition(likeness, -many, axis=1)[:, -many:]
    order = np.argsort(-np.take_along_axis(likeness, nearest, 1), axis=1, kind="stable")
    nearest = np.take_along_axis(nearest, order, 1)
    weights = np.maximum(np.take_along_axis(likeness, nearest, 1), 1e-3)

    def mean_of(count: int) -> csr_array:
        shares = weights[:, :count] / weights[:, :count].sum(1, keepdims=True)
        return csr_array((shares.ravel(), nearest[:, :count].ravel(), np.arange(size + 1) * count), shape=(size, size))

    return mean_of(min(FEW_NEIGHBOURS, many // 2 + 1)), mean_of(many), weights[:, 1:].mean(1)


def _cosines_of_means(mean: csr_array, likeness: Floats) -> Floats:
    products: Floats = mean @ np.ascontiguousarray((mean @ likeness).T)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-6))
    products /= lengths
    products /= lengths[:, None]
    return products


def _closeness(turns_apart: Floats) -> Floats:
    closeness: Floats = -np.log(np.abs(turns_apart) + 0.003) / 3 - 0.5
    return closeness


@cache
def _network() -> tuple[Floats, Floats]:
    with np.load(WEIGHTS / "pairs.npz") as stored:
        return stored["first"], stored["second"]
