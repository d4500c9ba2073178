"""JSON and JSON Lines: the networks' own payloads, or records of any shape, flattened."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from clamor.cells import value_as_text
from clamor.posts import InputError
from clamor.read import limits, names
from clamor.read.formats.json_values import json_values
from clamor.read.networks import posts_in
from clamor.read.table import PLACE, NotPostsError, Table, distinct_names

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".js")
_ARCHIVE = re.compile(r"\s*window\.YTD\.(\w+)\.part[0-9]+\s*=")
_START = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\s*\[\s*(?:\]\s*$|"(?:[^"\\\n]|\\.)*"\s*[,\]])')
# What services call the list of posts in a reply.
_ENVELOPES = {
    "data",
    "results",
    "items",
    "posts",
    "tweets",
    "statuses",
    "records",
    "hits",
    "edges",
    "resultados",
    "datos",
}

Flat = dict[str, Any]


def is_json(start: str, suffix: str) -> bool:
    return bool(_START.match(start) or _ARCHIVE.match(start)) or (
        suffix in _SUFFIXES and bool(re.search(r"(?m)^\s*[{[]", start))
    )


def json_tables(name: str, text: str, chosen: Mapping[str, str]) -> list[Table]:
    """The networks' posts as one table, and other records as another."""
    archive = _ARCHIVE.match(text)
    if archive and archive[1] not in ("tweet", "tweets"):
        raise NotPostsError(f"{name}: this part of an X archive has no posts. They are in tweets.js.")
    broken: list[tuple[int, str, str]] = []
    posts, others = _Columns(name), []
    try:
        for line, value in json_values(text, archive.end() if archive else 0, broken):
            found = None if "text" in chosen else posts_in(value)
            if found is None:
                others.append((line, value))
            for post in found or ():
                posts.add(line, post | _added_by_user(value, chosen))
        return _tables(name, posts, others, broken, chosen)
    except RecursionError:
        raise InputError(f"{name}: more than {limits.NESTING} levels of nesting, which is the limit.") from None


def _tables(
    name: str,
    posts: "_Columns",
    others: list[tuple[int, Any]],
    broken: list[tuple[int, str, str]],
    chosen: Mapping[str, str],
) -> list[Table]:
    records = _Columns(name)
    alone = len(others) == 1 and not posts.places
    for line, value in others:
        for record in _records(value, alone):
            if found := record is not value and "text" not in chosen and posts_in(record):
                for post in found:
                    posts.add(line, post)
                continue
            flat = (
                {"text": record} if isinstance(record, str) else _flattened(record) if isinstance(record, dict) else {}
            )
            # Among a network's posts, the rest are its errors and notices. One object with no text is a settings file.
            if flat and (not (posts.places or (alone and record is value)) or "text" in chosen or _has_text(flat)):
                records.add(line, flat)
            else:
                broken.append((line, "not a post", value_as_text(record) or "null"))
    tables = [columns.table() for columns in (posts, records) if columns.places]
    if not tables:
        why = f", line {broken[0][0]}: {broken[0][1]}, and there are" if broken else ":"
        raise NotPostsError(f"{name}{why} no posts in the file.")
    return [replace(tables[0], broken=broken), *tables[1:]]


class _Columns:
    """Records gathered a column at a time, as text."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.places: list[int] = []
        self.cells: dict[str, list[Any]] = {}

    def add(self, line: int, record: Flat) -> None:
        row = len(self.places)
        self.places.append(line)
        for key, value in record.items():
            if key not in self.cells:
                limits.check_shape(f"{self.name}, line {line}", row, len(self.cells) + 1)
                self.cells[key] = []
            column = self.cells[key]
            if len(column) < row:
                column += [None] * (row - len(column))
            column.append(value)

    def table(self) -> Table:
        height = len(self.places)
        limits.check_shape(self.name, height, len(self.cells))
        titles = distinct_names(map(value_as_text, self.cells))
        columns = [
            _strings(title, cells + [None] * (height - len(cells)))
            for title, cells in zip(titles, self.cells.values(), strict=True)
        ]
        # Where many records share a line, their number is the better way to find one.
        by_line = len(set(self.places)) == height
        places = pl.Series(PLACE, self.places if by_line or len(set(self.places)) > 1 else range(1, height + 1))
        return Table(
            self.name, pl.DataFrame([*columns, places]), "line" if by_line or len(set(self.places)) > 1 else "record"
        )


def _strings(name: str, values: list[Any]) -> pl.Series:
    try:
        return pl.Series(name, [value if type(value) is str else value_as_text(value) for value in values], pl.String)
    except (UnicodeError, TypeError):  # half an emoji
        return pl.Series(name, [value_as_text(value) for value in values], pl.String)


def _added_by_user(value: object, chosen: Mapping[str, str]) -> Flat:
    """A brand or labels that were added to a network's post, and keys that `--column` names."""
    if not isinstance(value, dict):
        return {}
    flat = _flattened(value) if chosen else value
    return {key: flat[key] for key in ("brand", *names.LABEL_NAMES, *chosen.values()) if key in flat}


def _records(value: object, alone: bool) -> Iterator[Any]:
    """The records in a value: itself, or those that it wraps. If it is `alone` in its file, any key may wrap them."""
    if not isinstance(value, dict) or not (alone or _ENVELOPES & value.keys()):
        yield value
        return
    lists = list(_lists(value))
    wrapped = [items for key, items in lists if key in _ENVELOPES and (alone or _has_text(items[0]))]
    inner = list(value.values())
    if wrapped or (alone and lists and not _has_text(_flattened(value))):
        yield from max(wrapped or (items for _, items in lists), key=lambda items: (_has_text(items[0]), len(items)))
    elif (
        alone
        and inner
        and all(isinstance(cells, dict | list) for cells in inner)
        and any(map(names.is_text_name, value))
        and _are_columns(inner)
    ):
        columns = [list(cells.values()) if isinstance(cells, dict) else cells for cells in inner]
        yield from (dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True))
    elif alone and len(inner) > 1 and all(isinstance(record, dict) and _has_text(record) for record in inner):
        yield from ({"key": key, **record} for key, record in value.items())
    else:
        yield value


def _are_columns(inner: list[Any]) -> bool:
    """Whether values are a table's columns, as pandas writes one by default."""
    return len({tuple(cells) if isinstance(cells, dict) else len(cells) for cells in inner}) == 1


def _lists(value: Flat) -> Iterator[tuple[str, list[Flat]]]:
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _lists(inner)
        elif isinstance(inner, list) and inner and isinstance(inner[0], dict):
            yield key, inner


def _has_text(record: Flat) -> bool:
    return any(isinstance(value, str) and names.is_text_name(key) for key, value in _flattened(record).items())


def _flattened(record: Flat, prefix: str = "", depth: int = 1) -> Flat:
    if depth > limits.NESTING:
        raise RecursionError
    flat = {}
    for key, value in record.items():
        if type(value) is dict:
            flat.update(_flattened(value, f"{prefix}{key}.", depth + 1))
        else:
            flat[prefix + key] = value
    return flat
