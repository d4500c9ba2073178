"""`compare`: our method and the papers', side by side on labelled posts."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from clamor.files import replacing
from clamor.posts import InputError
from clamor.read import ReadOptions, Sources, read_labelled
from clamor.scoring.comparison import Comparison, Progress, compare_methods
from clamor.web.comparison import render_comparison
from clamor.write import write_table


def compare(
    sources: Sources,
    *,
    brand: str | None = None,
    out: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    progress: Progress = lambda step, done: None,
) -> Comparison:
    """Run every method that the posts' labels allow, by their `split` column or else by cross-validation.

    The options are those of `clamor compare`. Nothing is written unless `out` names a folder. Bad input raises
    `InputError`.
    """
    progress("Reading", 0)
    reading = read_labelled(sources, ReadOptions(brand=brand, columns=columns or {}, dates=dates))
    comparison = compare_methods(reading.posts, progress)
    comparison = replace(comparison, notes=[*comparison.notes, *reading.notes])
    if out is not None:
        _write(comparison, Path(out))
    return comparison


def _write(comparison: Comparison, folder: Path) -> None:
    tables = {"compare": comparison.scores, "classes": comparison.classes, "subtrends": comparison.subtrends}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            write_table(table, folder / f"{name}.csv")
        with replacing(folder / "compare.html") as path:
            path.write_text(render_comparison(comparison), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
