"""Reaching into payloads, any part of which may be missing or of another type."""

from typing import Any, TypeAlias

Payload: TypeAlias = dict[str, Any]
# Values by the names of `POST`, as the network gave them: dates and counts get their types later, with any table's.
Post: TypeAlias = dict[str, Any]


def part(payload: object, *path: str) -> Payload:
    """The object at a path, or an empty one."""
    for key in path:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, dict) else {}


def parts(payload: Payload, *keys: str) -> list[Payload]:
    """The objects in the lists under these keys."""
    lists = (payload.get(key) for key in keys)
    return [item for items in lists if isinstance(items, list) for item in items if isinstance(item, dict)]


def string(payload: Payload, *keys: str) -> str | None:
    """The first of these keys that has a string or a number."""
    for key in keys:
        if (value := payload.get(key)) != "" and isinstance(value, str | int | float):
            return str(value)
    return None


def reposted(author: str | None, text: str | None) -> str | None:
    """A repost's text in full, written as X writes it."""
    return f"RT @{author}: {text}" if author and text else text
