-- Times are microseconds since 1970.

CREATE TABLE runs (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT    NOT NULL UNIQUE,
    graph      TEXT    NOT NULL,
    thread_id  TEXT,
    started_at INTEGER NOT NULL,
    failing    INTEGER NOT NULL,
    blamed     TEXT,             -- the root cause's node
    namespace  TEXT,             -- where in a cluster it ran
    words      TEXT    NOT NULL, -- what a search looks in, in lower case
    size       INTEGER NOT NULL, -- bytes of summary and body
    nodes      TEXT    NOT NULL, -- JSON: the nodes that it went through
    summary    TEXT    NOT NULL, -- JSON
    body       BLOB    NOT NULL  -- see codec.rs; last, so that listings never read it
) STRICT;

-- Searches and the overview read only this.
CREATE INDEX runs_by_time ON runs (started_at, seq, failing, graph, blamed, thread_id, words);

CREATE TABLE incidents (
    id         TEXT    NOT NULL PRIMARY KEY,
    scope      TEXT    NOT NULL, -- a cluster's identity, or `graph:` and a graph's name
    cluster    TEXT,
    namespace  TEXT,
    stage      TEXT    NOT NULL,
    severity   TEXT    NOT NULL,
    live       INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL,
    body       TEXT    NOT NULL  -- JSON
) STRICT;

CREATE INDEX incidents_by_scope ON incidents (live, scope);
CREATE INDEX incidents_by_time ON incidents (first_seen);

CREATE TABLE audit (seq INTEGER NOT NULL PRIMARY KEY, record TEXT NOT NULL) STRICT;

CREATE TABLE spent_nonces (nonce TEXT NOT NULL PRIMARY KEY) STRICT;

CREATE TABLE notices (
    key      TEXT    NOT NULL PRIMARY KEY,
    made_at  INTEGER NOT NULL,
    due_at   INTEGER,            -- null once delivered
    body     TEXT    NOT NULL
) STRICT;

CREATE INDEX notices_due ON notices (due_at) WHERE due_at IS NOT NULL;

-- One row for each agent: a cluster, or one namespace of it.
CREATE TABLE agents (key TEXT NOT NULL PRIMARY KEY, body TEXT NOT NULL) STRICT;

CREATE TABLE questions (
    id         TEXT    NOT NULL PRIMARY KEY,
    cluster_id TEXT    NOT NULL,
    asked_at   INTEGER NOT NULL,
    body       TEXT    NOT NULL,
    reply      TEXT
) STRICT;

CREATE TABLE leases (name TEXT NOT NULL PRIMARY KEY, until INTEGER NOT NULL) STRICT;

CREATE TABLE settings (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE tokens (
    name TEXT NOT NULL PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;

-- Spans wait here until their trace is analysed, and a while longer in case more arrive.
CREATE TABLE traces (
    id       TEXT    NOT NULL PRIMARY KEY,
    batches  INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    has_root INTEGER NOT NULL,
    heard_at INTEGER NOT NULL,
    due_at   INTEGER             -- null while its run is up to date
) STRICT;

CREATE INDEX traces_due ON traces (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE spans (trace_id TEXT NOT NULL, body BLOB NOT NULL) STRICT;

CREATE INDEX spans_by_trace ON spans (trace_id);
