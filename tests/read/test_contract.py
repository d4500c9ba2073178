"""The same two posts in every format and every network's payload give the same table."""

import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clamor.posts import POST
from clamor.read import read_posts
from clamor.write import write_table

ROWS = [
    {
        "id": "1524845621131235344",
        "created_at": "2024-05-13T10:15:00Z",
        "author": "ana",
        "text": "¡Llegó rota, otra vez! 😡",
        "likes": 3,
    },
    {
        "id": "1524845621131235345",
        "created_at": "2024-05-14T11:00:00Z",
        "author": "bob",
        "text": 'Love the "Nimbus"\nkettle',
        "likes": 1200,
    },
]
TABLE = pl.DataFrame(ROWS)
TIMES = [datetime(2024, 5, 13, 10, 15, tzinfo=UTC), datetime(2024, 5, 14, 11, tzinfo=UTC)]


def moment(row):
    return datetime.fromisoformat(row["created_at"])


def legacy(row):
    created = moment(row).strftime("%a %b %d %H:%M:%S %z %Y")
    return {"id_str": row["id"], "created_at": created, "full_text": row["text"], "favorite_count": row["likes"]}


def v1(row):
    return legacy(row) | {"user": {"screen_name": row["author"]}}


def v2(row):
    return {key: row[key] for key in ("id", "created_at", "text")} | {
        "author_id": row["author"] + "7",
        "public_metrics": {"like_count": row["likes"]},
    }


def graphql(row):
    user = {"user_results": {"result": {"core": {"screen_name": row["author"]}}}}
    return {"content": {"tweet_results": {"result": {"rest_id": row["id"], "legacy": legacy(row), "core": user}}}}


def snscrape(row):
    return {
        "id": int(row["id"]),
        "date": row["created_at"],
        "rawContent": row["text"],
        "likeCount": row["likes"],
        "user": {"username": row["author"]},
        "retweetedTweet": None,
    }


def bluesky(row):
    record = {"text": row["text"], "createdAt": row["created_at"]}
    return {
        "uri": f"at://did:plc:a/app.bsky.feed.post/{row['id']}",
        "author": {"handle": row["author"]},
        "record": record,
        "likeCount": row["likes"],
    }


def mastodon(row):
    content = "<p>" + row["text"].replace('"', "&quot;").replace("\n", "<br />") + "</p>"
    return {
        "id": row["id"],
        "created_at": row["created_at"],
        "content": content,
        "account": {"acct": row["author"]},
        "favourites_count": row["likes"],
    }


def reddit(row):
    data = {
        "id": row["id"],
        "created_utc": moment(row).timestamp(),
        "author": row["author"],
        "body": row["text"],
        "score": row["likes"],
    }
    return {"kind": "t1", "data": data}


def unknown(row):
    inner = {"Mensaje": row["text"], "publishedAt": row["created_at"], "stats": {"likeCount": row["likes"]}}
    return {"id": row["id"], "payload": inner, "user": {"handle": row["author"], "description": "a person who posts"}}


def lines(shape):
    return "".join(json.dumps(shape(row)) + "\n" for row in ROWS)


def array(shape):
    return [shape(row) for row in ROWS]


def arff():
    header = "% posts\n@RELATION posts\n" + "".join(f"@attribute '{name}' string\n" for name in ROWS[0])
    return header + "@data\n" + "".join(",".join(repr(str(value)) for value in row.values()) + "\n" for row in ROWS)


def zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("export/a.csv", TABLE[:1].write_csv())
        archive.writestr("export/b.jsonl.gz", gzip.compress(TABLE[1:].write_ndjson().encode()))
        archive.writestr("__MACOSX/._a.csv", b"\0\5\26\7")
    return packed.getvalue()


