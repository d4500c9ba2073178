"""The command line. Each command calls its Python twin, and imports it only when it runs."""

from typing import Annotated

import typer

from clamor.cli.analyze import analyze
from clamor.cli.compare import compare
from clamor.cli.evaluate import evaluate
from clamor.cli.suggest import suggest

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (analyze, suggest, evaluate, compare):
    app.command(no_args_is_help=True)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"clamor {version('clamor')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """What people say about a brand, and what needs attention now."""
