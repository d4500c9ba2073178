"""CSV and TSV. Polars parses a file that keeps every rule; one that does not is taken a record at a time."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import polars as pl

from clamor.cells import unescape
from clamor.read import limits
from clamor.read.formats.header import SAMPLE_ROWS, Header, about_header, find_header, under_header
from clamor.read.table import PLACE, Table, counted

_ONE_COLUMN = "\x1f"  # a separator that no file uses
_SEPARATORS = (_ONE_COLUMN, ",", "\t", ";", "|")
_SAMPLE_LENGTH = 200_000
_BATCH = 50_000


@dataclass(frozen=True)
class Record:
    """`line` is where it starts. It is not `whole` if a quote in it is never closed."""

    line: int
    cells: list[str]
    raw: str
    whole: bool = True


@dataclass(frozen=True)
class Layout:
    """A way to read a file, tried on its first records."""

    separator: str
    records: list[Record]
    header: Header

    @property
    def first(self) -> Record:
        """The header; in a table without one, a record as wide as most."""
        if self.header.named:
            return self.records[self.header.row]
        return sorted(self.records, key=lambda record: len(record.cells))[len(self.records) // 2]

    @property
    def width(self) -> int:
        return len(self.first.cells)

    @property
    def is_even(self) -> bool:
        widths = [len(record.cells) for record in self.records[self.header.row :] if record.cells]
        return widths.count(self.width) >= 0.8 * len(widths)

    @property
    def is_plainly_a_table(self) -> bool:
        return self.header.known >= 2 or (
            self.width > 1 and self.is_even and (self.header.known > 0 or self.separator == "\t")
        )

    @property
    def merit(self) -> tuple[int, ...]:
        known = self.header.known
        return (
            known if known >= 2 else 0,
            self.width > 1 and self.is_even and self.header.named,
            known,
            self.is_even,
            self.width,
        )


def find_layout(text: str, chosen: Mapping[str, str]) -> Layout:
    """The separator that gives the most convincing header."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))
    sample = text[: len(text) - len(text.lstrip()) + _SAMPLE_LENGTH] if text[0].isspace() else text[:_SAMPLE_LENGTH]
    layouts = []
    for separator in _SEPARATORS:
        if separator == _ONE_COLUMN or separator in sample:
            records = list(islice((record for record in _records(sample, separator) if record.cells), SAMPLE_ROWS))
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
        title != title.strip() for title in _one_line(1, layout.first.raw, layout.separator, False).cells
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
        about_header(name, header, [record.cells for record in layout.records[: header.row]]),
    )


def _by_polars(text: str, layout: Layout) -> pl.DataFrame | None:
    """The grid, if the text follows RFC 4180. On other texts Polars can drop quotes or join rows without a word."""
    separator = f"\\x{ord(layout.separator):02x}"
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
    if grid.width != layout.width or ((lines > 1).any() and _has_a_row_on_each_line(text, layout.separator)):
        return None
    return grid.with_columns((lines.cum_sum() - lines + 1).alias(PLACE))


def _by_record(text: str, layout: Layout, padded: bool, broken: list[tuple[int, str, str]]) -> pl.DataFrame:
    width = layout.width
    schema = {str(place): pl.String for place in range(width)}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for record in _records(text, layout.separator, padded):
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


def _records(text: str, separator: str, padded: bool = True) -> Iterator[Record]:
    """A stray quote spoils only its own line: the lines that it swallowed are read again one by one."""
    lines = io.StringIO(text, newline="").readlines()
    start = 0
    one_by_one = len(lines) if _has_a_row_on_each_line(text, separator) else 0
    while start < len(lines):
        if start < one_by_one:
            yield _one_line(start + 1, lines[start], separator, padded)
            start += 1
            continue
        base, rest = start, map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=padded, strict=True)
        try:
            for cells in reader:
                end = base + reader.line_num
                yield Record(start + 1, cells, "".join(lines[start:end]).rstrip("\r\n"))
                start = end
        except csv.Error:
            one_by_one = max(start + 1, base + reader.line_num - 1)


def _one_line(number: int, line: str, separator: str, padded: bool) -> Record:
    """A line alone. Where its quotes do not follow the rules, they are part of the text."""
    raw = line.rstrip("\r\n")
    try:
        return Record(number, next(csv.reader([raw], delimiter=separator, skipinitialspace=padded, strict=True)), raw)
    except csv.Error:
        mark = re.escape(separator)
        cells = re.findall(rf'(?:^|{mark})(?: *"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))', raw)
        return Record(
            number, [quoted.replace('""', '"') or bare for quoted, bare in cells], raw, raw.count('"') % 2 == 0
        )


def _has_a_row_on_each_line(text: str, separator: str) -> bool:
    """TSV is often written with no quoting, so a quote that starts a post must not join it to the next ones."""
    if separator != "\t":
        return False
    tabs = {line.count("\t") for line in text.split("\n") if line.strip()}
    return len(tabs) == 1 and tabs != {0} and "\n" in text
