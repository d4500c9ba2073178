"""`analyze`: from files or frames to answers, tables and a report."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from clamor.brand import Brand, Method
from clamor.cluster import sizes
from clamor.files import replacing, writing_to
from clamor.intake import Brief, Progress, each_brand, map_brands, read_themes, take_in, with_answers
from clamor.language.catalogue import Language, check_language
from clamor.pipeline import OURS, Findings
from clamor.posts import LABEL, InputError
from clamor.query import matches
from clamor.read import Reading, ReadOptions, Sources
from clamor.threads import in_parallel
from clamor.trends.ranking import ALERT_COLUMNS, TOPIC_COLUMNS
from clamor.trends.reasons import burst_reason, topic_reason, with_reasons
from clamor.web.notebook import Chart, Kind, chart_of, framed
from clamor.web.report import render_report
from clamor.write import write_replab_runs, write_table, write_workbook

Format = Literal["csv", "xlsx", "replab"]


@dataclass(frozen=True, repr=False)
class Analysis:
    """What `analyze` found. `posts`, `topics` and `alerts` are the tables that `write` saves."""

    reading: Reading
    findings: Sequence[Findings]
    inputs: Sequence[Path]
    timezone: str
    language: Language

    def __repr__(self) -> str:
        return f"<Analysis: {self.counts[0]:,} posts, {len(self.topics):,} topics, {len(self.alerts):,} alerts>"

    @cached_property
    def posts(self) -> pl.DataFrame:
        """Every post in input order, with its answers and the user's own columns."""
        return with_answers(self.reading.posts, (found.posts for found in self.findings))

    @property
    def counts(self) -> tuple[int, int]:
        """How many posts there are, and how many of them are set aside."""
        return len(self.reading.posts), sum(found.posts["set_aside"].count() for found in self.findings)

    @cached_property
    def topics(self) -> pl.DataFrame:
        """A row for each topic, most urgent first."""
        topics = pl.concat(found.topics for found in self.findings)
        topics = topics.sort("priority_score", descending=True, maintain_order=True)
        return with_reasons(topics, topic_reason, self.timezone, self.language).select(TOPIC_COLUMNS)

    @cached_property
    def alerts(self) -> pl.DataFrame:
        """A row for each burst, earliest first."""
        alerts = pl.concat(found.alerts for found in self.findings).sort("raised_at", maintain_order=True)
        return with_reasons(alerts, burst_reason, self.timezone, self.language).select(ALERT_COLUMNS)

    @cached_property
    def accuracy(self) -> pl.DataFrame:
        """How often the user's own labels are matched, by cross-validation: a row for each brand and question."""
        return pl.concat(found.accuracy for found in self.findings)

    def report(self, language: Language | None = None) -> str:
        """The report: one HTML page that needs nothing else, in the analysis's language unless another is named."""
        return render_report(self.findings, language or self.language, len(self.reading.rejects))

    def _repr_html_(self) -> str | None:
        return framed(self.report())

    def chart(self, kind: Kind = "volume", brand: str | None = None) -> Chart:
        """One of the report's charts, with its figures. Among several brands, name one, unless `kind` is `brands`."""
        return chart_of(self.findings, kind, brand, self.language)

    def write(self, out: str | PathLike[str] = "clamor-report", format: Format = "csv") -> None:
        """Save the report and the tables in a folder, each file whole or not at all."""
        folder = Path(out)
        _check_output(folder, format, self.inputs)
        page = self.report()  # first, since memory is at its peak here
        tables = {"posts": self.posts, "topics": self.topics, "alerts": self.alerts}
        files = {f"{name}.csv": table for name, table in tables.items()} | {"posts.parquet": self.posts}
        if len(self.reading.rejects):
            files["rejects.csv"] = self.reading.rejects
        with writing_to(folder):
            (folder / "rejects.csv").unlink(missing_ok=True)  # an earlier run's would pass for this one's
            in_parallel(lambda name: write_table(files[name], folder / name), files)
            if format == "xlsx":
                write_workbook(tables, folder / "clamor.xlsx")
            if format == "replab":
                write_replab_runs(self.posts, folder / "runs")
            with replacing(folder / "report.html") as path:
                path.write_text(page, encoding="utf-8")


