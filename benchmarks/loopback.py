"""A real Dask scheduler and its workers, as processes on this machine that listen on loopback only."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client

LOCAL = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


@dataclass
class Cluster:
    folder: Path
    address: str = ""
    processes: list[subprocess.Popen] = field(default_factory=list)

    def start(self, *command: str | Path) -> None:
        one_core = os.environ | {"POLARS_MAX_THREADS": "1"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        dask = [sys.executable, "-m", "dask", *command, *LOCAL]
        self.processes.append(subprocess.Popen(dask, cwd=self.folder, env=one_core, **quiet))

    def add_workers(self, count: int) -> None:
        """Each has one core, and no nanny to bring it back."""
        for _ in range(count):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(process.poll() is None for process in self.processes[1:]), timeout=60)

    def kill_worker(self) -> None:
        worker = next(process for process in self.processes[1:] if process.poll() is None)
        worker.kill()
        worker.wait()


@contextmanager
def loopback_cluster(workers: int = 2) -> Iterator[Cluster]:
    with TemporaryDirectory() as folder:
        cluster, announced = Cluster(Path(folder)), Path(folder, "scheduler.json")
        try:
            cluster.start("scheduler", "--port", "0", "--scheduler-file", announced)
            while not (announced.exists() and announced.read_text().rstrip().endswith("}")):
                if cluster.processes[0].poll() is not None:
                    raise RuntimeError("The scheduler did not start.")
                time.sleep(0.05)
            cluster.address = json.loads(announced.read_text())["address"]
            cluster.add_workers(workers)
            yield cluster
        finally:
            for process in cluster.processes:
                process.kill()
                process.wait()
