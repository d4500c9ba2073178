"""Bursts: a subject's share of the posts jumps beyond chance.

Topics are drawn from the whole input, so they know the future. A burst may not. So a word whose share jumps proposes
a *story*, the posts that mean what that word's posts mean, and the story's share has to jump too. Every step looks
only at posts up to the moment in question, which is why input cut at that moment raises the same burst.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from clamor.arrays import Flags, Floats, Ints, unit
from clamor.brand import Brand

TICK = timedelta(minutes=15)  # evidence is weighed at each quarter of an hour
DAY = 96  # ticks, as are the next three
WINDOWS = (1, 4, 24, DAY, 3 * DAY)
HISTORY = 28 * DAY
EPISODE = 3 * DAY  # a story that bursts again within this time is still the same episode

FEWEST_AUTHORS = 6
FEWEST_BEFORE = 20  # posts, without which nothing is known of what is usual
SMALLEST_SHARE = 0.03
SMALLEST_RISE = 4.0
WORD_EVIDENCE = 10.0  # log-likelihood ratios; a story's is one in a million by chance, many windows being tried
STORY_EVIDENCE = 16.0
NEAR = 0.5  # cosine to a story's centre that puts a post in it; half of that will do for a post with its word
SAME_STORY = 0.5
SAMPLE = 3000


@dataclass(frozen=True)
class Burst:
    """`posts` (rows of the brand's table) were `share` of those in the `window` up to `raised_at`."""

    raised_at: datetime
    window: timedelta
    posts: Ints
    share: float
    usual_share: float


@dataclass(frozen=True)
class _Stream:
    """The dated posts that count, in order of time."""

    ticks: Ints
    authors: Ints
    voices: Ints
    vectors: Floats
    words: csc_array

    def first_after(self, ticks: Ints) -> Ints:
        return np.searchsorted(self.ticks, ticks, side="right")

    def meanings(self, posts: Ints) -> Floats:
        return self.vectors[self.voices[posts]]


@dataclass
class _Episode:
    meaning: Floats
    word: int
    last_tick: int


def find_bursts(brand: Brand, counted: Flags) -> list[Burst]:
    """The bursts among the `counted` posts, earliest first, one for each episode."""
    rows = np.flatnonzero(counted & brand.posts["created_at"].is_not_null().to_numpy())
    if len(rows) < FEWEST_BEFORE + FEWEST_AUTHORS:
        return []
    stream = _stream_of(brand, rows)
    bursts: list[Burst] = []
    episodes: list[_Episode] = []
    tried: dict[tuple[int, int], tuple[int, float]] = {}  # when a word last was, and how many posts would reopen it
    for tick, window, word, count in _rising_words(stream):
        when, enough = tried.get((word, window), (-DAY, 0))
        if count < enough and tick < when + DAY:
            continue
        tried[word, window] = tick, 1.25 * count
        history, start, end = stream.first_after(np.array([tick - window - HISTORY, tick - window, tick]))
        before, now = _sample(history, start), _sample(start, end)
        with_word = stream.words.indices[stream.words.indptr[word] : stream.words.indptr[word + 1]]
        seeds = with_word[slice(*np.searchsorted(with_word, [start, end]))][-SAMPLE:]
        centre = stream.meanings(before).mean(0)
        meaning = stream.meanings(seeds).mean(0)

        episodes = [episode for episode in episodes if tick - episode.last_tick <= EPISODE]
        if known := [episode for episode in episodes if _continues(episode, stream, seeds, meaning, centre)]:
            known[0].last_tick = tick
            tried.update({(word, any_window): (tick, np.inf) for any_window in WINDOWS})
            continue

        story, earlier = (posts[_in_story(stream, posts, with_word, meaning, centre)] for posts in (now, before))
        authors = len(np.unique(stream.authors[story]))
        if authors >= FEWEST_AUTHORS and _evidence(authors, len(now), len(earlier), len(before)) >= STORY_EVIDENCE:
            episodes.append(_Episode(meaning, word, tick))
            raised_at = datetime.fromtimestamp(0, UTC) + (tick + 1) * TICK
            bursts.append(
                Burst(raised_at, window * TICK, rows[story], len(story) / len(now), len(earlier) / len(before))
            )
    return bursts


def _stream_of(brand: Brand, rows: Ints) -> _Stream:
    posts, voices = brand.posts[rows], brand.voices
    # Where authors are unknown, each post is taken to have its own.
    authors = posts.select(pl.col("author").rank("dense").cast(pl.Int64).fill_null(-pl.int_range(1, pl.len() + 1)))
    return _Stream(
        ticks=posts["created_at"].dt.epoch("s").to_numpy() // TICK.seconds,
        authors=authors.to_series().to_numpy(),
        voices=voices.of_post[rows],
        vectors=voices.encoded.vectors,
        words=voices.terms.present[voices.of_post[rows]].tocsc()[:, voices.terms.is_word],
    )


def _rising_words(stream: _Stream) -> Iterator[tuple[int, int, int, int]]:
    """Each (tick, window, word, posts with it) at which a word's share has jumped: by time, the strongest first."""
    size = len(stream.ticks)
    words = np.repeat(np.arange(stream.words.shape[1]), np.diff(stream.words.indptr))
    posts = stream.words.indices
    keys = words * size + posts  # ascending, so a word's uses in any span of time are two binary searches apart
    ends = stream.first_after(stream.ticks)
    last_of_tick = np.append(keys[1:] >= words[:-1] * size + ends[posts[:-1]], True)[: len(keys)]
    uses = np.flatnonzero(last_of_tick & (np.arange(len(keys)) >= FEWEST_AUTHORS - 1))
    found = []
    for window in reversed(WINDOWS):
        starts, histories = (stream.first_after(stream.ticks - back) for back in (window, window + HISTORY))
        uses = uses[keys[uses - FEWEST_AUTHORS + 1] >= words[uses] * size + starts[posts[uses]]]
        word, post = words[uses], posts[uses]
        first = np.searchsorted(keys, word * size + starts[post])
        count, earlier = uses + 1 - first, first - np.searchsorted(keys, word * size + histories[post])
        evidence = _evidence(count, ends[post] - starts[post], earlier, starts[post] - histories[post])
        rising = {"tick": stream.ticks[post], "window": window, "word": word, "count": count, "evidence": evidence}
        found.append(pl.DataFrame(rising).filter(pl.col("evidence") >= WORD_EVIDENCE))
    return pl.concat(found).sort("tick", -pl.col("evidence"), "window", "word").drop("evidence").iter_rows()


def _evidence(count: Ints | int, of: Ints | int, earlier: Ints | int, of_earlier: Ints | int) -> Floats:
    """The log-likelihood ratio of two shares against one (a G-test), or zero for a rise too small to matter."""
    cells = np.array([count, of - count, earlier, of_earlier - earlier], float).reshape(4, -1)
    now, before = cells[:2].sum(0), cells[2:].sum(0)
    matters = (before >= FEWEST_BEFORE) & (cells[0] >= SMALLEST_SHARE * now)
    matters &= cells[0] * before >= SMALLEST_RISE * cells[2] * now
    cells, now, before = cells[:, matters], now[matters], before[matters]
    pooled = (cells[0] + cells[2]) / (now + before)
    expected = np.array([now * pooled, now * (1 - pooled), before * pooled, before * (1 - pooled)])
    evidence = np.zeros(len(matters))
    evidence[matters] = (cells * np.log(np.maximum(cells, 1) / expected)).sum(0)
    return evidence


def _sample(start: int, end: int) -> Ints:
    return np.linspace(start, end - 1, min(end - start, SAMPLE)).round().astype(int)


def _in_story(stream: _Stream, posts: Ints, with_word: Ints, meaning: Floats, centre: Floats) -> Flags:
    """Cosines are taken from `centre`, what is usually said, since all of a brand's posts have its name in common."""
    nearness = unit(stream.meanings(posts) - centre) @ unit((meaning - centre)[None])[0]
    has_word = with_word[np.minimum(np.searchsorted(with_word, posts), len(with_word) - 1)] == posts
    within: Flags = nearness >= np.where(has_word, NEAR / 2, NEAR)
    return within


def _continues(episode: _Episode, stream: _Stream, seeds: Ints, meaning: Floats, centre: Floats) -> bool:
    old, new = unit(np.stack([episode.meaning, meaning]) - centre)
    with_word = stream.words.indices[stream.words.indptr[episode.word] : stream.words.indptr[episode.word + 1]]
    return bool(old @ new >= SAME_STORY or _in_story(stream, seeds, with_word, episode.meaning, centre).mean() >= 0.4)
