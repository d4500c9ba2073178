import queue
import shutil
import threading
import time
from contextlib import ExitStack

import httpx
import pytest

import clamor


@pytest.fixture(scope="session")
def _loaded(tmp_path_factory, example_path):
    folder = tmp_path_factory.mktemp("app") / "loaded"
    clamor.init(folder)
    clamor.add(folder, example_path)
    return folder


@pytest.fixture
def folder(_loaded, tmp_path):
    """A workspace with the example's posts."""
    return shutil.copytree(_loaded, tmp_path / "workspace")


@pytest.fixture
def serving():
    """Serves a folder on a free port of this computer, and gives a client of it."""
    with ExitStack() as stack:

        def start(folder):
            links, stop = queue.Queue(), threading.Event()
            options = {"port": 0, "ready": links.put, "stop": stop}
            (thread := threading.Thread(target=clamor.serve, args=[folder], kwargs=options)).start()
            stack.callback(thread.join)
            stack.callback(stop.set)
            client = httpx.Client(base_url=links.get(timeout=60), timeout=60, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture
def client(serving, folder):
    return serving(folder)


@pytest.fixture(scope="session")
def eventually():
    def wait(test):
        for _ in range(1200):
            if result := test():
                return result
            time.sleep(0.05)
        pytest.fail("It never happened.")

    return wait
