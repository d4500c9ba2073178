"""`clamor suggest`."""

from pathlib import Path
from typing import Annotated

import typer

import clamor
from clamor.cli import options


def suggest(
    files: options.Files,
    brand: options.BrandName = None,
    own: options.Own = None,
    labels: options.Labels = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many posts.")] = 100,
    out: Annotated[Path, typer.Option(metavar="SHEET", help="A new .csv or .xlsx file.")] = Path("to-label.xlsx"),
    column: options.Columns = None,
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    since: options.Since = None,
    until: options.Until = None,
) -> None:
    """Write a sheet of the posts most worth labelling."""
    with options.reporting_errors(), options.progress_bar() as progress:
        sheet = clamor.suggest(
            files,
            count=count,
            brand=brand,
            own=own or (),
            labels=labels or None,
            out=out,
            columns=options.column_mapping(column),
            dates=dates,
            timezone=timezone,
            since=since,
            until=until,
            progress=progress,
        )
    typer.echo(f"Wrote {len(sheet):,} posts to {out}. Fill in the columns that you care about, right guesses too.")
    typer.echo(f"Then add --labels {out} to analyze, or to suggest for the next sheet.")