USERS = {"users": [{"id": row["author"] + "7", "username": row["author"]} for row in ROWS]}
FILES = {
    "plain.csv": TABLE.write_csv(),
    "plain.tsv": TABLE.write_csv(separator="\t"),
    "table.txt": TABLE.write_csv(separator="\t"),
    "packed.csv.gz": gzip.compress(TABLE.write_csv().encode()),
    "packed.zip": zipped(),
    "weka.arff": arff(),
    "array.json": json.dumps(ROWS, indent=2),
    "lines.jsonl": lines(dict),
    "pandas.json": TABLE.to_pandas().to_json(),
    "nested.jsonl": lines(unknown),
    "wrapped.json": json.dumps({"message": "OK", "response": {"results": array(unknown)}}),
    "v1.jsonl": lines(v1),
    "v1_search.json": json.dumps({"statuses": array(v1), "search_metadata": {}}),
    "archive.js": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet} for tweet in array(v1)], indent=2),
    "v2_page.json": json.dumps({"data": array(v2), "includes": USERS}),
    "v2_stream.jsonl": lines(lambda row: {"data": v2(row), "includes": USERS}),
    "v2_flat.jsonl": lines(lambda row: v2(row) | {"author": {"username": row["author"]}}),
    "graphql.json": json.dumps({"data": {"search": {"entries": array(graphql)}}}),
    "snscrape.jsonl": lines(snscrape),
    "bluesky.json": json.dumps({"posts": array(bluesky)}),
    "bluesky_feed.json": json.dumps({"feed": [{"post": post} for post in array(bluesky)]}),
    "mastodon.json": json.dumps(array(mastodon)),
    "reddit.json": json.dumps({"kind": "Listing", "data": {"children": array(reddit)}}),
}


def assert_the_two_posts(source):
    reading = read_posts(source)
    posts = reading.posts
    assert list(posts.schema.items())[: len(POST)] == list(POST.items())
    assert posts.select("author", "text", "likes").rows() == TABLE.select("author", "text", "likes").rows()
    assert posts["created_at"].to_list() == TIMES
    assert all(made.endswith(row["id"]) for made, row in zip(posts["id"], ROWS, strict=True))
    assert reading.rejects.is_empty()
    assert_frame_equal(read_posts([source, source]).posts, posts)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_posts(save, name):
    assert_the_two_posts(save(FILES[name], name))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_every_format_that_we_write_gives_the_same_posts(tmp_path, suffix):
    write_table(TABLE, path := tmp_path / f"posts{suffix}")
    assert_the_two_posts(path)


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.lazy(),
        TABLE.with_columns(pl.col("id").cast(pl.Int64), created_at=pl.Series(TIMES).dt.convert_time_zone("Asia/Tokyo")),
        pl.DataFrame(array(unknown)),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).assign(created_at=TIMES, mixed=[1, "a"]).set_index("id"),
    ],
)
def test_frames_give_the_same_posts(frame):
    assert_the_two_posts(frame)


@pytest.mark.parametrize("name", ["plain.csv", "lines.jsonl", "packed.csv.gz"])
def test_standard_input_needs_no_file_name(monkeypatch, name):
    content = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read_posts("-").posts["text"].equals(TABLE["text"])


def test_plain_text_has_a_post_on_each_line(save):
    path = save('Late, again\r\n\r\n"Great", she said\r\nBroken lid, no refund\r\n', "posts.txt")
    assert read_posts(path).posts["text"].to_list() == ["Late, again", '"Great", she said', "Broken lid, no refund"]


def test_sparse_arff_is_read(save):
    path = save(
        "@relation r\n@attribute n numeric\n@attribute text string\n@data\n{1 'it\\'s late, again'}\n", "a.arff"
    )
    assert read_posts(path).posts["text"].to_list() == ["it's late, again"]


def test_a_folder_is_its_files_without_earlier_reports(save, tmp_path):
    save(FILES["plain.csv"], "may/a.csv")
    save("These are our exports", "README.txt")
    save("a,b\n1,2\n", "sales.csv")
    save("", "clamor-report/report.html")
    write_table(pl.DataFrame({"text": ["an old result"]}), tmp_path / "clamor-report/posts.parquet")
    reading = read_posts(tmp_path)
    assert reading.posts["text"].equals(TABLE["text"])
    assert any("Passed over" in note and "sales.csv" in note for note in reading.notes)
    assert read_posts(tmp_path / "clamor-report").posts["text"].to_list() == ["an old result"]
