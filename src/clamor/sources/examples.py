"""The sources of a new clamor.toml."""

EXAMPLES = """\
# Where posts come from. Remove the # signs before a table to use it; a kind can be used more than once.
# Secrets go in environment variables, never here. Every table also takes `every`, the seconds between polls.

# The quick start: all of Bluesky as it happens, with no account.
# [[sources]]
# kind = "jetstream"

# Bluesky's search, with likes and reposts. Set BLUESKY_HANDLE and BLUESKY_APP_PASSWORD.
# [[sources]]
# kind = "bluesky"
# replies = true  # also keep the replies to the posts that are found

# Hashtags on a Mastodon server. With MASTODON_TOKEN set, `search = true` also searches the text of posts.
# [[sources]]
# kind = "mastodon"
# url = "https://mastodon.social"

# X's recent search. Set X_BEARER_TOKEN. X charges $0.005 for a post and $0.010 for its author.
# [[sources]]
# kind = "x"
# posts_per_poll = 100  # at most $1.50
# posts_per_day = 500   # at most $7.50

# An RSS or Atom feed: news, a blog, a search on Reddit. Entries go to the brands whose query they fit.
# [[sources]]
# kind = "feed"
# url = "https://www.reddit.com/search.rss?q=acme&sort=new"

# Files dropped into a folder, in any format that `clamor analyze` reads. They are never moved or deleted.
[[sources]]
kind = "folder"
path = "inbox"
"""
