"""`clamor analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import clamor
from clamor.classic.names import METHOD_NAMES
from clamor.cli import options

if TYPE_CHECKING:
    from clamor.analysis import Analysis

TOPICS_SHOWN = 3
STYLES = {"alert": "bold red", "mildly_important": "yellow", "unimportant": "dim"}


def analyze(
    files: options.Files,
    brand: options.BrandName = None,
    own: options.Own = None,
    labels: options.Labels = None,
    themes: Annotated[
        str | None, typer.Option(metavar="FILE", help="Themes of your own: columns theme and text, a row an example.")
    ] = None,
    query: Annotated[
        str | None, typer.Option(help='Which posts are relevant: jaguar AND (car* OR "land rover") NOT zoo.')
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help=f"A paper's method in place of ours: {', '.join(METHOD_NAMES)}.")
    ] = "clamor",
    out: options.Out = Path("clamor-report"),
    format: Annotated[
        Literal["csv", "xlsx", "replab"], typer.Option(help="Also write a workbook, or runs in RepLab's format.")
    ] = "csv",
    column: options.Columns = None,
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    since: options.Since = None,
    until: options.Until = None,
) -> None:
    """Turn posts into a reputation report, with tables of posts, topics and alerts."""
    with options.reporting_errors(), options.progress_bar() as progress:
        analysis = clamor.analyze(
            files,
            brand=brand,
            own=own or (),
            labels=labels or None,
            themes=themes,
            method=method,
            query=query,
            out=out,
            format=format,
            columns=options.column_mapping(column),
            dates=dates,
            timezone=timezone,
            since=since,
            until=until,
            progress=progress,
        )
    _summarise(analysis, out)


def _summarise(analysis: "Analysis", out: Path) -> None:
    from rich.padding import Padding
    from rich.text import Text

    from clamor.trends.reasons import counting

    screen = options.console()
    for note in analysis.reading.notes:
        screen.print(options.printable(note), style="dim", soft_wrap=True)
    if len(analysis.reading.rejects):
        screen.print(f"The rejected rows are in {out / 'rejects.csv'}", style="yellow", soft_wrap=True)
    topics = analysis.topics.filter(analysis.topics["posts"] > 0)
    aside = sum(found.posts["set_aside"].count() for found in analysis.findings)
    screen.print(
        f"\n{counting(len(analysis.posts), 'post')} ({aside:,} set aside), {counting(len(topics), 'topic')}, "
        f"{counting(len(analysis.alerts), 'burst')}.\n",
        style="bold",
    )
    for topic in topics.head(TOPICS_SHOWN).iter_rows(named=True):
        name = topic["topic_name"] if len(analysis.findings) == 1 else f"{topic['brand']}: {topic['topic_name']}"
        level = topic["priority"].replace("_", " ").capitalize(), STYLES[topic["priority"]]
        screen.print(Text.assemble(level, "  ", (options.printable(name), "bold")))
        screen.print(Padding(topic["reason"], (0, 0, 1, 2), expand=False))
    screen.print(f"Report: {out / 'report.html'}", soft_wrap=True)
