"""`clamor evaluate`."""

import json
from typing import Annotated

import typer

import clamor
from clamor.cli import options

OVERALL = {
    "reliability": "R",
    "sensitivity": "S",
    "f_rs": "F(R,S)",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "macro_recall": "Macro recall",
    "ami": "AMI",
}


def evaluate(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="The right labels.")],
    run: Annotated[str, typer.Argument(metavar="RUN", help="The answers to score, such as a report's posts.csv.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every measure as JSON.")] = False,
    column: options.Columns = None,
) -> None:
    """Score a run against a gold standard, as the mean over the run's brands."""
    with options.reporting_errors():
        scores = clamor.evaluate(gold, run, columns=options.column_mapping(column))
    if as_json:
        typer.echo(json.dumps(scores, indent=2))
        return

    from rich.table import Table

    overall = Table("", *OVERALL.values(), box=None)
    by_class = Table("", "Class", "Precision", "Recall", "F1", box=None)
    for question, measures in scores.items():
        overall.add_row(question, *(f"{measures[name]:.3f}" if name in measures else "" for name in OVERALL))
        for level in (name.removeprefix("f1_") for name in measures if name.startswith("f1_")):
            by_class.add_row(
                question, level, *(f"{measures[f'{name}_{level}']:.3f}" for name in ("precision", "recall", "f1"))
            )
    options.console().print(*([overall, "", by_class] if by_class.rows else [overall]), sep="\n")
