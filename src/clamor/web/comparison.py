"""The comparison as the papers' tables, and as a page with charts."""

from dataclasses import dataclass

import polars as pl

from clamor.classic.methods import K_MEANS
from clamor.classic.names import METHOD_NAMES
from clamor.scoring.classes import FOUR_CLASSES
from clamor.scoring.comparison import OURS_NAME, OURS_WITH_TOPICS, Comparison
from clamor.web.page import render

TITLES = {
    FOUR_CLASSES: "The four classes of Bello et al.",
    "relevant": "Relevance",
    "promo": "Adverts",
    "sentiment": "Sentiment",
    "topic": "Topics",
    "priority": "Priority",
}
HEADINGS = {
    "reliability": "R",
    "sensitivity": "S",
    "f_rs": "F(R,S)",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F",
    "ami": "AMI",
    "largest_topic": "Largest",
    "seconds": "Seconds",
}
MOST_BRANDS = 30  # whose sub-trends are on the page
_OURS = {
    OURS_NAME: "Clamor's own method; it finds topics without labels",
    OURS_WITH_TOPICS: "Clamor, with topic labels",
}


@dataclass(frozen=True)
class Section:
    """One task's tables. `scores` has only the measures that apply; `charted` are those that rank the methods."""

    task: str
    title: str
    scores: pl.DataFrame
    charted: tuple[str, ...]
    classes: pl.DataFrame


def sections(comparison: Comparison) -> list[Section]:
    found = []
    for task, title in TITLES.items():
        scores, classes = comparison.scores.filter(task=task), comparison.classes.filter(task=task)
        if len(scores) or len(classes):
            measures = [measure for measure in HEADINGS if scores[measure].count()]
            charted = ("ami", "f_rs") if task == "topic" else ("macro_f1", "f_rs")
            found.append(Section(task, title, scores.select("method", *measures), charted, classes))
    return found


def figure(value: float, measure: str = "") -> str:
    return format(value, {"largest_topic": ".0%", "seconds": ".1f", "clusters": ".2g"}.get(measure, "z.3f"))


def render_comparison(comparison: Comparison) -> str:
    finest = max(K_MEANS, key=K_MEANS.__getitem__)
    ran = set(comparison.scores["method"])
    return render(
        "comparison.html",
        "en",
        notes=comparison.notes,
        sections=sections(comparison),
        headings=HEADINGS,
        figure=figure,
        subtrends=comparison.subtrends.filter(method=finest).partition_by("brand")[:MOST_BRANDS],
        methods={name: about for name, about in (_OURS | METHOD_NAMES).items() if name in ran},
        ours=_OURS,
    )
