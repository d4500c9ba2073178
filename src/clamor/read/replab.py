"""The folders of RepLab 2013, where an entity's texts, dates and labels are in files of their own.

    entities/replab2013_entities.tsv
    training/ and test/, each with tweet_text/, tweet_info/ and labeled/, each with a file for each entity

A brand is named by its entity's query, such as `PNC`. Gold standards and runs have only the entity's code, so every
table keeps that code in `entity_id`, and `name_entities` carries the names from one table to another.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import polars as pl

from clamor.read.formats import parse
from clamor.read.inputs import open_files
from clamor.read.table import PLACE, Table

ENTITY = "entity_id"
_KEY = [ENTITY, "tweet_id"]
_PARTS = ("tweet_text", "tweet_info", "labeled")
_SPLITS = {"training": "train", "test": "test"}
_RENAMED = {
    "tweet_url": "url",
    "filtering": "relevant",
    "polarity": "sentiment",
    "topic_priority": "priority",
}


@dataclass
class Layout:
    """Gathers the layout's files as they are read."""

    parts: dict[tuple[PurePath, str], dict[str, Table]] = field(default_factory=dict)
    entities: list[Table] = field(default_factory=list)
    taken: int = 0

    def __len__(self) -> int:
        return self.taken

    def takes(self, path: PurePath, table: Table) -> bool:
        """Keep the table if it belongs to the layout."""
        if _lists_entities(table):
            self.entities.append(table)
        elif path.parent.name in _PARTS and set(_KEY) <= set(table.columns):
            entity = path.name.partition(".")[0].partition("_")[0]
            self.parts.setdefault((path.parent.parent, entity), {})[path.parent.name] = table
        else:
            return False
        self.taken += 1
        return True

    def tables(self) -> list[Table]:
        """A table for each entity in each split."""
        folders = {folder for folder, _ in self.parts}
        entities = self.entities or [table for folder in sorted(folders) for table in _entities_beside(folder)]
        names = {code: name for table in entities for code, name in table.rows.select(ENTITY, "query").rows() if name}
        return [_joined(parts, _SPLITS.get(folder.name), names) for (folder, _), parts in self.parts.items()]


def name_entities(table: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """`table`, where a brand that is only an entity's code gets the name that `known` has for that entity."""
    if ENTITY not in table.columns or ENTITY not in known.columns:
        return table
    code = pl.col(ENTITY).cast(pl.String)
    names = dict(known.select(code, "brand").drop_nulls().unique().sort("brand").rows())
    return table.with_columns(pl.col("brand").replace(names)) if names else table


def _lists_entities(table: Table) -> bool:
    return {ENTITY, "query", "entity_name"} <= set(table.columns) and "tweet_id" not in table.columns


def _entities_beside(split: PurePath) -> list[Table]:
    """The list of entities, when only a part of the layout was given."""
    paths = sorted((Path(split).resolve().parent / "entities").glob("*entities*.tsv"))
    return [table for path in paths for file in open_files(path) for table in parse(file, {}) if _lists_entities(table)]


def _joined(parts: dict[str, Table], split: str | None, names: dict[str, str]) -> Table:
    """A labelled post whose text was never downloaded keeps its row: the gold standard counts it."""
    first, *others = (parts[part] for part in _PARTS if part in parts)
    rows, broken = first.rows, list(first.broken)
    for other in others:
        added = other.rows.select(*_KEY, *(name for name in other.columns if name not in rows.columns))
        rows = rows.join(
            added.unique(maintain_order=True), on=_KEY, how="full", coalesce=True, maintain_order="left_right"
        )
        broken += [(place, f"{cause} (in {other.name})", content) for place, cause, content in other.broken]
    rows = rows.rename({old: new for old, new in _RENAMED.items() if new not in rows.columns}, strict=False)
    rows = rows.with_columns(
        pl.col(PLACE).fill_null(0),
        brand=pl.col(ENTITY).replace(names),
        source=pl.lit("x"),
        split=pl.lit(split, pl.String),
    )
    return replace(first, rows=rows, broken=broken)