@dataclass(frozen=True, repr=False)
class ClusterAnalysis(Analysis):
    """What a cluster found. Its posts are in `folder`, as parts that `scan` reads lazily. It has no report."""

    folder: Path
    totals: tuple[int, int]

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(sorted((self.folder / "posts").glob("part-*.parquet")), glob=False)

    @cached_property
    def posts(self) -> pl.DataFrame:
        """Every post, read into memory when this is first asked for."""
        return self.scan().collect()

    @property
    def counts(self) -> tuple[int, int]:
        return self.totals

    def report(self, language: Language | None = None) -> str:
        raise InputError(f"A report needs all the posts on one machine. The cluster's tables are in {self.folder}.")

    def _repr_html_(self) -> None:
        return None

    def chart(self, kind: Kind = "volume", brand: str | None = None) -> Chart:
        raise InputError("A chart needs all the posts on one machine.")

    def write(self, out: str | PathLike[str] = "clamor-report", format: Format = "csv") -> None:
        raise InputError(f"The cluster has written its tables already, in {self.folder}.")


def analyze(
    sources: Sources,
    *,
    brand: str | None = None,
    own: str | Collection[str] = (),
    labels: Sources | None = None,
    themes: Sources | None = None,
    method: str = "clamor",
    query: str | None = None,
    out: str | PathLike[str] | None = None,
    format: Format = "csv",
    language: Language = "en",
    columns: Mapping[str, str] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    timezone: str = "UTC",
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda step, done: None,
) -> Analysis:
    """Answer the five questions for every post, group the posts into topics, rank those and find bursts.

    The options are those of `clamor analyze`. Nothing is written unless `out` names a folder. `progress` is called
    with the current step and the share of the work that is done. Bad input raises `InputError`. With the address of a
    Dask `scheduler`, its workers do the work and write to `out`, and the result is a `ClusterAnalysis`.
    """
    check_language(language)
    inputs = _paths(sources, labels, themes)
    if out is not None:
        _check_output(Path(out), format, inputs)
    options = ReadOptions(brand=brand, columns=columns or {}, dates=dates, timezone=timezone, since=since, until=until)
    examples = None if themes is None else read_themes(themes)
    if scheduler is not None:
        files, folder = _for_cluster(sources, out, method, format)
        brief = Brief(_stages(method, query, []), own, timezone, examples)
        return _on_cluster(scheduler, files, labels, options, brief, folder, inputs, language, progress)
    reading, brands = take_in(sources, labels, options, progress)
    brief = Brief(_stages(method, query, brands), own, timezone, examples)
    # The papers' methods set warning filters and thread limits for the whole process, so their brands take turns.
    findings = (
        _analyze_all(brands, brief, progress)
        if method == "clamor"
        else [*map(brief.analyze, each_brand(brands, progress))]
    )
    del brands
    analysis = Analysis(reading, findings, inputs, timezone, language)
    if out is not None:
        progress("Writing", 1)
        analysis.write(out, format)
    return analysis


def _for_cluster(
    sources: Sources, out: str | PathLike[str] | None, method: str, format: Format
) -> tuple[list[Path], Path]:
    """The input and the folder to write to, as paths that mean the same on a worker."""
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    paths = [Path(each).expanduser().absolute() for each in given if isinstance(each, str | PathLike) and each != "-"]
    if not paths or len(paths) < len(given):
        raise InputError("--scheduler needs files or folders that the workers can read, not frames or standard input.")
    if out is None:
        raise InputError("--scheduler needs --out: a folder that the workers can write to.")
    if method != "clamor" or format != "csv":
        refused = f"--method {method}" if method != "clamor" else f"--format {format}"
        raise InputError(f"{refused} needs all the posts on one machine, so it cannot be used with --scheduler.")
    return paths, Path(out).absolute()


