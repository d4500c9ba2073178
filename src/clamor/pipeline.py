"""The stages in order: encode, classify, find bursts, group into topics, rank."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from clamor.brand import Brand, Method
from clamor.classify import questions
from clamor.classify.aside import set_aside
from clamor.classify.own import find_own
from clamor.topics.describe import describe_topics
from clamor.topics.group import group_posts
from clamor.trends.bursts import find_bursts
from clamor.trends.priority import prioritise
from clamor.trends.ranking import alerts_of, rank_topics
from clamor.trends.series import Calendar, calendar_of

CLASSIFIED = ("relevant", "promo", "sentiment")


@dataclass(frozen=True)
class Findings:
    """`posts` has the columns of `POST` and `ANSWER`, and what else the stages noted on the way."""

    brand: str
    posts: pl.DataFrame
    topics: pl.DataFrame
    alerts: pl.DataFrame
    calendar: Calendar | None


def analyze_brand(brand: Brand, method: Method | None = None, own: Collection[str] = (), zone: str = "UTC") -> Findings:
    """Answer everything for one brand. The stages that `method` has take the place of ours."""
    method = method or {}
    stages = {**OURS, **method}

    answers = {question: brand.labels[question].fill_null(stages[question](brand)) for question in CLASSIFIED}
    posts = brand.posts.with_columns(own=find_own(brand, own), **answers)
    posts = posts.with_columns(set_aside=set_aside(), complaint=questions.complaint(brand, posts["sentiment"]))
    counted = (posts["set_aside"].is_null() & posts["in_input"]).to_numpy()

    bursts = find_bursts(brand, counted)
    posts = posts.hstack(describe_topics(brand, stages["topic"](brand), counted, [burst.posts for burst in bursts]))
    alerts = alerts_of(posts, bursts, zone)

    chosen = method["priority"](brand) if "priority" in method else None
    posts = posts.hstack(prioritise(brand, posts, alerts, chosen)).filter("in_input")
    calendar = calendar_of(posts["created_at"], zone)
    return Findings(brand.name, posts, rank_topics(posts, alerts, calendar), alerts, calendar)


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
