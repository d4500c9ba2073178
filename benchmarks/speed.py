"""Clamor beside its peers, whole process, on the Tesla stream: `python -m benchmarks.speed DATA`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import polars as pl
import typer

from benchmarks.peers import STATIC_MODEL

SAMPLE = 10_000


def run(command: list[str | Path]) -> tuple[float, float]:
    """Seconds and peak gigabytes of one process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="The data folder.")],
    repeats: Annotated[int, typer.Option(help="Runs of Clamor and of the static stack; BERTopic runs once.")] = 3,
    bertopic: Annotated[bool, typer.Option(help="BERTopic takes minutes.")] = True,
) -> None:
    """Print a table of median times, peak memory and the shape of the topics."""
    if not STATIC_MODEL.exists():
        run(["benchmarks.peers", "prepare"])
    with TemporaryDirectory() as scratch:
        whole, sample, out = data / "streams/tesla_2022.csv.gz", Path(scratch, "sample.csv"), Path(scratch, "out")
        pl.read_csv(whole, infer_schema=False).sample(SAMPLE, seed=0).write_csv(sample)
        run(["benchmarks.peers", "static", sample, out])  # fills the disk's cache and numba's
        print("| Stack | Posts | Seconds | Against Clamor | Peak GB | One-offs | Largest topic |\n" + "|---" * 7 + "|")
        for posts, stacks in ((sample, ["clamor", "static", *["bertopic"] * bertopic]), (whole, ["clamor", "static"])):
            times = {}
            for stack in stacks:
                command = (
                    ["clamor", "analyze", posts, "--out"] if stack == "clamor" else ["benchmarks.peers", stack, posts]
                )
                seconds, memory = zip(
                    *(run([*command, out]) for _ in range(1 if stack == "bertopic" else repeats)), strict=True
                )
                times[stack] = median(seconds)
                topics = pl.read_csv(out / "posts.csv", infer_schema=False)["topic"]
                largest = topics.drop_nulls().value_counts()["count"].max()
                print(
                    f"| {stack} | {len(topics):,} | {times[stack]:.1f} | {times[stack] / times['clamor']:.1f}× "
                    f"| {max(memory):.2f} | {topics.null_count() / len(topics):.0%} | {largest / len(topics):.1%} |",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