def _on_cluster(
    address: str,
    files: list[Path],
    labels: Sources | None,
    options: ReadOptions,
    brief: Brief,
    out: Path,
    inputs: list[Path],
    language: Language,
    progress: Progress,
) -> ClusterAnalysis:
    from clamor.cluster import folder, job, reading, scheduler

    folder.check_folder(out, inputs)
    parts = reading.list_parts(files)
    with scheduler.workers_of(address, progress) as workers, folder.drafting(out) as draft:
        workers.check([*(part.path for part in parts), draft.folder])
        store, brands, read = reading.read_parts(workers, draft, parts, labels, options, sizes.SIZES.bucket)
        outcome = job.analyze_store(workers, draft, store, brands, brief, sizes.SIZES)
        totals = sum(brands.values()), outcome.set_aside
        analysis = ClusterAnalysis(read, outcome.findings, inputs, brief.zone, language, out, totals)
        progress("Writing", 1)
        draft.publish({"topics.csv": analysis.topics, "alerts.csv": analysis.alerts})
    return analysis


def _analyze_all(brands: list[Brand], brief: Brief, progress: Progress) -> list[Findings]:
    """Huge brands go in parts, after the others. `brands` may be emptied, so that their rows are not held twice."""
    if not any(map(sizes.SIZES.is_huge, brands)):
        return map_brands(brief.analyze, brands, progress)
    from clamor.cluster.huge import analyze_huge, shelved

    small = [brand for brand in brands if not sizes.SIZES.is_huge(brand)]
    huge = [shelved(brand, brief, sizes.SIZES) for brand in brands if sizes.SIZES.is_huge(brand)]
    total = sum(len(brand.posts) for brand in brands)
    brands.clear()
    done = sum(len(brand.posts) for brand in small) / total
    findings = map_brands(brief.analyze, small, lambda step, share: progress(step, share * done))

    def advance(name: str, size: int, share: float) -> None:
        nonlocal done
        done += share * size / total
        progress(f"Analysing {name}", min(done, 1))

    findings += [analyze_huge(each, partial(advance, each.name, each.size)) for each in huge]
    return sorted(findings, key=lambda found: found.brand)


def _stages(method: str, query: str | None, brands: list[Brand]) -> Method:
    """The stages that take the place of ours."""
    stages: Method = {}
    if method != "clamor":
        from clamor.classic.methods import method_named  # most runs need none of it

        labelled = pl.concat(brand.posts.hstack(brand.labels) for brand in brands)
        stages = method_named(method, labelled.filter(pl.any_horizontal(pl.col(*LABEL).is_not_null())))
    if query is None:
        return stages
    relevant = stages.get("relevant", OURS["relevant"])
    return {**stages, "relevant": lambda brand: matches(query, brand.posts["text"]) & relevant(brand)}


def _paths(*inputs: Sources | None) -> list[Path]:
    sources = (each for given in inputs for each in (given if isinstance(given, list | tuple) else [given]))
    return [Path(source).expanduser().resolve() for source in sources if isinstance(source, str | PathLike)]


def _check_output(out: Path, format: Format, inputs: Sequence[Path]) -> None:
    """Above all, refuse to write over a file that was read."""
    if format not in get_args(Format):
        raise InputError(f"--format {format}: choose one of {', '.join(get_args(Format))}.")
    for name in ("posts.csv", "posts.parquet", "topics.csv", "alerts.csv", "rejects.csv", "clamor.xlsx"):
        target = out.resolve() / name
        if target.exists() and (target in inputs or target.parent in inputs):
            raise InputError(f"{target} is input, and would be overwritten. Name another folder with --out.")
