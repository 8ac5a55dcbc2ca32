-- Nothing here reads the stored runs, so that no program waits for it. `catch_up` fills the new
-- tables for them, in batches. New runs leave `blamed`, `words` and `nodes` in `runs` empty.

-- What questions ask of a run. A row outlasts its run if that is dropped for the store's size.
CREATE TABLE run_facts (
    seq           INTEGER NOT NULL PRIMARY KEY, -- that of the run
    id            TEXT    NOT NULL UNIQUE,
    graph         TEXT    NOT NULL,
    release       TEXT    NOT NULL, -- empty for none
    thread_id     TEXT,
    job           TEXT,
    started_at    INTEGER NOT NULL, -- no later than when it came, whatever its clock said
    stored_at     INTEGER NOT NULL,
    is_stored     INTEGER NOT NULL,
    is_replay     INTEGER NOT NULL,
    is_whole      INTEGER NOT NULL, -- 0 for a trace whose root has not come
    status        TEXT    NOT NULL,
    failing       INTEGER NOT NULL,
    causes        TEXT    NOT NULL, -- their keys, with spaces between
    blamed        TEXT,
    rules_version TEXT    NOT NULL,
    prompt        TEXT,
    steps         INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost          REAL,
    duration_ms   REAL    NOT NULL,
    time_bucket   INTEGER NOT NULL, -- see stats.rs
    places        TEXT    NOT NULL  -- JSON: its nodes and tools
) STRICT;

CREATE INDEX facts_by_time ON run_facts (started_at);
CREATE INDEX facts_by_graph ON run_facts (graph, started_at);
CREATE INDEX facts_by_release ON run_facts (release, graph, started_at);
CREATE INDEX facts_by_job ON run_facts (job) WHERE job IS NOT NULL;
CREATE INDEX facts_by_arrival ON run_facts (stored_at);
CREATE INDEX facts_without_runs ON run_facts (started_at) WHERE is_stored = 0;

-- Each tool and model of a run, and each rule that fired in it.
CREATE TABLE run_uses (
    seq           INTEGER NOT NULL,
    kind          TEXT    NOT NULL,
    name          TEXT    NOT NULL,
    calls         INTEGER NOT NULL,
    failures      INTEGER NOT NULL,
    empties       INTEGER NOT NULL,
    call_ms       REAL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost          REAL,
    shape         TEXT    NOT NULL, -- JSON
    arguments     TEXT    NOT NULL, -- JSON
    PRIMARY KEY (seq, kind, name)
) WITHOUT ROWID, STRICT;

-- The plain values of a run's metadata.
CREATE TABLE run_attributes (
    seq   INTEGER NOT NULL,
    key   TEXT    NOT NULL,
    value TEXT    NOT NULL,
    PRIMARY KEY (seq, key)
) WITHOUT ROWID, STRICT;

CREATE INDEX attributes_by_value ON run_attributes (key, value, seq);

-- What a search looks in. The row's id is the run's `seq`.
CREATE VIRTUAL TABLE run_words USING fts5 (
    words, content = '', contentless_delete = 1, detail = none, tokenize = ascii
);

-- The runs that are not in `run_words` yet.
CREATE TABLE unindexed_runs (seq INTEGER PRIMARY KEY) STRICT;

CREATE TABLE labels (run_id TEXT NOT NULL PRIMARY KEY, outcome TEXT NOT NULL, note TEXT) STRICT;

-- Each run that counts for an incident. A row stays when its run is dropped.
CREATE TABLE failures (
    run_id     TEXT    NOT NULL,
    cause      TEXT    NOT NULL,
    started_at INTEGER NOT NULL,
    release    TEXT    NOT NULL,
    thread     INTEGER,          -- a hash, which is enough to count them
    person     INTEGER,          -- the same, of the user
    PRIMARY KEY (run_id, cause)
) STRICT;

CREATE INDEX failures_by_cause ON failures (cause, started_at);

-- The sums of each full block of runs; see stats.rs.
CREATE TABLE totals (
    block         INTEGER NOT NULL,
    kind          TEXT    NOT NULL, -- run, tool or model
    graph         TEXT    NOT NULL,
    release       TEXT    NOT NULL,
    day           INTEGER NOT NULL,
    name          TEXT    NOT NULL,
    time_bucket   INTEGER NOT NULL,
    first_at      INTEGER NOT NULL,
    runs          INTEGER NOT NULL,
    failed        INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost          REAL,
    unpriced      INTEGER NOT NULL,
    duration_ms   REAL    NOT NULL,
    calls         INTEGER NOT NULL,
    failed_calls  INTEGER NOT NULL
) STRICT;

CREATE INDEX totals_by_block ON totals (kind, block);

-- The blocks and causes that have lost a run since they were last counted.
CREATE TABLE recounts (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    block  INTEGER NOT NULL,
    causes TEXT    NOT NULL
) STRICT;

-- For an agent's incident, the key of its cause or its regression.
ALTER TABLE incidents ADD COLUMN cause TEXT;
ALTER TABLE incidents ADD COLUMN resolution TEXT;

CREATE INDEX incidents_by_cause ON incidents (cause) WHERE cause IS NOT NULL;
CREATE INDEX notices_by_time ON notices (made_at);

-- Hashes by which a secret that one request marked is recognised in the trace's later ones.
CREATE TABLE secret_marks (
    trace_id TEXT NOT NULL,
    mark     TEXT NOT NULL,
    PRIMARY KEY (trace_id, mark)
) STRICT;

-- What `argus scan` made of each log, so that it need not read one again until it changes.
CREATE TABLE scanned_files (
    path  TEXT NOT NULL PRIMARY KEY, -- a hash of it
    stamp TEXT NOT NULL,
    runs  TEXT NOT NULL              -- JSON: their ids and sizes
) STRICT;
