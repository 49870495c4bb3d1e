CREATE TABLE sessions (
    id         INTEGER PRIMARY KEY,
    agent      TEXT NOT NULL,
    name       TEXT NOT NULL,    -- the agent's own id
    project    TEXT NOT NULL,
    root       TEXT NOT NULL,
    transcript TEXT,
    started    INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    revision   INTEGER NOT NULL DEFAULT 0,  -- goes up with each batch of new events
    studied    INTEGER NOT NULL DEFAULT 0,  -- the revision that the learner last read
    UNIQUE (agent, name, project)
);
CREATE INDEX sessions_by_time ON sessions (project, ended);

CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    key     INTEGER NOT NULL,    -- the same for an event that both the hook and the transcript saw
    origin  INTEGER,             -- the same for a transcript line that a fork copied
    body    TEXT NOT NULL        -- a log entry, as JSON
);
CREATE INDEX events_by_key ON events (session, key);
CREATE UNIQUE INDEX events_by_origin ON events (at, origin) WHERE origin IS NOT NULL;

-- How far each log and transcript has been read.
CREATE TABLE cursors (
    path   TEXT PRIMARY KEY,
    offset INTEGER NOT NULL,
    stamp  TEXT NOT NULL,
    state  TEXT NOT NULL
) WITHOUT ROWID;
