"""Fakes of the services on loopback, which follow their documented contracts. All posts are synthetic."""

import csv
import json
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest
from websockets import ConnectionClosed
from websockets.sync.server import serve

from clamor.posts import POST
from clamor.sources import Followed, jetstream, service, sources_from
from clamor.sources import folder as folders

SECRET = "s3cr3t-t0ken-value"
ACME = Followed("Acme", "acme NOT job*", ("acmehelp", "@acmehelp.bsky.social", "acmehelp@fake.example"))
POSTS = "app.bsky.feed.post"


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Server:
    """`answer(request)` gives a body, or (status, body), or (status, body, headers). A body is JSON, bytes or pieces.

    While `fault` is set and gives something, that is the answer.
    """

    def __init__(self, answer):
        self.requests, self.fault, outer = [], None, self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                lists = parse_qs(url.query)
                params = {name: values[0] for name, values in lists.items()}
                request = SimpleNamespace(path=url.path, params=params, lists=lists, headers=self.headers, body=body)
                outer.requests.append(request)
                reply = (outer.fault and outer.fault(request)) or answer(request)
                status, body, headers, *_ = (*reply, {}) if isinstance(reply, tuple) else (200, reply, {})
                body = json.dumps(body).encode() if isinstance(body, dict | list) else body
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.writelines([body] if isinstance(body, bytes) else body)

            do_POST = do_GET  # noqa: N815

            def log_message(self, *args):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.005,), daemon=True).start()

    def asked(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    def close(self):
        self.http.shutdown()
        self.http.server_close()


@dataclass
class Fake:
    """A service with posts. `publish` adds one and gives its id; `source` builds a source that reads the service."""

    folder: object
    posts: list = field(default_factory=list)
    start: float = field(default_factory=lambda: time.time() - 1200)
    count: int = 0
    secret = SECRET

    def __post_init__(self):
        self.server = Server(self.answer)

    def publish(self, text, author="ana", parent=None, at=None, **more):
        self.count += 1
        post = SimpleNamespace(number=self.count, text=text, author=author, at=at or self.start + self.count, more=more)
        post.parent = next((other for other in self.posts if other.id == parent), None)
        post.id = self.id_of(post)
        self.posts.append(post)
        return post.id

    def publish_many(self, count, text="acme"):
        return {self.publish(f"{text} number {number}") for number in range(count)}

    def remove(self, post_id):
        self.posts[:] = [post for post in self.posts if post.id != post_id]

    def below(self, parent):
        return [found for post in self.posts if post.parent is parent for found in (post, *self.below(post))]

    def source(self, **settings):
        return sources_from([self.table() | settings], self.folder)[0]

    def close(self):
        self.server.close()


class Bluesky(Fake):
    session = 0
    refresh_works = True

    def table(self):
        return {"kind": "bluesky", "url": self.server.url}

    def id_of(self, post):
        return f"at://did:plc:{post.author}/{POSTS}/r{post.number}"

    def record(self, post):
        reply = {"reply": {"parent": {"uri": post.parent.id}}} if post.parent else {}
        return {"text": post.text, "createdAt": iso(post.at), "langs": ["en"]} | reply | post.more

    def view(self, post):
        author = {"did": f"did:plc:{post.author}", "handle": f"{post.author}.bsky.social"}
        return {"uri": post.id, "author": author, "record": self.record(post), "indexedAt": iso(post.at)}

    def tree(self, post):
        return {"post": self.view(post), "replies": [self.tree(reply) for reply in self.posts if reply.parent is post]}

    def profiles(self, request):
        assert len(request.lists["actors"]) <= 25
        names = [actor.removeprefix("did:plc:").removesuffix(".bsky.social") for actor in request.lists["actors"]]
        return {"profiles": [{"did": f"did:plc:{n}", "handle": f"{n}.bsky.social", "followersCount": 7} for n in names]}

    def answer(self, request):
        method, params, token = request.path.rpartition(".")[2], request.params, request.headers["Authorization"]
        if method == "createSession" and json.loads(request.body)["password"] != SECRET:
            return 401, {"error": "AuthenticationRequired", "message": "Invalid identifier or password"}
        if method == "refreshSession" and not (self.refresh_works and token == f"Bearer refresh-{SECRET}"):
            return 400, {"error": "ExpiredToken"}
        if method.endswith("Session"):
            self.session += 1
            return {"accessJwt": f"{self.session}-{SECRET}", "refreshJwt": f"refresh-{SECRET}"}
        if token != f"Bearer {self.session}-{SECRET}":
            return 400, {"error": "ExpiredToken"}
        if method == "getProfiles":
            return self.profiles(request)
        if method == "getPostThread":
            post = next((post for post in self.posts if post.id == params["uri"]), None)
            return {"thread": self.tree(post)} if post else (400, {"error": "NotFound"})
        found = [
            post
            for post in sorted(self.posts, key=lambda post: -post.at)
            if (params["q"].strip('"') in post.text.lower() or params["q"] == f"from:{post.author}.bsky.social")
            and params.get("since", "") <= iso(post.at) < params.get("until", "9")
        ]
        end = int(params.get("cursor", 0)) + int(params["limit"])
        page = found[end - int(params["limit"]) : end]
        return {"posts": [self.view(post) for post in page]} | ({"cursor": str(end)} if found[end:] else {})


class Jetstream(Bluesky):
    """`server` has the profiles. `refuse` gives the handshake's status and page, and `frames` replaces the events."""

    version = 1
    refuse = frames = None
    floor = 0
    stays_open = False

    def __post_init__(self):
        self.server, self.events, self.cursors = Server(self.profiles), [], []
        self.stream = serve(self.send, "127.0.0.1", 0, process_request=self.greet, close_timeout=0.1)
        threading.Thread(target=self.stream.serve_forever, daemon=True).start()

    def table(self):
        path = "subscribe" if self.version == 1 else "xrpc/network.bsky.jetstream.subscribeEvents"
        url = f"ws://127.0.0.1:{self.stream.socket.getsockname()[1]}/{path}?key={SECRET}"
        return {"kind": "jetstream", "url": url, "profiles_url": self.server.url}

    def publish(self, *args, **more):
        post_id = super().publish(*args, **more)
        self.emit("create", self.posts[-1], self.posts[-1].at)
        return post_id

    def change(self, post_id, text=None):
        post = next(post for post in self.posts if post.id == post_id)
        post.text, self.count = text, self.count + 1
        self.emit("update" if text else "delete", post, self.start + self.count)

    def emit(self, operation, post, at):
        did, commit = f"did:plc:{post.author}", {"operation": operation, "collection": POSTS, "rkey": f"r{post.number}"}
        commit |= {} if operation == "delete" else {"record": self.record(post)}
        micros = int(at * 1000) * 1000
        v1 = {"did": did, "time_us": micros, "kind": "commit", "commit": commit}
        when = datetime.fromtimestamp(micros / 1e6, UTC).isoformat()
        v2 = {"$type": "message", "payload": {"seq": self.count, "did": did, "time": when} | commit}
        self.events.append((micros, json.dumps(v1 if self.version == 1 else v2)))

    def greet(self, socket, request):
        if self.refuse:
            return socket.respond(*self.refuse())
        if ("wantedCollections" if self.version == 1 else "collections") not in parse_qs(urlsplit(request.path).query):
            return socket.respond(400, "{}")
        return None

    def send(self, socket):
        cursor = int(parse_qs(urlsplit(socket.request.path).query)["cursor"][0])
        self.cursors.append(cursor)
        with suppress(ConnectionClosed):
            if self.version == 2 and cursor < self.floor:
                socket.send(json.dumps({"$type": "message", "payload": {"name": "OutdatedCursor"}}))
            for frame in self.frames or [frame for at, frame in self.events if at >= max(cursor, self.floor)]:
                socket.send(frame)
            if self.stays_open:
                socket.recv()

    def close(self):
        self.stream.shutdown()
        super().close()


class JetstreamV2(Jetstream):
    version = 2


class Mastodon(Fake):
    search = False

    def table(self):
        return {"kind": "mastodon", "url": self.server.url, "search": self.search}

    def id_of(self, post):
        return f"{self.server.url}/users/{post.author}/statuses/{post.number}"

    def publish(self, text, *args, **more):
        return super().publish(text if self.search else text.replace("acme", "#acme"), *args, **more)

    def status(self, post):
        return {
            "id": f"a{post.number}",
            "uri": post.id,
            "created_at": iso(post.at),
            "content": f"<p>{escape(post.text)}</p>",
            "account": {"acct": f"{post.author}@fake.example", "followers_count": 7},
            "in_reply_to_id": post.parent and f"a{post.parent.number}",
        } | post.more

    def page(self, posts, params, forwards):
        low, high = int(params.get("min_id", "a0")[1:]), int(params.get("max_id", "a999999")[1:])
        posts, limit = [post for post in posts if low < post.number < high], min(int(params["limit"]), 40)
        return [self.status(post) for post in (posts[:limit] if low and forwards else posts[-limit:])[::-1]]

    def answer(self, request):
        params = request.params
        match request.path.split("/")[3:]:
            case ["timelines", "tag", tag]:
                return self.page([post for post in self.posts if f"#{tag}" in post.text.lower()], params, True)
            case ["search"] if request.headers["Authorization"] == f"Bearer {SECRET}":
                found = [post for post in self.posts if params["q"].strip('"') in post.text.lower()]
                return {"statuses": self.page(found, params, False)}
            case ["accounts", "lookup"] if params["acct"].endswith("@fake.example"):
                return {"id": params["acct"].partition("@")[0]}
            case ["accounts", author, "statuses"]:
                return self.page([post for post in self.posts if post.author == author], params, True)
            case ["statuses", key, "context"] if post := next((p for p in self.posts if f"a{p.number}" == key), None):
                above = [self.status(post.parent)] if post.parent else []
                return {"ancestors": above, "descendants": [self.status(reply) for reply in self.below(post)]}
        return 404, {"error": "Record not found"}


class MastodonSearch(Mastodon):
    search = True


class X(Fake):
    noun = "tweet"
    sold = floor = 0

    def table(self):
        return {"kind": "x", "url": self.server.url, "posts_per_poll": 1000, "posts_per_day": 10_000}

    def id_of(self, post):
        return str((int(post.at * 1000) - 1_288_834_974_657) << 22)

    def tweet(self, post):
        parent = {f"referenced_{self.noun}s": [{"type": "replied_to", "id": post.parent.id}]} if post.parent else {}
        note = {f"note_{self.noun}": {"text": post.text}} if len(post.text) > 280 else {}
        tweet = {"id": post.id, "text": post.text[:280], "created_at": iso(post.at), "author_id": f"id-{post.author}"}
        return tweet | parent | note | post.more

    def hits(self, query):
        operator, _, value = query.split()[0].partition(":")
        if operator == "conversation_id":
            return [reply for post in self.posts if post.id == value for reply in self.below(post)]
        if operator == "from":
            return [post for post in self.posts if post.author == value]
        return [post for post in self.posts if operator.strip('("').lower() in post.text.lower()]

    def answer(self, request):
        params, size = request.params, int(request.params["max_results"])
        if request.headers["Authorization"] != f"Bearer {SECRET}":
            return 401, {"title": "Unauthorized", "detail": "Unauthorized"}
        if f"{self.noun}.fields" not in params:
            return 400, {"errors": [{"message": f"A parameter is not one of [since_id,until_id,{self.noun}.fields]"}]}
        if len(params["query"]) > 512 or not 10 <= size <= 100:
            return 400, {"errors": [{"message": "Invalid request"}]}
        for name in ("since_id", "until_id"):
            if int(params.get(name, self.floor)) < self.floor:
                return 400, {"errors": [{"parameters": {name: [params[name]]}, "message": f"'{name}' is too old"}]}
        low, high = (
            int(params.get("since_id", self.floor)),
            int(params.get("next_token", params.get("until_id", 2**63))),
        )
        found = [post for post in self.hits(params["query"])[::-1] if low < int(post.id) < high]
        page = found[:size]
        self.sold += len(page)
        reply = {"meta": {"result_count": len(page)} | ({"next_token": page[-1].id} if found[size:] else {})}
        users = [{"id": f"id-{p.author}", "username": p.author, "public_metrics": {"followers_count": 7}} for p in page]
        reply |= {"includes": {"users": users}} if page and "expansions" in params else {}
        return reply | ({"data": [self.tweet(post) for post in page]} if page else {})


class Feed(Fake):
    def table(self):
        return {"kind": "feed", "url": f"{self.server.url}/{SECRET}/news.rss?token={SECRET}"}

    def id_of(self, post):
        return f"https://news.example/{post.number}"

    def answer(self, request):
        items = "".join(
            f"<item><guid>{post.id}</guid><title>{escape(post.text)}</title><pubDate>{iso(post.at)}</pubDate></item>"
            for post in self.posts
        )
        tag = f'"{hash(items)}"'
        if request.headers["If-None-Match"] == tag:
            return 304, b""
        return 200, f'<rss version="2.0"><channel>{items}</channel></rss>'.encode(), {"ETag": tag}


class Folder(Fake):
    answer = None

    def table(self):
        return {"kind": "folder", "path": ".", "brand": "Acme"}

    def id_of(self, post):
        with (self.folder / f"{post.number // 100}.csv").open("a", newline="", encoding="utf-8") as file:
            header = [] if file.tell() else [("id", "created_at", "text")]
            csv.writer(file).writerows([*header, (f"p{post.number}", iso(post.at), post.text)])
        return f"p{post.number}"


FAKES = {
    "jetstream": Jetstream,
    "jetstream v2": JetstreamV2,
    "bluesky": Bluesky,
    "mastodon": Mastodon,
    "mastodon search": MastodonSearch,
    "x": X,
    "feed": Feed,
    "folder": Folder,
}


@pytest.fixture(autouse=True)
def _quick_and_logged_in(monkeypatch):
    monkeypatch.setattr(service, "PAUSES", (0, 0))
    monkeypatch.setattr(folders, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(jetstream, "BATCH_EVENTS", 100)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BLUESKY_HANDLE", "me.bsky.social")
    for variable in ("BLUESKY_APP_PASSWORD", "MASTODON_TOKEN", "X_BEARER_TOKEN"):
        monkeypatch.setenv(variable, SECRET)


@pytest.fixture
def start(tmp_path):
    """Starts the fake of a kind, or a server that answers with a function."""
    with ExitStack() as stack:

        def started(kind):
            fake = Server(kind) if callable(kind) else FAKES[kind](tmp_path)
            stack.callback(fake.close)
            return fake

        yield started


@pytest.fixture
def poll():
    """One poll as a monitor sees it, from a cursor or from the poll before. Cursors pass through JSON."""

    def polled(source, after=None, brands=(ACME,)):
        cursor = getattr(after, "cursor", after) or {}
        batches = list(source.poll(brands, json.loads(json.dumps(cursor))))
        posts = pl.concat([pl.DataFrame(schema=POST), *(batch.posts for batch in batches)], how="diagonal")
        return SimpleNamespace(
            batches=batches,
            posts=posts,
            ids=set(posts["id"]),
            by_id={post["id"]: post for post in posts.to_dicts()},
            cursor=batches[-1].cursor if batches else cursor,
            deleted={post_id for batch in batches for post_id in batch.deleted},
            notes=[note for batch in batches for note in batch.notes],
        )

    return polled
