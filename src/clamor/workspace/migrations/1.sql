-- Times are microseconds since 1970, in UTC.
-- What Clamor answers and what the user says are in separate tables, so that neither can write over the other.

-- `revision` rises with every change that a reader would see.
CREATE TABLE state (revision INTEGER NOT NULL);
INSERT INTO state VALUES (0);

CREATE TABLE brands (
    name TEXT PRIMARY KEY,
    last_topic INTEGER NOT NULL DEFAULT 0,  -- ids are never used twice
    answered INTEGER NOT NULL DEFAULT 0,  -- posts, ever
    themed_at INTEGER NOT NULL DEFAULT 0,  -- what `answered` was when the themes were last drawn
    taught INTEGER NOT NULL DEFAULT 0,  -- rises with every change to the labels
    lesson TEXT,  -- the model, labels and settings that answers come from,
    relearn_below INTEGER NOT NULL DEFAULT 0  -- except those of posts numbered below this
);

CREATE TABLE posts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    brand TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER,
    source TEXT,
    author TEXT,
    followers INTEGER,
    lang TEXT,
    reposts INTEGER,
    likes INTEGER,
    reply_to TEXT,
    digest INTEGER NOT NULL,  -- of the wording, which copies share
    url TEXT,
    text TEXT NOT NULL,
    extra TEXT,  -- the user's own columns, as a JSON object
    UNIQUE (brand, id)
);
CREATE INDEX posts_by_brand ON posts (brand);
CREATE INDEX posts_by_time ON posts (brand, created_at);
CREATE INDEX posts_by_wording ON posts (brand, digest);
-- The posts whose number's lowest bit is 2^k or more are an even sample of one in 2^k.
CREATE INDEX posts_by_lot ON posts (brand, number & -number, created_at);
CREATE TABLE extra_columns (name TEXT PRIMARY KEY);

-- A row's id is its post's number.
CREATE VIRTUAL TABLE search USING fts5 (words, tokenize = "ascii tokenchars '#@$+'", columnsize = 0);

-- Posts that are stored and not yet answered. `watched` ones came from a source, and may raise an alarm.
CREATE TABLE pending (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT,
    number INTEGER NOT NULL UNIQUE REFERENCES posts ON DELETE CASCADE,
    brand TEXT NOT NULL,
    created_at INTEGER,
    watched INTEGER NOT NULL
);
CREATE INDEX pending_in_order ON pending (brand, created_at);

CREATE TABLE answers (
    number INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    brand TEXT NOT NULL,
    revision INTEGER NOT NULL,
    own INTEGER NOT NULL,
    relevant INTEGER NOT NULL,
    promo INTEGER NOT NULL,
    sentiment TEXT,
    reports_fault INTEGER NOT NULL,
    newsworthy REAL NOT NULL,
    grave REAL NOT NULL,
    bad_news REAL NOT NULL,
    complaining REAL NOT NULL,
    lean_mild REAL,
    lean_alert REAL,
    topic TEXT,
    theme TEXT,  -- of a one-off; other posts have their topic's
    typical REAL NOT NULL
);
CREATE INDEX answers_by_topic ON answers (brand, topic);
CREATE INDEX answers_by_revision ON answers (revision);

CREATE TABLE vectors (
    number INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    model INTEGER NOT NULL,
    encoding BLOB NOT NULL
);

-- Posts that were deleted. `key` is a digest of the brand and id of one that no source may bring back.
CREATE TABLE removed (number INTEGER PRIMARY KEY, revision INTEGER NOT NULL, key INTEGER);
CREATE INDEX removed_by_revision ON removed (revision);
CREATE INDEX removed_by_key ON removed (key) WHERE key IS NOT NULL;

CREATE TABLE topics (
    brand TEXT NOT NULL,
    topic TEXT NOT NULL,
    topic_name TEXT,
    theme TEXT,
    voices INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,  -- when a post last joined
    model INTEGER,  -- that made the centre; null if the centre must be made again
    -- What the user says of the topic.
    given_name TEXT,
    merged_into TEXT,
    muted_until INTEGER,
    relevant INTEGER,
    promo INTEGER,
    sentiment TEXT,
    priority TEXT,
    -- The centre.
    meaning BLOB,
    terms TEXT,
    weights BLOB,
    PRIMARY KEY (brand, topic)
);
CREATE INDEX topics_by_model ON topics (model);

