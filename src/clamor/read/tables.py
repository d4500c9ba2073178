"""Sources of any kind as tables."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from clamor.posts import InputError
from clamor.read import replab
from clamor.read.exporters import with_our_columns
from clamor.read.formats import parse
from clamor.read.formats.frames import frame_table
from clamor.read.inputs import Sources, each_source, open_files
from clamor.read.options import ReadOptions
from clamor.read.table import NotPostsError, Table, counted

T = TypeVar("T")


def load_tables(sources: Sources, options: ReadOptions) -> tuple[list[Table], list[str]]:
    """The sources' tables in order, and why each file that has none was passed over."""
    several = each_source(sources)
    tables: list[Table] = []
    passed: list[str] = []
    layout = replab.Layout()
    for number, source in enumerate(several, 1):
        if not isinstance(source, str | os.PathLike):
            tables.append(frame_table(source, "the frame" if len(several) == 1 else f"frame {number}"))
            continue
        before = len(tables) + len(passed) + len(layout)
        for file in open_files(source):
            try:
                parsed = [replace(table, passable=file.passable) for table in parse(file, options.columns)]
            except NotPostsError as error:
                if not file.passable:
                    raise
                passed.append(str(error))
            else:
                tables += [table for table in parsed if not layout.takes(file.path, table)]
        if len(tables) + len(passed) + len(layout) == before:
            raise InputError(f"{source}: no files in it.")
    return [with_our_columns(table) for table in tables] + layout.tables(), passed


def each_table(tables: list[Table], read: Callable[[Table], T], passed: list[str]) -> list[T]:
    """`read` of each table. Why one out of a folder or an archive was of no use is added to `passed`."""
    results = []
    for table in tables:
        try:
            results.append(read(table))
        except NotPostsError as error:
            if not table.passable:
                raise
            passed.append(str(error))
    if not results:
        raise InputError(" ".join(["Nothing to read.", *passed[-3:]]))
    return results


def about_passed(passed: list[str]) -> list[str]:
    more = [f"Passed over {counted(len(passed) - 10, 'more file')} without posts."] if len(passed) > 10 else []
    return [f"Passed over {reason}" for reason in passed[:10]] + more
