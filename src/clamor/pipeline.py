"""The stages in order: encode, group into topics, classify, find bursts, name, rank."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from clamor.brand import Brand, Method
from clamor.classify import questions
from clamor.classify.aside import set_aside
from clamor.classify.learn import ACCURACY, cross_validate
from clamor.classify.own import find_own
from clamor.classify.spread import spread_labels
from clamor.posts import LEVELS
from clamor.topics.describe import describe_topics
from clamor.topics.group import group_posts
from clamor.trends.bursts import find_bursts
from clamor.trends.priority import prior_from, prioritise, signs_of
from clamor.trends.ranking import alerts_of, rank_topics
from clamor.trends.series import Calendar, calendar_of


@dataclass(frozen=True)
class Findings:
    """`posts` has the columns of `POST` and `ANSWER`, and what else the stages noted on the way."""

    brand: str
    posts: pl.DataFrame
    topics: pl.DataFrame
    alerts: pl.DataFrame
    accuracy: pl.DataFrame
    calendar: Calendar | None


def analyze_brand(
    brand: Brand,
    method: Method | None = None,
    own: str | Collection[str] = (),
    zone: str = "UTC",
    themes: pl.DataFrame | None = None,
) -> Findings:
    """Answer everything for one brand. The stages that `method` has take the place of ours."""
    method = method or {}
    stages = {**OURS, **method}

    groups = stages["topic"](brand)
    brand = spread_labels(brand, groups)

    answers = {name: brand.labels[name].fill_null(stages[name](brand)) for name in questions.CLASSIFIED}
    posts = brand.posts.with_columns(own=find_own(brand, own), **answers)
    posts = posts.with_columns(set_aside=set_aside(), complaint=questions.complaint(brand, posts["sentiment"]))
    counted = (posts["set_aside"].is_null() & posts["in_input"]).to_numpy()

    bursts = find_bursts(brand, counted, posts["sentiment"].eq_missing("negative").to_numpy())
    posts = posts.hstack(describe_topics(brand, groups, counted, [burst.posts for burst in bursts], themes))
    alerts = alerts_of(posts, bursts, zone)

    signs = signs_of(brand, posts, alerts, counted)
    posts = posts.hstack(prioritise(brand, signs, method.get("priority"))).filter("in_input")
    calendar = calendar_of(posts["created_at"], zone)
    topics = rank_topics(posts, alerts, calendar)
    return Findings(brand.name, posts, topics, alerts, _accuracy(brand, method, signs), calendar)


def _accuracy(brand: Brand, method: Method, signs: pl.DataFrame) -> pl.DataFrame:
    """How well our own stages match the user's labels."""
    asked = [name for name in LEVELS if name not in method and brand.labels[name].count()]
    priors = {name: prior_from(signs) if name == "priority" else questions.prior_of(brand, name) for name in asked}
    rows = (cross_validate(brand, name, prior) for name, prior in priors.items())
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