-- A label is on a post, or on a text that is not among the posts.
CREATE TABLE labels (
    brand TEXT NOT NULL,
    number INTEGER UNIQUE REFERENCES posts ON DELETE CASCADE,
    digest INTEGER,
    text TEXT,
    author TEXT,
    relevant INTEGER,
    promo INTEGER,
    sentiment TEXT,
    topic TEXT,
    priority TEXT,
    moved INTEGER,  -- the post was moved to its topic, which it does not stand for as a sheet's label does
    whole_topic INTEGER,  -- until the post has a topic to pass the label to
    UNIQUE (brand, digest)
);

-- `former` has the values that an edit replaced, as a JSON object.
CREATE TABLE edits (
    edit INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    brand TEXT NOT NULL,
    number INTEGER REFERENCES posts ON DELETE CASCADE,
    topic TEXT,
    former TEXT NOT NULL
);
CREATE INDEX edits_by_post ON edits (number);

-- An alert that `follows` another says that it has grown.
CREATE TABLE alerts (
    alert INTEGER PRIMARY KEY AUTOINCREMENT,
    follows INTEGER REFERENCES alerts ON DELETE CASCADE,
    brand TEXT NOT NULL,
    kind TEXT NOT NULL,
    topic TEXT,
    raised_at INTEGER NOT NULL,
    since INTEGER NOT NULL,
    posts INTEGER NOT NULL,
    share REAL,
    usual_share REAL,
    net_sentiment REAL,
    audience INTEGER,
    usual_audience INTEGER,
    seen_at INTEGER NOT NULL,  -- when it was last seen to go on
    pace REAL NOT NULL,  -- posts a day when it was last told of
    live INTEGER NOT NULL,  -- it was news, and not history
    acknowledged_at INTEGER
);
CREATE INDEX alerts_by_time ON alerts (brand, seen_at);
CREATE TABLE alert_posts (
    alert INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    number INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    PRIMARY KEY (alert, number)
);
CREATE INDEX alert_posts_by_post ON alert_posts (number);

-- Stories that burst lately, so that none is raised twice. `began` and `tick` are in quarters of an hour.
CREATE TABLE episodes (
    episode INTEGER PRIMARY KEY,
    brand TEXT NOT NULL,
    alert INTEGER REFERENCES alerts ON DELETE CASCADE,
    model INTEGER NOT NULL,
    began INTEGER NOT NULL,
    tick INTEGER NOT NULL,
    story TEXT NOT NULL
);
CREATE INDEX episodes_by_time ON episodes (brand, tick);

-- What is to be sent: an alert, a notice about a source, or a day's digest. It is worded when it goes.
CREATE TABLE outbox (
    message INTEGER PRIMARY KEY AUTOINCREMENT,
    alert INTEGER REFERENCES alerts ON DELETE CASCADE,
    notice TEXT,
    digest_to INTEGER UNIQUE,
    attempts INTEGER NOT NULL DEFAULT 0,
    tried_at INTEGER,
    error TEXT,
    sent_at INTEGER  -- when the last target took it
);
CREATE INDEX outbox_by_alert ON outbox (alert);
CREATE INDEX outbox_unsent ON outbox (message) WHERE sent_at IS NULL;
CREATE TABLE deliveries (
    message INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
    target TEXT NOT NULL,  -- a digest of the setting, which may hold a secret
    PRIMARY KEY (message, target)
);

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    cursor TEXT NOT NULL DEFAULT '{}',
    posts INTEGER NOT NULL DEFAULT 0,
    polled_at INTEGER,
    worked_at INTEGER,
    wait_until INTEGER,  -- the service asked for this pause
    failures INTEGER NOT NULL DEFAULT 0,  -- in a row
    error TEXT,
    note TEXT,
    noted_at INTEGER
);
