"""The stages in order.

    posts --> voices, encoded --> topics --> classes --> bursts --> names and themes --> priority --> ranking
              (Brand.voices)      (update_brand ..................................)     (conclude ..........)

An update answers a brand's fresh posts in the light of its past. A one-shot analysis is an update with no past.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import polars as pl

from clamor.brand import Brand, Method
from clamor.classify import questions
from clamor.classify.aside import left_out
from clamor.classify.learn import ACCURACY, cross_validate
from clamor.classify.own import find_own
from clamor.classify.spread import spread_labels
from clamor.posts import LEVELS
from clamor.threads import together
from clamor.topics.describe import describe_topics
from clamor.topics.group import group_posts
from clamor.topics.known import Known, place_posts
from clamor.trends.bursts import Episode, find_bursts, set_apart
from clamor.trends.priority import content_of, leans_of, prior_of, prioritise
from clamor.trends.ranking import alerts_of, rank_topics
from clamor.trends.series import Calendar, calendar_of
from clamor.trends.stream import Stream, stream_of

UNRANKED = ("text", "wording", "url", "source", "lang", "reply_to", "followers")  # of no use to `conclude`


@dataclass(frozen=True)
class Past:
    """What earlier updates left. `correct` lays the user's edits over a table of answered posts."""

    known: Known = field(default_factory=Known)
    episodes: Sequence[Episode] = ()
    correct: Callable[[pl.DataFrame], pl.DataFrame] | None = None


@dataclass(frozen=True)
class Update:
    """`posts` has the brand's rows, with every answer but priority. `named` has the topics that are new or renamed."""

    brand: Brand
    posts: pl.DataFrame
    named: pl.DataFrame
    stream: Stream
    episodes: list[Episode]
    alerts: pl.DataFrame


@dataclass(frozen=True)
class Findings:
    """`posts` has the columns of `POST` and `ANSWER`, and what else the stages noted on the way."""

    brand: str
    posts: pl.DataFrame
    topics: pl.DataFrame
    alerts: pl.DataFrame
    accuracy: pl.DataFrame
    calendar: Calendar | None


def update_brand(
    brand: Brand, past: Past, stages: Method, own: str | Collection[str], themes: pl.DataFrame | None, bar: float
) -> Update:
    """Topics, classes, bursts and names. `bar` multiplies the evidence that a burst needs."""
    placed = cache(partial(place_posts, brand, stages["topic"], past.known))  # asked for as late as may be
    brand = spread_labels(brand, placed)

    posts = classify_posts(brand, stages, own)
    corrected = past.correct(posts.with_columns(topic=placed())) if past.correct else posts
    corrected = corrected.select("sentiment", set_aside=left_out())
    counted = corrected["set_aside"].is_null().to_numpy()

    stream = stream_of(brand, counted, corrected["sentiment"].eq_missing("negative").to_numpy(), bar)
    episodes, groups = together(partial(find_bursts, stream, past.episodes), placed)
    bursts = [episode.burst for episode in episodes[len(past.episodes) :] if episode.burst]

    groups = set_apart(bursts, groups, brand.voices.of_post, counted)
    described, named = describe_topics(brand, groups, counted, [burst.posts for burst in bursts], themes, past.known)
    posts = posts.with_columns(corrected["set_aside"], *described)
    alerts = alerts_of(posts, bursts)
    return Update(brand, posts.hstack(leans_of(brand, posts, alerts["topic"])), named, stream, episodes, alerts)


def classify_posts(brand: Brand, stages: Method, own: str | Collection[str]) -> pl.DataFrame:
    """The brand's posts with the answers that each has on its own, whatever is posted around it."""
    answers = {name: brand.labels[name].fill_null(stages[name](brand)) for name in questions.CLASSIFIED}
    posts = brand.posts.with_columns(
        *content_of(brand), own=find_own(brand, own), voice=brand.voices.of_post, **answers
    )
    return posts.with_columns(reports_fault=questions.reports_fault()).with_columns(complaint=questions.complaint())


def conclude(brand: str, posts: pl.DataFrame, alerts: pl.DataFrame, accuracy: pl.DataFrame, zone: str) -> Findings:
    """What rests on all of a brand's posts: their priority, where none is given, and the ranking of topics."""
    posts = prioritise(posts, alerts["topic"])
    calendar = calendar_of(posts["created_at"], zone)
    topics = rank_topics(posts.drop(UNRANKED, strict=False), alerts, calendar)  # it copies the table three times
    return Findings(brand, posts, topics, alerts, accuracy, calendar)


def analyze_brand(
    brand: Brand,
    method: Method | None = None,
    own: str | Collection[str] = (),
    zone: str = "UTC",
    themes: pl.DataFrame | None = None,
) -> Findings:
    """Answer everything for one brand. The stages that `method` has take the place of ours."""
    method = method or {}
    update = update_brand(brand, Past(), {**OURS, **method}, own, themes, bar=1)
    brand, labels = update.brand, update.brand.labels["priority"]
    given = labels.fill_null(method["priority"](brand)) if "priority" in method else labels
    posts = update.posts.with_columns(priority=given, labelled=labels.is_not_null())
    asked = [name for name in LEVELS if name not in method]
    accuracy = accuracy_of(brand, posts, update.alerts["topic"], asked)
    return conclude(brand.name, posts.filter("in_input"), update.alerts, accuracy, zone)


def accuracy_of(brand: Brand, posts: pl.DataFrame, bursting: pl.Series, asked: Collection[str]) -> pl.DataFrame:
    """How well our own stages match the user's labels."""
    rows = (
        cross_validate(
            brand, name, prior_of(posts, bursting) if name == "priority" else questions.prior_of(brand, name)
        )
        for name in asked
        if brand.labels[name].count()
    )
    return pl.DataFrame([row for row in rows if row], ACCURACY, orient="row")


def _priority(brand: Brand) -> pl.Series:
    """Our priority rests on all the other answers, so as a stage on its own it needs them worked out."""
    answers = analyze_brand(brand).posts["priority"]
    return answers.append(brand.labels["priority"][len(answers) :].fill_null("unimportant"))


OURS: Method = {
    "relevant": questions.relevant,
    "promo": questions.promo,
    "sentiment": questions.sentiment,
    "topic": group_posts,
    "priority": _priority,
}
