"""Where the records are in JSON of an unknown shape."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from clamor.read import limits, names

Record: TypeAlias = dict[str, Any]

# What services call the list of posts in a reply.
_ENVELOPES = {"data", "results", "items", "posts", "tweets", "statuses", "records", "hits", "edges", "datos"}


def unwrapped(value: object, alone: bool) -> Sequence[object]:
    """The records that a value wraps, or else itself. If it is `alone` in its file, any key may wrap them."""
    if not isinstance(value, dict) or not (alone or _ENVELOPES & value.keys()):
        return [value]
    lists = list(_lists(value))
    wrapped = [items for key, items in lists if key in _ENVELOPES and (alone or has_text(items[0]))]
    if alone and not wrapped and (records := _by_column(value) or _by_key(value)):
        return records
    if alone and not wrapped and not has_text(value):
        wrapped = [items for _, items in lists]
    return max(wrapped, key=lambda items: (has_text(items[0]), len(items)), default=[value])


def flattened(record: Record, prefix: str = "", depth: int = 1) -> Record:
    """Nested objects under names such as `user.name`."""
    if depth > limits.NESTING:
        raise RecursionError
    flat = {}
    for key, value in record.items():
        if type(value) is dict:
            flat.update(flattened(value, f"{prefix}{key}.", depth + 1))
        else:
            flat[prefix + key] = value
    return flat


def has_text(record: Record) -> bool:
    return any(isinstance(value, str) and names.is_text_name(key) for key, value in flattened(record).items())


def _lists(value: Record) -> Iterator[tuple[str, list[Record]]]:
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _lists(inner)
        elif isinstance(inner, list) and inner and isinstance(inner[0], dict):
            yield key, inner


def _by_column(value: Record) -> list[Record]:
    """`{"text": {"0": ..., "1": ...}}`, as pandas writes a table by default, or `{"text": [...]}`."""
    if not any(map(names.is_text_name, value)) or not all(isinstance(cells, dict | list) for cells in value.values()):
        return []
    if len({tuple(cells) if isinstance(cells, dict) else len(cells) for cells in value.values()}) > 1:
        return []
    if not all(key.isdigit() for cells in value.values() if isinstance(cells, dict) for key in cells):
        return []
    columns = [cells.values() if isinstance(cells, dict) else cells for cells in value.values()]
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _by_key(value: Record) -> list[Record]:
    """`{"17": {"text": ...}, "18": {"text": ...}}`."""
    if len(value) > 1 and all(isinstance(record, dict) and has_text(record) for record in value.values()):
        return [{"key": key, **record} for key, record in value.items()]
    return []
