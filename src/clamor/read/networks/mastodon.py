"""Mastodon: statuses, search results and threads. Ids are the server's own, as replies name them."""

import html
import re

from clamor.read.networks.payload import Payload, Post, part, parts, reposted, string


def posts_in(payload: Payload) -> list[Post] | None:
    if _is_status(payload):
        return [_post(payload)]
    return [_post(item) for item in parts(payload, "statuses", "ancestors", "descendants") if _is_status(item)] or None


def _is_status(payload: Payload) -> bool:
    return "content" in payload and "acct" in part(payload, "account")


def _post(status: Payload) -> Post:
    account, original = part(status, "account"), part(status, "reblog")
    return {
        "id": string(status, "id"),
        "created_at": status.get("created_at"),
        "source": "mastodon",
        "author": string(account, "acct"),
        "followers": account.get("followers_count"),
        "lang": (original or status).get("language"),
        "text": reposted(string(part(original, "account"), "acct"), _text(original or status)),
        "reposts": status.get("reblogs_count"),
        "likes": status.get("favourites_count"),
        "reply_to": string(status, "in_reply_to_id"),
        "url": string(status, "url", "uri"),
    }


def _text(status: Payload) -> str:
    """The server sanitises its HTML, so tags can simply go. It splits links and mentions over several of them."""
    content = re.sub(r"<br\s*/?>|</li>", "\n", string(status, "content") or "")
    content = re.sub(r"</(?:p|blockquote|pre|ul|ol|h[1-6])>\s*", "\n\n", content)
    body = html.unescape(re.sub(r"<[^<>]*>", "", content)).strip()
    return "\n\n".join(filter(None, (string(status, "spoiler_text"), body)))
