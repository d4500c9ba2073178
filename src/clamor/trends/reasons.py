"""Plain words for why a topic has its priority, and for why a burst was raised."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from clamor.trends.bursts import Burst


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def counting(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def lasting(span: timedelta) -> str:
    """`15 minutes`, `hour`, `3 days`: what follows "the" or "the last"."""
    units = (("day", timedelta(days=1)), ("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1)))
    noun, unit = next((noun, unit) for noun, unit in units if span >= unit)
    return noun if span == unit else counting(span // unit, noun)


def moment(time: datetime, zone: str) -> str:
    local = time.astimezone(ZoneInfo(zone))
    return f"{local:%H:%M %Z} on {local.day} {local:%B %Y}"


def burst_reason(burst: Burst, zone: str) -> str:
    usual = f"{percent(burst.usual_share)} before" if burst.usual_share else "none before"
    return (
        f"Jumped to {percent(burst.share)} of posts in the {lasting(burst.window)} to "
        f"{moment(burst.raised_at, zone)}, from {usual}."
    )


def topic_reason(topic: Mapping[str, Any], burst: str | None, period: timedelta | None) -> str:
    """`topic` is a row of the table of topics, with the means of its posts' signs."""
    posts = topic["posts"]
    if not posts:
        return f"Not customer opinion: {counting(topic['set_aside'], 'post')} set aside."
    size = f"{counting(posts, 'post')} ({percent(topic['share'])} of all)"
    side = max(("negative", "positive", "neutral"), key=lambda level: topic[level])
    if topic["negative"] >= 0.3 * posts and side == "neutral":
        side = "negative"
    mood = f"{percent(topic[side] / posts)} {side}" if topic[side] else "in a script that Clamor cannot read"
    said = [burst, f"{size}, {mood}."]
    if topic["labelled"]:
        said.append(f"You labelled the priority of {counting(topic['labelled'], 'post')} in it.")
    if topic["complaints"] >= 0.5 * posts:
        said.append("Most are complaints.")
    elif topic["bad_news"] >= 0.5:
        said.append("It reads as bad news for the brand.")
    elif topic["priority"] == "unimportant" and topic[side]:
        said.append("Little in it affects the brand's reputation.")
    if period and not burst and topic["trend"] in ("rising", "falling"):
        now, before = percent(topic["recent_share"]), percent(topic["previous_share"])
        said.append(f"{topic['trend'].capitalize()}: {now} of posts in the latest {lasting(period)}, after {before}.")
    if topic["reposts"] >= max(20, 2 * posts):
        said.append(f"Reposted {topic['reposts']:,} times.")
    return " ".join(filter(None, said))
