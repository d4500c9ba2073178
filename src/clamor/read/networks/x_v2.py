"""X's API v2: pages, stream events, and twarc's flattened posts. Fields have both their `tweet` and `post` names."""

from clamor.read.networks.payload import Payload, Post, part, parts, string
from clamor.read.networks.x import in_full, link

_MARKS = {"edit_history_tweet_ids", "edit_history_post_ids", "public_metrics", "referenced_tweets", "referenced_posts"}
_MARKS |= {"note_tweet", "note_post", "__twarc"}


def posts_in(payload: Payload) -> list[Post] | None:
    if _is_post(payload):
        return [_post(payload, {}, {})]
    includes, meta = part(payload, "includes"), part(payload, "meta")
    tweets = parts(payload, "data") or ([data] if (data := part(payload, "data")) else [])
    is_page = "users" in includes or "newest_id" in meta or "matching_rules" in payload or "__twarc" in payload
    if tweets and "text" in tweets[0] and (is_page or _is_post(tweets[0])):
        users = {string(user, "id"): user for user in parts(includes, "users")}
        others = {string(other, "id"): other for other in parts(includes, "tweets", "posts")}
        return [_post(tweet, users, others) for tweet in tweets]
    return [] if meta.get("result_count") == 0 and not tweets else None


def _is_post(payload: Payload) -> bool:
    return "id" in payload and "text" in payload and not _MARKS.isdisjoint(payload)


def _post(tweet: Payload, users: dict[str | None, Payload], others: dict[str | None, Payload]) -> Post:
    def writer(post: Payload) -> Payload:
        return part(post, "author") or part(post, "user") or users.get(string(post, "author_id"), {})

    linked = {string(other, "type"): other for other in parts(tweet, "referenced_tweets", "referenced_posts")}
    original = linked.get("retweeted") or linked.get("reposted") or {}
    original = others.get(string(original, "id"), original)
    post_id, handle, counts = string(tweet, "id"), string(writer(tweet), "username"), part(tweet, "public_metrics")
    return {
        "id": post_id,
        "created_at": tweet.get("created_at"),
        "source": "x",
        "author": handle or string(tweet, "username", "author", "author_id"),
        "followers": part(writer(tweet), "public_metrics").get("followers_count"),
        "lang": tweet.get("lang"),
        "text": in_full(_text(tweet), string(writer(original), "username"), _text(original)),
        "reposts": string(counts, "retweet_count", "repost_count"),
        "likes": counts.get("like_count"),
        "reply_to": string(linked.get("replied_to", {}), "id"),
        "url": link(handle, post_id),
    }


def _text(tweet: Payload) -> str | None:
    return string(part(tweet, "note_tweet") or part(tweet, "note_post"), "text") or string(tweet, "text")
