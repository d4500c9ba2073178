"""Bursts: a subject's share of the posts jumps beyond chance.

Topics are drawn from the whole input, so they know the future. A burst may not. So a word whose share jumps proposes
a *story*, the posts that mean what that word's posts mean, and the story's share has to jump too. Every step looks
only at posts up to the moment in question, which is why input cut at that moment raises the same burst.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np

from clamor.arrays import Flags, Floats, Ints, unit
from clamor.brand import Brand
from clamor.threads import one_blas_thread
from clamor.trends.stream import DAY, HISTORY, TICK, Sample, Stream, evidence, rising_words, stream_of

# These were set on the unlabelled streams: Tesla's two crises, and the bots of ten quiet stocks. Posts come in clumps,
# so the log-likelihood ratio is far above what chance alone would call for.
STORY_SHARE, STORY_EVIDENCE = 0.02, 20.0
HARMLESS = 3  # a story that is not mainly negative needs this many times the authors and the ratio: most are bots
NEAR = 0.55  # the cosine that puts a post in a story; half of it will do for a post with a telling word
TELLING_LIFT = 15  # how many times commoner than usual a word is in a story's first posts, to be telling

EPISODE = 3 * DAY  # a story that bursts again within this time is still the same episode
SAME_POSTS = 0.4  # the share of a new story's posts that an earlier one must hold, to be the same
SURELY_TOLD = 0.6  # how much of its wording a post must have for that; a stray word would let it swallow any news
SAME_MEANING = 0.7  # or the cosine between the two, which is how a translation is known

SAMPLE, SEEDS = 4000, 200  # posts that stand for a window or a history, and for a word
RETRY = 1.3  # a word that proposed in vain tries again once it has this many times the posts


@dataclass(frozen=True)
class Burst:
    """`posts` (rows of the brand's table) were `share` of those in the `window` up to `raised_at`."""

    raised_at: datetime
    window: timedelta
    posts: Ints
    share: float
    usual_share: float


@dataclass
class _Story:
    """Cosines are taken from `centre`, what was said lately, since all of a brand's posts have its name in common."""

    telling: Floats  # for each telling word, the share of the story's first posts that have it
    centre: Floats
    direction: Floats
    tick: int

    def among(self, sample: Sample, told: float = 0) -> Ints:
        # Vectors have length one, so their distance from the centre follows from one product.
        along = sample.meanings @ self.direction - self.centre @ self.direction
        apart = np.sqrt(np.maximum(1 - 2 * (sample.meanings @ self.centre) + self.centre @ self.centre, 1e-6))
        return sample.posts[along / apart >= np.where(sample.words @ self.telling > told, NEAR / 2, NEAR)]

    def goes_on_in(self, sample: Sample, tick: int) -> bool:
        """Whether these posts are largely this story's. If so, it is still under way at `tick`."""
        goes_on = len(self.among(sample, SURELY_TOLD)) >= SAME_POSTS * len(sample.posts)
        self.tick = tick if goes_on else self.tick
        return goes_on


def find_bursts(brand: Brand, counted: Flags, negative: Flags) -> list[Burst]:
    """The bursts among the `counted` posts, earliest first, one for each episode."""
    rows = np.flatnonzero(counted & brand.posts["created_at"].is_not_null().to_numpy())
    if not len(rows):
        return []
    with one_blas_thread():
        return _follow(stream_of(brand, rows, negative), rows)


def _follow(stream: Stream, rows: Ints) -> list[Burst]:
    between = lru_cache(16)(lambda start, end: stream.sample(range(start, end), SAMPLE))
    bursts: list[Burst] = []
    episodes: list[_Story] = []
    tried: dict[tuple[int, int], tuple[int, float]] = {}  # when a word last was, and how many posts would reopen it
    for tick, window, word, posts in rising_words(stream):
        when, enough = tried.get((word, window), (tick - DAY, 0))
        if len(posts) < enough and tick < when + DAY:
            continue
        tried[word, window] = tick, RETRY * len(posts)
        seeds = stream.sample(posts, SEEDS)
        episodes = [story for story in episodes if tick - story.tick <= EPISODE]
        if any(earlier.goes_on_in(seeds, tick) for earlier in reversed(episodes)):
            tried[word, window] = tick, 2 * len(posts)
            continue

        history, start, end = stream.first_after(np.array([tick - window - HISTORY, tick - window, tick]))
        before, now = between(history, start), between(start, end)
        story = _story_of(seeds, before, tick)
        found = story.among(now)
        if not _is_burst(stream, story, found, before, now):
            continue
        sample = stream.sample(found, SAMPLE)
        if not any(old.goes_on_in(sample, tick) or old.direction @ story.direction >= SAME_MEANING for old in episodes):
            shares = len(found) / len(now.posts), len(story.among(before)) / len(before.posts)
            bursts.append(
                Burst(datetime.fromtimestamp(0, UTC) + (tick + 1) * TICK, window * TICK, rows[found], *shares)
            )
        episodes.append(story)
    return bursts


def _story_of(seeds: Sample, before: Sample, tick: int) -> _Story:
    words, uses = np.unique(seeds.words.indices, return_counts=True)
    shares, usual = uses / len(seeds.posts), (before.word_counts[words] + 0.5) / len(before.posts)
    telling = np.zeros(seeds.words.shape[1], np.float32)
    telling[words] = shares * ((shares == 1) | ((uses >= 2) & (shares >= np.maximum(0.1, TELLING_LIFT * usual))))
    centre = before.meanings[-SEEDS:].mean(0)
    return _Story(telling, centre, unit(seeds.meanings.mean(0, keepdims=True) - centre)[0], tick)


def _is_burst(stream: Stream, story: _Story, found: Ints, before: Sample, now: Sample) -> bool:
    """`found` is the story's posts among `now`."""
    bar = 1 if 2 * stream.negative[found].sum() >= len(found) else HARMLESS
    authors = len(np.unique(stream.authors[found])) * (now.posts[-1] + 1 - now.posts[0]) / len(now.posts)
    if authors < bar * stream.authors_needed[now.posts[-1]]:
        return False
    ratio = evidence(len(found), len(now.posts), len(story.among(before)), len(before.posts), STORY_SHARE)
    return bool(ratio >= bar * STORY_EVIDENCE)
