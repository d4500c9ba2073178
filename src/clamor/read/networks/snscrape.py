"""Posts from X as snscrape and twscrape save them."""

from clamor.read.networks.payload import Payload, Post, part, string
from clamor.read.networks.x import in_full


def posts_in(payload: Payload) -> list[Post] | None:
    if not ("retweetedTweet" in payload or payload.get("_type") == "snscrape.modules.twitter.Tweet"):
        return None
    user, original = part(payload, "user"), part(payload, "retweetedTweet")
    post = {
        "id": string(payload, "id_str", "id"),
        "created_at": payload.get("date"),
        "source": "x",
        "author": string(user, "username"),
        "followers": user.get("followersCount"),
        "lang": payload.get("lang"),
        "text": in_full(_text(payload), string(part(original, "user"), "username"), _text(original)),
        "reposts": payload.get("retweetCount"),
        "likes": payload.get("likeCount"),
        "reply_to": string(payload, "inReplyToTweetId"),
        "url": payload.get("url"),
    }
    return [post]


def _text(tweet: Payload) -> str | None:
    return string(tweet, "rawContent", "content")
