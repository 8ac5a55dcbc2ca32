-- The SQLite file of this number says what each table is for.

CREATE TABLE run_facts (
    seq BIGINT NOT NULL PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    graph TEXT COLLATE "C" NOT NULL,
    release TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C",
    job TEXT COLLATE "C",
    started_at BIGINT NOT NULL,
    stored_at BIGINT NOT NULL,
    is_stored BIGINT NOT NULL,
    is_replay BIGINT NOT NULL,
    is_whole BIGINT NOT NULL,
    status TEXT COLLATE "C" NOT NULL,
    failing BIGINT NOT NULL,
    causes TEXT COLLATE "C" NOT NULL,
    blamed TEXT COLLATE "C",
    rules_version TEXT COLLATE "C" NOT NULL,
    prompt TEXT COLLATE "C",
    steps BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION,
    duration_ms DOUBLE PRECISION NOT NULL,
    time_bucket BIGINT NOT NULL,
    places TEXT COLLATE "C" NOT NULL
);

CREATE INDEX facts_by_time ON run_facts (started_at);
CREATE INDEX facts_by_graph ON run_facts (graph, started_at);
CREATE INDEX facts_by_release ON run_facts (release, graph, started_at);
CREATE INDEX facts_by_job ON run_facts (job) WHERE job IS NOT NULL;
CREATE INDEX facts_by_arrival ON run_facts (stored_at);
CREATE INDEX facts_without_runs ON run_facts (started_at) WHERE is_stored = 0;

CREATE TABLE run_uses (
    seq BIGINT NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    calls BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    empties BIGINT NOT NULL,
    call_ms DOUBLE PRECISION,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION,
    shape TEXT COLLATE "C" NOT NULL,
    arguments TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (seq, kind, name)
);

CREATE TABLE run_attributes (
    seq BIGINT NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    value TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (seq, key)
);

CREATE INDEX attributes_by_value ON run_attributes (key, value, seq);

CREATE TABLE run_words (rowid BIGINT NOT NULL PRIMARY KEY, words TEXT[] COLLATE "C" NOT NULL);

CREATE INDEX words_of_runs ON run_words USING gin (words);

CREATE TABLE unindexed_runs (seq BIGINT PRIMARY KEY);

CREATE TABLE labels (run_id TEXT COLLATE "C" NOT NULL PRIMARY KEY, outcome TEXT COLLATE "C" NOT NULL, note TEXT COLLATE "C");

CREATE TABLE failures (
    run_id TEXT COLLATE "C" NOT NULL,
    cause TEXT COLLATE "C" NOT NULL,
    started_at BIGINT NOT NULL,
    release TEXT COLLATE "C" NOT NULL,
    thread BIGINT,
    person BIGINT,
    PRIMARY KEY (run_id, cause)
);

CREATE INDEX failures_by_cause ON failures (cause, started_at);

CREATE TABLE totals (
    block BIGINT NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    graph TEXT COLLATE "C" NOT NULL,
    release TEXT COLLATE "C" NOT NULL,
    day BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    time_bucket BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION,
    unpriced BIGINT NOT NULL,
    duration_ms DOUBLE PRECISION NOT NULL,
    calls BIGINT NOT NULL,
    failed_calls BIGINT NOT NULL
);

CREATE INDEX totals_by_block ON totals (kind, block);

CREATE TABLE recounts (
    seq BIGSERIAL PRIMARY KEY,
    block BIGINT NOT NULL,
    causes TEXT COLLATE "C" NOT NULL
);

ALTER TABLE incidents ADD COLUMN cause TEXT COLLATE "C";
ALTER TABLE incidents ADD COLUMN resolution TEXT COLLATE "C";

CREATE INDEX incidents_by_cause ON incidents (cause) WHERE cause IS NOT NULL;
CREATE INDEX notices_by_time ON notices (made_at);

CREATE TABLE secret_marks (
    trace_id TEXT COLLATE "C" NOT NULL,
    mark TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_id, mark)
);

CREATE TABLE scanned_files (
    path TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    stamp TEXT COLLATE "C" NOT NULL,
    runs TEXT COLLATE "C" NOT NULL
);
