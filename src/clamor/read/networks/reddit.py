"""Reddit: listings, and submissions or comments alone as in its dumps. Ids are full names, such as `t3_abc`."""

from clamor.read.networks.payload import Payload, Post, part, parts, string

_GONE = ("[deleted]", "[removed]")


def posts_in(payload: Payload) -> list[Post] | None:
    kind, data = payload.get("kind"), part(payload, "data")
    if kind == "Listing":
        return [post for child in parts(data, "children") for post in posts_in(child) or ()]
    if kind in ("t1", "t3") and data:
        return [_post(data), *(posts_in(part(data, "replies")) or ())]
    if "subreddit" in payload and "created_utc" in payload and ("selftext" in payload or "body" in payload):
        return [_post(payload)]
    return None


def _post(thing: Payload) -> Post:
    pieces = (string(thing, key) for key in ("title", "selftext", "body"))
    short_id, author, path, score = (string(thing, key) for key in ("id", "author", "permalink", "score"))
    return {
        "id": string(thing, "name") or (short_id and f"{'t3' if 'title' in thing else 't1'}_{short_id}"),
        "created_at": thing.get("created_utc"),
        "source": "reddit",
        "author": None if author in _GONE else author,
        "text": "\n\n".join(piece for piece in pieces if piece and piece not in _GONE),
        "reposts": thing.get("num_crossposts"),
        "likes": "0" if score and score.startswith("-") else score,
        "reply_to": string(thing, "parent_id"),
        "url": f"https://www.reddit.com{path}" if path and path.startswith("/") else path,
    }
