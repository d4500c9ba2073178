"""Each source end to end: through `watch`, from the settings that `init` writes."""

import signal
import subprocess
import sys
import threading

import pytest

import clamor
from benchmarks.synthetic import webhook

LOOKED_FOR = ["jetstream", "bluesky", "mastodon", "x", "feed"]


def follow(folder, fake, brand="Acme", to=None, **more):
    """Removes the # signs before the kind's table, as the manual says to, and points it at the fake."""
    clamor.init(folder, brand)
    table, path = fake.table() | more, folder / "clamor.toml"
    text, opening = path.read_text("utf-8"), f'# [[sources]]\n# kind = "{table["kind"]}"\n'
    assert opening in text
    lines = "".join(f"{key} = {'true' if value is True else repr(value)}\n" for key, value in table.items() if value)
    text = text.replace(opening, f"[[sources]]\n{lines}").replace("to = []", f"to = {[to] if to else []}")
    path.write_text(text, "utf-8")


def stored(folder):
    assert clamor.watch(folder, once=True) == []
    return dict(clamor.report(folder).posts.select("id", "text").rows())


def database(folder):
    return b"".join(path.read_bytes() for path in folder.glob("clamor.db*"))


@pytest.mark.parametrize("kind", LOOKED_FOR)
def test_each_round_goes_on_from_the_last_and_stores_no_secret(kind, start, tmp_path):
    follow(tmp_path, fake := start(kind))
    first = fake.publish("acme is late")
    fake.publish("nice weather")
    assert stored(tmp_path).keys() == {first}
    second = fake.publish("acme came after all")
    assert stored(tmp_path).keys() == {first, second}
    assert fake.secret.encode() not in database(tmp_path)


def test_edits_deletions_and_a_gap_reach_the_workspace(start, tmp_path):
    with webhook() as hook:
        follow(tmp_path, fake := start("jetstream"), to=hook.url)
        edited, removed = fake.publish("acme is late"), fake.publish("acme lost it")
        assert len(stored(tmp_path)) == 2
        fake.change(edited, "acme came after all")
        fake.change(removed)
        assert stored(tmp_path) == {edited: "acme came after all"}
        assert fake.cursors[1] == pytest.approx((fake.start + 2) * 1e6, abs=2000)
        assert not hook.received
        fake.floor = int((fake.start + 600) * 1e6)
        later = fake.publish("acme again", at=fake.start + 601)
        assert stored(tmp_path).keys() == stored(tmp_path).keys() == {edited, later}
    assert ["could not be fetched" in message["message"] for message in hook.received] == [True]


def test_a_purged_post_is_no_longer_watched_for_replies(start, tmp_path):
    follow(tmp_path, fake := start("jetstream"), replies=True)
    fake.publish("acme is late", author="quillon")
    other = fake.publish("acme lost it")
    stored(tmp_path)
    assert clamor.purge(tmp_path, authors="quillon.bsky.social") == 1
    assert b"quillon" not in database(tmp_path)
    assert stored(tmp_path).keys() == {other}


def test_with_no_brand_no_service_is_asked(start, tmp_path):
    follow(tmp_path, fake := start("x"), brand=())
    (tmp_path / "export.csv").write_text("text\nlovely driver\n")
    clamor.add(tmp_path, tmp_path / "export.csv")
    [fault] = clamor.watch(tmp_path, once=True)
    assert "nothing to look for" in fault
    assert not fake.server.requests


def test_a_monitor_says_which_brands_it_does_not_look_for(start, tmp_path):
    follow(tmp_path, start("feed"))
    (tmp_path / "export.csv").write_text("text\nlovely driver\n")
    clamor.add(tmp_path, tmp_path / "export.csv", brand="Acme Ltd")
    stop, events = threading.Event(), []
    stop.set()
    clamor.watch(tmp_path, tell=events.append, stop=stop)
    assert "No service is searched for Acme Ltd" in events[-1].text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals to send")
@pytest.mark.parametrize(("sign", "options", "status"), [(signal.SIGTERM, [], 0), (signal.SIGINT, ["--once"], 130)])
def test_a_monitor_stops_without_waiting_for_a_service_that_hangs(start, tmp_path, sign, options, status):
    follow(tmp_path, fake := start("feed"))
    asked, over = threading.Event(), threading.Event()
    fake.server.fault = lambda request: asked.set() or (over.wait(60) and None)
    command = [sys.executable, "-m", "clamor", "watch", tmp_path, *options]
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a background job ignores it
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **heed) as monitor:
        try:
            assert asked.wait(60)
            monitor.send_signal(sign)
            assert (monitor.wait(25), monitor.stderr.read().strip()) == (status, b"")
        finally:
            over.set()
            monitor.kill()
