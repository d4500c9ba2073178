import pytest

from clamor.sources import Followed


@pytest.fixture
def fake(start):
    return start("mastodon")


def test_tags_need_no_token_and_are_read_once(fake, poll, monkeypatch):
    monkeypatch.delenv("MASTODON_TOKEN")
    source, wanted = fake.source(), fake.publish_many(12)  # a9 sorts after a12 as text
    first = poll(source)
    assert first.ids == wanted
    assert not poll(source, first).ids
    assert {request.headers["Authorization"] for request in fake.server.requests} == {None}


def test_two_servers_share_an_id_only_for_the_same_post(fake, start, poll):
    other = start("mastodon")
    shared = fake.publish("acme here")
    local = other.publish("acme there")
    other.publish("acme here", uri=shared)
    assert poll(fake.source()).ids == {shared}
    assert poll(other.source()).ids == {local, shared}


def test_a_reply_names_a_parent_of_an_earlier_poll(fake, poll):
    source, parent = fake.source(), fake.publish("acme lost it")
    first = poll(source)
    reply = fake.publish("Sorry!", author="acmehelp", parent=parent)
    assert poll(source, first).by_id[reply]["reply_to"] == parent


def test_a_name_of_two_words_is_found_by_its_hashtag(fake, poll):
    posts = {fake.publish("#zenithbank is down"), fake.publish("Zenith Bank again #outage")}
    fake.publish("the trains #outage")
    assert poll(fake.source(tags=["#outage"]), brands=[Followed("Zenith", '"Zenith Bank"', ())]).ids == posts


def test_private_posts_are_left_alone(fake, poll):
    public = fake.publish("acme", visibility="public")
    fake.publish("acme, between us", visibility="direct")
    assert poll(fake.source()).ids == {public}


def test_a_watched_post_that_is_gone_is_deleted(fake, poll):
    source, post = fake.source(replies=True), fake.publish("acme")
    first = poll(source)
    fake.remove(post)
    assert poll(source, first).deleted == {post}
