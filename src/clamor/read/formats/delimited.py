"""CSV and TSV. Polars parses a file that keeps every rule; one that does not is taken a record at a time."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import polars as pl

from clamor.cells import unescape
from clamor.read import limits
from clamor.read.formats.header import SAMPLE_ROWS, Header, about_header, find_header, under_header
from clamor.read.formats.quoting import Row, has_a_row_on_each_line, one_line, split_rows
from clamor.read.table import PLACE, Table, counted

_ONE_COLUMN = "\x1f"  # a separator that no file uses
_SEPARATORS = (_ONE_COLUMN, ",", "\t", ";", "|")
_SAMPLE_LENGTH = 200_000
_BATCH = 50_000


@dataclass(frozen=True)
class Layout:
    """A way to read a file, tried on its first records."""

    separator: str
    records: list[Row]
    header: Header

    @property
    def first(self) -> Row:
        """The header; in a table without one, a record as wide as most."""
        if self.header.named:
            return self.records[self.header.row]
        return sorted(self.records, key=lambda record: len(record.cells))[len(self.records) // 2]

    @property
    def pattern(self) -> str:
        """The separator in a regular expression."""
        return f"\\x{ord(self.separator):02x}"

    @property
    def width(self) -> int:
        return len(self.first.cells)

    @property
    def is_even(self) -> bool:
        widths = [len(record.cells) for record in self.records[self.header.row :] if record.cells]
        return widths.count(self.width) >= 0.8 * len(widths)

    @property
    def is_plainly_a_table(self) -> bool:
        """Whether it is more than lines of prose, whose commas have a space after them."""
        if self.separator == "\t" and self.width > 1 and self.is_even:
            return True
        spaced = f"{self.separator} " in self.first.raw
        return self.header.known >= 2 or (self.header.known == 1 and self.width > 1 and self.is_even and not spaced)

    @property
    def merit(self) -> tuple[int, ...]:
        return self.header.known, self.is_even, self.width


def find_layout(text: str, chosen: Mapping[str, str]) -> Layout:
    """The separator that gives the most convincing header."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))
    sample = text[:_SAMPLE_LENGTH]
    layouts = []
    for separator in _SEPARATORS:
        if separator == _ONE_COLUMN or separator in sample:
            records = list(islice((record for record in split_rows(sample, separator) if record.cells), SAMPLE_ROWS))
            layouts.append(Layout(separator, records, find_header([record.cells for record in records], chosen)))
    return max(layouts, key=lambda layout: layout.merit)


def delimited_table(name: str, text: str, layout: Layout) -> Table:
    header, start = layout.header, layout.records[layout.header.row].line
    limits.check_shape(name, text.count("\n"), layout.width)
    if start > 1:
        text = text[sum(map(len, islice(io.StringIO(text, newline=""), start - 1))) :]
    titles = layout.first.cells if header.named else []
    # A post may start or end with a space, so only a padded header shows that cells are padded.
    padded = header.named and any(
        title != title.strip() for title in one_line(1, layout.first.raw, layout.separator, False).cells
    )

    broken: list[tuple[int, str, str]] = []
    grid = None if padded else _by_polars(text, layout)
    if grid is None:
        grid = _by_record(text, layout, padded, broken)
    grid = grid.slice(int(header.named)).with_columns(pl.col(PLACE) + start - 1)
    if padded:
        grid = grid.with_columns(pl.col(pl.String).str.strip_chars())
    rows = under_header(grid.with_columns(pl.col(pl.String).replace("", None)), [title.strip() for title in titles])
    return Table(
        name,
        unescape(rows.drop(PLACE)).with_columns(rows[PLACE]),
        "line",
        [(line + start - 1, cause, raw) for line, cause, raw in broken],
        about_header(name, header, [record.cells for record in layout.records[: header.row]])
        + _about_swallowed(name, rows, layout),
    )


def _about_swallowed(name: str, rows: pl.DataFrame, layout: Layout) -> list[str]:
    """Two stray quotes make the rows between them one cell, within the rules. All we can do is say so."""
    mark = layout.pattern
    first_cell, later_cell = rf"[^\s{mark}]*[0-9][^\s{mark}]*", rf"{mark}(?:[^\s{mark}][^\n{mark}]*)?"
    row_inside = rf"\n{first_cell}(?:{later_cell}){{{min(layout.width, 6) - 1},}}(?:\n|$)"
    if layout.width == 1 or rows.width == 1:
        return []
    lines = rows.filter(pl.any_horizontal(pl.col(pl.String).str.contains(row_inside)))[PLACE]
    return [f"{name}, line {line}: a cell seems to hold other rows. Check for a stray quote." for line in lines.head(3)]


def _by_polars(text: str, layout: Layout) -> pl.DataFrame | None:
    """The grid, if the text follows RFC 4180. On other texts Polars can drop quotes or join rows without a word."""
    separator = layout.pattern
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    if not pl.Series([text]).str.contains(rf"\A(?:{cell}(?:{separator}|\r?\n))*{cell}\z")[0]:
        return None
    try:
        grid = pl.read_csv(text.encode(), separator=layout.separator, has_header=False, infer_schema=False)
    except (pl.exceptions.PolarsError, OSError):
        return None
    lines = 1 + grid.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series().cast(
        pl.Int64
    )
    if grid.width != layout.width or ((lines > 1).any() and has_a_row_on_each_line(text, layout.separator)):
        return None
    return grid.with_columns((lines.cum_sum() - lines + 1).alias(PLACE))


def _by_record(text: str, layout: Layout, padded: bool, broken: list[tuple[int, str, str]]) -> pl.DataFrame:
    width = layout.width
    schema = {str(place): pl.String for place in range(width)}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for record in split_rows(text, layout.separator, padded):
            cells = record.cells
            if record.line > 1 and not record.whole and len(cells) != width:
                broken.append((record.line, "a quote that is never closed", record.raw))
            elif len(cells) > width and "".join(cells[width:]).strip():
                broken.append((record.line, f"{len(cells)} cells in a table of {counted(width, 'column')}", record.raw))
            elif cells:
                yield record.line, cells[:width] + [""] * (width - len(cells))

    batches, remaining = [pl.DataFrame(schema={**schema, PLACE: pl.Int64})], rows()
    while batch := list(islice(remaining, _BATCH)):
        lines, cells = zip(*batch, strict=True)
        batches.append(pl.DataFrame(cells, schema, orient="row").with_columns(pl.Series(PLACE, lines)))
    return pl.concat(batches)
