-- The SQLite file of this number says what each table is for.

CREATE TABLE runs (
    seq BIGSERIAL PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    graph TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C",
    started_at BIGINT NOT NULL,
    failing BIGINT NOT NULL,
    blamed TEXT COLLATE "C",
    namespace TEXT COLLATE "C",
    words TEXT COLLATE "C" NOT NULL,
    size BIGINT NOT NULL,
    nodes TEXT COLLATE "C" NOT NULL,
    summary TEXT COLLATE "C" NOT NULL,
    body BYTEA NOT NULL
);

CREATE INDEX runs_by_time ON runs (started_at, seq, failing, graph, blamed, thread_id, words);

CREATE TABLE incidents (
    id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    scope TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C",
    namespace TEXT COLLATE "C",
    stage TEXT COLLATE "C" NOT NULL,
    severity TEXT COLLATE "C" NOT NULL,
    live BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    body TEXT COLLATE "C" NOT NULL
);

CREATE INDEX incidents_by_scope ON incidents (live, scope);
CREATE INDEX incidents_by_time ON incidents (first_seen);

CREATE TABLE audit (seq BIGINT NOT NULL PRIMARY KEY, record TEXT COLLATE "C" NOT NULL);

CREATE TABLE spent_nonces (nonce TEXT COLLATE "C" NOT NULL PRIMARY KEY);

CREATE TABLE notices (
    key TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    made_at BIGINT NOT NULL,
    due_at BIGINT,
    body TEXT COLLATE "C" NOT NULL
);

CREATE INDEX notices_due ON notices (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE agents (key TEXT COLLATE "C" NOT NULL PRIMARY KEY, body TEXT COLLATE "C" NOT NULL);

CREATE TABLE questions (
    id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    cluster_id TEXT COLLATE "C" NOT NULL,
    asked_at BIGINT NOT NULL,
    body TEXT COLLATE "C" NOT NULL,
    reply TEXT COLLATE "C"
);

CREATE TABLE leases (name TEXT COLLATE "C" NOT NULL PRIMARY KEY, until BIGINT NOT NULL);

CREATE TABLE settings (name TEXT COLLATE "C" NOT NULL PRIMARY KEY, value TEXT COLLATE "C" NOT NULL);

CREATE TABLE tokens (
    name TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    hash TEXT COLLATE "C" NOT NULL UNIQUE,
    body TEXT COLLATE "C" NOT NULL
);

CREATE TABLE traces (
    id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    batches BIGINT NOT NULL,
    size BIGINT NOT NULL,
    has_root BIGINT NOT NULL,
    heard_at BIGINT NOT NULL,
    due_at BIGINT
);

CREATE INDEX traces_due ON traces (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE spans (trace_id TEXT COLLATE "C" NOT NULL, body BYTEA NOT NULL);

CREATE INDEX spans_by_trace ON spans (trace_id);
