"""Which of a table's columns is which: by the user's word, then by name, then by content."""

from collections.abc import Callable, Iterable, Mapping

import polars as pl

from clamor.cells import as_text
from clamor.posts import ANSWER, POST, InputError
from clamor.read import names
from clamor.read.counts import read_counts
from clamor.read.dates import are_dates
from clamor.read.table import NotPostsError, Table

_SAMPLE = 300
_MISSING = ["", "-", "--", "—", "na", "n/a", "#n/a", "n/d", "#n/d", "nan", "nat", "<na>", "null", "none", "\\n"]
# Three words in a row, or a run of a script that has no spaces.
_PROSE = r"\p{L}\S*\s+\S*\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"

Test = Callable[[pl.Series], pl.Series]


def _like(pattern: str) -> Test:
    return lambda cells: cells.str.contains(pattern)


def _are_counts(cells: pl.Series) -> pl.Series:
    return read_counts(cells).is_not_null()


# What settles it between columns whose names both fit.
_FITS: dict[str, Test] = {
    "created_at": are_dates,
    "followers": _are_counts,
    "reposts": _are_counts,
    "likes": _are_counts,
}
# What gives a column away when no name fits.
_SIGNS: dict[str, Test] = {
    "created_at": lambda cells: are_dates(cells) & ~cells.str.contains(r"^[0-9.,]+$"),
    "id": lambda cells: cells.str.contains(r"^[0-9]{17,19}$"),
    "author": _like(r"^@[\w.@-]+$"),
    "lang": _like(r"^(?i:en|es|fr|de|it|pt|ca|und)$"),
    "url": _like(r"^https?://\S+/(?:status|statuses|posts?|comments|p)/\S+$"),
}


def filled(column: pl.Series, missing: Iterable[str] = _MISSING) -> pl.Series:
    """A column as strings without padding, null where a cell says that it has no value."""
    cells = as_text(column).str.strip_chars()
    return pl.select(pl.when(~cells.str.to_lowercase().is_in(list(missing))).then(cells).alias(column.name)).to_series()


def chosen_columns(table: Table, chosen: Mapping[str, str], fields: Iterable[str]) -> dict[str, str]:
    """Those of the user's choices for `fields` that this table has, in any letter case. "" stays "": no column."""
    found = {}
    for field in fields:
        if (wanted := chosen.get(field)) is not None:
            alike = [name for name in table.columns if name.casefold() == wanted.strip().casefold()]
            if alike or not wanted:
                found[field] = wanted if wanted in alike or not wanted else alike[0]
    return found


def check_chosen(tables: list[Table], chosen: Mapping[str, str], fields: Iterable[str]) -> None:
    """Refuse a `--column` that names a column of none of the tables."""
    for field in fields:
        if field in chosen and tables and not any(chosen_columns(table, chosen, [field]) for table in tables):
            raise InputError(
                f"--column {field}={chosen[field]}: {tables[0].name} has no such column. It has {listed(tables[0].columns)}."
            )


def find_columns(table: Table, chosen: Mapping[str, str], fields: Iterable[str], guess: bool = True) -> dict[str, str]:
    """`{our name: the table's}` for those of `fields` that it has. Content alone counts only if `guess` is set."""
    fields = list(fields)
    found = chosen_columns(table, chosen, fields)
    if set(POST) <= set(table.columns):  # our own output, whose other columns were all turned down once already
        found = {field: field for field in fields if field not in found.values()} | found

    def free() -> list[str]:
        return [name for name in table.columns if name not in found.values() and name.lower() not in ANSWER]

    for field in fields:
        if field not in found and field != "text" and (name := _by_name(table, free(), field)):
            found[field] = name
    if "text" not in found and (name := _text(table, free(), guess)):
        found["text"] = name
    for field, sign in _SIGNS.items():
        if guess and field in fields and field not in found:
            rest = [name for name in free() if not names.is_about_something_else(name) and _may_be(table, name, field)]
            if len(fitting := [name for name in rest if _share(table, name, sign) >= 0.9]) == 1:
                found[field] = fitting[0]
    return {field: found[field] for field in fields if found.get(field)}


def require_text(table: Table, found: Mapping[str, str]) -> None:
    if "text" not in found:
        raise NotPostsError(
            f"{table.name}: no column holds the text of posts. If one of {listed(table.columns)} does, "
            "name it with --column text=NAME."
        )


def listed(columns: list[str]) -> str:
    """Names of columns, for a message."""
    more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
    return ", ".join(f"“{name[:60]}”" for name in columns[:20]) + more


def _by_name(table: Table, free: list[str], field: str) -> str | None:
    if field in free and field not in _FITS:
        return field
    ranks = {name: rank for name in free if (rank := names.field_rank(name, field)) is not None}
    ranked = sorted(ranks, key=ranks.__getitem__)
    if len(ranked) == 1 and (field == "created_at" or ranked == [field]):
        return ranked[0]
    fits = _FITS.get(field, pl.Series.is_not_null)
    fallback = ranked[0] if ranked and field == "created_at" else field if field in free else None
    return next((name for name in ranked if _share(table, name, fits) > 0.5), fallback)


def _text(table: Table, free: list[str], guess: bool) -> str | None:
    def share(name: str, pattern: str) -> float:
        return _share(table, name, _like(pattern))

    for spellings in names.TEXT_NAMES:
        ranks = {name: rank for name in free if (rank := names.rank(name, spellings)) is not None}
        named = [name for name in sorted(ranks, key=ranks.__getitem__) if share(name, r"\s|^[^0-9h]") > 0]
        if "text" in ranks:
            return "text"
        if named:
            return _only(table, [name for name in named if share(name, _PROSE) >= 0.3] or named[:1])
    if not guess:
        return None
    own = [name for name in free if not names.is_about_something_else(name) and share(name, r"^[\[{]\W") < 0.9]
    prose = [name for name in own if share(name, _PROSE) >= 0.5 and _share(table, name, are_dates) < 0.5]
    # A column of a few recurring phrases is a category, unless there is nothing else.
    varied = [name for name in prose if _share(table, name, pl.Series.is_first_distinct) > 0.2]
    return _only(
        table, varied or prose or [name for name in own if names.rank(name, names.WEAK_TEXT_NAMES) is not None]
    )


def _only(table: Table, rivals: list[str]) -> str | None:
    if any(not table.rows[name].equals(table.rows[rivals[0]]) for name in rivals[1:]):
        raise InputError(
            f"{table.name}: the text of the posts could be in any of {listed(rivals)}. "
            f'Say which, as in --column "text={rivals[0]}".'
        )
    return rivals[0] if rivals else None


def _may_be(table: Table, name: str, field: str) -> bool:
    """A column of ids has one for each row, and each once."""
    column = table.rows[name]
    return field != "id" or (not column.dtype.is_nested() and not column.has_nulls() and column.is_unique().all())


def _share(table: Table, name: str, test: Test) -> float:
    """The share of a column's values that pass a test, on a sample that does not depend on the rows' order."""
    cells = as_text(table.rows[name].drop_nulls())
    if len(cells) > _SAMPLE:
        cells = cells.to_frame("cell").bottom_k(_SAMPLE, by=pl.col("cell").hash()).to_series()
    cells = filled(cells).drop_nulls()
    return test(cells).sum() / len(cells) if len(cells) else 0.0
