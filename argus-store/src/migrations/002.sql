-- `argus check` judges the runs of the job that stored a run last.
ALTER TABLE runs ADD COLUMN job TEXT;
ALTER TABLE runs ADD COLUMN stored_at INTEGER NOT NULL DEFAULT 0;

CREATE INDEX runs_by_job ON runs (job) WHERE job IS NOT NULL;
CREATE INDEX runs_by_arrival ON runs (stored_at, started_at);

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
